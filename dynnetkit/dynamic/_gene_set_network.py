"""Summarise a large changing network by the edges within and between gene sets."""

import numpy as np
import xarray as xr
from scipy import sparse

from dynnetkit.core.errors import check_number, count
from dynnetkit.core.matching import GeneSets, set_matrix
from dynnetkit.core.memory import require_memory
from dynnetkit.core.results import finish
from dynnetkit.dynamic._shared.edges import (
    genes_of,
    pairs_of,
    regulator_positions,
    scores_in_time,
)


def gene_set_network(result: xr.Dataset, sets: GeneSets, *, threshold: float = 0.5) -> xr.Dataset:
    """Summarise a large changing network by the edges within and between gene sets.

    Parameters
    ----------
    result : xarray.Dataset
        A network that changes in time, as from ``tesla``.
    sets : dict
        Gene sets: names with lists of genes.
    threshold : float, default 0.5
        The smallest score of an edge.

    Returns
    -------
    xarray.Dataset
        Along ``(time, gene_set, other_gene_set)``, with each set's ``set_size``.

        - ``edges``: the number of edges from one set to the other.
        - ``fold``: that number over what the time's overall density would give.

    References
    ----------
    Song L, Kolar M, Xing EP (2009). KELLER: estimating time-varying interactions between genes.
    Bioinformatics 25:i128–i136.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> course, truth = dnk.simulate.rewiring(lagged=False, times=12, series=30, epochs=2)
    >>> sets = {"first": list(truth)[:5], "last": list(truth)[5:]}
    >>> dnk.dynamic.gene_set_network(dnk.dynamic.keller(course), sets).edges.shape
    (12, 2, 2)
    """
    scores = scores_in_time(result).values
    check_number("threshold", threshold, 0, 1)
    names, member, cautions = set_matrix(genes_of(result), sets, "the gene sets")
    needed = 24.0 * len(scores) * len(names) ** 2
    require_memory(needed, f"Pairing {len(names):,} gene sets", "Give fewer sets.")

    regulators, pairs = regulator_positions(result), pairs_of(result)
    sets_of = sparse.csr_array(member.T, dtype=float)

    def between(is_edge: np.ndarray) -> np.ndarray:
        rows, columns = np.nonzero(is_edge)
        a, b = sets_of[regulators[rows]], sets_of[columns]
        if result["directed"].item():
            return (a.T @ b).toarray()
        both = a.multiply(b)  # an edge inside two sets would otherwise count from each end
        return (a.T @ b + b.T @ a - both.T @ both).toarray()

    present = [(now >= threshold) & (now > 0) & pairs for now in scores]
    edges = np.stack([between(now) for now in present])
    expected = (
        between(pairs) * np.array([now.sum() / pairs.sum() for now in present])[:, None, None]
    )
    dims = "time", "gene_set", "other_gene_set"
    summary = xr.Dataset(
        {
            "edges": (dims, edges.astype(np.int64)),
            "fold": (dims, edges / np.where(expected > 0, expected, np.nan)),
            "set_size": ("gene_set", member.sum(axis=1).astype(np.int64)),
        },
        {"time": result["time"].values, "gene_set": names, "other_gene_set": names},
    )
    time, a, b = np.unravel_index((edges - expected).argmax(), edges.shape)
    return finish(
        summary,
        "dynamic.gene_set_network",
        data=result,
        parameters={"model": result.attrs.get("method"), "threshold": threshold},
        finding=f"The largest excess is {count(int(edges[time, a, b]), 'edge')} between {names[a]} "
        f"and {names[b]} at time {summary['time'].values[time]:g}, where "
        f"{expected[time, a, b]:.1f} are expected."
        if edges.any()
        else "No edges join these gene sets.",
        cautions=cautions,
    )
