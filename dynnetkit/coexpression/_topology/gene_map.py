"""A map of the genes, on which distance stands for 1 - overlap."""

import numpy as np
import xarray as xr
from scipy.sparse.linalg import eigsh

from dynnetkit.coexpression._wgcna.labels import Labels, label_variables, labels_of
from dynnetkit.coexpression._wgcna.matrices import Matrix, next_stage, without_gaps
from dynnetkit.core.errors import check_number
from dynnetkit.core.work import spans, steps


def gene_map(overlap: Matrix, labels: Labels | None = None, *, axes: int = 2) -> xr.Dataset:
    """Classical multidimensional scaling of 1 - ``overlap``.

    The axes are the leading eigenvectors of -d² / 2, centred by row and column, each scaled by
    the root of its eigenvalue. Modules stand out as fingers with their hubs at the tips.
    Returns ``position(gene, axis)``, ``axis_share`` of all squared distance, and any ``labels``.

    >>> import dynnetkit as dnk
    >>> from dynnetkit.coexpression import adjacency, correlate, topological_overlap
    >>> r = correlate(dnk.simulate.coexpression(genes=200))
    >>> gene_map(topological_overlap(adjacency(r, 6))).position.shape
    (200, 2)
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
