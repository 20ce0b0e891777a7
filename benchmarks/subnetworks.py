"""Time the subnetwork methods on the leukemia data and a human network.

Usage: DYNNETKIT_DATA=... python benchmarks/subnetworks.py, on an idle machine.
"""

import statistics

import numpy as np
import xarray as xr
from timing import human_network, row, timed

import dynnetkit as dnk
from dynnetkit import subnetworks


def report(name, work, repeats=3):
    values, *seconds = zip(*(timed(work) for _ in range(repeats)), strict=True)
    row(name, *(f"{statistics.median(each):.2f} s" for each in seconds))
    return values[0]


if __name__ == "__main__":
    expr, network = dnk.datasets.leukemia(), dnk.read_network(human_network())
    print(network, "\n| Step | Wall | CPU |")
    report("partition, first call", lambda: subnetworks.partition(network), 1)
    sets = report("partition", lambda: subnetworks.partition(network))
    report("ranking, first call", lambda: subnetworks.cossy(expr, sets, permutations=0), 1)
    report("ranking with consistency", lambda: subnetworks.cossy(expr, sets, permutations=0))
    result = report("with 199 permutations", lambda: subnetworks.cossy(expr, sets))
    report("the same, original", lambda: subnetworks.cossy(expr, sets, method="cossy"), 1)
    accuracy = report("nested accuracy", lambda: subnetworks.cross_validate(expr, sets), 1)
    for search in ("greedy", "annealing"):
        options = {"phenotype": "phenotype", "search": search}
        report(f"active, {search}", lambda o=options: subnetworks.active(expr, network, **o), 1)
    random = np.random.default_rng(0)
    listed = random.permutation(sorted(network))[:600].reshape(3, -1)
    groups = [dict(zip(genes, random.uniform(1, 4, 200), strict=True)) for genes in listed]
    report("timed_flow, 600 random genes", lambda: subnetworks.timed_flow(groups, network), 1)
    simulated = dnk.simulate.subnetworks(samples=1000)
    report("1,000 samples, 60 subnetworks", lambda: subnetworks.cossy(*simulated), 1)
    labels = {"gene": sorted(network), "phenotype": ("sample", np.arange(1000) % 2)}
    cohort = xr.DataArray(random.normal(8, 1, (len(network), 1000)), labels, ("gene", "sample"))
    report("1,000 samples, all of STRING", lambda: subnetworks.cossy(cohort, sets), 1)
    print(result.finding, accuracy.finding, sep="\n")
