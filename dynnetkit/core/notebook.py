"""In Jupyter, cautions become notes under their cell, and expression shows its design.

Cautions are still raised as warnings, so filters and ``catch_warnings`` work as anywhere else.
Only the way in which one is finally shown changes.
"""

import sys
import warnings
from collections.abc import Iterable
from html import escape
from importlib import import_module
from types import ModuleType
from typing import Any

from dynnetkit.core.errors import Caution

NO_FORMULAS = "tex2jax_ignore mathjax_ignore"  # Jupyter would typeset a name between dollar signs
_NOTE = "border-left: 3px solid #E69F00; background: #E69F0018; padding: 4px 10px; margin: 4px 0"


class _Cell:
    """The cautions of the running cell. Each is shown once, by a result or else at the end."""

    def __init__(self) -> None:
        self.is_running = True
        self.raised: list[str] = []
        self.shown: set[str] = set()

    def start(self, _: object) -> None:
        self.is_running, self.raised, self.shown = True, [], set()

    def add(self, caution: str) -> None:
        self.raised.append(caution)
        if not self.is_running:  # a widget's callback, which no cell's end follows
            self.end()

    def end(self, _: object = None) -> None:
        from IPython.display import display

        left = [caution for caution in dict.fromkeys(self.raised) if caution not in self.shown]
        self.is_running, self.raised = False, []
        if left:
            plain = "\n".join(f"Caution: {caution}" for caution in left)
            display({"text/html": notes(left), "text/plain": plain}, raw=True)


_cell = _Cell()


def notes(cautions: Iterable[str]) -> str:
    """Cautions as HTML. They then count as shown in this cell."""
    listed = list(cautions)
    _cell.shown.update(listed)
    return "".join(
        f'<div class="{NO_FORMULAS}" style="{_NOTE}">{escape(text)}</div>' for text in listed
    )


def connect() -> None:
    """Join the notebook that imports the kit. Anywhere else, do nothing."""
    shell: Any = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    if not hasattr(shell, "kernel"):
        return
    show_others = warnings.showwarning

    def show(message: Warning | str, category: type[Warning], *where: Any, **more: Any) -> None:
        if issubclass(category, Caution):
            _cell.add(str(message))
        else:
            show_others(message, category, *where, **more)

    warnings.showwarning = show  # type: ignore[assignment]
    shell.events.register("pre_run_cell", _cell.start)
    shell.events.register("post_run_cell", _cell.end)
    formatters, array = shell.display_formatter.formatters, ("xarray.core.dataarray", "DataArray")
    formatters["text/html"].for_type_by_name(*array, lambda data: _display().expression_html(data))
    formatters["text/plain"].for_type_by_name(
        *array, lambda data, printer, _: printer.text(_display().expression_text(data))
    )


def _display() -> ModuleType:
    """Imported on first use, so that importing the kit does not wait for xarray."""
    return import_module("dynnetkit.core.display")
