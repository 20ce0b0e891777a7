"""Figures that set two data sets side by side."""

import holoviews as hv
import numpy as np
import xarray as xr

from dynnetkit.coexpression._preservation.zsummary import STRONG, WEAK
from dynnetkit.coexpression._wgcna.colors import color_values
from dynnetkit.core.data import gene_names
from dynnetkit.core.errors import check_choice, count
from dynnetkit.core.results import check_result
from dynnetkit.core.stats.significance import FDR
from dynnetkit.plot._coexpression.marks import (
    NO_MODULE,
    XY,
    guide,
    module_axis,
    module_bars,
    top_of,
)
from dynnetkit.plot._heatmap import cell_texts, image, named_axes, pale
from dynnetkit.plot._key import Mark
from dynnetkit.plot._style import (
    GREY,
    LIGHT,
    VERMILION,
    Figure,
    point_names,
    styled,
)


def module_preservation(table: xr.Dataset, measure: str = "z_summary") -> Figure:
    """Plot how well each module is preserved in a second data set.

    Parameters
    ----------
    table : xarray.Dataset
        A result of ``dnk.coexpression.module_preservation``.
    measure : {"z_summary", "median_rank"}, default "z_summary"
        Zsummary with the usual marks at 2 and 10, or the median rank against module size.

    Returns
    -------
    holoviews.Element or holoviews.Overlay
        The figure.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> expr, other = dnk.simulate.coexpression_pair(genes=600, modules=4, lost=[2])
    >>> table = dnk.coexpression.module_preservation(expr.planted, expr, other, permutations=20)
    >>> figure = dnk.plot.module_preservation(table)
    """
    check_result(table, "coexpression.module_preservation")
    check_choice("measure", measure, ("z_summary", "median_rank"))
    values, sizes = table[measure].values, table["genes_compared"].values
    if measure == "z_summary":
        tips = {"Zsummary": values, "Genes": sizes, "FDR": table["fdr"].values}
        return styled(
            module_bars(table, values, tips) * guide(WEAK) * guide(STRONG),
            "Module preservation" if len(values) else NO_MODULE,
            note=f"Above {WEAK} the evidence is moderate, and above {STRONG} strong.",
            ylabel="Zsummary",
            ylim=(-top_of(-values, 0), top_of(values, STRONG)),
            **module_axis(table),
        )
    looks = table["module_color"].values, color_values(table["module"].values)
    points = hv.Points((sizes, values, *looks), XY, ["Module", "fill"])
    return styled(
        points.opts(color="fill", size=11, line_color=GREY, hover_tooltips=["Module"])
        * point_names(sizes, values, looks[0]),
        "Median rank (1 is best preserved)" if len(values) else NO_MODULE,
        xlabel="Genes in the module",
        ylabel="Median rank",
        xlim=(0, top_of(sizes, 1)),
        ylim=(len(values) + 1, 0),
    )


def module_overlap(table: xr.Dataset) -> Figure:
    """Plot the overlap of two sets of modules, with the shared genes where they pass the FDR.

    Parameters
    ----------
    table : xarray.Dataset
        A result of ``dnk.coexpression.module_overlap``.

    Returns
    -------
    holoviews.Element or holoviews.Overlay
        The figure.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> expr = dnk.simulate.coexpression(genes=400, modules=3)
    >>> result = dnk.coexpression.modules(expr, power=4)
    >>> figure = dnk.plot.module_overlap(dnk.coexpression.module_overlap(result, expr.planted))
    """
    check_result(table, "coexpression.module_overlap")
    shared, jaccard, fdr = (table[name].values for name in ("shared", "jaccard", "fdr"))
    ours, theirs = table["module_color"].values, table["other_color"].values
    cells = image(jaccard, "Jaccard index", cmap=pale("Reds", 0, 0.65), clim=(0, 1))
    rows, columns = np.indices(shared.shape).reshape(2, -1)
    text = np.where(
        fdr <= FDR, np.char.mod("%d*", shared), np.where(shared > 0, shared.astype(str), "")
    )
    names = ["First", "Second", "Genes", "FDR"]
    tips = (ours[rows], theirs[columns], shared.ravel(), fdr.ravel())
    return styled(
        cells
        * cell_texts(text)
        * hv.Points((columns, -rows, *tips), cells.kdims, names).opts(
            alpha=0, size=10, hover_tooltips=names
        ),
        "Genes that the modules share",
        note=f"* FDR ≤ {FDR:g} over all {np.isfinite(fdr).sum():,} pairs of modules.",
        min_height=max(150 + 15 * len(ours), 260),
        xlabel="Second data set",
        ylabel="First data set",
        **named_axes(ours, theirs),
    )


def differential_connectivity(table: xr.Dataset) -> Figure:
    """Plot each gene's scaled connectivity in two groups, in colour if it differs.

    Parameters
    ----------
    table : xarray.Dataset
        A result of ``dnk.coexpression.differential_connectivity``.

    Returns
    -------
    holoviews.Element or holoviews.Overlay
        The figure.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> expr, other = dnk.simulate.coexpression_pair(genes=600, modules=4, lost=[2])
    >>> table = dnk.coexpression.differential_connectivity(expr, other, 4, permutations=19)
    >>> figure = dnk.plot.differential_connectivity(table)
    """
    check_result(table, "coexpression.differential_connectivity")
    passing = table["fdr"].values <= FDR
    order = np.argsort(passing, kind="stable")
    fill = np.where(passing, VERMILION, LIGHT)
    columns = (*table["connectivity"].values, gene_names(table), table["fdr"].values, fill)
    points = hv.Points(tuple(column[order] for column in columns), XY, ["Gene", "FDR", "fill"])
    return styled(
        points.opts(color="fill", size=4, hover_tooltips=["Gene", "FDR"])
        * hv.Curve(([0, 1], [0, 1]), *XY).opts(color=GREY, line_dash="dashed", line_width=1),
        f"Connectivity differs in {count(int(passing.sum()), 'gene')}",
        key=[
            Mark(f"FDR ≤ {FDR:g} over {count(len(passing), 'gene')}", VERMILION),
            Mark("Other genes", LIGHT),
        ],
        xlabel="k / max k, first data set",
        ylabel="k / max k, second data set",
        xlim=(-0.03, 1.03),
        ylim=(-0.03, 1.03),
    )
