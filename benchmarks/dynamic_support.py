"""How far ``edge_supported`` can be trusted, and what it says on real studies.

Usage: python benchmarks/dynamic_support.py [unconnected] [harder] [known] [large] [real]

The seeds played no part in choosing the guard's settings. DREAM4 did.
"""

import os
from functools import partial
from pathlib import Path

import networkx as nx
import numpy as np
from scipy.signal import lfilter
from timing import row, run_parts

import dynnetkit as dnk
from dynnetkit import dynamic
from dynnetkit.simulate import gene_circuit, rewiring, shared_stimulus
from dynnetkit.simulate._dynamic import labelled_course

SEEDS = range(500, 520)
MODELS = {
    "dbn": dynamic.dbn,
    # Short chains, which only make the scores rougher.
    "nhdbn": partial(dynamic.nhdbn, chains=2, tolerance=0.05, max_moves=20_000),
    "nsdbn": partial(dynamic.nsdbn, chains=2, max_moves=100_000),
    "autoregression": dynamic.autoregression,
    "ode": dynamic.ode,
    "tesla": dynamic.tesla,
    "keller": dynamic.keller,
    "multitask": dynamic.multitask,
}


def stimulus(seed):
    """By turns: six subjects, 3 that differ in strength, other animals at each time, one series."""
    return [
        shared_stimulus(rng=seed),
        shared_stimulus(series=3, variation=0.3, rng=seed),
        shared_stimulus(series=3, times=24, rng=seed).assign_coords(paired=False),
        shared_stimulus(series=1, times=40, rng=seed),
    ][seed % 4]


def walks(seed):
    shape = [(1, 41), (2, 30), (6, 12), (4, 20)][seed % 4]
    steps = np.random.default_rng(seed).normal(size=(10, *shape))
    return labelled_course(steps.cumsum(axis=-1), list("ABCDEFGHIJ"), "Random walks")


def sets_with_edges(model, courses):
    results = [model(course) for course in courses]
    likely = sum(bool((result.edge_score >= 0.5).any()) for result in results)
    return f"{sum(bool(result.edge_supported.any()) for result in results)} ({likely})"


def unconnected():
    """Data sets with a supported edge and, in brackets, with a score of 0.5 or more."""
    row("model", f"one stimulus, of {len(SEEDS)}", "random walks")
    for name, model in MODELS.items():
        row(name, *(sets_with_edges(model, map(make, SEEDS)) for make in (stimulus, walks)))


def harder():
    """The same for dbn, in 100 sets each."""
    for options in ({}, {"series": 3, "variation": 0.5}, {"series": 17, "variation": 1}):
        courses = (shared_stimulus(rng=seed, **options) for seed in range(500, 600))
        row(options, sets_with_edges(dynamic.dbn, courses))


def true_share(model, studies):
    """True of supported edges; and of the true edges that score 0.9, those that are supported."""
    counts = np.zeros(4, int)
    for course, truth in studies:
        result = model(course)
        truth = truth if result.directed else nx.Graph(truth)
        table = dynamic.edge_table(result)
        is_true = np.array([truth.has_edge(*ends) for ends in table.values[:, :2]], bool)
        strong, claimed = is_true & (table.score >= 0.9), table.supported
        counts += np.sum([is_true & claimed, claimed, strong & claimed, strong], axis=1)
    return "{} of {} (keeps {} of {})".format(*counts)


def dream4(size):
    return [(dnk.datasets.dream4(size, i), dnk.datasets.dream4_network(size, i)) for i in (1, 2, 3)]


def known():
    circuits = [gene_circuit(rng=seed) for seed in SEEDS]
    linked = [rewiring(lagged=False, times=20, series=15, epochs=2, rng=s) for s in SEEDS[:5]]
    linked = [(c.copy(data=lfilter([1], [1, -0.7], c.values)), truth) for c, truth in linked]
    row("model", "circuits", "DREAM4, 10 genes", "slow genes, linked at the same time")
    for name, model in MODELS.items():
        studies = [circuits, dream4(10)]
        if name in ("tesla", "keller", "multitask"):
            studies.append(linked)
        row(name, *(true_share(model, each) for each in studies))


def large():
    circuits = [gene_circuit(genes=40, series=8, rng=seed) for seed in SEEDS[:4]]
    row("model", "circuits, 40 genes", "DREAM4, 100 genes")
    for name in ("dbn", "autoregression", "keller"):
        row(name, *(true_share(MODELS[name], each) for each in (circuits, dream4(100))))


def real():
    """The two T-cell experiments, and the 20 most variable genes of two more studies."""
    file = Path(os.environ["DYNNETKIT_DATA"], "flu_h3n2_gse30550/fluExample.RData")
    flu = dnk.as_timecourse(
        dnk.read_expression(file), "Hours", subject="Subject", group="Condition"
    )
    studies = [
        dnk.preprocess.filter_genes(course, most_variable=20)
        for course in (flu, dnk.datasets.lymphoma())
    ]
    for name, model in MODELS.items():
        first, second = (dynamic.edge_table(model(dnk.datasets.tcell(n))) for n in (34, 10))
        both = first.merge(second, on=["regulator", "target"])
        row(
            f"{name}, T cells",
            f"supported: {first.supported.sum()} and {second.supported.sum()}",
            f"shared: {both.query('supported_x & supported_y').values[:, :2].tolist()}",
            f"listed: {len(first)} and {len(second)}, shared {len(both)}",
        )
        for course in studies:
            try:
                row(name, model(course).finding)
            except dnk.InputError as error:
                row(name, error)


if __name__ == "__main__":
    run_parts(unconnected, harder, known, large, real)
