"""Weighted gene co-expression network analysis (WGCNA; Zhang and Horvath 2005).

``soft_threshold`` chooses the power and ``modules`` does the rest. Its stages are public too,
from ``correlate`` to ``merge_modules``. The other functions relate modules to traits, compare
them between data sets, and describe their topology and stability.
"""

from dynnetkit.coexpression._consensus import consensus_modules
from dynnetkit.coexpression._preservation.differential_connectivity import differential_connectivity
from dynnetkit.coexpression._preservation.module_overlap import module_overlap
from dynnetkit.coexpression._preservation.projection import project_eigengenes
from dynnetkit.coexpression._preservation.zsummary import module_preservation
from dynnetkit.coexpression._stability import module_stability, power_flow
from dynnetkit.coexpression._topology.gene_map import gene_map
from dynnetkit.coexpression._topology.generalized_tom import (
    generalized_overlap,
    multinode_overlap,
    neighborhood,
)
from dynnetkit.coexpression._topology.hard_threshold import hard_adjacency, hard_threshold
from dynnetkit.coexpression._topology.hub_removal import removal_response
from dynnetkit.coexpression._topology.network_concepts import network_concepts
from dynnetkit.coexpression._traits.gene_significance import (
    gene_significance,
    module_significance,
    robustness,
)
from dynnetkit.coexpression._traits.hub_screening import screen_hubs
from dynnetkit.coexpression._traits.module_traits import module_traits
from dynnetkit.coexpression._traits.survival import as_survival, eigengene_survival
from dynnetkit.coexpression._wgcna.adjacency import adjacency, correlate
from dynnetkit.coexpression._wgcna.hubs import hub_network, hubs, intramodular_connectivity
from dynnetkit.coexpression._wgcna.linkage import build_tree
from dynnetkit.coexpression._wgcna.module_summary import module_eigengenes
from dynnetkit.coexpression._wgcna.modules import modules
from dynnetkit.coexpression._wgcna.soft_threshold import soft_threshold
from dynnetkit.coexpression._wgcna.tom import topological_overlap
from dynnetkit.coexpression._wgcna.tree_cut import cut_static, cut_tree
from dynnetkit.coexpression._wgcna.trim_merge import merge_modules, trim_modules

__all__ = [
    "adjacency",
    "as_survival",
    "build_tree",
    "consensus_modules",
    "correlate",
    "cut_static",
    "cut_tree",
    "differential_connectivity",
    "eigengene_survival",
    "gene_map",
    "gene_significance",
    "generalized_overlap",
    "hard_adjacency",
    "hard_threshold",
    "hub_network",
    "hubs",
    "intramodular_connectivity",
    "merge_modules",
    "module_eigengenes",
    "module_overlap",
    "module_preservation",
    "module_significance",
    "module_stability",
    "module_traits",
    "modules",
    "multinode_overlap",
    "neighborhood",
    "network_concepts",
    "power_flow",
    "project_eigengenes",
    "removal_response",
    "robustness",
    "screen_hubs",
    "soft_threshold",
    "topological_overlap",
    "trim_modules",
]


def __dir__() -> list[str]:
    return __all__
