"""A map of the genes, on which distance stands for 1 - overlap."""

import numpy as np
import xarray as xr
from scipy.sparse.linalg import eigsh

from dynnetkit.coexpression._wgcna.labels import Labels, label_variables, labels_of
from dynnetkit.coexpression._wgcna.matrices import Matrix, next_stage, without_gaps
from dynnetkit.core.errors import check_number
from dynnetkit.core.work import spans, steps


def gene_map(overlap: Matrix, labels: Labels | None = None, *, axes: int = 2) -> xr.Dataset:
    """Map the genes by classical multidimensional scaling (MDS) of 1 − TOM.

    The axes are the leading eigenvectors of −d² / 2, centred by row and column. Modules stand out
    as fingers, with their hubs at the tips.

    Parameters
    ----------
    overlap : xarray.Dataset or xarray.DataArray
        A result of ``topological_overlap``.
    labels : xarray.Dataset or xarray.DataArray, optional
        Modules, by which the figure is coloured.
    axes : int, default 2
        The number of axes.

    Returns
    -------
    xarray.Dataset
        Each gene's ``position(gene, axis)``, each axis's ``axis_share`` of all squared distance,
        and any ``label`` and ``color``.

    References
    ----------
    Zhang B, Horvath S (2005). A general framework for weighted gene co-expression network analysis.
    Stat Appl Genet Mol Biol 4:17.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> expr = dnk.simulate.coexpression(genes=400, modules=3)
    >>> weights = dnk.coexpression.adjacency(dnk.coexpression.correlate(expr), power=4)
    >>> tom = dnk.coexpression.topological_overlap(weights)
    >>> dnk.coexpression.gene_map(tom).position.shape
    (400, 2)
    """
    inner = without_gaps(overlap, "overlap")
    check_number("axes", axes, 1, len(inner) - 1, whole=True)
    np.fill_diagonal(inner, 1)
    bands = spans(len(inner), 256)
    # -(1 - t)² / 2 without its constant, which centring removes and which would swamp small t.
    for rows in steps(bands, "Scaling distances"):
        inner[rows] -= inner[rows] ** 2 / 2
    means = inner.mean(axis=1, dtype=float)
    for rows in bands:
        inner[rows] -= (means[rows, None] + means - means.mean()).astype(inner.dtype)

    total = float(np.trace(inner, dtype=float))
    values, vectors = np.zeros(axes), np.zeros((len(inner), axes))
    if total > 0:
        start = np.random.default_rng(0).normal(size=len(inner))
        values, vectors = eigsh(inner, axes, which="LA", v0=start)
    values, vectors = values[::-1].astype(float).clip(min=0), vectors[:, ::-1]
    # An eigenvector's sign is arbitrary: point each axis at its longest finger.
    position = vectors * np.sqrt(values) * np.where((vectors**3).sum(axis=0) < 0, -1, 1)
    share = values / (total or 1)
    variables: dict = {"position": (("gene", "axis"), position), "axis_share": ("axis", share)}
    if labels is not None:
        variables |= label_variables(labels_of(labels, overlap["gene"]))
    finding = f"The map holds {share.sum():.1%} of the squared distance among the genes."
    result = next_stage(overlap, "gene_map", variables, finding, axes=axes)
    return result.assign_coords(axis=np.arange(1, axes + 1))
