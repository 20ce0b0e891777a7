"""Write docs/gallery.md and its pictures: ``python docs/make_gallery.py``.

It needs the real data, in the folder that DYNNETKIT_DATA names. The test of overlapping text draws
the same figures.
"""

import io
import os
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image

import dynnetkit as dnk
from dynnetkit.core.results import quietly
from dynnetkit.export._figure import figure_bytes

DOCS = Path(__file__).parent
# For each section: its data in words, the results by name, and each figure's call and width.
SECTIONS = {
    "Samples and differential expression": (
        "Mouse liver (Ghazalpour et al. 2006) and leukaemia (Armstrong et al. 2002).",
        {
            "liver": "dnk.datasets.liver()",
            "leukemia": "dnk.datasets.leukemia()",
            "quality": "dnk.preprocess.sample_quality(leukemia)",
            "tested": "dnk.preprocess.differential(leukemia, control='ALL')",
        },
        [
            "sample_tree(quality, color='phenotype')",
            "sample_pca(quality, color='phenotype')",
            "sample_distributions(quality)",
            "volcano(tested)",
        ],
    ),
    "Co-expression modules": (
        "The livers of female mice, and of males for comparison. Gene sets are MSigDB's hallmarks.",
        {
            "scan": "co.soft_threshold(liver)",
            "modules": "co.modules(liver, power=6)",
            "traits": "co.module_traits(modules)",
            "weight": "co.module_significance(modules, liver, 'weight_g')",
            "males": "dnk.datasets.liver('male')",
            "enriched": "dnk.enrich(modules, dnk.datasets.hallmarks())",
        },
        [
            "module_traits(traits)",
            "module_traits(traits, traits=['weight_g', 'ab_fat', 'Glucose', 'Trigly'])",
            "tree(modules, traits=co.gene_significance(liver, ['weight_g', 'Glucose']))",
            "scale_free_fit(scan)",
            "fit_indices(scan)",
            "mean_connectivity(scan)",
            "degree_distribution(scan, power=6)",
            "adjacency_functions()",
            "eigengene_network(modules, 'weight_g')",
            "eigengene_by_trait(modules, 'brown', 'weight_g')",
            "module_significance(weight)",
            "significance_by_connectivity(weight)",
            "hub_network(co.hub_network(modules, liver, 'brown'))",
            "enrichment(enriched)",
            "enrichment(enriched.sel(module=2))",
            "module_overlap(co.module_overlap(modules, co.modules(males, power=6)))",
        ],
    ),
    "Topology, stability and preservation": (
        "Every fourth gene of the livers, and the yeast cell cycle (Spellman et al. 1998).",
        {
            "some": "liver[::4]",
            "few": "co.modules(some, power=6, min_size=15)",
            "r": "co.correlate(some)",
            "overlap": "co.topological_overlap(co.adjacency(r, 6))",
            "preserved": "co.module_preservation(few, some, males, permutations=20)",
            "rewired": "co.differential_connectivity(some, males, 6, permutations=39)",
            "yeast": "co.modules(dnk.datasets.yeast_cell_cycle(), power=7)",
        },
        [
            "overlap_heatmap(few, overlap)",
            "gene_map(co.gene_map(overlap, few))",
            "clustering_by_connectivity(co.network_concepts(co.adjacency(r, 6), few))",
            "removal_response(co.removal_response(co.hard_adjacency(r, 0.6), repeats=10))",
            "share_by_connectivity(yeast, 'essential')",
            "screening_rates(co.screen_hubs(few, some, 'weight_g', top=20))",
            "signal_robustness(co.robustness(few, some, 'weight_g'))",
            "module_stability(co.module_stability(few, some, resamples=5))",
            "module_flow(co.power_flow(few, some, [4, 8]))",
            "module_preservation(preserved)",
            "module_preservation(preserved, 'median_rank')",
            "differential_connectivity(rewired)",
        ],
    ),
    "Survival, groups and time": (
        "Glioblastoma (TCGA 2008), and influenza in mice (Shoemaker et al. 2015).",
        {
            "tumours": "co.modules(dnk.datasets.glioblastoma()[:1000], power=6)",
            "flu": "dnk.datasets.influenza()",
            "flu_modules": "co.modules(flu, power=12, min_size=15)",
        },
        [
            "kaplan_meier(co.eigengene_survival(tumours, 1), unit='days')",
            "module_traits(co.module_traits(tumours))",
            "eigengene_by_trait(flu_modules, 1, 'time')",
            "eigengene_by_trait(flu_modules, 1, 'group')",
            "module_expression(flu_modules, flu, 2)",
        ],
    ),
    "A response in time": (
        "The activation of human T cells, with the regulators of CollecTRI.",
        {
            "course": "dnk.datasets.tcell_activation()[::4]",
            "responding": "dnk.response.genes(course)",
            "active": "dnk.response.regulators(course, dnk.datasets.regulators('human'))",
        },
        [
            "response_counts(responding)",
            "response_volcano(responding)",
            "response_heatmap(responding)",
            "gene_curves(course, responding.p_value.idxmin().item())",
            "eigengene_curves(flu_modules)",
            "eigengene_heatmap(flu_modules)",
            "regulator_heatmap(active)",
            "regulator_ranking(active)",
            "activity_curves(active)",
        ],
    ),
    "Tipping points": (
        "Influenza in mice: one strain against the mock arm.",
        {
            "tipping": "dnk.tipping.iscore(flu, case='California', permutations=99)",
            "biomarker": "dnk.tipping.dnb(flu, case='California', permutations=99)",
        },
        [
            "tipping_curves(tipping)",
            "tipping_index(tipping)",
            "tipping_arms(tipping)",
            "tipping_null(tipping)",
            "tipping_parts(biomarker)",
            "tipping_influence(tipping)",
            "tipping_heatmap(tipping)",
            "tipping_network(tipping)",
            "tipping_local_network(tipping, tipping.local_score.max('time').idxmax().item())",
        ],
    ),
    "Dynamic networks": (
        "T cells (Rangel et al. 2004), and the IRMA yeast circuit (Cantone et al. 2009).",
        {
            "tcell": "dnk.dynamic.autoregression(dnk.datasets.tcell())",
            "irma": "dnk.datasets.irma()",
            "scanned": "dnk.dynamic.nhdbn(irma, changepoint_prior=[0, 0.02, 0.1], tolerance=0.05)",
            "network": "scanned.sel(changepoint_prior=0.1)",
            "scores": "dnk.dynamic.score(network, dnk.datasets.irma_network())",
            "runs": "{snr: dnk.simulate.raf(snr=snr) for snr in (1, 3, 10)}",
            "by_snr": "{k: dnk.dynamic.score(dnk.dynamic.dbn(c), t) for k, (c, t) in runs.items()}",
        },
        [
            "dynamic_network(tcell)",
            "dynamic_network(network, threshold=0.3)",
            "edge_heatmap(network, scores=scores)",
            "changepoint_traces(network, irma)",
            "edge_coefficient(network)",
            "roc_curve(scores)",
            "precision_recall(scores)",
            "area_by_prior(dnk.dynamic.score(scanned, dnk.datasets.irma_network()))",
            "area_by_setting({'DBN': by_snr}, 'SNR (simulated)')",
            "chain_traces(network)",
            "chain_agreement(network)",
        ],
    ),
    "Rewiring": (
        "Muscle genes of the fly (Arbeitman et al. 2002), yeast heat shock (Gasch et al. 2000) "
        "with binding data (Harbison et al. 2004), and one long simulated series.",
        {
            "fly": "dnk.datasets.drosophila()",
            "drift": "dnk.dynamic.keller(fly)",
            "halves": "{'First five': fly.gene.values[:5], 'Last six': fly.gene.values[5:]}",
            "long": "dnk.simulate.rewiring(genes=6, times=600, epochs=3)[0]",
            "epochs": "dnk.dynamic.nsdbn(long)",
            "heat": "dnk.read_timecourse(folder / 'yeast_heat/heat_shock_hs1.csv')",
            "bound": "pd.read_table(folder / 'yeast_heat/yeast_anycond005.txt.gz', index_col=0)",
        },
        [
            "gained_and_lost(drift, fly.time.values[10], fly.time.values[55])",
            "edge_turnover(drift)",
            "gene_set_edges(dnk.dynamic.gene_set_network(drift, halves))",
            "changepoint_traces(epochs, long)",
            "epoch_posterior(epochs)",
            "branching_paths(dnk.dynamic.iohmm(heat, bound))",
        ],
    ),
    "Subnetworks": (
        "Leukaemia on STRING 12. The two pathways are of a simulated cascade.",
        {
            "string": "dnk.read_network(folder / 'string_human/string_v12_800_human_symbols.tsv')",
            "parts": "dnk.subnetworks.partition(string)",
            "ranked": "dnk.subnetworks.cossy(leukemia, parts, top=5, permutations=19)",
            "cascade": "dnk.simulate.signal_cascade()",
        },
        [
            "subnetwork_graph(dnk.subnetworks.stitch(ranked, string))",
            "representative_heatmap(ranked, leukemia)",
            "subnetwork_significance(ranked)",
            "class_votes(dnk.subnetworks.cross_validate(leukemia, parts, top=5, folds=3))",
            "flow_paths(dnk.subnetworks.timed_flow(*cascade))",
            "signaling_pathway(dnk.subnetworks.temporal_pathway(*cascade, 'R'))",
        ],
    ),
}
CALLS = [call for *_, calls in SECTIONS.values() for call in calls]
# The others are drawn as wide as a journal's column.
WIDE = ("module_traits(traits)", "enrichment(enriched)", "dynamic_network(tcell)")
WIDE += ("subnetwork_graph(", "tipping_network(", "signaling_pathway(", "branching_paths(")


class Results(dict):
    """The results by name, each computed when it is first needed."""

    def __init__(self) -> None:
        folder = Path(os.environ["DYNNETKIT_DATA"])
        super().__init__(dnk=dnk, co=dnk.coexpression, np=np, pd=pd, folder=folder)

    def __missing__(self, name: str) -> object:
        code = {name: code for _, own, _ in SECTIONS.values() for name, code in own.items()}[name]
        self[name] = self.run(code)
        return self[name]

    def run(self, code: str) -> object:
        with quietly():
            return eval(code, self.copy(), self)


def picture_of(call: str) -> str:
    """The file of a call's picture: the function's name, and a number if it comes again."""
    name = call.partition("(")[0]
    again = [other for other in CALLS if other.partition("(")[0] == name].index(call)
    return f"gallery/{name}{f'_{again + 1}' if again else ''}.webp"


def page() -> str:
    lines = [
        "# Gallery\n",
        "Every figure of `dnk.plot`, as `dnk.export.figure` writes it at 3.5 or 7 inches wide.",
        "`co` is `dnk.coexpression`, and `folder` holds the [real data](datasets.md).",
        "To make this page again, run `python docs/make_gallery.py`.",
    ]
    for title, (about, results, calls) in SECTIONS.items():
        lines += [f"\n## {title}\n", about, "\n```py"]
        lines += [f"{name} = {code}" for name, code in results.items()] + ["```"]
        for call in calls:
            lines += [f"\n`dnk.plot.{call}`\n", f"![{call.partition('(')[0]}]({picture_of(call)})"]
    return "\n".join(lines).replace("'", '"').replace('"s ', "'s ") + "\n"


if __name__ == "__main__":
    results = Results()
    (DOCS / "gallery").mkdir(exist_ok=True)
    for call in CALLS:
        width = 7 if call.startswith(WIDE) else 3.5
        png = figure_bytes(results.run(f"dnk.plot.{call}"), "png", width=width, dpi=130)
        Image.open(io.BytesIO(png)).convert("RGB").save(DOCS / picture_of(call), quality=70)
    (DOCS / "gallery.md").write_text(page(), "utf-8")
