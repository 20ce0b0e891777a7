"""Figures of a network's shape."""

import holoviews as hv
import numpy as np
import pandas as pd
import xarray as xr

from dynnetkit.core.data import annotations
from dynnetkit.core.errors import InputError, check_choice, check_number
from dynnetkit.core.results import check_result
from dynnetkit.plot._coexpression.marks import XY, gene_points, module_note
from dynnetkit.plot._style import BLUE, GREY, VERMILION, Figure, shorten, styled


def clustering_by_connectivity(concepts: xr.Dataset) -> Figure:
    """Plot each gene's clustering coefficient against its connectivity.

    Parameters
    ----------
    concepts : xarray.Dataset
        A result of ``network_concepts``.

    Returns
    -------
    holoviews.Element or holoviews.Overlay
        The figure.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> expr = dnk.simulate.coexpression(genes=400, modules=3)
    >>> weights = dnk.coexpression.adjacency(dnk.coexpression.correlate(expr), power=4)
    >>> figure = dnk.plot.clustering_by_connectivity(dnk.coexpression.network_concepts(weights))
    """
    check_result(concepts, "coexpression.network_concepts")
    k, clustering = concepts["connectivity"].values, concepts["clustering_coefficient"].values
    return styled(
        gene_points(concepts, k, clustering),
        f"Clustering coefficient: mean {clustering.mean():.2g}",
        note=module_note(concepts),
        xlabel="Connectivity k",
        ylabel="Clustering coefficient",
    )


def share_by_connectivity(result: xr.Dataset, annotation: str, *, bins: int = 10) -> Figure:
    """Plot the share of genes with a property, such as being essential, by binned connectivity.

    Parameters
    ----------
    result : xarray.Dataset
        A result with each gene's ``connectivity``, such as that of ``modules`` or ``adjacency``.
    annotation : str
        A gene annotation that is true or false, or 1 or 0.
    bins : int, default 10
        The number of bins, each with equally many genes.

    Returns
    -------
    holoviews.Element or holoviews.Overlay
        The figure.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> expr = dnk.simulate.coexpression(genes=400, modules=3)
    >>> result = dnk.coexpression.modules(expr.assign_coords(member=expr.planted > 0), power=4)
    >>> figure = dnk.plot.share_by_connectivity(result, "member")
    """
    from scipy import stats  # slow to import

    k = result.get("connectivity") if isinstance(result, xr.Dataset) else None
    if k is None or k.dims != ("gene",):
        raise InputError("This needs each gene's connectivity: a result of modules or adjacency.")
    check_choice("annotation", annotation, [str(name) for name in annotations(result, "gene")])
    genes = pd.DataFrame({"k": k.values, "has": result[annotation].values}).dropna()
    if not genes["has"].isin([0, 1]).all():
        raise InputError(f"{annotation} must be true or false, or 1 or 0, for each gene.")
    check_number("bins", bins, 2, len(genes), whole=True)
    groups = genes.astype(float).groupby(pd.qcut(genes["k"].rank(method="first"), bins, False))
    x, share = groups["k"].mean().to_numpy(), 100 * groups["has"].mean().to_numpy()
    tests = map(stats.binomtest, groups["has"].sum().astype(int), groups.size())
    low, high = 100 * np.array([test.proportion_ci(method="wilson") for test in tests]).T
    return styled(
        hv.Segments((x, low, x, high), [*XY, "x1", "y1"]).opts(color=GREY, line_width=1)
        * hv.Scatter((x, share), *XY).opts(color=BLUE, size=7),
        f"Share of {shorten(annotation)} genes by connectivity",
        note=f"{bins} bins of about {len(genes) // bins:,} genes, with 95% intervals.",
        xlabel="Mean connectivity k",
        ylabel=f"{shorten(annotation)} (% of genes)",
        xlim=(0, 1.05 * x.max() or 1),
        ylim=(0, 1.05 * high.max()),
    )


def gene_map(scaling: xr.Dataset) -> Figure:
    """Plot the first two axes of the genes' MDS map. Hubs are at the tips of the fingers.

    Parameters
    ----------
    scaling : xarray.Dataset
        A result of ``dnk.coexpression.gene_map``.

    Returns
    -------
    holoviews.Element or holoviews.Overlay
        The figure.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> expr = dnk.simulate.coexpression(genes=400, modules=3)
    >>> weights = dnk.coexpression.adjacency(dnk.coexpression.correlate(expr), power=4)
    >>> tom = dnk.coexpression.topological_overlap(weights)
    >>> figure = dnk.plot.gene_map(dnk.coexpression.gene_map(tom, expr.planted))
    """
    check_result(scaling, "coexpression.gene_map")
    if scaling.sizes["axis"] < 2:
        raise InputError("A map needs two axes. Make it with axes=2.")
    x, y = scaling["position"].values.T[:2]
    first, second = scaling["axis_share"].values[:2]
    return styled(
        gene_points(scaling, x, y),
        "Map of the genes by overlap (MDS)",
        note=module_note(scaling),
        xlabel=f"Axis 1 ({first:.1%})",
        ylabel=f"Axis 2 ({second:.1%})",
    )


def removal_response(response: xr.Dataset) -> Figure:
    """Plot the largest connected component as hubs, or random genes, are removed.

    The band holds 90% of the random orders.

    Parameters
    ----------
    response : xarray.Dataset
        A result of ``dnk.coexpression.removal_response``.

    Returns
    -------
    holoviews.Element or holoviews.Overlay
        The figure.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> expr = dnk.simulate.coexpression(genes=400, modules=3)
    >>> r = dnk.coexpression.correlate(expr)
    >>> response = dnk.coexpression.removal_response(dnk.coexpression.hard_adjacency(r, 0.5))
    >>> figure = dnk.plot.removal_response(response)
    """
    check_result(response, "coexpression.removal_response")
    removed = 100 * response["removed"].values
    hubs, random = 100 * response["largest_component"].values
    low, high = (100 * response[name].values for name in ("random_low", "random_high"))
    return styled(
        hv.Area((removed, low, high), "x", ["y", "y1"]).opts(color=BLUE, alpha=0.15, line_alpha=0)
        * hv.Curve((removed, random), *XY, label="At random").opts(color=BLUE)
        * hv.Curve((removed, hubs), *XY, label="Hubs first").opts(color=VERMILION),
        "Response to removing genes",
        note="The band covers 90% of the random orders.",
        xlabel="Genes removed (%)",
        ylabel="Largest component (% of genes)",
        legend_position="top_right",
        xlim=(0, 100),
        ylim=(0, 1.05 * hubs[0]),
    )
