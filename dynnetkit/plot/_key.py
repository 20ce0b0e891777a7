"""A figure's key: what each colour, line and mark stands for."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from bokeh import models

LINES, RING = ("solid", "dashed"), "ring"
_LETTERS_PER_ROW, _OUTLINE = 76, "#546E7A"


class Mark(NamedTuple):
    """One entry. Its ``shape`` is a Bokeh marker, ``RING``, or one of ``LINES``."""

    label: str
    color: str
    shape: str = "circle"
    size: float = 9  # in pixels; a line is a fifth as thick


class Key:
    """A legend under the figure, whose marks lie nowhere. It is far quicker than HoloViews' own."""

    def __init__(self, figure: models.Plot) -> None:
        empty: dict = {name: [] for name in ("x", "xs", "fill", "ink", "width", "shape", "size")}
        line: dict = {"line_color": "ink", "line_width": "width"}
        self._points, self._lines = (
            figure.add_glyph(models.ColumnDataSource(dict(empty)), glyph)
            for glyph in (
                models.Scatter(
                    x="x", y="x", marker="shape", size="size", fill_color="fill", **line
                ),
                models.MultiLine(xs="xs", ys="xs", line_dash="shape", **line),
            )
        )
        self._legend = models.Legend(
            border_line_color=None,
            label_text_font_size="8pt",
            label_height=13,
            glyph_height=19,  # Bokeh makes each mark 0.4 of this, whatever its size
            label_standoff=2,
            **dict.fromkeys(("margin", "padding"), 1),
            spacing=3,
        )
        figure.add_layout(self._legend, "below")

    def show(self, marks: Sequence[Mark]) -> None:
        """List ``marks``. HoloViews rearranges every legend for each frame, so all is set anew."""
        points, lines = ([m for m in marks if (m.shape in LINES) == kind] for kind in (False, True))
        items = {}
        for renderer, own in ((self._points, points), (self._lines, lines)):
            is_open = [mark.shape in (*LINES, RING, "cross") for mark in own]
            renderer.data_source.data = {
                "x": np.full(len(own), np.nan),
                "xs": [np.full(2, np.nan)] * len(own),
                "fill": ["#FFFFFF" if mark.shape == RING else mark.color for mark in own],
                "ink": [m.color if o else _OUTLINE for m, o in zip(own, is_open, strict=True)],
                "width": [m.size / 5 if o else 0.4 for m, o in zip(own, is_open, strict=True)],
                "shape": ["circle" if mark.shape == RING else mark.shape for mark in own],
                "size": [mark.size for mark in own],
            }
            for row, mark in enumerate(own):
                label = {"value": mark.label}
                items[mark] = models.LegendItem(label=label, renderers=[renderer], index=row)
        longest = max((len(mark.label) for mark in marks), default=0) + 6
        self._legend.update(
            location="top_left",
            visible=True,
            items=[items[mark] for mark in marks],
            ncols=max(_LETTERS_PER_ROW // longest, 1),
        )
