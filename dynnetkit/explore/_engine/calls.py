"""Calls of the kit's functions, from which explorers take their controls, results and scripts."""

import inspect
from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, field
from functools import cache
from operator import attrgetter
from typing import Any

import param

import dynnetkit as dnk

_LONGEST_LINE = 88


@dataclass(frozen=True)
class Call:
    """``dnk.<function>(*data, **options)``. It runs and writes itself, so the two cannot differ.

    ``data`` lists the positional arguments, each as its Python text and its value. Options that
    are ``None`` are left to the function.

    >>> Call("simulate.coexpression", options={"genes": 50, "missing": None}).code("expr")
    'expr = dnk.simulate.coexpression(genes=50)\\n'
    """

    function: str
    data: Sequence[tuple[str, Any]] = ()
    options: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def from_settings(
        cls, function: str, data: Mapping[str, Any], settings: Mapping[str, Any]
    ) -> "Call":
        """With those of the ``settings`` that are options of the function."""
        options = {name: settings[name] for name in _arguments(function) if name in settings}
        return cls(function, list(data.items()), options)

    @property
    def stated(self) -> dict[str, Any]:
        """The options that are passed."""
        return {name: value for name, value in self.options.items() if value is not None}

    def run(self, executor: Executor | None = None) -> Any:
        """The function's value. ``executor`` is passed to functions that take one."""
        workers = {"executor": executor} if "executor" in _arguments(self.function) else {}
        values = (value for _, value in self.data)
        return attrgetter(self.function)(dnk)(*values, **self.stated, **workers)

    def code(self, name: str = "result") -> str:
        """The Python that assigns the function's value to ``name``."""
        arguments = [text for text, _ in self.data]
        arguments += [f"{option}={value!r}" for option, value in self.stated.items()]
        start = f"{name} = dnk.{self.function}("
        if len(line := f"{start}{', '.join(arguments)})\n") <= _LONGEST_LINE:
            return line
        return "".join([f"{start}\n", *(f"    {argument},\n" for argument in arguments), ")\n"])


def option(function: str, name: str, doc: str, **look: Any) -> param.Parameter:
    """A setting for an option of ``dnk.<function>``, which starts at that function's default.

    ``doc`` is shown under the control. ``look`` has a menu's ``objects`` or a slider's ``bounds``.
    """
    default = _arguments(function)[name].default
    if "objects" in look:
        return param.Selector(default=default, doc=doc, **look)
    default = 0.0 if default is None else default  # a slider cannot show None
    kind = {bool: param.Boolean, int: param.Integer, float: param.Number}[type(default)]
    return kind(default, doc=doc, **look)


@cache
def _arguments(function: str) -> Mapping[str, inspect.Parameter]:
    return inspect.signature(attrgetter(function)(dnk)).parameters
