"""Look at the samples before the genes: a tree, principal components, and outliers."""

import numpy as np
import xarray as xr
from scipy import linalg

from dynnetkit.core.data import annotations, check_either, flattened
from dynnetkit.core.errors import InputError, check_number, count, some
from dynnetkit.core.normalize import on_log_scale
from dynnetkit.core.results import finish
from dynnetkit.core.stats.scaling import centre

_NEIGHBOURS = 2  # so that each of a group of three replicates has neighbours of its own kind
_FARTHER = 1.25  # with many genes, distances are so alike that a tiny excess has a large z
_FEWEST_TO_FLAG = 6
_MOST_COMPONENTS = 10
_QUANTILES = (0.05, 0.25, 0.5, 0.75, 0.95)


def sample_quality(expr: xr.DataArray, *, threshold: float = 5.0) -> xr.Dataset:
    """Check the samples: find outliers, and give a sample tree and principal components (PCA).

    A sample's isolation is its mean Euclidean distance to its two nearest neighbours, so a group of
    replicates is not flagged for being a group. Missing values count as the gene's mean. Nothing is
    dropped until you call ``drop_samples(expr, quality.outlier)``.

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
    centred = centre(values).residuals
    products = centred.T @ centred
    if not (squares := np.diag(products)).any():
        raise InputError("All samples are the same.")
    distances = np.sqrt((squares[:, None] + squares - 2 * products).clip(min=0))
    isolation = np.sort(distances, axis=1)[:, 1 : 1 + _NEIGHBOURS].mean(axis=1)
    z = _robust_z(np.log(isolation.clip(min=1e-9 * distances.max())))
    can_flag = len(ids) >= _FEWEST_TO_FLAG
    outlier = (z > threshold) & (isolation > _FARTHER * np.median(isolation)) & can_flag
    tree = hierarchy.linkage(distances[np.triu_indices(len(ids), 1)], "average")
    score, explained = _components(products)

    variables = {
        "outlier": ("sample", outlier),
        "isolation": ("sample", isolation),
        "isolation_z": ("sample", z),
        "missing": ("sample", np.isnan(values).mean(axis=0)),
        "spread": (("sample", "quantile"), np.nanquantile(values, _QUANTILES, axis=0).T),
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


def _robust_z(values: np.ndarray) -> np.ndarray:
    deviations = values - np.median(values)
    return deviations / max(1.4826 * np.median(np.abs(deviations)), 1e-6)


def _components(products: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Principal components from the samples' inner products, which are far fewer than genes'."""
    first = max(len(products) - _MOST_COMPONENTS, 1), len(products) - 1
    variances, vectors = linalg.eigh(products, subset_by_index=first)
    variances, vectors = variances[::-1].clip(min=0), vectors[:, ::-1]
    # A component's sign is arbitrary, so fix it: its farthest sample is positive.
    signs = np.sign(vectors[np.abs(vectors).argmax(axis=0), np.arange(len(variances))])
    return vectors * signs * np.sqrt(variances), variances / np.trace(products)
