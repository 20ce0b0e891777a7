"""The tree of expression paths."""

from itertools import cycle

import holoviews as hv
import numpy as np
import xarray as xr

from dynnetkit.core.errors import count
from dynnetkit.core.stats.significance import FDR
from dynnetkit.dynamic._iohmm.iohmm import branch_table
from dynnetkit.plot._key import Mark
from dynnetkit.plot._style import (
    GROUP_COLORS,
    INK,
    Figure,
    point_names,
    polyline,
    styled,
    time_with_unit,
)

_GENES_PER_PATH = 25


def branching_paths(result: xr.Dataset, *, regulators: int = 2) -> Figure:
    """Plot the branching expression paths of ``iohmm``, over some of their genes.

    Parameters
    ----------
    result : xarray.Dataset
        A result of ``iohmm``.
    regulators : int, default 2
        How many regulators to name at each branch, of those that prefer it.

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
    faint, bold, key = [], [], []
    for path, states, color in zip(
        result["path"].values, result["path_state"].values, cycle(GROUP_COLORS)
    ):
        genes = result["change"].values[result["gene_path"].values == path]
        shown = genes[:_GENES_PER_PATH]
        lines = hv.Curve(polyline(np.broadcast_to(times, shown.shape), shown))
        faint.append(lines.opts(color=color, alpha=0.12, line_width=1))
        bold.append(hv.Curve((times, level[states])).opts(color=color, line_width=3))
        key.append(Mark(f"Path {path}: {count(len(genes), 'gene')}", color, "solid", 13))
    best = table.groupby("state", sort=False).head(regulators)
    names = best.groupby("state", sort=False)["regulator"].agg(", ".join)
    state = names.index.to_numpy(int)
    at = result["state_time"].values[state], level[state]
    margin = 0.25 * (np.ptp(level) or 1)
    return styled(
        hv.Overlay(faint + bold)
        * hv.Points(at).opts(color="white", line_color=INK, line_width=1.2, size=8)
        * point_names(*at, names.to_numpy()),
        "Expression paths and their regulators",
        note=f"Named: up to {regulators} regulators whose targets prefer a branch (FDR ≤ {FDR:g} "
        f"over all branches and regulators). Faint: up to {_GENES_PER_PATH} genes of each path.",
        key=key,
        xlabel=time_with_unit(result),
        ylabel="Change in expression",
        xlim=(times[0] - 0.03 * np.ptp(times), times[-1] + 0.05 * np.ptp(times)),
        ylim=(level.min() - margin, level.max() + margin),
        min_height=380,
    )
