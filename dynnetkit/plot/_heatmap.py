"""Heatmaps with named rows and columns."""

from collections.abc import Sequence
from typing import Any

import holoviews as hv
import numpy as np
from matplotlib import colormaps
from matplotlib.colors import to_hex

from dynnetkit.plot._fitting import CELL_TEXT
from dynnetkit.plot._style import shorten

COLOR_BAR = {
    "width": 10,
    "bar_line_color": None,
    "title_text_font_style": "normal",
    "title_text_font_size": "9pt",
}
NO_TICK = (-(10**9), "")  # HoloViews takes an empty list for a wish for the usual ticks


def image(
    values: np.ndarray,
    label: str,
    *,
    dimension: str = "value",
    bounds: tuple[float, ...] = (),
    **options: Any,
) -> hv.Image:
    """``values`` with a colour bar. Cell (row, column) is centred on x = column, y = -row.

    Images with the same ``dimension`` share their colour scale. ``bounds`` puts it elsewhere.
    """
    cells = values if values.size else np.zeros((1, 1))
    rows, columns = cells.shape
    return hv.Image(
        cells.astype(np.float32),
        bounds=bounds or (-0.5, 0.5 - rows, columns - 0.5, 0.5),
        kdims=["column", "row"],
        vdims=[hv.Dimension(dimension, label=label)],
    ).opts(
        colorbar=True,
        clabel=label,
        colorbar_opts=COLOR_BAR,
        backend="bokeh",
        **options,
    )


def named_axes(
    rows: Sequence[object] | np.ndarray, columns: Sequence[object] | np.ndarray, most: int = 150
) -> dict[str, Any]:
    """Options that name an ``image``'s rows and columns; past ``most``, none of them."""

    def ticks(names: Sequence[object] | np.ndarray, direction: int) -> list[tuple[int, str]]:
        named = names if len(names) <= most else []
        return [(direction * i, shorten(name)) for i, name in enumerate(named)] or [NO_TICK]

    return {
        "xticks": ticks(columns, 1),
        "yticks": ticks(rows, -1),
        "xlim": (-0.5, max(len(columns), 1) - 0.5),
        "ylim": (0.5 - max(len(rows), 1), 0.5),
        "xrotation": 50 if len(columns) <= 12 else 90,
    }


def pale(colors: str, start: float = 0.17, end: float = 0.83) -> list[str]:
    """A colour map without its darkest part, for cells that hold black text."""
    return [to_hex(color) for color in colormaps[colors](np.linspace(start, end, 255))]


def cell_texts(text: np.ndarray) -> hv.Labels:
    """Black text in the cells of a ``pale`` image. It gets shorter as the cells get smaller."""
    rows, columns = np.indices(text.shape).reshape(2, -1)
    labels = hv.Labels((columns, -rows, text.ravel()), ["column", "row"], CELL_TEXT)
    return labels.opts(text_color="#000000", text_font_size="7pt")
