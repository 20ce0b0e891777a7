"""The tree of expression paths."""

from itertools import cycle

import holoviews as hv
import numpy as np
import xarray as xr

from dynnetkit.dynamic._iohmm.iohmm import branch_table
from dynnetkit.plot._style import (
    BLUE,
    GREEN,
    GREY,
    INK,
    ORANGE,
    VERMILION,
    Figure,
    polyline,
    shorten,
    styled,
)

_COLORS = (BLUE, ORANGE, GREEN, VERMILION, "#CC79A7", "#56B4E9", INK, GREY)
_GENES_PER_PATH = 25


def branching_paths(result: xr.Dataset, *, regulators: int = 2) -> Figure:
    """Plot the branching expression paths of ``iohmm``, over some of their genes.

    Parameters
    ----------
    result : xarray.Dataset
        A result of ``iohmm``.
    regulators : int, default 2
        How many regulators the legend names for each path.

    Returns
    -------
    holoviews.Element or holoviews.Overlay
        The figure.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> course, targets = dnk.simulate.branching_response()
    >>> result = dnk.dynamic.iohmm(course, targets)
    >>> figure = dnk.plot.branching_paths(result)
    """
    table = branch_table(result)
    times, level = result["time"].values, result["level"].values
    faint, bold = [], []
    for path, states, color in zip(
        result["path"].values, result["path_state"].values, cycle(_COLORS)
    ):
        genes = result["change"].values[result["gene_path"].values == path]
        shown = genes[:_GENES_PER_PATH]
        lines = hv.Curve(polyline(np.broadcast_to(times, shown.shape), shown))
        faint.append(lines.opts(color=color, alpha=0.12, line_width=1))
        own = table[table["state"].isin(states)].drop_duplicates("regulator").head(regulators)
        names = "".join(f", {shorten(r.regulator, 12)} at {r.time:g}" for r in own.itertuples())
        mean = hv.Curve((times, level[states]), label=f"{path}: {len(genes):,} genes{names}")
        bold.append(mean.opts(color=color, line_width=3))
    return styled(
        hv.Overlay(faint + bold),
        "Expression paths, and the regulators that prefer their branches",
        xlabel="Time",
        ylabel="Change in expression",
        legend_position="right",
    )
