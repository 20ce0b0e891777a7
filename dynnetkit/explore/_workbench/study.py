"""Data under the names that explorers know them by, with the Python that made them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from dynnetkit.explore._engine.calls import Call


@dataclass(frozen=True)
class Study:
    """``data`` may hold ``expr``, ``course``, ``network``, ``gene_sets`` and so on.

    Every change is made and written down in one step, so ``code`` cannot drift from ``data``.

    >>> study = Study().call("expr", "simulate.coexpression", genes=50)
    >>> print(study.code, study.data["expr"].shape)
    expr = dnk.simulate.coexpression(genes=50)
     (50, 100)
    """

    data: Mapping[str, Any] = field(default_factory=dict)
    code: str = ""

    def call(self, name: str, function: str, /, *arguments: Any, **options: Any) -> "Study":
        """With ``name = dnk.<function>(...)``. Options that are ``None`` are left out."""
        return self._after(name, Call(function, [(repr(one), one) for one in arguments], options))

    def apply(self, name: str, function: str, source: str, /, **options: Any) -> "Study":
        """With ``name = dnk.<function>(source, ...)``, where ``source`` names part of the data."""
        return self._after(name, Call(function, [(source, self.data[source])], options))

    def given(self, name: str, value: Any, code: str | None = None) -> "Study":
        """With ``name = value``, written as ``code``."""
        return Study({**self.data, name: value}, f"{self.code}{name} = {code or repr(value)}\n")

    def _after(self, name: str, call: Call) -> "Study":
        return Study({**self.data, name: call.run()}, self.code + call.code(name))


@dataclass(frozen=True)
class Given:
    """Data named on the command line, with the files in their slots and the option --genes."""

    study: Study
    files: Mapping[str, str | None]
    genes: str | None = None

    @property
    def name(self) -> str:
        return self.study.data["expr"].attrs["source"]
