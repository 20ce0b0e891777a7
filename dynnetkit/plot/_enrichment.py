"""The figure of an enrichment test."""

import holoviews as hv
import numpy as np
import xarray as xr

from dynnetkit.core.results import check_result
from dynnetkit.plot._style import BLUE, GREY, LIGHT, Figure, shorten, styled


def enrichment(result: xr.Dataset, *, top: int = 12, fdr: float = 0.05) -> Figure:
    """Plot the most enriched gene sets as bars, in colour if they pass the FDR.

    Parameters
    ----------
    result : xarray.Dataset
        A result of ``dnk.enrich``.
    top : int, default 12
        The most sets to show.
    fdr : float, default 0.05
        The FDR at the dashed line.

    Returns
    -------
    holoviews.Element or holoviews.Overlay
        The figure.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> expr = dnk.simulate.coexpression(genes=400, modules=3)
    >>> sets = dnk.simulate.module_gene_sets(expr)
    >>> result = dnk.enrich(expr.gene[expr.planted == 1], sets, background=expr)
    >>> figure = dnk.plot.enrichment(result)
    """
    check_result(result, "enrich")
    best = result.isel(gene_set=np.flatnonzero(result["hits"].values)[:top])
    names, line = best["gene_set"].values, -np.log10(fdr)
    y, length = -np.arange(len(names)), -np.log10(best["fdr"].values.clip(min=1e-300))
    fill = np.where(length >= line, BLUE, LIGHT)
    bars = hv.Rectangles(
        (0 * length, y - 0.35, length, y + 0.35, fill, names, best["hits"].values),
        vdims=["fill", "Set", "Hits"],
    )
    return styled(
        bars.opts(color="fill", line_alpha=0, hover_tooltips=["Set", "Hits"])
        * hv.VLine(line).opts(color=GREY, line_dash="dashed", line_width=1),
        "Enriched gene sets" if (length >= line).any() else "No gene set is enriched",
        xlabel="−log₁₀ FDR",
        ylabel="",
        yticks=[(-row, shorten(name, 40)) for row, name in enumerate(names)] or [(0, "")],
        xlim=(0, 1.05 * length.max(initial=2 * line)),
        ylim=(0.4 - max(len(names), 6), 0.6),
    )
