"""Numbers that describe a network's shape (Dong and Horvath 2007)."""

import numpy as np
import xarray as xr

from dynnetkit.coexpression._wgcna.labels import (
    Labels,
    label_variables,
    labels_of,
    members,
    module_coords,
)
from dynnetkit.coexpression._wgcna.matrices import Matrix, connectivity_of, edges_of, next_stage
from dynnetkit.coexpression._wgcna.soft_threshold import sum_over_tiles
from dynnetkit.coexpression._wgcna.tom import PRODUCT, shared_neighbours

_OF_NETWORK = ("density", "centralization", "heterogeneity")


def network_concepts(weights: Matrix, labels: Labels | None = None) -> xr.Dataset:
    """Describe a network's shape: density, centralization, heterogeneity and clustering.

    For n genes with edge weights a and connectivity k::

        density                 = mean(k) / (n − 1)
        centralization          = n (max(k) − mean(k)) / ((n − 1) (n − 2))
        heterogeneity           = SD(k) / mean(k)
        clustering coefficient  = Σ a_iu a_uv a_vi / (k_i² − Σ a_iu²)

    Parameters
    ----------
    weights : xarray.Dataset or xarray.DataArray
        A result of ``adjacency`` or ``hard_adjacency``.
    labels : xarray.Dataset or xarray.DataArray, optional
        Modules, to describe each of them too.

    Returns
    -------
    xarray.Dataset
        The network concepts.

        - ``density``, ``centralization``, ``heterogeneity``: of the whole network. A star has
          centralization 1.
        - ``connectivity(gene)``, ``clustering_coefficient(gene)``: of each gene.
        - ``module_density``, ``module_centralization``, ``module_heterogeneity``, ``label``,
          ``color``: only with ``labels``.

    References
    ----------
    Dong J, Horvath S (2007). Understanding network concepts in modules. BMC Syst Biol 1:24.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> expr = dnk.simulate.coexpression(genes=400, modules=3)
    >>> weights = dnk.coexpression.adjacency(dnk.coexpression.correlate(expr), power=4)
    >>> shape = dnk.coexpression.network_concepts(weights, expr.planted)
    >>> bool((shape.module_density > shape.density).all())
    True
    """
    edges = edges_of(weights)
    np.abs(edges, out=edges)
    k = connectivity_of(edges)
    whole = dict(zip(_OF_NETWORK, _shape(k), strict=True))
    variables: dict = {
        "connectivity": ("gene", k),
        "clustering_coefficient": ("gene", _clustering(edges, k)),
        **whole,
    }
    modules = {}
    if labels is not None:
        found = labels_of(labels, weights["gene"])
        modules = members(found)
        each = [_shape(connectivity_of(edges[np.ix_(genes, genes)])) for genes in modules.values()]
        for name, values in zip(_OF_NETWORK, np.reshape(each, (-1, 3)).T, strict=True):
            variables[f"module_{name}"] = "module", values
        variables |= label_variables(found)
    finding = ", ".join(f"{name} {value:.3g}" for name, value in whole.items())
    result = next_stage(weights, "network_concepts", variables, f"{finding.capitalize()}.")
    if labels is None:
        return result
    return result.assign_coords(module_coords(np.array(list(modules), np.int64)))


def _shape(k: np.ndarray) -> tuple[float, float, float]:
    n, mean = len(k), k.mean()
    return (
        mean / (n - 1) if n > 1 else np.nan,
        n * (k.max() - mean) / ((n - 1) * (n - 2)) if n > 2 else np.nan,
        k.std() / mean if mean > 0 else np.nan,
    )


def _clustering(edges: np.ndarray, k: np.ndarray) -> np.ndarray:
    def triangles(tile: tuple[slice, slice]) -> tuple[np.ndarray, np.ndarray]:
        closed = shared_neighbours(edges, *tile) * edges[tile].astype(float)
        # A tile on the diagonal already holds each pair both ways.
        return closed.sum(axis=1), closed.sum(axis=0) * (tile[0] != tile[1])

    closed = sum_over_tiles(triangles, 1, len(edges), PRODUCT)[0]
    possible = k**2 - np.einsum("ij,ij->i", edges, edges, dtype=float)
    return np.divide(closed, possible, out=np.zeros(len(k)), where=possible > 1e-12 * k**2)
