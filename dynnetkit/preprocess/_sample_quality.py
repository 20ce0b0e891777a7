"""Look at the samples before the genes: a tree, principal components, and outliers."""

from itertools import combinations

import numpy as np
import pandas as pd
import xarray as xr
from scipy import linalg

from dynnetkit.core.data import annotations, check_either, flattened, labels, trait_names
from dynnetkit.core.design.facts import design
from dynnetkit.core.errors import InputError, check_number, count, some
from dynnetkit.core.memory import require_memory
from dynnetkit.core.normalize import on_log_scale
from dynnetkit.core.results import finish
from dynnetkit.core.stats.scaling import centre
from dynnetkit.core.work import spans, steps

_NEIGHBOURS = 2  # so that each of a group of three replicates has neighbours of its own kind
_FARTHER = 1.25  # with many genes, distances are so alike that a tiny excess has a large z
_FEWEST_TO_FLAG = 6
_MOST_COMPONENTS = 10

_MOST_REPLICATES = 12
_SAMPLES_PER_BLOCK = 500
_QUANTILES = (0.05, 0.25, 0.5, 0.75, 0.95)


def sample_quality(expr: xr.DataArray, *, threshold: float = 5.0) -> xr.Dataset:
    """Check the samples: find outliers, and give a sample tree and principal components (PCA).

    A sample's isolation is its mean Euclidean distance to its two nearest neighbours, so a group of
    replicates is not flagged for being a group. Where the design has groups or times, an outlier
    must also stand out from its own replicates in most genes, so animals that respond or tip are
    kept. Missing values count as the gene's mean. Nothing is dropped until you call
    ``drop_samples(expr, quality.outlier)``.

    Parameters
    ----------
    expr : xarray.DataArray
        Expression, or a time course.
    threshold : float, default 5.0
        The robust z of log isolation, (x − median) / (1.4826 MAD), above which a sample is an
        outlier. It must also be a quarter more isolated than the median sample.

    Returns
    -------
    xarray.Dataset
        The quality of each sample.

        - ``outlier(sample)``, ``isolation(sample)``, ``isolation_z(sample)``: the verdict and its
          grounds.
        - ``missing(sample)``, ``spread(sample, quantile)``: its share of missing values, and
          quantiles of the rest.
        - ``score(sample, component)``, ``explained(component)``: the principal components, and
          their shares of the variance.
        - ``tree_children``, ``tree_height``, ``tree_position``: the average-linkage tree of the
          samples.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> expr = dnk.simulate.coexpression(genes=500, samples=30)
    >>> expr.loc[:, "S07"] += 2
    >>> dnk.preprocess.sample_quality(expr).finding
    '1 of 30 samples lies far from the others: S07.'
    """
    from scipy.cluster import hierarchy  # slow to import

    expr = flattened(on_log_scale(check_either(expr)))
    check_number("threshold", threshold, 0)
    values, ids = expr.values, expr["sample"].values
    if len(ids) < 3:
        raise InputError("Comparing samples needs at least three.")
    if empty := ids[np.isnan(values).all(axis=0)].tolist():
        raise InputError(f"{some(empty)} has no values. Drop it with dnk.preprocess.drop_samples.")
    require_memory(16 * len(ids) ** 2, "Comparing the samples", "Take fewer of them.")
    centred = centre(values).residuals
    if len(ids) > _SAMPLES_PER_BLOCK:  # twice as fast, and precise enough for a tree
        centred = centred.astype(np.float32)
    products = centred.T @ centred
    if not np.diag(products).any():
        raise InputError("All samples are the same.")
    distances, isolation = _distances(products)
    z = _robust_z(np.log(isolation.clip(min=1e-9 * distances.max())))
    can_flag = len(ids) >= _FEWEST_TO_FLAG
    outlier = (z > threshold) & (isolation > _FARTHER * np.median(isolation)) & can_flag
    if (cells := _design_cells(expr)) is not None:
        for sample in np.flatnonzero(outlier).tolist():
            outlier[sample] = _stands_out(centred, sample, cells)
    tree = hierarchy.linkage(distances, "average")
    score, explained = _components(products)

    variables = {
        "outlier": ("sample", outlier),
        "isolation": ("sample", isolation),
        "isolation_z": ("sample", z),
        "missing": ("sample", np.isnan(values).mean(axis=0)),
        "spread": (("sample", "quantile"), _quantiles(values)),
        "score": (("sample", "component"), score),
        "explained": ("component", explained),
        "tree_position": ("sample", np.argsort(hierarchy.leaves_list(tree))),
        "tree_children": (("join", "side"), tree[:, :2].astype(np.int64)),
        "tree_height": ("join", tree[:, 2]),
    }
    axes = {"quantile": list(_QUANTILES), "component": np.arange(len(explained)) + 1}
    coords = annotations(expr, "sample", avoid={*variables, *axes, "join", "side"}) | axes
    verb = "lie" if outlier.sum() > 1 else "lies"
    return finish(
        xr.Dataset(variables, coords),
        "preprocess.sample_quality",
        data=expr,
        parameters={"threshold": threshold},
        finding=f"{outlier.sum() or 'None'} of {count(len(ids), 'sample')} {verb} far from the "
        + (f"others: {some(ids[outlier], 10)}." if outlier.any() else "others."),
        cautions=[]
        if can_flag
        else [f"Finding outliers needs at least {_FEWEST_TO_FLAG} samples."],
    )


def _distances(products: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distances of all pairs in SciPy's condensed order, and each sample's isolation."""
    squares, pairs, isolation = np.diag(products), [], []
    for rows in steps(spans(len(products), _SAMPLES_PER_BLOCK), "Comparing samples"):
        block = np.sqrt((squares[rows, None] + squares - 2 * products[rows]).clip(min=0))
        pairs += [row[sample + 1 :] for sample, row in enumerate(block, rows.start)]
        nearest = np.partition(block, _NEIGHBOURS, axis=1)[:, : 1 + _NEIGHBOURS]
        isolation.append(np.sort(nearest, axis=1)[:, 1:].mean(axis=1))
    return np.concatenate(pairs), np.concatenate(isolation)


def _design_cells(expr: xr.DataArray) -> np.ndarray | None:
    """A number for each sample's group and time; None if the design has neither."""
    names = [name for name in (design(expr).group, "time") if name in trait_names(expr)]
    if not names:
        return None
    cells = pd.MultiIndex.from_arrays([labels(expr[name].values) for name in names]).factorize()[0]
    return cells if np.median(np.bincount(cells)[cells]) > 1 else None


def _stands_out(values: np.ndarray, sample: int, cells: np.ndarray) -> bool:
    """Whether the typical gene is farther from the replicates than these are from each other.

    A damaged sample is odd in most genes, and an animal near a tipping point only in some.
    """
    own = np.flatnonzero(cells == cells[sample])
    if len(own) < 3:
        return False  # it may be the other one that is odd, or the group that differs

    def gap(first: int, second: int) -> float:
        return float(np.median(np.abs(values[:, first] - values[:, second])))

    others = own[own != sample][:_MOST_REPLICATES]
    apart = np.median([gap(sample, other) for other in others])
    return bool(apart > _FARTHER * np.median([gap(*pair) for pair in combinations(others, 2)]))


def _quantiles(values: np.ndarray) -> np.ndarray:
    """Each sample's quantiles, as (sample, quantile). Missing values sort last, and are skipped."""
    ordered = np.sort(values.T, axis=1)
    places = np.outer((~np.isnan(ordered)).sum(axis=1) - 1, _QUANTILES)
    low, high = (np.take_along_axis(ordered, f(places).astype(int), 1) for f in (np.floor, np.ceil))
    return low + (high - low) * (places % 1)


def _robust_z(values: np.ndarray) -> np.ndarray:
    deviations = values - np.median(values)
    return deviations / max(1.4826 * np.median(np.abs(deviations)), 1e-6)


def _components(products: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Principal components from the samples' inner products, which are far fewer than genes'."""
    if len(products) > _SAMPLES_PER_BLOCK:
        from scipy.sparse.linalg import eigsh  # slow to import

        start = np.random.default_rng(0).standard_normal(len(products), np.float32)
        variances, vectors = eigsh(products, _MOST_COMPONENTS, which="LA", v0=start, tol=1e-4)
    else:
        first = max(len(products) - _MOST_COMPONENTS, 1), len(products) - 1
        variances, vectors = linalg.eigh(products, subset_by_index=first)
    variances, vectors = variances[::-1].clip(min=0), vectors[:, ::-1]
    # A component's sign is arbitrary, so fix it: its farthest sample is positive.
    signs = np.sign(vectors[np.abs(vectors).argmax(axis=0), np.arange(len(variances))])
    return vectors * signs * np.sqrt(variances), variances / np.trace(products)
