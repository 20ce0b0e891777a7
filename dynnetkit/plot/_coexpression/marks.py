"""Parts that several of the co-expression figures are made of."""

from collections.abc import Mapping
from typing import Any

import holoviews as hv
import numpy as np
import xarray as xr

from dynnetkit.coexpression._wgcna.colors import color_values
from dynnetkit.core.data import gene_names
from dynnetkit.plot._heatmap import named_axes
from dynnetkit.plot._style import GREY, Figure, styled

XY = ["x", "y"]
NO_MODULE = "No module to show"


def blank(title: str) -> Figure:
    """A figure that only says why there is nothing to draw."""
    return styled(hv.Curve([], *XY), title, xaxis=None, yaxis=None, xlim=(0, 1), ylim=(0, 1))


def guide(height: float) -> hv.HLine:
    """A dashed level to read the data against."""
    return hv.HLine(height).opts(color=GREY, line_dash="dashed", line_width=1)


def gene_points(table: xr.Dataset, x: np.ndarray, y: np.ndarray, size: float = 4) -> hv.Points:
    """A point for each gene in its module's colour, the unassigned underneath."""
    labels = table["label"].values if "label" in table else np.zeros(len(x), np.int64)
    order = np.argsort(labels > 0, kind="stable")
    columns = (x, y, gene_names(table), color_values(labels))
    return hv.Points(tuple(column[order] for column in columns), XY, ["Gene", "fill"]).opts(
        color="fill", size=size, line_color=GREY, line_width=0.3, hover_tooltips=["Gene"]
    )


def module_bars(table: xr.Dataset, heights: np.ndarray, tips: Mapping[str, Any]) -> hv.Rectangles:
    """A bar for each module at x = 0, 1, 2 and so on; ``tips`` are shown on hover."""
    x, tips = np.arange(len(heights)), {"Module": table["module_color"].values, **tips}
    bars = (x - 0.38, 0 * x, x + 0.38, np.nan_to_num(heights), color_values(table["module"].values))
    return hv.Rectangles((*bars, *tips.values()), [*XY, "x1", "y1"], ["fill", *tips]).opts(
        color="fill", line_color=GREY, line_width=0.5, hover_tooltips=list(tips)
    )


def module_axis(table: xr.Dataset) -> dict[str, Any]:
    """Options that name the modules under ``module_bars``."""
    axes = named_axes([], table["module_color"].values)
    return {"xlabel": ""} | {name: axes[name] for name in ("xticks", "xlim", "xrotation")}


def top_of(values: np.ndarray, at_least: float) -> float:
    """An axis limit a little above the finite ``values``."""
    return 1.12 * float(np.max(values, where=np.isfinite(values), initial=at_least))


def module_swatches(labels: np.ndarray, columns: int) -> tuple[hv.Rectangles, float]:
    """A strip of module colours to the left of an ``image``, and where that strip starts."""
    y, left = -np.arange(len(labels)), -0.5 - 0.035 * max(columns, 1)
    corners = 0 * y + left, y - 0.5, 0 * y + 0.8 * -0.5 + 0.2 * left, y + 0.5
    strip = hv.Rectangles((*corners, color_values(labels)), ["column", "row", "x1", "y1"], "fill")
    return strip.opts(color="fill", line_color=GREY, line_width=0.3), left


def module_note(table: xr.Dataset) -> str:
    """The colours of ``gene_points``. A key would only name each colour, and fill the figure."""
    return "Genes have their module's colour; grey is none." if "label" in table else ""
