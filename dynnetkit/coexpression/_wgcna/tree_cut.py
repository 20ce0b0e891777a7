"""Find modules as branches of the tree: at one height, or by their shape.

The hybrid dynamic cut (Langfelder, Zhang and Horvath 2008) walks up the tree. A branch becomes
a module if it is large enough, has a tight core, and stands clear of the branch that it joins.
"""

from dataclasses import dataclass, field, replace
from types import EllipsisType

import numpy as np
import xarray as xr
from scipy import sparse

from dynnetkit.coexpression._wgcna.labels import (
    by_size,
    label_variables,
    members,
)
from dynnetkit.coexpression._wgcna.linkage import Tree, tree_of
from dynnetkit.coexpression._wgcna.matrices import Matrix, next_stage, square_values
from dynnetkit.coexpression._wgcna.options import ModuleOptions
from dynnetkit.core.errors import InputError, check_number, count

# For deep splits 0 to 4: how far from the tree's foot to the cut a core's scatter may reach.
_SCATTER_SHARES = (0.64, 0.73, 0.82, 0.91, 0.95)


def cut_tree(
    tree: xr.Dataset,
    overlap: Matrix,
    *,
    min_size: int | None = None,
    deep_split: int | None = None,
    cut_height: float | EllipsisType | None = ...,
    pam: bool | None = None,
    pam_respects_tree: bool | None = None,
) -> xr.Dataset:
    """Find modules in the gene tree by the hybrid dynamic tree cut.

    A branch is a module if it is large enough, has a tight core, and stands clear of the branch
    that it joins. Options that are not given are those of the stage before, or else the defaults of
    ``modules``.

    Parameters
    ----------
    tree : xarray.Dataset
        A result of ``build_tree`` or ``modules``.
    overlap : xarray.Dataset or xarray.DataArray
        The TOM that the tree was built on.
    min_size : int, optional
        The fewest genes in a module.
    deep_split : int, optional
        How readily branches split into modules, from 0 to 4.
    cut_height : float, optional
        Joins above this height are ignored. ``None`` takes 99% of the tree's range.
    pam : bool, optional
        Whether leftover genes join the nearest module (the PAM stage).
    pam_respects_tree : bool, optional
        Whether they may join only a module on their own branch.

    Returns
    -------
    xarray.Dataset
        Each gene's ``label`` and ``color``, with the ``connectivity``, ``tree_children``,
        ``tree_height`` and ``tree_position`` of the tree.

    References
    ----------
    Langfelder P, Zhang B, Horvath S (2008). Defining clusters from a hierarchical cluster tree: the
    Dynamic Tree Cut package for R. Bioinformatics 24:719–720.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> expr = dnk.simulate.coexpression(genes=400, modules=3)
    >>> weights = dnk.coexpression.adjacency(dnk.coexpression.correlate(expr), power=4)
    >>> tom = dnk.coexpression.topological_overlap(weights)
    >>> int(dnk.coexpression.cut_tree(dnk.coexpression.build_tree(tom), tom).label.max())
    3
    """
    options = ModuleOptions.after(
        tree, min_size=min_size, deep_split=deep_split, pam=pam, pam_respects_tree=pam_respects_tree
    )
    if not isinstance(cut_height, EllipsisType):
        options = replace(options, cut_height=cut_height)
    joins, in_tree = tree_of(tree)
    values = square_values(overlap, "overlap")
    order = overlap.get_index("gene").get_indexer(tree["gene"].values[in_tree])
    if (order < 0).any():
        raise InputError("The tree has genes that the overlap matrix lacks.")
    if not np.array_equal(order, np.arange(len(values))):
        values = values[np.ix_(order, order)]
    used = options.only("min_size", "deep_split", "cut_height", "pam", "pam_respects_tree")
    return _labelled_tree(tree, "cut_tree", dynamic_cut(joins, values, options), **used)


def cut_static(tree: xr.Dataset, height: float, *, min_size: int | None = None) -> xr.Dataset:
    """Find modules by cutting the gene tree at one height.

    Parameters
    ----------
    tree : xarray.Dataset
        A result of ``build_tree`` or ``modules``.
    height : float
        Each branch below this height, from 0 to 1, is a module.
    min_size : int, optional
        The fewest genes in a module. By default that of the stage before, or else 30.

    Returns
    -------
    xarray.Dataset
        Each gene's ``label`` and ``color``, with the ``connectivity``, ``tree_children``,
        ``tree_height`` and ``tree_position`` of the tree.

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
    >>> int(dnk.coexpression.cut_static(dnk.coexpression.build_tree(tom), 0.97).label.max())
    3
    """
    check_number("height", height, 0, 1)
    min_size = ModuleOptions.after(tree, min_size=min_size).min_size
    labels = static_cut(tree_of(tree)[0], height, min_size)
    return _labelled_tree(tree, "cut_static", labels, height=height, min_size=min_size)


def _labelled_tree(
    tree: xr.Dataset, method: str, found: np.ndarray, **options: object
) -> xr.Dataset:
    labels = np.zeros(tree.sizes["gene"], np.int64)
    labels[tree["tree_position"].values >= 0] = found
    kept = {name: tree[name].variable for name in tree.data_vars if str(name).startswith("tree_")}
    finding = f"{count(int(labels.max()), 'module')} with {np.count_nonzero(labels):,} genes."
    return next_stage(tree, method, kept | label_variables(labels), finding, **options)


@dataclass(eq=False)
class _Branch:
    """A simple branch lists its genes, core first. A composite one lists the simple ones in it."""

    size: int
    genes: list[int] = field(default_factory=list)
    parts: list["_Branch"] = field(default_factory=list)
    attach_height: float | None = None
    absorbed: bool = False
    only_too_small: bool = False


@dataclass
class _Criteria:
    overlap: np.ndarray
    min_size: int
    foot: float
    max_scatter: float
    min_gap: float

    def scatter(self, branch: _Branch) -> float:
        """The mean distance among the branch's first genes."""
        base = self.min_size / 2 + 1
        size = int(base + np.sqrt(branch.size - base)) if branch.size > base else branch.size
        core = np.array(branch.genes[:size])
        total = self.overlap[core[:, None], core].sum(dtype=np.float64)
        return 1 - (total - size) / (size * (size - 1))

    def fails(self, branch: _Branch, height: float) -> bool:
        """Whether a branch that meets another at ``height`` is too weak to stand alone."""
        if branch.parts:
            return False
        scatter = self.scatter(branch)
        is_distinct = scatter <= self.max_scatter and height - scatter >= self.min_gap
        failed = not is_distinct or branch.size < self.min_size or height < self.foot
        branch.only_too_small = failed and is_distinct
        return failed

    def is_module(self, branch: _Branch, cut: float) -> bool:
        if branch.absorbed or branch.size < self.min_size:
            return False
        scatter = self.scatter(branch)
        gap = (cut if branch.attach_height is None else branch.attach_height) - scatter
        return scatter < self.max_scatter and gap > self.min_gap


def dynamic_cut(tree: Tree, overlap: np.ndarray, options: ModuleOptions) -> np.ndarray:
    """Label genes by the hybrid dynamic tree cut: 0 unassigned, then by decreasing size."""
    min_size, cut_height = options.min_size, options.cut_height
    check_number("min_size", min_size, 2, whole=True)
    labels = np.zeros(len(overlap), np.int64)
    foot, top = tree.height[max(round(0.05 * len(tree.height)), 1) - 1], tree.height[-1]
    cut = foot + 0.99 * (top - foot) if cut_height is None else min(cut_height, top)
    joins = int(np.searchsorted(tree.height, cut, side="right"))
    if joins < min_size:
        return labels

    share, reach = _SCATTER_SHARES[options.deep_split], cut - foot
    criteria = _Criteria(overlap, min_size, foot, foot + share * reach, 0.75 * (1 - share) * reach)
    simple, homes = _walk(tree, joins, criteria)
    modules = [branch for branch in simple if criteria.is_module(branch, cut)]
    for label, branch in enumerate(modules, start=1):
        labels[branch.genes] = label
    if not (options.pam and modules):
        return by_size(labels)

    small_group = np.zeros_like(labels)
    for number, branch in enumerate(simple, start=1):
        if branch.only_too_small:
            small_group[branch.genes] = number
    allowed = np.full((len(labels), len(modules)), not options.pam_respects_tree)
    if options.pam_respects_tree:
        for home, genes in homes.items():
            allowed[genes] = [module in home.parts for module in modules]
    return by_size(assign_leftovers(labels, small_group, allowed, overlap, cut))


def _walk(
    tree: Tree, joins: int, criteria: _Criteria
) -> tuple[list[_Branch], dict[_Branch, list[int]]]:
    """Grow branches through the lowest ``joins``.

    Returns the simple branches in order of creation, and each composite's loose genes.
    """
    genes = len(tree.height) + 1
    simple: list[_Branch] = []
    homes: dict[_Branch, list[int]] = {}
    at_join: list[_Branch] = []

    def absorb(branch: _Branch, newcomers: list[int]) -> _Branch:
        branch.size += len(newcomers)
        (homes.setdefault(branch, []) if branch.parts else branch.genes).extend(newcomers)
        return branch

    def meet(left: _Branch, right: _Branch, height: float) -> _Branch:
        smaller, larger = sorted((left, right), key=lambda branch: branch.size)
        for weak, other in ((smaller, larger), (larger, smaller)):
            if criteria.fails(weak, height):
                weak.absorbed = True
                return absorb(other, weak.genes)
        left.attach_height = right.attach_height = height
        return _Branch(
            left.size + right.size, parts=(left.parts or [left]) + (right.parts or [right])
        )

    for (left, right), height in zip(tree.children[:joins].tolist(), tree.height, strict=False):
        if right < genes:
            simple.append(_Branch(2, [left, right]))
            at_join.append(simple[-1])
        elif left < genes:
            at_join.append(absorb(at_join[right - genes], [left]))
        else:
            at_join.append(meet(at_join[left - genes], at_join[right - genes], height))
    return simple, homes


def branches_at(tree: Tree, height: float) -> np.ndarray:
    """For each gene, the highest node above it that is no higher than ``height``."""
    genes = len(tree.height) + 1
    top = np.arange(2 * genes - 1)
    for join in reversed(range(np.searchsorted(tree.height, height, side="right"))):
        top[tree.children[join]] = top[genes + join]
    return top[:genes]


def static_cut(tree: Tree, height: float, min_size: int) -> np.ndarray:
    """Label the branches of at least ``min_size`` genes that lie under ``height``."""
    branch = branches_at(tree, height)
    return by_size(np.where(np.bincount(branch)[branch] >= min_size, branch + 1, 0))


def assign_leftovers(
    labels: np.ndarray,
    small_group: np.ndarray,
    allowed: np.ndarray,
    overlap: np.ndarray,
    cut_height: float,
) -> np.ndarray:
    """The PAM stage: assign each small group as a whole, and each other unlabelled gene alone.

    A module takes them if their mean distance to its genes is the least among the ``allowed``
    (gene, module) pairs, and is below either the module's diameter or ``cut_height``.
    """
    inside = np.flatnonzero(labels)
    membership = sparse.csr_array(
        (np.ones(len(inside), overlap.dtype), (labels[inside] - 1, inside)),
        shape=(labels.max(), len(labels)),
    )
    sizes = np.bincount(labels)[1:]
    distance = 1 - (membership @ overlap).T.astype(np.float64) / sizes

    # A member's zero distance to itself is no part of its mean distance to the others.
    diameter = [
        distance[genes, label - 1].max() * len(genes) / (len(genes) - 1)
        for label, genes in members(labels).items()
    ]
    for genes in members(np.where(labels == 0, small_group, 0)).values():
        distance[genes] = distance[genes].mean(axis=0)
    distance[~allowed] = np.inf
    nearest = distance.argmin(axis=1)
    is_near = distance.min(axis=1) < np.maximum(diameter, cut_height)[nearest]
    return np.where((labels == 0) & is_near, nearest + 1, labels)
