"""For each method: its name in words, the figures that its result alone gives, and its sources."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import xarray as xr

from dynnetkit import plot
from dynnetkit.core.data import label
from dynnetkit.plot._style import Figure, escaped_title

Draw = Callable[[xr.Dataset], Figure]
ZHANG = (
    "Zhang B, Horvath S (2005). A general framework for weighted gene co-expression network "
    "analysis. Stat Appl Genet Mol Biol 4:17."
)
LANGFELDER = (
    "Langfelder P, Horvath S (2008). WGCNA: an R package for weighted correlation network "
    "analysis. BMC Bioinformatics 9:559."
)
_WGCNA = (ZHANG, LANGFELDER)
COSSY = (
    "Saha A, Tan AC, Kang J (2014). Automatic context-specific subnetwork discovery from large "
    "interaction networks. PLoS ONE 9:e84227."
)
ICOSSY = (
    "Saha A, Jeon M, Tan AC, Kang J (2015). iCOSSY: an online tool for context-specific "
    "subnetwork discovery from gene expression data. PLoS ONE, doi:10.1371/journal.pone.0131656."
)
_COSSY = (COSSY, ICOSSY)
_SCAN = (plot.scale_free_fit, plot.mean_connectivity, plot.degree_distribution)
_TIPPING = (
    plot.tipping_curves,
    plot.tipping_index,
    plot.tipping_null,
    plot.tipping_heatmap,
    plot.tipping_parts,
)
_WIRED = (*_TIPPING, plot.tipping_network)
FDR = (
    "Benjamini Y, Hochberg Y (1995). Controlling the false discovery rate: a practical and "
    "powerful approach to multiple testing. J R Stat Soc B 57:289–300."
)
LIMMA = (
    "Smyth GK (2004). Linear models and empirical Bayes methods for assessing differential "
    "expression in microarray experiments. Stat Appl Genet Mol Biol 3:3."
)
TREE_CUT = (
    "Langfelder P, Zhang B, Horvath S (2008). Defining clusters from a hierarchical cluster tree: "
    "the Dynamic Tree Cut package for R. Bioinformatics 24:719–720."
)
CONSENSUS = (
    "Langfelder P, Horvath S (2007). Eigengene networks for studying the relationships between "
    "co-expression modules. BMC Syst Biol 1:54."
)
PRESERVATION = (
    "Langfelder P, Luo R, Oldham MC, Horvath S (2011). Is my network module preserved and "
    "reproducible? PLoS Comput Biol 7:e1001057."
)
SCREENING = (
    "Horvath S, Zhang B, Carlson M, et al. (2006). Analysis of oncogenic signaling networks in "
    "glioblastoma identifies ASPM as a novel molecular target. PNAS 103:17402–17407."
)
REWIRING = (
    "Fuller TF, Ghazalpour A, Aten JE, Drake TA, Lusis AJ, Horvath S (2007). Weighted gene "
    "coexpression network analysis strategies applied to mouse weight. Mamm Genome 18:463–472."
)
ISCORE = (
    "Chen P, Li Y, Liu X, Liu R, Chen L (2017). Detecting the tipping points in a three-state "
    "model of complex diseases by temporal differential networks. J Transl Med 15:217."
)
DNB = (
    "Chen L, Liu R, Liu ZP, Li M, Aihara K (2012). Detecting early-warning signals for sudden "
    "deterioration of complex diseases by dynamical network biomarkers. Sci Rep 2:342."
)
CRITICALITY = (
    "Mojtahedi M, Skupin A, Zhou J, et al. (2016). Cell fate decision as high-dimensional "
    "critical state transition. PLoS Biol 14:e2000640."
)
LANDSCAPE = (
    "Liu X, et al. (2019). Detection for disease tipping points by landscape dynamic network "
    "biomarkers. Natl Sci Rev 6:775–785."
)
NHDBN = (
    "Grzegorczyk M, Husmeier D (2013). Regularization of non-homogeneous dynamic Bayesian "
    "networks with global information-coupling based on hierarchical Bayesian models. Mach Learn "
    "91:105."
)
NSDBN = (
    "Robinson JW, Hartemink AJ (2010). Learning non-stationary dynamic Bayesian networks. J Mach "
    "Learn Res 11:3647–3680."
)
TESLA = (
    "Ahmed A, Xing EP (2009). Recovering time-varying networks of dependencies in social and "
    "biological studies. PNAS 106:11878–11883."
)
KELLER = (
    "Song L, Kolar M, Xing EP (2009). KELLER: estimating time-varying interactions between genes. "
    "Bioinformatics 25:i128–i136."
)
JOINT_LASSO = (
    "Danaher P, Wang P, Witten DM (2014). The joint graphical lasso for inverse covariance "
    "estimation across multiple classes. J R Stat Soc B 76:373–397."
)
ODE = (
    "Greenfield A, Hafemeister C, Bonneau R (2013). Robust data-driven incorporation of prior "
    "knowledge into the inference of dynamic regulatory networks. Bioinformatics 29:1060–1067."
)
DREM = (
    "Ernst J, Vainas O, Harbison CT, Simon I, Bar-Joseph Z (2007). Reconstructing dynamic "
    "regulatory maps. Mol Syst Biol 3:74."
)
ACTIVE = (
    "Ideker T, Ozier O, Schwikowski B, Siegel AF (2002). Discovering regulatory and signalling "
    "circuits in molecular interaction networks. Bioinformatics 18(Suppl 1):S233–S240."
)
TIMEXNET = (
    "Patil A, Nakai K (2014). TimeXNet: identifying active gene sub-networks using time-course "
    "gene expression profiles. BMC Syst Biol 8(Suppl 4):S2."
)
TPS = (
    "Köksal AS, Beck K, Cronin DR, et al. (2018). Synthesizing signaling pathways from temporal "
    "phosphoproteomic data. Cell Rep 24:3607–3618."
)
LIMMA = (
    "Smyth GK (2004). Linear models and empirical Bayes methods for assessing differential "
    "expression in microarray experiments. Stat Appl Genet Mol Biol 3:3."
)
DECOUPLER = (
    "Badia-i-Mompel P, Vélez Santiago J, Braunger J, et al. (2022). decoupleR: ensemble of "
    "computational methods to infer biological activities from omics data. Bioinform Adv 2:vbac016."
)


@dataclass(frozen=True)
class Entry:
    title: str
    references: Sequence[str] = ()
    figures: Mapping[str, Draw] = field(default_factory=dict)


def _entry(title: str, references: Sequence[str], *figures: Draw) -> Entry:
    """The figures are captioned with their functions' names."""
    return Entry(title, references, {f.__name__.replace("_", " ").capitalize(): f for f in figures})


_COEXPRESSION = {
    "soft_threshold": _entry("Soft threshold", [ZHANG], *_SCAN),
    "hard_threshold": _entry("Hard threshold", [ZHANG], *_SCAN),
    "modules": _entry("Co-expression modules", [*_WGCNA, TREE_CUT], plot.tree),
    "consensus_modules": _entry("Consensus modules", [*_WGCNA, CONSENSUS], plot.tree),
    "module_traits": _entry("Modules and traits", [*_WGCNA, FDR], plot.module_traits),
    "eigengene_survival": _entry("Survival by eigengene", _WGCNA, plot.kaplan_meier),
    "module_significance": _entry(
        "Module significance", _WGCNA, plot.module_significance, plot.significance_by_connectivity
    ),
    "screen_hubs": _entry("Screening by connectivity", [SCREENING], plot.screening_rates),
    "robustness": _entry("Robustness to the threshold", _WGCNA, plot.signal_robustness),
    "network_concepts": _entry("Network concepts", _WGCNA, plot.clustering_by_connectivity),
    "gene_map": _entry("Gene map", _WGCNA, plot.gene_map),
    "removal_response": _entry("Removing hubs", _WGCNA, plot.removal_response),
    "module_stability": _entry("Module stability", _WGCNA, plot.module_stability),
    "power_flow": _entry("Modules across powers", _WGCNA, plot.module_flow),
    "module_overlap": _entry("Module overlap", [*_WGCNA, FDR], plot.module_overlap),
    "module_preservation": _entry("Preservation", [PRESERVATION], plot.module_preservation),
    "differential_connectivity": _entry(
        "Differential connectivity", [REWIRING], plot.differential_connectivity
    ),
}
_ENTRIES = {
    "preprocess.sample_quality": _entry(
        "Sample quality", [], plot.sample_tree, plot.sample_pca, plot.sample_distributions
    ),
    "preprocess.differential": _entry("Differential expression", [LIMMA, FDR], plot.volcano),
    "enrich": _entry("Enrichment", [FDR], plot.enrichment),
    "coexpression": Entry("Co-expression", _WGCNA),
    **{f"coexpression.{name}": entry for name, entry in _COEXPRESSION.items()},
    "response.genes": _entry(
        "Responding genes", [LIMMA, FDR], plot.response_heatmap, plot.response_counts
    ),
    "response.regulators": _entry(
        "Regulator activity", [DECOUPLER, FDR], plot.regulator_heatmap, plot.activity_curves
    ),
    "tipping": Entry("Tipping points"),
    "tipping.iscore": _entry("Tipping point by I-score", [ISCORE], *_WIRED),
    "tipping.dnb": _entry("Dynamic network biomarker", [DNB, CRITICALITY], *_TIPPING),
    "tipping.landscape": _entry("Single-sample landscape", [LANDSCAPE], *_WIRED),
    "dynamic": Entry("Dynamic network"),
    "dynamic.dbn": Entry("Dynamic Bayesian network"),
    "dynamic.nhdbn": Entry("Non-homogeneous dynamic Bayesian network", [NHDBN]),
    "dynamic.nsdbn": Entry("Non-stationary dynamic Bayesian network", [NSDBN]),
    "dynamic.tesla": Entry("TESLA", [TESLA]),
    "dynamic.keller": Entry("KELLER", [KELLER]),
    "dynamic.multitask": Entry("Networks across contexts", [JOINT_LASSO]),
    "dynamic.autoregression": Entry("Vector autoregression"),
    "dynamic.ode": Entry("Linear differential equations", [ODE]),
    "dynamic.iohmm": _entry("Input-output hidden Markov model", [DREM], plot.branching_paths),
    "dynamic.gene_set_network": _entry("Edges between gene sets", [], plot.gene_set_edges),
    "dynamic.score": _entry("Accuracy", [], plot.roc_curve, plot.precision_recall),
    "subnetworks.cossy": _entry("Subnetworks", _COSSY, plot.subnetwork_significance),
    "subnetworks.cross_validate": _entry("Cross-validation", _COSSY, plot.class_votes),
    "subnetworks.predict": _entry("Predicted classes", _COSSY, plot.class_votes),
    "subnetworks.active": _entry("Active subnetworks", [ACTIVE], plot.subnetwork_significance),
    "subnetworks.timed_flow": _entry("Timed flow", [TIMEXNET], plot.flow_paths),
    "subnetworks.temporal_pathway": _entry("Temporal pathway", [TPS], plot.signaling_pathway),
}


def entry_for(result: xr.Dataset) -> Entry:
    """The entry of the result's method, or else that of its family."""
    method = str(result.attrs["method"])
    entry = _ENTRIES.get(method) or _ENTRIES.get(method.partition(".")[0]) or Entry(method)
    if "response_fdr" in result and result.sizes["module"]:
        in_time = _entry("", (), plot.eigengene_heatmap, plot.eigengene_curves).figures
        return replace(entry, figures={**entry.figures, **in_time})
    if "changepoint_prior" in result.dims:
        return replace(entry, figures=_each(result, "changepoint_prior", "Changepoint prior"))
    if "context" in result.dims:
        return replace(entry, figures=_each(result, "context", "Context"))
    if "edge_score" in result and method.startswith("dynamic."):
        figures: list[Draw] = [plot.dynamic_network, plot.edge_heatmap]
        if "coefficient" in result and "time" in result.dims:
            figures.append(plot.edge_coefficient)
        if "edge_score_at" in result:
            figures.append(plot.edge_turnover)
        if "epochs" in result.dims:
            figures.append(plot.epoch_posterior)
        if "trace" in result:
            figures.append(plot.chain_agreement)
        return _entry(entry.title, entry.references, *figures)
    return entry


def _each(result: xr.Dataset, dim: str, word: str) -> dict[str, Draw]:
    """The figures of a result that stacks several networks along ``dim``."""

    def network(title: str, value: object, stacked: xr.Dataset) -> Figure:
        return plot.dynamic_network(stacked.sel({dim: value})).opts(title=escaped_title(title))

    if "edge_score" not in result:
        return {"Area by prior": plot.area_by_prior} if dim == "changepoint_prior" else {}
    titles = {f"{word} {label(value)}": value for value in result[dim].values.tolist()}
    return {title: partial(network, title, value) for title, value in titles.items()}
