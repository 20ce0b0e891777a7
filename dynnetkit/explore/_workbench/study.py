"""Data under the names that explorers know them by, with the Python that made them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from operator import attrgetter
from typing import Any

import dynnetkit as dnk


@dataclass(frozen=True)
class Study:
    """``data`` may hold ``expr``, ``course``, ``network``, ``gene_sets``, ``control`` and so on.

    Every change is made and written down in one step, so ``code`` cannot drift from ``data``.

    >>> study = Study().call("expr", "simulate.coexpression", genes=50)
    >>> study.code, study.data["expr"].shape
    ('expr = dnk.simulate.coexpression(genes=50)\\n', (50, 100))
    """

    data: Mapping[str, Any] = field(default_factory=dict)
    code: str = ""

    def call(self, name: str, function: str, *arguments: Any, **options: Any) -> "Study":
        """With ``name = dnk.<function>(...)``. Options that are ``None`` are left out."""
        return self._call(name, function, arguments, [*map(repr, arguments)], options)

    def apply(self, name: str, function: str, source: str, **options: Any) -> "Study":
        """With ``name = dnk.<function>(source, ...)``, where ``source`` names part of the data."""
        return self._call(name, function, (self.data[source],), [source], options)

    def given(self, name: str, value: Any, code: str | None = None) -> "Study":
        """With ``name = value``, written as ``code``."""
        return Study({**self.data, name: value}, f"{self.code}{name} = {code or repr(value)}\n")

    def _call(
        self, name: str, function: str, arguments: tuple, written: list[str], options: dict
    ) -> "Study":
        options = {option: value for option, value in options.items() if value is not None}
        written = written + [f"{option}={value!r}" for option, value in options.items()]
        value = attrgetter(function)(dnk)(*arguments, **options)
        return self.given(name, value, f"dnk.{function}({', '.join(written)})")
