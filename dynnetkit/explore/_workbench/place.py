"""Where a visitor is and what they have chosen, to and from the query of a URL."""

import json
from collections.abc import Hashable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlencode

from dynnetkit.explore._workbench.uploads import Upload

_DATA, _GENES = "data.", "only"
_LONGEST_ADDRESS = 4000


@dataclass(frozen=True)
class Place:
    """A page, the data page's ``choices``, the ``genes`` sent to it, and its own ``settings``.

    Choices and settings hold only what the visitor changed.

    >>> place = Place("tipping", {"dataset": "Mouse liver"}, ("A", "B"), {"gene": "7", "top": 7})
    >>> place.address()
    'tipping?data.dataset=Mouse+liver&only=%5B%22A%22%2C%22B%22%5D&gene=%227%22&top=7'
    """

    route: str
    choices: Mapping[str, Hashable] = field(default_factory=dict)
    genes: tuple[str, ...] = ()
    settings: Mapping[str, Hashable] = field(default_factory=dict)

    @property
    def is_private(self) -> bool:
        """Whether any of the data are the visitor's own."""
        return any(isinstance(choice, Upload) for choice in self.choices.values())

    def address(self) -> str:
        """A relative URL. It says nothing of uploads, and never gives half a view."""
        page = self.route or "./"
        if self.is_private:
            return page
        parts = {_DATA + name: choice for name, choice in self.choices.items()}
        parts |= ({_GENES: self.genes} if self.genes else {}) | dict(self.settings)
        query = urlencode({name: _written(value) for name, value in parts.items()})
        return f"{page}?{query}" if 0 < len(query) < _LONGEST_ADDRESS else page

    @classmethod
    def from_query(cls, route: str, query: Mapping[str, list[bytes]]) -> "Place":
        parts = {name: _read(texts[-1].decode(errors="replace")) for name, texts in query.items()}
        genes = parts.pop(_GENES, ())
        choices = {n.removeprefix(_DATA): parts.pop(n) for n in list(parts) if n.startswith(_DATA)}
        return cls(route, choices, genes if isinstance(genes, tuple) else (genes,), parts)


def _written(value: Any) -> str:
    if isinstance(value, str) and _read(value) == value:
        return value
    return json.dumps(value, separators=(",", ":"), default=lambda number: number.item())


def _read(text: str) -> Any:
    """JSON's lists, numbers and quoted text; anything else is text as it stands."""
    with suppress(ValueError, RecursionError, TypeError):
        hash(value := _frozen(json.loads(text)))
        return value
    return text


def _frozen(value: Any) -> Any:
    return tuple(map(_frozen, value)) if isinstance(value, list) else value
