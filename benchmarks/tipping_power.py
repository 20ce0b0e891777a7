"""How often each index peaks at the true time, on planted truth.

Usage: python benchmarks/tipping_power.py [runs]
"""

import sys
from functools import partial

import numpy as np

import dynnetkit as dnk
from dynnetkit.core.results import quietly

RUNS = int(sys.argv[1]) if len(sys.argv) > 1 else 200


def iscore(**options):
    return partial(dnk.tipping.iscore, permutations=0, **options)


def dnb(**options):
    return lambda course, _: dnk.tipping.dnb(course, permutations=0, **options)


def study(name, simulate, methods, runs=RUNS):
    hits = np.zeros(len(methods))
    for run in range(runs):
        course, network = simulate(rng=10_000 + run)
        hits += [
            each(course, network).peak_time == course.tipping_time for each in methods.values()
        ]
    for method, share in zip(methods, hits / runs, strict=True):
        print(f"| {name} | {method} | {runs} | {share:.1%} |", flush=True)


if __name__ == "__main__":
    both = {"I-score": iscore(), "composite": dnb()}
    others = {
        "I-score, plain mean": iscore(summary="mean"),
        "I-score, as in the paper": iscore(summary="mean", baseline="previous"),
        "Ic": dnb(index="ic"),
    }
    genome, eight, fewer = dnk.simulate.tipping_course, dnk.simulate.eight_node, RUNS // 4
    print("| simulation | method | runs | true peak |\n|---|---|---|---|")
    with quietly():
        study("2,000 genes, 6 replicates", genome, both | others)
        study("eight-node, 6 replicates", eight, {"I-score": iscore()})
        for n in (3, 4, 10):
            study(f"2,000 genes, {n} replicates", partial(genome, replicates=n), both, fewer)
        study("five-node, 10 replicates", dnk.simulate.five_node, both, fewer)
        study("2,000 genes, factor of SD 2", partial(genome, strength=2), both, fewer)
