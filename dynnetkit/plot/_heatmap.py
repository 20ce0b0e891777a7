"""Heatmaps with named rows and columns."""

from collections.abc import Sequence
from typing import Any

import holoviews as hv
import numpy as np

from dynnetkit.plot._style import shorten


def image(values: np.ndarray, label: str, **options: Any) -> hv.Image:
    """``values`` with a colour bar. Cell (row, column) is centred on x = column, y = -row."""
    cells = values if values.size else np.zeros((1, 1))
    rows, columns = cells.shape
    return hv.Image(
        cells.astype(np.float32),
        bounds=(-0.5, 0.5 - rows, columns - 0.5, 0.5),
        kdims=["column", "row"],
        vdims=[hv.Dimension("value", label=label)],
    ).opts(
        colorbar=True,
        clabel=label,
        colorbar_opts={
            "width": 10,
            "bar_line_color": None,
            "title_text_font_style": "normal",
            "title_text_font_size": "9pt",
        },
        backend="bokeh",
        **options,
    )


def named_axes(
    rows: Sequence[object] | np.ndarray, columns: Sequence[object] | np.ndarray, most: int = 40
) -> dict[str, Any]:
    """Options that name an ``image``'s rows and columns; past ``most``, only every few."""

    def ticks(names: Sequence[object] | np.ndarray, direction: int) -> list[tuple[int, str]]:
        places = range(0, len(names), max(1, -(-len(names) // most)))
        return [(direction * place, shorten(names[place])) for place in places] or [(0, "")]

    return {
        "xticks": ticks(columns, 1),
        "yticks": ticks(rows, -1),
        "xlim": (-0.5, max(len(columns), 1) - 0.5),
        "ylim": (0.5 - max(len(rows), 1), 0.5),
        "xrotation": 50,
    }
