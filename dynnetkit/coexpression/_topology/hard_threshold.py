"""Unweighted networks: two genes are linked if they correlate by more than a hard threshold."""

from collections.abc import Iterable

import numpy as np
import xarray as xr

from dynnetkit.coexpression._wgcna.adjacency import grid_of
from dynnetkit.coexpression._wgcna.matrices import (
    SQUARE,
    Matrix,
    connectivity_of,
    copy_of,
    edges_of,
    next_stage,
)
from dynnetkit.coexpression._wgcna.options import network_code
from dynnetkit.coexpression._wgcna.soft_threshold import (
    TARGET_FIT,
    Tiles,
    scan_variables,
    sum_over_tiles,
)
from dynnetkit.coexpression._wgcna.usable_genes import usable_part
from dynnetkit.core.compiled import kernel
from dynnetkit.core.errors import InputError, check_number, count
from dynnetkit.core.results import finish
from dynnetkit.core.stats.correlation import Profiles
from dynnetkit.core.stats.significance import correlation_p_value

THRESHOLDS = tuple(step / 20 for step in range(2, 19))


def hard_threshold(
    expr: xr.DataArray,
    thresholds: Iterable[float] = THRESHOLDS,
    *,
    network: str = "unsigned",
    correlation: str = "pearson",
    max_outliers: float = 1.0,
    target_fit: float = TARGET_FIT,
) -> xr.Dataset:
    """Choose a hard threshold for an unweighted network, by the scale-free criterion.

    An edge needs |r| above the threshold or, in either signed network, r above it. The suggestion
    is the lowest threshold whose fit reaches ``target_fit``. If none does, it is the best fitting
    one, with a caution.

    Parameters
    ----------
    expr : xarray.DataArray
        Expression with dims ``(gene, sample)``.
    thresholds : list of float, optional
        The thresholds to try; by default 0.1 to 0.9.
    network : {"unsigned", "signed", "signed hybrid"}, default "unsigned"
        An unsigned network also links genes that run opposite to each other. The other two do not.
    correlation : {"pearson", "spearman", "bicor"}, default "pearson"
        The correlation. Spearman's and the biweight midcorrelation (bicor) resist outlying samples.
    max_outliers : float, default 1.0
        For bicor, the largest share of samples on each side that may count as outliers.
    target_fit : float, default 0.85
        The signed R² that counts as scale-free.

    Returns
    -------
    xarray.Dataset
        The fit at each threshold.

        - ``suggested_threshold``: the suggestion.
        - ``p_value(threshold)``: that of a correlation of this size, on n − 1 degrees of freedom as
          in R.
        - ``r_squared``, ``slope``, ``intercept``, ``truncated_r_squared``, ``log_log_r_squared``,
          ``mean_connectivity``, ``median_connectivity``, ``max_connectivity``, ``connectivity``,
          ``bin_connectivity``, ``bin_share``: as in ``soft_threshold``.

    References
    ----------
    Zhang B, Horvath S (2005). A general framework for weighted gene co-expression network analysis.
    Stat Appl Genet Mol Biol 4:17.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> expr = dnk.simulate.coexpression(genes=400, modules=3)
    >>> scan = dnk.coexpression.hard_threshold(expr, [0.3, 0.5, 0.7])
    >>> bool((scan.mean_connectivity.diff("threshold") < 0).all())
    True
    """
    check_number("target_fit", target_fit, 0, 1)
    grid = grid_of("threshold", thresholds, 0, 1)
    usable = usable_part(expr, correlation, max_outliers)
    genes, samples = usable.values.shape
    # In float32 a few pairs in every million would fall on the wrong side of a threshold.
    exact = Profiles(usable.values, correlation, max_outliers=max_outliers)
    degree = degree_by_threshold(exact.tile, genes, grid, network)
    variables = scan_variables(degree, "threshold")
    fit, cautions = variables["r_squared"][1], list(usable.cautions)
    p_value = correlation_p_value(grid, samples + 1)

    if (fit >= target_fit).any():
        best = np.argmax(fit >= target_fit)
        finding = f"Threshold {grid[best]:g} is the lowest with R² ≥ {target_fit:g}."
    else:
        best = np.argmax(fit)
        finding = f"No hard threshold reaches R² ≥ {target_fit:g}."
        cautions.append(
            f"No hard threshold gives a scale-free fit of {target_fit:g}, so the suggestion is "
            f"{grid[best]:g}, which fits best ({fit[best]:.2f})."
        )
    by_chance = p_value[best] * (genes - 1) / (1 if network == "unsigned" else 2)
    if 0 < degree[best].mean() < 2 * by_chance:
        cautions.append(f"At threshold {grid[best]:g}, chance alone would give most of the edges.")
    result = xr.Dataset(
        {
            **variables,
            "p_value": ("threshold", p_value),
            "connectivity": (("threshold", "gene"), usable.for_all_genes(degree.T).T),
            "suggested_threshold": grid[best],
        },
        coords={"threshold": grid, "gene": usable.expr["gene"].variable},
    )
    options = {"thresholds": grid, "network": network, "target_fit": target_fit}
    return finish(
        result,
        "coexpression.hard_threshold",
        data=usable.expr,
        parameters=options | usable.parameters,
        finding=finding,
        cautions=cautions,
    )


def degree_by_threshold(
    correlations: Tiles, genes: int, thresholds: np.ndarray, network: str
) -> np.ndarray:
    """Each gene's number of neighbours at each of ``thresholds``: (threshold, gene)."""
    network_code(network)

    def counts(tile: tuple[slice, slice]) -> tuple[np.ndarray, np.ndarray]:
        r = np.ascontiguousarray(correlations(*tile), np.float64)
        strength = np.abs(r) if network == "unsigned" else r
        return _count_edges(strength, thresholds.astype(float), tile[0] == tile[1])

    return sum_over_tiles(counts, len(thresholds), genes, "Scanning thresholds")


@kernel
def _count_edges(
    strength: np.ndarray, thresholds: np.ndarray, on_diagonal: bool
) -> tuple[np.ndarray, np.ndarray]:
    by_row = np.zeros((len(thresholds), strength.shape[0]))
    by_column = np.zeros((len(thresholds), strength.shape[1]))
    for i in range(len(strength)):
        row = strength[i, :i] if on_diagonal else strength[i]
        for step, threshold in enumerate(thresholds):
            edges, column_edges = 0.0, by_column[step]
            for j in range(len(row)):
                is_edge = 1.0 if row[j] > threshold else 0.0
                edges += is_edge
                column_edges[j] += is_edge
            by_row[step, i] = edges
    return by_row, by_column


def hard_adjacency(
    correlations: Matrix, threshold: float, *, network: str = "unsigned"
) -> xr.Dataset:
    """Make an unweighted network, in which genes are linked above a hard threshold.

    Parameters
    ----------
    correlations : xarray.Dataset or xarray.DataArray
        A result of ``correlate``, or an array with dims ``(gene, other_gene)``.
    threshold : float
        An edge needs |r| above this or, in either signed network, r above it.
    network : {"unsigned", "signed", "signed hybrid"}, default "unsigned"
        An unsigned network also links genes that run opposite to each other. The other two do not.

    Returns
    -------
    xarray.Dataset
        The matrix ``adjacency(gene, other_gene)`` of 0 and 1, and each gene's number of neighbours
        as ``connectivity``.

    References
    ----------
    Zhang B, Horvath S (2005). A general framework for weighted gene co-expression network analysis.
    Stat Appl Genet Mol Biol 4:17.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> expr = dnk.simulate.coexpression(genes=400, modules=3)
    >>> r = dnk.coexpression.correlate(expr)
    >>> float(dnk.coexpression.hard_adjacency(r, 0.5).adjacency.max())
    1.0
    """
    check_number("threshold", threshold, 0, 1)
    network_code(network)
    edges = copy_of(correlations, "correlation")
    np.greater(np.abs(edges, out=edges) if network == "unsigned" else edges, threshold, out=edges)
    np.fill_diagonal(edges, 1)
    degree = connectivity_of(edges) - 1
    return next_stage(
        correlations,
        "hard_adjacency",
        {"adjacency": (SQUARE, edges), "connectivity": ("gene", degree)},
        f"{count(int(degree.sum()) // 2, 'edge')} join {np.count_nonzero(degree):,} genes.",
        threshold=threshold,
        network=network,
    )


def unweighted_edges(weights: Matrix) -> np.ndarray:
    """``edges_of``, for a method that counts steps and so has no use for weights."""
    edges = edges_of(weights)
    if np.count_nonzero(edges) != np.count_nonzero(edges == 1):
        raise InputError("This needs an unweighted network. Make one with hard_adjacency.")
    return edges
