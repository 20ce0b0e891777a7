"""The gene tree: average-linkage clustering on the TOM, in the memory that the TOM already takes.

Clustering on similarities keeps weak overlaps apart, where 1 − TOM would round them into ties in
float32. The algorithm is the nearest-neighbour chain: follow nearest neighbours until two are
each other's nearest, and join those.
"""

from typing import NamedTuple

import numpy as np
import xarray as xr

from dynnetkit.coexpression._wgcna.matrices import (
    Matrix,
    mirror,
    next_stage,
    without_gaps,
)
from dynnetkit.core.compiled import kernel
from dynnetkit.core.errors import InputError
from dynnetkit.core.work import spans, steps

TREE_NAMES = ("tree_children", "tree_height", "tree_position")


def build_tree(overlap: Matrix) -> xr.Dataset:
    """Build the gene tree (dendrogram), by average linkage on 1 − TOM.

    Parameters
    ----------
    overlap : xarray.Dataset or xarray.DataArray
        A result of ``topological_overlap``, or an array with dims ``(gene, other_gene)``.

    Returns
    -------
    xarray.Dataset
        The tree, with the ``connectivity`` of the stage before.

        - ``tree_children(join, side)``: the two nodes of each join, lowest first, numbered as in
          ``scipy.cluster.hierarchy``.
        - ``tree_height(join)``: its height.
        - ``tree_position(gene)``: each gene's place in the drawn tree, from the left.

    References
    ----------
    Langfelder P, Horvath S (2008). WGCNA: an R package for weighted correlation network analysis.
    BMC Bioinformatics 9:559.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> expr = dnk.simulate.coexpression(genes=400, modules=3)
    >>> weights = dnk.coexpression.adjacency(dnk.coexpression.correlate(expr), power=4)
    >>> tom = dnk.coexpression.topological_overlap(weights)
    >>> dnk.coexpression.build_tree(tom).sizes["join"]
    399
    """
    tree = average_linkage(without_gaps(overlap, "overlap"))
    genes = len(tree.height) + 1
    variables = tree_variables(tree, np.ones(genes, bool))
    return next_stage(overlap, "build_tree", variables, f"A tree of {genes:,} genes.")


class Tree(NamedTuple):
    """Joins from lowest to highest. As in SciPy, node i < n is gene i, and node n + j is join j."""

    children: np.ndarray
    height: np.ndarray


class _Clusters(NamedTuple):
    """Clusters in the making. Each lives in the row and column of one of its genes."""

    alive: np.ndarray  # rows in use, increasing
    size: np.ndarray
    node: np.ndarray  # the cluster's node in the tree; -1 once its row is given up
    nearest: np.ndarray
    nearest_node: np.ndarray  # ``nearest`` holds for as long as that row has this node


def average_linkage(similarity: np.ndarray) -> Tree:
    """Cluster on the upper triangle of ``similarity``. Heights are 1 - mean similarity.

    The lower triangle is the workspace, and ends as a mirror of the upper.
    """
    genes = len(similarity)
    mirror(similarity)
    np.fill_diagonal(similarity, -np.inf)
    nearest = similarity.argmax(axis=1)
    np.fill_diagonal(similarity, 1)

    rows = np.arange(genes)
    clusters = _Clusters(
        rows.astype(np.uint32), np.ones(genes), rows.copy(), nearest, nearest.copy()
    )
    children, closeness = np.empty((genes - 1, 2), np.int64), np.empty(genes - 1)
    for joins in steps(spans(genes - 1, 500), "Building the tree"):
        _join_some(similarity, clusters, joins.start, joins.stop, children, closeness)
    mirror(similarity)

    by_height = np.argsort(-closeness, kind="stable")
    renamed = np.concatenate([rows, genes + np.argsort(by_height)])
    return Tree(np.sort(renamed[children[by_height]], axis=1), 1 - closeness[by_height])


@kernel
def _join_some(
    similarity: np.ndarray,
    clusters: _Clusters,
    start: int,
    stop: int,
    children: np.ndarray,
    closeness: np.ndarray,
) -> None:
    genes = len(similarity)
    chain, length = np.empty(genes, np.int64), 0
    row, other_row = np.empty(genes, similarity.dtype), np.empty(genes, similarity.dtype)
    for join in range(start, stop):
        alive = clusters.alive[: genes - join]
        if length == 0:
            chain[0], length = alive[0], 1
        while True:
            tip = chain[length - 1]
            # Joining others never brings them nearer, so a nearest neighbour stays so.
            if clusters.node[clusters.nearest[tip]] != clusters.nearest_node[tip]:
                _read(similarity, alive, tip, row)
                _note_nearest(clusters, alive, tip, row)
            nearest = clusters.nearest[tip]
            if length > 1:
                before = chain[length - 2]
                back = similarity[max(tip, before), min(tip, before)]
                if back >= similarity[max(tip, nearest), min(tip, nearest)]:
                    break
            chain[length] = nearest
            length += 1
        length -= 2
        children[join, 0], children[join, 1] = clusters.node[tip], clusters.node[before]
        closeness[join] = back

        # The later row is kept, because more of it lies along memory.
        keep, drop = max(tip, before), min(tip, before)
        for place in range(np.searchsorted(alive, drop), len(alive) - 1):
            alive[place] = alive[place + 1]
        _average(similarity, clusters.size, alive[:-1], keep, drop, row, other_row)
        clusters.node[keep], clusters.node[drop] = genes + join, -1
        _note_nearest(clusters, alive[:-1], keep, row)


@kernel
def _read(similarity: np.ndarray, alive: np.ndarray, cluster: int, row: np.ndarray) -> None:
    """Gather a cluster's similarities to those ``alive`` from the lower triangle."""
    own = np.searchsorted(alive, cluster)
    for place in range(own):
        row[place] = similarity[cluster, alive[place]]
    for place in range(own, len(alive)):
        row[place] = similarity[alive[place], cluster]


@kernel
def _average(
    similarity: np.ndarray,
    size: np.ndarray,
    alive: np.ndarray,
    keep: int,
    drop: int,
    row: np.ndarray,
    other_row: np.ndarray,
) -> None:
    """Make cluster ``keep`` the union of itself and ``drop``, and leave its values in ``row``."""
    _read(similarity, alive, keep, row)
    _read(similarity, alive, drop, other_row)
    size[keep] += size[drop]
    share = size[drop] / size[keep]
    for place in range(len(alive)):
        row[place] += share * (np.float64(other_row[place]) - row[place])
    own = np.searchsorted(alive, keep)
    for place in range(own):
        similarity[keep, alive[place]] = row[place]
    for place in range(own + 1, len(alive)):
        similarity[alive[place], keep] = row[place]


@kernel
def _note_nearest(clusters: _Clusters, alive: np.ndarray, cluster: int, row: np.ndarray) -> None:
    row[np.searchsorted(alive, cluster)] = -np.inf
    best, place = row[0], 0
    for candidate in range(1, len(alive)):
        if row[candidate] > best:
            best, place = row[candidate], candidate
    clusters.nearest[cluster], clusters.nearest_node[cluster] = (
        alive[place],
        clusters.node[alive[place]],
    )


def leaf_positions(tree: Tree) -> np.ndarray:
    """Where each gene stands when the tree is drawn, counting from the left."""
    genes, children = len(tree.height) + 1, tree.children.tolist()
    size = [1] * genes
    for left, right in children:
        size.append(size[left] + size[right])
    start = [0] * len(size)
    for node, (left, right) in reversed(list(enumerate(children, start=genes))):
        start[left], start[right] = start[node], start[node] + size[left]
    return np.array(start[:genes])


def tree_variables(tree: Tree, in_tree: np.ndarray) -> dict[str, xr.Variable]:
    """The tree over the genes marked ``in_tree``; the others get position -1."""
    position = np.full(len(in_tree), -1)
    position[in_tree] = leaf_positions(tree)
    return {
        "tree_children": xr.Variable(("join", "side"), tree.children),
        "tree_height": xr.Variable("join", tree.height),
        "tree_position": xr.Variable("gene", position),
    }


def tree_of(result: xr.Dataset) -> tuple[Tree, np.ndarray]:
    """The tree in a result, and the mask of the genes that are its leaves."""
    if not (isinstance(result, xr.Dataset) and all(name in result for name in TREE_NAMES)):
        raise InputError("This needs a tree: a result of build_tree or modules.")
    tree = Tree(result["tree_children"].values, result["tree_height"].values)
    position = result["tree_position"].values
    if not np.array_equal(position[position >= 0], leaf_positions(tree)):
        raise InputError("The result's genes were selected or sorted, so its tree no longer fits.")
    return tree, position >= 0


def leaf_order(result: xr.Dataset) -> np.ndarray:
    """The indices of the result's genes as they stand in its tree, from the left."""
    position = result["tree_position"].values
    return np.argsort(position)[np.count_nonzero(position < 0) :]
