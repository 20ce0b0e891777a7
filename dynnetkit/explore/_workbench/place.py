"""Where a visitor is and what they have chosen, to and from the query of a URL."""

import json
from collections.abc import Hashable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlencode

from dynnetkit.explore._workbench.choices import is_private

EXAMPLE = "example"  # in place of a study's id: the address itself says all
_DATA, _GENES, _CONTROL = "data.", "only", "only.control"
_SUMMARY = "only.summary"
_LONGEST_ADDRESS = 4000


@dataclass(frozen=True)
class Place:
    """A page, the data page's ``choices``, and the page's own ``settings`` and ``tab``.

    ``genes`` were sent to it, with the sender's ``control`` arm if it had chosen one. Choices and
    settings hold only what was changed. ``study`` is the id of the study that keeps all this.
    ``summary`` has the response explorer's settings, if it sent modules or regulators as genes.

    >>> place = Place("tipping", {"dataset": "Mouse liver"}, ("A", "B"), {"gene": "7", "top": 7})
    >>> place.address()
    'tipping?data.dataset=Mouse+liver&only=%5B%22A%22%2C%22B%22%5D&gene=%227%22&top=7'
    """

    route: str
    choices: Mapping[str, Hashable] = field(default_factory=dict)
    genes: tuple[str, ...] = ()
    settings: Mapping[str, Any] = field(default_factory=dict)
    control: str | None = None
    summary: tuple[tuple[str, Hashable], ...] = ()
    tab: str = field(default="", compare=False)
    study: str = field(default="", compare=False)

    @property
    def is_private(self) -> bool:
        """Whether any of the data are the visitor's own."""
        return is_private(self.choices)

    def address(self) -> str:
        """A relative URL. On an example it works for anyone, unless it would be too long."""
        if self.is_private:
            return self.own_address()
        parts: dict[str, Any] = {_DATA + name: choice for name, choice in self.choices.items()}
        parts |= {_GENES: self.genes} if self.genes else {}
        parts |= {} if self.control is None else {_CONTROL: self.control}
        parts |= {_SUMMARY: self.summary} if self.summary else {}
        address = self._address((parts or {"study": EXAMPLE}) | dict(self.settings))
        return address if len(address) < _LONGEST_ADDRESS else self.own_address()

    def own_address(self) -> str:
        """A relative URL that works only for the study's owner, and says nothing of its data."""
        return self._address({"study": self.study})

    def _address(self, parts: dict[str, Any]) -> str:
        parts = parts | ({"tab": self.tab} if self.tab else {})
        query = urlencode({name: _written(value) for name, value in parts.items()})
        return f"{self.route or './'}?{query}"

    @classmethod
    def from_query(cls, route: str, query: Mapping[str, list[bytes]]) -> "Place":
        parts = {name: _read(texts[-1].decode(errors="replace")) for name, texts in query.items()}
        genes, control = parts.pop(_GENES, ()), parts.pop(_CONTROL, None)
        tab, study = str(parts.pop("tab", "")), str(parts.pop("study", ""))
        choices = {n.removeprefix(_DATA): parts.pop(n) for n in list(parts) if n.startswith(_DATA)}
        genes = tuple(map(str, genes if isinstance(genes, tuple) else (genes,)))
        summary = pairs(parts.pop(_SUMMARY, ()))
        return cls(route, choices, genes, parts, control, summary, tab, study)


def frozen(value: Any) -> Any:
    """A value from JSON, with tuples for its lists."""
    return tuple(map(frozen, value)) if isinstance(value, list) else value


def pairs(value: Any) -> tuple[tuple[str, Hashable], ...]:
    """The (name, value) pairs in a value from JSON."""
    items = frozen(value) if isinstance(value, list | tuple) else ()
    return tuple((str(one[0]), one[1]) for one in items if isinstance(one, tuple) and len(one) == 2)


def _written(value: Any) -> str:
    if isinstance(value, str) and value and _read(value) == value:
        return value
    return json.dumps(value, separators=(",", ":"), default=lambda number: number.item())


def _read(text: str) -> Any:
    """JSON's lists, numbers and quoted text; anything else is text as it stands."""
    with suppress(ValueError, RecursionError, TypeError):
        hash(value := frozen(json.loads(text)))
        return value
    return text
