"""The adjacency matrix: correlations raised to the soft-threshold power."""

from collections.abc import Iterable

import numpy as np
import xarray as xr

from dynnetkit.coexpression._wgcna.matrices import (
    SQUARE,
    Matrix,
    connectivity_of,
    copy_of,
    next_stage,
    require_matrix,
)
from dynnetkit.coexpression._wgcna.options import MAX_POWER, check_power, network_code
from dynnetkit.coexpression._wgcna.usable_genes import usable_part
from dynnetkit.core.compiled import kernel
from dynnetkit.core.data import annotations
from dynnetkit.core.errors import InputError, check_number
from dynnetkit.core.results import finish
from dynnetkit.core.work import run_blocks, spans

# The product of two smaller weights is denormal in float32, which slows BLAS a hundredfold.
_SMALLEST_WEIGHT = 2e-19


def correlate(
    expr: xr.DataArray, *, correlation: str = "pearson", max_outliers: float = 1.0
) -> xr.Dataset:
    """Correlate every pair of genes: the first stage of WGCNA.

    Each pair is correlated on the samples in which both genes have a value. Constant genes, and
    genes and samples with half their values missing, are left out.

    Parameters
    ----------
    expr : xarray.DataArray
        Expression with dims ``(gene, sample)``.
    correlation : {"pearson", "spearman", "bicor"}, default "pearson"
        The correlation. Spearman's and the biweight midcorrelation (bicor) resist outlying samples.
    max_outliers : float, default 1.0
        For bicor, the largest share of samples on each side that may count as outliers.

    Returns
    -------
    xarray.Dataset
        The matrix ``correlation(gene, other_gene)``.

    References
    ----------
    Langfelder P, Horvath S (2008). WGCNA: an R package for weighted correlation network analysis.
    BMC Bioinformatics 9:559.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> expr = dnk.simulate.coexpression(genes=400, modules=3)
    >>> r = dnk.coexpression.correlate(expr)
    >>> r.correlation.shape
    (400, 400)
    """
    usable = usable_part(expr, correlation, max_outliers)
    require_matrix(len(usable.profiles))
    genes = annotations(usable.expr.isel(gene=usable.genes), "gene")
    return finish(
        xr.Dataset(
            {"correlation": (SQUARE, usable.profiles.matrix())},
            coords={**genes, "other_gene": genes["gene"].values},
        ),
        "coexpression.correlate",
        data=usable.expr,
        parameters=usable.parameters,
        finding=f"Correlations among {len(usable.profiles):,} genes.",
        cautions=usable.cautions,
    )


def adjacency(
    correlations: Matrix, power: float, *, network: str = "unsigned", keep_sign: bool = False
) -> xr.Dataset:
    """Turn correlations into edge weights by soft thresholding.

    The weight of an edge with correlation r is::

        unsigned:       |r| ^ power
        signed:         ((1 + r) / 2) ^ power
        signed hybrid:  r ^ power where r > 0, and otherwise 0

    Parameters
    ----------
    correlations : xarray.Dataset or xarray.DataArray
        A result of ``correlate``, or an array with dims ``(gene, other_gene)``.
    power : float
        The soft-threshold power, from 1 to 50.
    network : {"unsigned", "signed", "signed hybrid"}, default "unsigned"
        An unsigned network also links genes that run opposite to each other. The other two do not.
    keep_sign : bool, default False
        Give an unsigned network's weights the sign of r. ``topological_overlap`` then gives the
        signed TOM.

    Returns
    -------
    xarray.Dataset
        The weighted network.

        - ``adjacency(gene, other_gene)``: the edge weights.
        - ``connectivity(gene)``: each gene's summed weights.

    References
    ----------
    Zhang B, Horvath S (2005). A general framework for weighted gene co-expression network analysis.
    Stat Appl Genet Mol Biol 4:17.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> expr = dnk.simulate.coexpression(genes=400, modules=3)
    >>> r = dnk.coexpression.correlate(expr)
    >>> dnk.coexpression.adjacency(r, power=6).connectivity.shape
    (400,)
    """
    weights = soften(copy_of(correlations, "correlation"), power, network, keep_sign=keep_sign)
    connectivity = connectivity_of(weights)
    np.fill_diagonal(weights, 1)
    return next_stage(
        correlations,
        "adjacency",
        {"adjacency": (SQUARE, weights), "connectivity": ("gene", connectivity)},
        f"Mean connectivity is {connectivity.mean():.3g}.",
        power=power,
        network=network,
        keep_sign=keep_sign,
    )


def power_grid(powers: Iterable[float]) -> np.ndarray:
    """The distinct ``powers`` in rising order."""
    return grid_of("power", powers, 1, MAX_POWER)


def grid_of(name: str, values: Iterable[float], low: float, high: float) -> np.ndarray:
    """The distinct ``values`` to try for an option, in rising order."""
    tried = list(values) if isinstance(values, Iterable) else []
    if not tried:
        raise InputError(f"{name}s must list the {name}s to try, not {values!r}.")
    for value in tried:
        check_number(name, value, low, high)
    return np.unique(tried)


def soften(r: np.ndarray, power: float, network: str, *, keep_sign: bool = False) -> np.ndarray:
    """Turn the square correlation matrix ``r`` into edge weights, in place, with a zero diagonal.

    Unsigned: |r|^power. Signed: ((1 + r) / 2)^power. Signed hybrid: r^power where r > 0.
    With ``keep_sign``, an unsigned network's weights take the sign of r.
    """
    check_power(power)
    code = network_code(network)
    signs = keep_sign and network == "unsigned"
    run_blocks(
        lambda rows: _soften(r[rows], float(power), code, signs),
        spans(len(r), 512),
        "Weighting edges",
    )
    np.fill_diagonal(r, 0)
    return r


@kernel
def similarity(r: float, network: int) -> float:
    """The weight at power 1. An undefined correlation is no edge."""
    if network == 0:
        value = abs(r)
    elif network == 1:
        value = (1 + r) / 2
    else:
        value = r
    return value if value > 0 else 0.0


@kernel
def multiply_by_power(product: np.ndarray, base: np.ndarray, power: float) -> None:
    """``product *= base ** power``; whole powers by multiplication, which vectorises."""
    if power == int(power):
        for _ in range(int(power)):
            for j in range(len(base)):
                product[j] *= base[j]
    else:
        for j in range(len(base)):
            product[j] *= base[j] ** power


@kernel
def _soften(r: np.ndarray, power: float, network: int, keep_sign: bool) -> None:
    base, weight = np.empty(r.shape[1]), np.empty(r.shape[1])
    for i in range(len(r)):
        row = r[i]
        for j in range(len(row)):
            base[j] = similarity(row[j], network)
            weight[j] = -1.0 if keep_sign and row[j] < 0 else 1.0
        multiply_by_power(weight, base, power)
        for j in range(len(row)):
            row[j] = weight[j] if abs(weight[j]) > _SMALLEST_WEIGHT else 0.0
