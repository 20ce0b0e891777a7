"""How genes vary, alone and together, among the replicates of one time.

Everything is a sum with its degrees of freedom, so that times can be pooled by adding.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from dynnetkit.core.compiled import kernel
from dynnetkit.core.stats.scaling import centre

# Keeps Fisher's z finite when two genes are exact copies.
_LARGEST_R = 1 - 1e-9


def present(values: np.ndarray) -> np.ndarray:
    """Which replicates were measured at all; genes are the last axis."""
    return ~np.isnan(values).all(axis=-1)


def residuals(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """``values`` (..., replicate, gene) minus each gene's mean, and its degrees of freedom.

    A gap becomes zero and costs a degree of freedom. A constant gene has none.
    """
    centred = centre(values, axis=-2)
    return centred.residuals, np.where(centred.squares > 0, centred.present - 1, 0)[..., 0, :]


def means(values: np.ndarray) -> np.ndarray:
    """Over the replicates of (..., replicate, gene); NaN for a gene that none of them has."""
    return quotient(np.nansum(values, axis=-2), np.sum(~np.isnan(values), axis=-2), np.nan)


def sum_of_squares(centred: np.ndarray) -> np.ndarray:
    """Over the replicates of (..., replicate, gene)."""
    return np.einsum("...rg,...rg->...g", centred, centred)


def quotient(top: np.ndarray, bottom: np.ndarray, otherwise: float = 0.0) -> np.ndarray:
    """``top / bottom`` wherever ``bottom`` is positive."""
    shape = np.broadcast_shapes(np.shape(top), np.shape(bottom))
    return np.divide(top, bottom, out=np.full(shape, otherwise, float), where=bottom > 0)


def leading_axes(centred: np.ndarray, most: int) -> np.ndarray:
    """The first principal axes (axis, gene) of (replicate, gene), each of length 1 or 0."""
    is_wide = len(centred) <= centred.shape[1]
    size, axes = np.linalg.eigh(centred @ centred.T if is_wide else centred.T @ centred)
    axes = axes.T[::-1][: np.clip(np.sum(size > 1e-6 * size[-1]), 1, most)]
    axes = axes @ centred if is_wide else axes
    return quotient(axes, np.linalg.norm(axes, axis=1, keepdims=True))


@dataclass(frozen=True)
class Moments:
    """Sums of squares for the genes, and of products for the ``edges`` (2, edge)."""

    edges: np.ndarray
    squares: np.ndarray
    freedom: np.ndarray
    products: np.ndarray
    edge_freedom: np.ndarray

    def __add__(self, other: "Moments") -> "Moments":
        return Moments(
            self.edges,
            self.squares + other.squares,
            self.freedom + other.freedom,
            self.products + other.products,
            self.edge_freedom + other.edge_freedom,
        )

    @cached_property
    def variance(self) -> np.ndarray:
        return quotient(self.squares, self.freedom, np.nan)

    @cached_property
    def correlation(self) -> np.ndarray:
        """Pearson's r; NaN below three replicates."""
        inverse = 1 / np.sqrt(np.where(self.squares > 0, self.squares, np.nan))
        r = self.products * inverse[self.edges[0]] * inverse[self.edges[1]]
        r[self.edge_freedom < 2] = np.nan
        return r

    @cached_property
    def strength(self) -> np.ndarray:
        """Fisher's z of |r|."""
        return np.arctanh(np.minimum(np.abs(self.correlation), _LARGEST_R, dtype=np.float64))

    @cached_property
    def strength_variance(self) -> np.ndarray:
        """1 / (n − 3); NaN below four replicates."""
        return 1 / np.where(self.edge_freedom > 2, self.edge_freedom - 2, np.nan)


def moments(values: np.ndarray, edges: np.ndarray) -> Moments:
    """The moments of one time's ``values`` (replicate, gene)."""
    centred, freedom = residuals(values)
    products, edge_freedom = _along_edges(np.ascontiguousarray(centred.T), freedom, edges)
    return Moments(edges, sum_of_squares(centred), freedom, products, edge_freedom)


@kernel
def _along_edges(
    centred: np.ndarray, freedom: np.ndarray, edges: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    products, least = np.empty(edges.shape[1]), np.empty(edges.shape[1], np.int32)
    for edge in range(edges.shape[1]):
        a, b = edges[0, edge], edges[1, edge]
        total = 0.0
        for replicate in range(centred.shape[1]):
            total += centred[a, replicate] * centred[b, replicate]
        products[edge], least[edge] = total, min(freedom[a], freedom[b])
    return products, least
