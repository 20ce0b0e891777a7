"""One small result of every kind.

The .nc files beside this one are these results as release 0.1.0 saved them, in format 1, and
contents.json says what each held before it was saved. Never write them again with later code.
"""

from functools import cache

import numpy as np

import dynnetkit as dnk
from dynnetkit import coexpression as co
from dynnetkit import dynamic, simulate, subnetworks, tipping
from dynnetkit.core.results import quietly


def contents(result):
    """Each variable's dims, shape and a digest of its values, and the attributes."""
    dataset = result if hasattr(result, "data_vars") else result.to_dataset(name="values")

    def digest(values):
        if values.dtype.kind not in "fiub":
            return sum(len(str(value)) for value in values.ravel())
        numbers = values.astype(float).ravel()
        return float(np.sum(numbers * np.arange(1, numbers.size + 1), where=np.isfinite(numbers)))

    variables = {
        name: [list(variable.dims), list(variable.shape), digest(variable.values)]
        for name, variable in dataset.variables.items()
    }
    return {"variables": variables, "attrs": {k: str(v) for k, v in result.attrs.items()}}


def cohorts():
    return simulate.coexpression_pair(genes=90, samples=30, modules=2, lost=[2], rng=3)


def coexpression_results():
    expr, other = cohorts()
    modules = co.modules(expr, 5, min_size=10)
    r = co.correlate(expr[:40])
    weights, edges = co.adjacency(r, 5), co.hard_adjacency(r, 0.4)
    overlap = co.topological_overlap(weights)
    tree = co.build_tree(overlap)
    ids = expr.gene.values.tolist()
    return {
        "expression": expr,
        "sample_quality": dnk.preprocess.sample_quality(expr),
        "differential": dnk.preprocess.differential(expr, "diet", control="chow"),
        "enrich": dnk.enrich(ids[:20], {"a": ids[:25], "b": ids[40:]}, background=expr),
        "soft_threshold": co.soft_threshold(expr, [2, 4, 6]),
        "hard_threshold": co.hard_threshold(expr, [0.3, 0.5]),
        "modules": modules,
        "correlate": r,
        "adjacency": weights,
        "hard_adjacency": edges,
        "topological_overlap": overlap,
        "build_tree": tree,
        "cut_tree": co.cut_tree(tree, overlap, min_size=5),
        "cut_static": co.cut_static(tree, 0.97, min_size=5),
        "module_eigengenes": co.module_eigengenes(expr, modules),
        "trim_modules": co.trim_modules(expr, modules, min_size=10),
        "merge_modules": co.merge_modules(expr, modules),
        "intramodular_connectivity": co.intramodular_connectivity(modules, expr),
        "hubs": co.hubs(modules, expr, top=3),
        "module_traits": co.module_traits(modules),
        "gene_significance": co.gene_significance(expr),
        "module_significance": co.module_significance(modules, expr, "weight"),
        "eigengene_survival": co.eigengene_survival(modules, 1),
        "screen_hubs": co.screen_hubs(modules, expr, "weight", top=5),
        "robustness": co.robustness(modules, expr, "weight"),
        "network_concepts": co.network_concepts(weights, modules),
        "generalized_overlap": co.generalized_overlap(edges),
        "multinode_overlap": co.multinode_overlap(weights, ids[:3]),
        "neighborhood": co.neighborhood(weights, ids[0], size=3),
        "gene_map": co.gene_map(overlap, modules),
        "removal_response": co.removal_response(edges, repeats=5),
        "module_stability": co.module_stability(modules, expr, resamples=3),
        "power_flow": co.power_flow(modules, expr, [3, 7]),
        "consensus_modules": co.consensus_modules([expr, other], 5, min_size=10),
        "module_overlap": co.module_overlap(modules, expr.planted),
        "module_preservation": co.module_preservation(modules, expr, other, permutations=20),
        "differential_connectivity": co.differential_connectivity(expr, other, 5, permutations=19),
        "project_eigengenes": co.project_eigengenes(modules, expr, other),
    }


def tipping_results():
    course, network = simulate.tipping_course(genes=40, module=10, times=5, control=True)
    iscore = tipping.iscore(course, network, "control", 59)
    return {
        "timecourse": course,
        "iscore": iscore,
        "dnb": tipping.dnb(course, "control", 59),
        "landscape": tipping.landscape(course, network, "control"),
        "turnover": tipping.turnover(iscore, course),
    }


def dynamic_results():
    course, truth = simulate.gene_circuit(genes=4, series=2, times=10)
    dbn = dynamic.dbn(course)
    epochs, rewired = simulate.rewiring(genes=4, times=80, epochs=2)
    nsdbn = dynamic.nsdbn(epochs)
    same_time, graph = simulate.rewiring(genes=5, lagged=False, times=4, series=30, epochs=2)
    keller = dynamic.keller(same_time)
    halves = same_time.assign_coords(group=("sample", np.repeat(["a", "b"], 15)))
    return {
        "dbn": dbn,
        "score": dynamic.score(dbn, truth),
        "nhdbn": dynamic.nhdbn(course, tolerance=0.03),
        "nhdbn_priors": dynamic.nhdbn(course, coupling="none", changepoint_prior=[0, 0.05]),
        "nsdbn": nsdbn,
        "score_in_time": dynamic.score_in_time(nsdbn, rewired),
        "autoregression": dynamic.autoregression(course),
        "ode": dynamic.ode(course),
        "tesla": dynamic.tesla(same_time),
        "keller": keller,
        "multitask": dynamic.multitask(same_time),
        "multitask_groups": dynamic.multitask(halves, "group"),
        "gene_set_network": dynamic.gene_set_network(
            keller, {"a": list(graph)[:2], "b": list(graph)[2:]}
        ),
        "iohmm": dynamic.iohmm(*simulate.branching_response(genes=120, bystanders=2)),
    }


def subnetwork_results():
    expr, network = simulate.subnetworks(communities=5, samples=24, planted=1)
    cossy = subnetworks.cossy(expr, network, top=2, permutations=19)
    course, pathways = simulate.signal_cascade(paths=2, bystanders=10)
    return {
        "cossy": cossy,
        "predict": subnetworks.predict(cossy, expr),
        "cross_validate": subnetworks.cross_validate(expr, network, top=2, folds=3),
        "active": subnetworks.active(expr, network, phenotype="phenotype", permutations=19),
        "timed_flow": subnetworks.timed_flow(course, pathways),
        "temporal_pathway": subnetworks.temporal_pathway(course, pathways, "R"),
    }


@cache
def results():
    """Every kind of result by name, from the present code."""
    with quietly():
        return coexpression_results() | tipping_results() | dynamic_results() | subnetwork_results()
