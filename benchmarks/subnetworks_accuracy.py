"""How often noise is a finding, how stable the top subnetworks are, and planted paths.

Usage: DYNNETKIT_DATA=... python benchmarks/subnetworks_accuracy.py [PART ...]
"""

import os
from itertools import combinations
from pathlib import Path

import numpy as np
from timing import human_network, row, run_parts

import dynnetkit as dnk
from dynnetkit import subnetworks

SHUFFLES = 200


def report_false_findings(name, analyse):
    runs = [analyse(np.random.default_rng([1, run]), run) for run in range(SHUFFLES)]
    found = sum(bool((result.p_value <= 0.05).any()) for result in runs)
    print(f"| {name} | {found} of {SHUFFLES} |", flush=True)


def p53():
    folder = Path(os.environ["DYNNETKIT_DATA"], "p53")
    return dnk.read_expression(folder / "P53.txt", folder / "P53.cls")


def human_sets():
    return subnetworks.partition(dnk.read_network(human_network()))


def split_at_random(expr, run):
    """Real noise: genes keep their co-expression, and the classes mean nothing."""
    sides = np.random.default_rng([2, run]).permutation(np.arange(expr.sizes["sample"]) % 2)
    return expr.assign_coords(phenotype=("sample", np.array(["control", "case"])[sides]))


def active_on_real_noise(runs=100):
    network, leukemia = dnk.read_network(human_network()), dnk.datasets.leukemia()
    studies = {"p53": p53(), "ALL": leukemia.isel(sample=leukemia.phenotype.values == "ALL")}
    row("Split at random", "given", "supported", "network_p_value alone", "runs")
    for name, expr in studies.items():
        found = {"p-values": [], "classes": []}
        for run in range(runs):
            noise, options = split_at_random(expr, run), {"permutations": 19, "top": 1, "rng": run}
            tested = dnk.preprocess.differential(noise, "phenotype", control="control")
            found["p-values"].append(subnetworks.active(tested, network, **options))
            found["classes"].append(
                subnetworks.active(noise, network, phenotype="phenotype", **options)
            )
        for given, results in found.items():
            alone = sum(result.network_p_value.item() <= 0.05 for result in results)
            row(name, given, sum(result.supported.item() for result in results), alone, runs)


def cossy_on_many_samples():
    expr, network = dnk.simulate.subnetworks(communities=20, samples=300, planted=0)
    sets = subnetworks.partition(network)

    def analyse(random, run):
        return subnetworks.cossy(
            split_at_random(expr, run), sets, permutations=19, folds=2, rng=run
        )

    report_false_findings("cossy, 300 simulated samples split at random", analyse)


def shuffled_labels():
    expr, sets = p53(), human_sets()

    def analyse(random, run):
        labels = ("sample", random.permutation(expr.phenotype.values))
        # The folds take no part in a p-value, so two will do.
        options = {"permutations": 19, "folds": 2, "rng": run}
        return subnetworks.cossy(expr.assign_coords(phenotype=labels), sets, **options)

    report_false_findings("cossy, p53 labels shuffled", analyse)


def galactose():
    network = dnk.datasets.galactose_network()
    knockout = dnk.datasets.galactose().sel(sample="gal4")
    for search in ("greedy", "annealing"):
        result = subnetworks.active(knockout, network, search=search)
        graph = subnetworks.stitch(result, network, result.subnetwork[:1])
        print(result.finding, sorted(name for _, name in graph.nodes(data="name")))


def stability(name, expr, sets, subsamples=20, share=0.8):
    """The mean overlap of the top 15 between subsamples, with a jackknife standard error."""
    random = np.random.default_rng(0)
    classes = [np.flatnonzero(expr.phenotype == label) for label in np.unique(expr.phenotype)]
    draws = [
        np.concatenate([random.choice(c, round(share * len(c)), replace=False) for c in classes])
        for _ in range(subsamples)
    ]
    cells = []
    for options in ({"method": "cossy"}, {"consistency": False}, {}):
        results = (subnetworks.cossy(expr[:, d], sets, permutations=0, **options) for d in draws)
        tops = [set(result.voter.values) for result in results]
        left_out = [
            np.mean([len(a & b) for a, b in combinations(tops[:i] + tops[i + 1 :], 2)])
            for i in range(subsamples)
        ]
        cells.append(f"{np.mean(left_out):.1f} ± {np.std(left_out) * (subsamples - 1) ** 0.5:.1f}")
    print(f"| {name} | {' | '.join(cells)} |", flush=True)


def planted_paths(runs=20):
    found = planted = reported = 0
    for run in range(runs):
        course, network = dnk.simulate.signal_cascade(rng=run)
        edges = set(subnetworks.to_graph(subnetworks.timed_flow(course, network)).edges)
        truth = {
            tuple(sorted(e)) for *e, yes in network.edges(data="planted") if yes and "R" not in e
        }
        found, planted, reported = (
            found + len(edges & truth),
            planted + len(truth),
            reported + len(edges),
        )
    print(f"timed_flow: {found} of {planted} planted arcs, among {reported} reported")


def rankings():
    sets = human_sets()
    for method in ("icossy", "cossy"):
        print("p53,", method, subnetworks.cossy(p53(), sets, method=method).finding)
    print("| Overlap of the top 15 | COSSY | iCOSSY, no consistency | iCOSSY |")
    stability("leukemia", dnk.datasets.leukemia(), sets)
    stability("p53", p53(), sets)


if __name__ == "__main__":
    run_parts(
        planted_paths,
        rankings,
        galactose,
        shuffled_labels,
        active_on_real_noise,
        cossy_on_many_samples,
    )
