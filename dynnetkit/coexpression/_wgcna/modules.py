"""From expression to modules: the stages, chained in one genes × genes buffer."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import xarray as xr

from dynnetkit.coexpression._wgcna.adjacency import check_power, network_code, soften
from dynnetkit.coexpression._wgcna.linkage import Tree, average_linkage, tree_variables
from dynnetkit.coexpression._wgcna.matrices import connectivity_of, require_matrix
from dynnetkit.coexpression._wgcna.module_summary import describe_modules, finding_and_cautions
from dynnetkit.coexpression._wgcna.options import ModuleOptions
from dynnetkit.coexpression._wgcna.soft_threshold import scan_powers
from dynnetkit.coexpression._wgcna.tom import OVERLAPS, to_overlap
from dynnetkit.coexpression._wgcna.tree_cut import dynamic_cut
from dynnetkit.coexpression._wgcna.trim_merge import merge, refine
from dynnetkit.coexpression._wgcna.usable_genes import Usable, usable_part
from dynnetkit.core.errors import check_choice
from dynnetkit.core.results import cautions, finish, quietly
from dynnetkit.core.threads import serial_blas

ONLY_CHANCE = (
    "The tree has branches, but none is tighter than independent genes could give by "
    "chance with so few samples, so none is reported. Pass alpha=1 to see them."
)


@dataclass(frozen=True)
class Network:
    """The costly half of ``modules``, which many cuts can share."""

    usable: Usable
    overlap: np.ndarray
    connectivity: np.ndarray
    tree: Tree
    parameters: dict[str, Any]
    cautions: list[str]


def modules(
    expr: xr.DataArray,
    power: float | None = None,
    *,
    network: str = "unsigned",
    correlation: str = "pearson",
    min_size: int = ModuleOptions.min_size,
    deep_split: int = ModuleOptions.deep_split,
    merge_height: float = ModuleOptions.merge_height,
    overlap: str = "unsigned",
    max_outliers: float = 1.0,
    cut_height: float | None = ModuleOptions.cut_height,
    pam: bool = ModuleOptions.pam,
    pam_respects_tree: bool = ModuleOptions.pam_respects_tree,
    min_kme: float = ModuleOptions.min_kme,
    min_core_kme: float = ModuleOptions.min_core_kme,
    reassign_threshold: float = ModuleOptions.reassign_threshold,
    alpha: float = ModuleOptions.alpha,
) -> xr.Dataset:
    """Find modules of co-expressed genes (Langfelder and Horvath 2008).

    Correlations raised to ``power`` are the edge weights. Genes are clustered on the neighbours
    that they share, the tree's distinct branches become modules, weak members are trimmed, and
    modules with like eigengenes are merged. The defaults are those of the R tutorial.

    Parameters
    ----------
    power
        The soft threshold, from 1 to 50. By default, the one that ``soft_threshold`` suggests.
    network
        "unsigned" links opposite genes too; "signed" and "signed hybrid" do not.
    correlation
        "pearson", "spearman", or "bicor", which gives outlying samples less weight.
    min_size, deep_split
        The fewest genes in a module, and how readily branches split, from 0 to 4.
    merge_height
        Modules merge if their eigengenes correlate by at least 1 minus this.
    overlap
        With "signed", shared neighbours that disagree in sign cancel (unsigned networks only).
    max_outliers
        For bicor, the largest share of samples on each side that may count as outliers.
    cut_height
        Joins above this are ignored. ``None`` takes 99% of the tree's range.
    pam, pam_respects_tree
        Whether leftover genes join the nearest module, and whether only one on their own branch.
    min_kme, min_core_kme
        A gene needs this correlation with its eigengene; a module needs ``min_size / 3`` genes
        above the second.
    reassign_threshold
        A gene moves to a module where its p-value is smaller by this factor; 0 moves none.
    alpha
        The level for calling a module tighter than chance. If no module is, none is reported;
        1 keeps them regardless, as R does.

    Returns
    -------
    Along ``gene``: ``label`` (0 is unassigned), ``color``, ``unmerged_label``, ``connectivity``
    and ``dropped`` (why a gene was left out, or ""). Along ``module``: ``module_color``,
    ``module_size``, ``variance_explained`` and ``p_value``. Also ``eigengene(module, sample)``,
    ``kme(gene, module)`` and the tree, as from ``build_tree``.

    >>> import dynnetkit as dnk
    >>> result = dnk.coexpression.modules(dnk.simulate.coexpression(modules=3), power=6)
    >>> result.module_color.values.tolist()
    ['turquoise', 'blue', 'brown']
    """
    cut = ModuleOptions(
        min_size,
        deep_split,
        merge_height,
        cut_height,
        pam,
        pam_respects_tree,
        min_kme,
        min_core_kme,
        reassign_threshold,
        alpha,
    )
    built = build_network(usable_part(expr, correlation, max_outliers), power, network, overlap)
    return find_modules(built, unmerged_labels(built, cut), cut)


def build_network(
    usable: Usable,
    power: float | None,
    network: str,
    overlap: str = "unsigned",
    correlations: np.ndarray | None = None,
) -> Network:
    """Weights, overlaps and tree. A known matrix of ``correlations`` is copied, not changed."""
    network_code(network)
    check_choice("overlap", overlap, OVERLAPS)
    if power is not None:
        check_power(power)
    require_matrix(len(usable.profiles))
    matrix = usable.profiles.matrix() if correlations is None else correlations.copy()

    notes = usable.cautions
    if power is None:
        with quietly():
            scan = scan_powers(usable, network, correlations=matrix)
        power, notes = scan["suggested_power"].item(), cautions(scan)
    soften(matrix, power, network, keep_sign=overlap == "signed")
    connectivity = connectivity_of(matrix)
    tree = average_linkage(to_overlap(matrix, connectivity))
    parameters = {"power": power, "network": network, "overlap": overlap, **usable.parameters}
    return Network(usable, matrix, connectivity, tree, parameters, notes)


@serial_blas()
def cut_and_trim(
    tree: Tree, overlap: np.ndarray, sets: Sequence[Usable], network: str, cut: ModuleOptions
) -> np.ndarray:
    """The labels before merging."""
    branches = dynamic_cut(
        tree,
        overlap,
        min_size=cut.min_size,
        deep_split=cut.deep_split,
        cut_height=cut.cut_height,
        pam=cut.pam,
        pam_respects_tree=cut.pam_respects_tree,
    )
    return refine(
        branches,
        sets,
        network=network,
        min_size=cut.min_size,
        min_kme=cut.min_kme,
        min_core_kme=cut.min_core_kme,
        reassign_threshold=cut.reassign_threshold,
    )


def unmerged_labels(network: Network, cut: ModuleOptions) -> np.ndarray:
    """``cut_and_trim`` for one data set."""
    kind = network.parameters["network"]
    return cut_and_trim(network.tree, network.overlap, [network.usable], kind, cut)


@serial_blas()
def find_modules(network: Network, unmerged: np.ndarray, cut: ModuleOptions) -> xr.Dataset:
    """The result of ``modules``: merge, then describe."""
    usable = network.usable
    labels = merge(unmerged, [usable], cut.merge_height)
    result = describe_modules(labels, usable)

    notes = list(network.cautions)
    if labels.any() and (result["p_value"] > cut.alpha).all():
        notes.append(ONLY_CHANCE)
        unmerged = np.zeros_like(labels)
        result = describe_modules(unmerged, usable)
    result = result.assign(
        unmerged_label=("gene", usable.for_all_genes(unmerged, 0)),
        connectivity=("gene", usable.for_all_genes(network.connectivity)),
    ).assign(tree_variables(network.tree, usable.genes))
    finding, doubts = finding_and_cautions(result, cut.alpha)
    return finish(
        result,
        "coexpression.modules",
        data=usable.expr,
        parameters=network.parameters | asdict(cut),
        finding=finding,
        cautions=notes + doubts,
    )
