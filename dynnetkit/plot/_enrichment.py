"""The figure of an enrichment test."""

import holoviews as hv
import numpy as np
import xarray as xr

from dynnetkit.core.results import check_result
from dynnetkit.core.stats.significance import FDR
from dynnetkit.enrichment import enrichment_table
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
    best = enrichment_table(result)
    if "module" in best:
        # Every module's best set is taken before any module's second.
        turn = best.groupby("module").cumcount()
        best = best.iloc[np.sort(np.lexsort((best["p_value"], turn, ~best["enriched"]))[:top])]
        titles = best["module_color" if "module_color" in best else "module"].astype(str)
        best = best.assign(set_name=titles + ": " + best["set_name"])
    best = best[:top]
    names, line = best["set_name"].to_numpy(), -np.log10(fdr)
    y, length = -np.arange(len(names)), -np.log10(best["fdr"].to_numpy().clip(min=1e-300))
    # Subnetworks are only described: their FDR is small, and yet nothing is enriched.
    passes = (length >= line) & (best["enriched"] | (best["fdr"] > FDR)).to_numpy()
    fill = np.where(passes, BLUE, LIGHT)
    bars = hv.Rectangles(
        (0 * length, y - 0.35, length, y + 0.35, fill, names, best["hits"].values),
        vdims=["fill", "Set", "Hits"],
    )
    return styled(
        bars.opts(color="fill", line_alpha=0, hover_tooltips=["Set", "Hits"])
        * hv.VLine(line).opts(color=GREY, line_dash="dashed", line_width=1),
        "Enriched gene sets" if passes.any() else "The closest gene sets: none is enriched",
        xlabel="−log₁₀ FDR",
        ylabel="",
        yticks=[(-row, shorten(name, 40)) for row, name in enumerate(names)] or [(0, "")],
        xlim=(0, 1.05 * length.max(initial=2 * line)),
        ylim=(0.4 - max(len(names), 6), 0.6),
    )
