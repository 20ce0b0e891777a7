"""The response in time: how often shuffled data give a finding, and how long the whole path takes.

python benchmarks/response.py null [runs]   the shuffles; about five minutes for 200 runs
python benchmarks/response.py path          from raw files to a report
python benchmarks/response.py oracle PYTHON activities against decoupler, which PYTHON must have
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
from scipy import sparse

import dynnetkit as dnk
from dynnetkit.core.data import flattened
from dynnetkit.core.moderated_tests import moderated_tests
from dynnetkit.core.normalize import on_log_scale
from dynnetkit.core.regulons import target_weights
from dynnetkit.core.results import quietly
from dynnetkit.core.stats.scaling import centre
from dynnetkit.core.stats.significance import FDR, false_discovery_rate
from dynnetkit.core.time_model import time_model
from dynnetkit.response._regulators import calibrated_scores
from dynnetkit.response._ulm import slope_t

DECOUPLER = """import sys, pandas as pd, decoupler as dc
data, net = pd.read_csv(sys.argv[1], index_col=0), pd.read_csv(sys.argv[2])
dc.mt.ulm(data, net, tmin=5, empty=False)[0].to_csv(sys.argv[3])"""


def courses():
    return {"T cells": dnk.datasets.tcell_activation(), "MCF-7": dnk.datasets.irradiation()}


def prepared(course, targets):
    """The model, the targets' weights, the genes' t and the centred logs."""
    model, logs = time_model(course), flattened(dnk.preprocess.normalize(course))
    weights = target_weights(logs, targets)[1]
    gene_t = model.response(moderated_tests(model.arrays, model.comparison)[0]).t
    return model, weights[np.diff(weights.indptr) >= 5], gene_t, centre(logs.values).residuals


def any_regulator(model, weights, gene_t, centred):
    activity = slope_t(weights, centred)
    p_value = calibrated_scores(model, weights, gene_t, activity)[1]
    return (model.fdr(p_value, activity, 0)[0] <= FDR).any()


def shuffled_times(course, random):
    """Each series in an order of its own. A baseline that the arms share is left out."""
    course = course.isel(time=slice(1, None)) if "group" in course.coords else course
    order = random.permuted(np.indices(course.shape[1:])[1], axis=1)
    return course.copy(data=np.take_along_axis(course.values, order[None], axis=2))


def null(runs=200, genes=3000):
    """Targets are shuffled on all genes, and times on a random ``genes`` of them, for speed."""
    targets, random = dnk.datasets.regulators(), np.random.default_rng(0)
    for name, course in courses().items():
        model, weights, gene_t, centred = prepared(course, targets)
        measured = dnk.preprocess.normalize(course)["gene"].values
        chosen = np.sort(random.choice(len(measured), genes, replace=False))
        part, own = course.sel(gene=measured[chosen]), weights[:, chosen]
        own, edges, found = own[np.diff(own.indptr) >= 5], weights.tocoo(), []
        modules = dnk.as_timecourse(dnk.coexpression.modules(part, 12, network="signed"))
        for run in range(1, runs + 1):
            ends = edges.row, random.permutation(edges.col)
            rewired = sparse.csr_array((edges.data, ends), weights.shape).sign()
            rewired.eliminate_zeros()
            renamed = weights[:, random.permutation(weights.shape[1])]
            mixed = time_model(shuffled_times(part, random))
            small = time_model(shuffled_times(modules, random))
            tests = moderated_tests(mixed.arrays, mixed.comparison)[0]
            logs = on_log_scale(mixed.arrays)
            columns = own[:, part.indexes["gene"].get_indexer(logs["gene"].values)]
            columns = columns[np.diff(columns.indptr) >= 5]
            shuffled = mixed, columns, mixed.response(tests).t, centre(logs.values).residuals
            of_modules = small.test(small.arrays.values, moderate=False)[0].p_value
            found.append(
                {
                    "times, genes by FDR alone": (false_discovery_rate(tests.p_value) <= FDR).any(),
                    "times, genes": (mixed.fdr(tests.p_value, logs.values, 0)[0] <= FDR).any(),
                    "times, modules": (
                        small.fdr(of_modules, small.arrays.values, 0)[0] <= FDR
                    ).any(),
                    "times, regulators": any_regulator(*shuffled),
                    "gene names": any_regulator(model, renamed, gene_t, centred),
                    "edges": any_regulator(model, rewired, gene_t, centred),
                }
            )
            if run % 50 == 0 or run == runs:
                print(name, f"of {run} runs:", pd.DataFrame(found).sum().to_dict(), flush=True)


def oracle(python):
    course, targets = dnk.datasets.tcell_activation(), dnk.datasets.regulators()
    result, logs = dnk.response.regulators(course, targets), dnk.preprocess.normalize(course)
    centred = logs - flattened(logs).mean("sample")
    gene_t = dnk.response.genes(course)["t"].sel(gene=logs["gene"].values)
    # decoupler matches names letter for letter, and the kit does not mind their case.
    values = np.hstack([centred.values.reshape(len(logs), -1), gene_t.values[:, 1:]])
    edges = nx.to_pandas_edgelist(targets)[["source", "target", "weight"]]
    spelt = dict(zip(logs.indexes["gene"].str.upper(), logs.indexes["gene"], strict=True))
    edges["target"] = [spelt.get(name.upper(), name) for name in edges["target"]]
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, name) for name in ("data.csv", "net.csv", "out.csv")]
        pd.DataFrame(values.T, columns=logs["gene"].values).rename(str).to_csv(files[0])
        edges.to_csv(files[1])
        subprocess.run([python, "-c", DECOUPLER, *files], check=True)
        theirs = pd.read_csv(files[2], index_col=0)
    ours = np.hstack([result["activity"].values.reshape(len(theirs.T), -1), result["score"][:, 1:]])
    gap = np.abs(ours - theirs[result["regulator"].values].to_numpy().T).max()
    print(f"{len(ours)} regulators; activities and scores differ by at most {gap:.1g}")


def path():
    data, sets = Path(os.environ["DYNNETKIT_DATA"]), dnk.datasets.gene_sets
    studies = {
        "T cells": lambda: dnk.read_timecourse(
            data / "tc_tcell_rade/Count.Matrix.rda",
            data / "tc_tcell_rade/metadata.rda",
            subject="Replicates",
        ),
        "MCF-7": dnk.datasets.irradiation,
    }
    for name, read in studies.items():
        start, cpu = time.perf_counter(), time.process_time()
        course = read()
        genes = dnk.response.genes(course)
        modules = dnk.coexpression.modules(course, network="signed")
        names = dnk.enrich(modules, sets("human", "hallmarks"))
        regulators = dnk.response.regulators(course, dnk.datasets.regulators("human"))
        small = dnk.as_timecourse(modules)
        results = [genes, modules, names, regulators, dnk.tipping.landscape(small)]
        results.append(dnk.dynamic.dbn(small))
        with tempfile.TemporaryDirectory() as folder:
            dnk.report(results, Path(folder, "report.html"))
        wall, cpu = time.perf_counter() - start, time.process_time() - cpu
        print(
            f"{name}: {wall:.0f} s, {cpu:.0f} s of CPU", *(r.finding for r in results), sep="\n  "
        )


if __name__ == "__main__":
    task, *arguments = sys.argv[1:] or ["path"]
    with quietly():
        {"null": lambda runs=200: null(int(runs)), "path": path, "oracle": oracle}[task](*arguments)
