"""WGCNA in one call: from expression to modules, in one genes × genes buffer."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import xarray as xr

from dynnetkit.coexpression._wgcna.adjacency import soften
from dynnetkit.coexpression._wgcna.linkage import Tree, average_linkage, tree_variables
from dynnetkit.coexpression._wgcna.matrices import connectivity_of, require_matrix
from dynnetkit.coexpression._wgcna.module_summary import describe_modules, finding_and_cautions
from dynnetkit.coexpression._wgcna.options import ModuleOptions, check_power, network_code
from dynnetkit.coexpression._wgcna.soft_threshold import scan_powers
from dynnetkit.coexpression._wgcna.through_time import on_course
from dynnetkit.coexpression._wgcna.tom import OVERLAPS, to_overlap
from dynnetkit.coexpression._wgcna.tree_cut import dynamic_cut
from dynnetkit.coexpression._wgcna.trim_merge import merge, refine
from dynnetkit.coexpression._wgcna.usable_genes import Usable, most_variable_part, usable_part
from dynnetkit.core.design.facts import removed_effects
from dynnetkit.core.errors import check_choice
from dynnetkit.core.results import cautions, finish, quietly
from dynnetkit.core.threads import serial_blas

ONLY_CHANCE = (
    "The tree has branches, but none is tighter than independent genes could give by "
    "chance with so few samples, so none is reported. Pass alpha=1 to see them."
)


@dataclass(frozen=True)
class Network:
    """The TOM and the gene tree, which take most of the time and can be cut in many ways."""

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
    most_variable: int | None = None,
) -> xr.Dataset:
    """Find modules of co-expressed genes, by WGCNA.

    Correlations raised to ``power`` are the network's edge weights. Genes are clustered on their
    topological overlap (TOM), and the dynamic tree cut turns distinct branches into modules. Weak
    members are then removed, and modules with similar eigengenes are merged. The defaults are those
    of the R tutorial.

    Counts and linear values are normalised first, and batches are moved to a common mean unless
    they are confounded with the groups. ``dnk.design`` shows what the data are taken to be.

    Parameters
    ----------
    expr : xarray.DataArray
        Expression with dims ``(gene, sample)``, or a time course.
    power : float, optional
        The soft-threshold power, from 1 to 50. By default, the one that ``soft_threshold``
        suggests.
    network : {"unsigned", "signed", "signed hybrid"}, default "unsigned"
        An unsigned network also links genes that run opposite to each other. The other two do not.
    correlation : {"pearson", "spearman", "bicor"}, default "pearson"
        The correlation. Spearman's and the biweight midcorrelation (bicor) resist outlying samples.
    min_size : int, default 30
        The fewest genes in a module.
    deep_split : int, default 2
        How readily branches split into modules, from 0 to 4.
    merge_height : float, default 0.25
        Modules merge if their eigengenes correlate by at least 1 minus this.
    overlap : {"unsigned", "signed"}, default "unsigned"
        With the signed TOM, shared neighbours that disagree in sign cancel. This matters only in
        unsigned networks.
    max_outliers : float, default 1.0
        For bicor, the largest share of samples on each side that may count as outliers.
    cut_height : float, default 0.995
        Joins above this height are ignored. ``None`` takes 99% of the tree's range.
    pam : bool, default True
        Whether leftover genes join the nearest module (the PAM stage).
    pam_respects_tree : bool, default False
        Whether they may join only a module on their own branch.
    min_kme : float, default 0.3
        A gene leaves its module if it correlates less than this with the eigengene.
    min_core_kme : float, default 0.5
        A module is dissolved unless ``min_size / 3`` of its genes have a kME above this.
    reassign_threshold : float, default 0.0
        A gene moves to another module if its p-value there is smaller by this factor. 0 moves none.
    alpha : float, default 0.05
        If no module is tighter than chance at this level, none is reported. 1 keeps them all, as R
        does.
    most_variable : int, optional
        How many of the most variable genes to use. By default all, or 5,000 of a time course.

    Returns
    -------
    xarray.Dataset
        The modules, numbered from the largest down.

        - ``label(gene)``, ``color(gene)``: each gene's module. 0, or grey, means unassigned.
        - ``unmerged_label(gene)``: its module before merging.
        - ``connectivity(gene)``: the sum of its edge weights.
        - ``dropped(gene)``: why it was left out of the network, or "".
        - ``eigengene(module, sample)``: the first principal component of each module.
        - ``kme(gene, module)``: module membership, the correlation of each gene with each
          eigengene.
        - ``module_size(module)``, ``variance_explained(module)``: its genes, and the share of their
          variance that the eigengene explains.
        - ``p_value(module)``: an upper bound on the chance that independent genes form so tight a
          module.
        - ``tree_children``, ``tree_height``, ``tree_position``: the gene tree, as from
          ``build_tree``.

        For a time course the eigengenes are ``eigengene(module, sample, time)``, and each gets the
        F test of ``dnk.response.genes``, without moderation: ``response_p_value(module)``,
        ``response_fdr(module)`` and ``responds(module)``.

    Notes
    -----
    The network takes 4 bytes for each pair of genes: 1.6 GB at 20,000 genes. Constant genes, and
    genes and samples with half their values missing, are left out.

    References
    ----------
    Zhang B, Horvath S (2005). A general framework for weighted gene co-expression network analysis.
    Stat Appl Genet Mol Biol 4:17.

    Langfelder P, Horvath S (2008). WGCNA: an R package for weighted correlation network analysis.
    BMC Bioinformatics 9:559.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> expr = dnk.simulate.coexpression(genes=400, modules=3)
    >>> result = dnk.coexpression.modules(expr, power=4)
    >>> result.module_color.values.tolist()
    ['turquoise', 'blue', 'brown']
    """
    cut = ModuleOptions(
        min_size=min_size,
        deep_split=deep_split,
        merge_height=merge_height,
        cut_height=cut_height,
        pam=pam,
        pam_respects_tree=pam_respects_tree,
        min_kme=min_kme,
        min_core_kme=min_core_kme,
        reassign_threshold=reassign_threshold,
        alpha=alpha,
    )
    usable = usable_part(most_variable_part(expr, most_variable), correlation, max_outliers)
    built = build_network(usable, power, network, overlap)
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
    return refine(dynamic_cut(tree, overlap, cut), sets, network, cut)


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
    finding, doubts = finding_and_cautions(result, cut.alpha, removed_effects(usable.expr))
    result, response, of_response = on_course(result, usable.course)
    return finish(
        result,
        "coexpression.modules",
        data=usable.expr,
        parameters=network.parameters | asdict(cut),
        finding=finding + response,
        cautions=notes + doubts + of_response,
    )
