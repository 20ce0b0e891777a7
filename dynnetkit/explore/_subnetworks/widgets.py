"""What only this explorer needs: a table with check boxes, draggable nodes, and list settings."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import pandas as pd
import param
from bokeh.models import CustomJS, Plot, PointDrawTool, Scatter

from dynnetkit.explore._engine.stages import Input
from dynnetkit.explore._engine.views import COMPACT, Output, TableView

# The server also writes the nodes' data, so drops are reported where only the browser writes.
_REPORT_PLACES = "tool.tags = [Array.from(nodes.data.x), Array.from(nodes.data.y)]"
# Bokeh takes a button held still for 0.3 s as a press, which never becomes a drag. JupyterLab can
# itself take that long over a mouse-down. Bokeh has no public setting for this.
_SET_PRESS_TIME = 'Bokeh.require("core/ui_gestures").UIGestures.press_threshold = milliseconds'
_TIGHT = """
.tabulator .tabulator-cell, .tabulator .tabulator-col-content { padding: 6px 3px !important; }
.tabulator .tabulator-cell:first-child { text-overflow: clip; }
.tabulator .tabulator-col-title { padding-right: 0 !important; }
.tabulator .tabulator-row.tabulator-selected { background: #E1F0F8 !important; color: inherit; }
.tabulator .tabulator-row.tabulator-selected .tabulator-cell { color: #263238 !important; }
"""


class CheckTable(TableView):
    """``on_tick(names)`` hears which rows the user has ticked, by their first column."""

    def __init__(
        self,
        title: str,
        make: Callable[..., pd.DataFrame],
        *inputs: Input,
        on_tick: Callable[[tuple[str, ...]], None],
        also: Sequence[Output] = (),
    ) -> None:
        super().__init__(
            title,
            make,
            *inputs,
            also=also,
            selectable="checkbox",
            pagination=None,
            sizing_mode="stretch_both",
            margin=(0, 0, 4, 10),
            sortable=False,
            stylesheets=[COMPACT, _TIGHT],
        )
        self.pane.styles = {"flex": "0.7 1 0", "min-width": "0", "max-width": "480px"}
        self._on_tick, self._is_drawing = on_tick, False
        self._names: list[str] = []

    def show(self, content: pd.DataFrame) -> None:
        self._select([])
        super().show(content)
        self.tick(self._names)

    def tick(self, names: list[str]) -> None:
        """Tick these rows and no others, in the next table too."""
        self._names, listed = names, () if self.table is None else self.table.value.iloc[:, 0]
        self._select([row for row, name in enumerate(listed) if name in names])

    def _select(self, rows: list[int]) -> None:
        if self.table is not None and rows != sorted(self.table.selection):
            self._is_drawing = True
            self.table.selection = rows
            self._is_drawing = False

    def _build(self, content: pd.DataFrame) -> Any:
        table = super()._build(content)
        table.param.watch(self._ticked, "selection")
        return table

    def _ticked(self, *_: object) -> None:
        if not self._is_drawing:
            self._on_tick(tuple(self.table.value.iloc[sorted(self.table.selection), 0]))


def make_draggable(figure: Plot, on_drop: Callable[[list[float], list[float]], None]) -> None:
    """``on_drop(xs, ys)`` hears where all the nodes are after each drag."""
    nodes = next(each for each in figure.renderers if isinstance(each.glyph, Scatter))
    nodes.nonselection_glyph = nodes.glyph  # a click must not fade the other genes
    tool = PointDrawTool(renderers=[nodes], add=False, description="Drag genes")
    figure.add_tools(tool)
    figure.toolbar.update(active_drag=tool, active_tap=tool)
    arguments = {"tool": tool, "nodes": nodes.data_source}
    figure.js_on_event("panend", CustomJS(args=arguments, code=_REPORT_PLACES))
    for event, milliseconds in (("mouseenter", 60_000), ("mouseleave", 300)):
        figure.js_on_event(
            event, CustomJS(args={"milliseconds": milliseconds}, code=_SET_PRESS_TIME)
        )
    # The tool would delete a selected node on Backspace, unknown to the server.
    figure.js_on_event("tap", CustomJS(args=arguments, code="nodes.selected.indices = []"))
    tool.on_change("tags", lambda attr, old, new: on_drop(*new))


class Items(param.Parameter):
    """Nested lists of a given ``shape``, kept as tuples because settings must be hashable.

    In a shape, ``[x]`` is any number of x, ``(x, y)`` is exactly an x and a y, and a type is a
    value of that type.
    """

    __slots__ = ("shape",)

    def __init__(self, default: tuple | None, shape: Any, **options: Any) -> None:
        self.shape = shape
        super().__init__(default, **options)

    def __set__(self, owner: Any, value: Any) -> None:
        is_unset = value is None and self.default is None
        super().__set__(owner, None if is_unset else self._fitted(value, self.shape))

    def _fitted(self, value: Any, shape: Any) -> Any:
        if isinstance(shape, type):
            if shape is float and isinstance(value, int | float) and math.isfinite(value):
                return float(value)
            if shape is not float and isinstance(value, shape):
                return shape(value)
        elif isinstance(value, list | tuple):
            shapes = shape * len(value) if isinstance(shape, list) else shape
            if len(shapes) == len(value):
                return tuple(map(self._fitted, value, shapes))
        raise ValueError(f"The setting {self.name} cannot hold {value!r:.60}. {self.doc}")
