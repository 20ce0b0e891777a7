"""Figures: a result in, a HoloViews object out. Those that show the data take it second."""

from dynnetkit.plot._coexpression.eigengenes import eigengene_by_trait, eigengene_network
from dynnetkit.plot._coexpression.hubs import hub_network, module_expression
from dynnetkit.plot._coexpression.preservation import (
    differential_connectivity,
    module_overlap,
    module_preservation,
)
from dynnetkit.plot._coexpression.soft_threshold import (
    adjacency_functions,
    degree_distribution,
    fit_indices,
    mean_connectivity,
    scale_free_fit,
)
from dynnetkit.plot._coexpression.stability import module_flow, module_stability
from dynnetkit.plot._coexpression.survival import kaplan_meier
from dynnetkit.plot._coexpression.topology import (
    clustering_by_connectivity,
    gene_map,
    removal_response,
    share_by_connectivity,
)
from dynnetkit.plot._coexpression.traits import (
    module_significance,
    module_traits,
    screening_rates,
    signal_robustness,
    significance_by_connectivity,
)
from dynnetkit.plot._dendrogram import overlap_heatmap, tree
from dynnetkit.plot._dynamic.accuracy import (
    area_by_prior,
    area_by_setting,
    precision_recall,
    roc_curve,
)
from dynnetkit.plot._dynamic.changepoints import changepoint_traces, edge_coefficient
from dynnetkit.plot._dynamic.convergence import chain_agreement, chain_traces
from dynnetkit.plot._dynamic.iohmm import branching_paths
from dynnetkit.plot._dynamic.networks import dynamic_network, edge_heatmap, network_layout
from dynnetkit.plot._dynamic.rewiring import (
    edge_turnover,
    epoch_posterior,
    gained_and_lost,
    gene_set_edges,
)
from dynnetkit.plot._enrichment import enrichment
from dynnetkit.plot._quality import sample_distributions, sample_pca, sample_tree
from dynnetkit.plot._response.curves import (
    activity_curves,
    eigengene_curves,
    eigengene_heatmap,
    gene_curves,
)
from dynnetkit.plot._response.genes import response_counts, response_heatmap, response_volcano
from dynnetkit.plot._response.regulators import regulator_heatmap, regulator_ranking
from dynnetkit.plot._subnetworks.evidence import (
    class_votes,
    representative_heatmap,
    subnetwork_significance,
)
from dynnetkit.plot._subnetworks.pathways import flow_paths, signaling_pathway
from dynnetkit.plot._subnetworks.stitched import subnetwork_graph
from dynnetkit.plot._tipping.networks import tipping_local_network, tipping_network
from dynnetkit.plot._tipping.scores import (
    tipping_arms,
    tipping_curves,
    tipping_heatmap,
    tipping_index,
    tipping_influence,
    tipping_null,
    tipping_parts,
)
from dynnetkit.plot._volcano import volcano

__all__ = [
    "activity_curves",
    "adjacency_functions",
    "area_by_prior",
    "area_by_setting",
    "branching_paths",
    "chain_agreement",
    "chain_traces",
    "changepoint_traces",
    "class_votes",
    "clustering_by_connectivity",
    "degree_distribution",
    "differential_connectivity",
    "dynamic_network",
    "edge_coefficient",
    "edge_heatmap",
    "edge_turnover",
    "eigengene_by_trait",
    "eigengene_curves",
    "eigengene_heatmap",
    "eigengene_network",
    "enrichment",
    "epoch_posterior",
    "fit_indices",
    "flow_paths",
    "gained_and_lost",
    "gene_curves",
    "gene_map",
    "gene_set_edges",
    "hub_network",
    "kaplan_meier",
    "mean_connectivity",
    "module_expression",
    "module_flow",
    "module_overlap",
    "module_preservation",
    "module_significance",
    "module_stability",
    "module_traits",
    "network_layout",
    "overlap_heatmap",
    "precision_recall",
    "regulator_heatmap",
    "regulator_ranking",
    "removal_response",
    "representative_heatmap",
    "response_counts",
    "response_heatmap",
    "response_volcano",
    "roc_curve",
    "sample_distributions",
    "sample_pca",
    "sample_tree",
    "scale_free_fit",
    "screening_rates",
    "share_by_connectivity",
    "signal_robustness",
    "signaling_pathway",
    "significance_by_connectivity",
    "subnetwork_graph",
    "subnetwork_significance",
    "tipping_arms",
    "tipping_curves",
    "tipping_heatmap",
    "tipping_index",
    "tipping_influence",
    "tipping_local_network",
    "tipping_network",
    "tipping_null",
    "tipping_parts",
    "tree",
    "volcano",
]


def __dir__() -> list[str]:
    return __all__
