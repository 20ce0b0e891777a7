"""A scan of 20 powers plus modules, beside R WGCNA in one block.

Usage: python benchmarks/modules.py [--no-r] [CASE ...]. Needs Rscript with WGCNA, and an idle
machine. Each side runs in a process of its own, on two threads and the same OpenBLAS kernel.
"""

import json
import os
import resource
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np

import dynnetkit as dnk


def simulated(genes, missing=0):
    return dnk.simulate.coexpression(genes=genes, samples=200, modules=20, missing=missing)


def real(counts):
    """Log-CPM of all expressed genes, without the design, which R would not use."""
    logs = dnk.preprocess.log_cpm(counts)
    return dnk.set_design(dnk.as_expression(logs.to_pandas()), scale="log", subject=False)


CASES = {  # the data, and the correlation
    "melanoma": (lambda: real(dnk.datasets.melanoma("both")), "pearson"),
    "covid": (lambda: real(dnk.datasets.covid()), "pearson"),
    "5000": (lambda: simulated(5000), "pearson"),
    "5000-missing": (lambda: simulated(5000, 0.02), "pearson"),
    "5000-bicor": (lambda: simulated(5000), "bicor"),
    "5000-bicor-missing": (lambda: simulated(5000, 0.02), "bicor"),
    "20000": (lambda: simulated(20000), "pearson"),
}
ENVIRONMENT = os.environ | {"OPENBLAS_NUM_THREADS": "2", "OPENBLAS_CORETYPE": "Haswell"}


def time_kit(data, correlation):
    """Print the median run as JSON. A small run first loads the compiled kernels."""
    from dynnetkit.coexpression._wgcna.tom import PRODUCT

    def run(expr):
        stamps = [("", time.perf_counter())]
        with dnk.watch(lambda stage, *_: stamps.append((stage, time.perf_counter()))):
            dnk.coexpression.soft_threshold(expr, correlation=correlation)
            result = dnk.coexpression.modules(expr, power=6, correlation=correlation)
        seconds = time.perf_counter() - stamps[0][1]
        inside = [i for i, (stage, _) in enumerate(stamps) if stage == PRODUCT]
        product = stamps[inside[-1]][1] - stamps[inside[0] - 1][1]
        return seconds, product, result["label"].values.tolist()

    run((expr := data())[:800])
    runs = sorted(run(expr) for _ in range(3 if len(expr) < 10000 else 1))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
    print(json.dumps([*runs[len(runs) // 2], peak]))


def time_r(data, correlation):
    with tempfile.TemporaryDirectory() as folder:
        matrix, labels = Path(folder, "matrix"), Path(folder, "labels")
        (values := data().values.astype(float)).tofile(matrix)
        script = Path(__file__).with_name("wgcna.R")
        printed = output_of("Rscript", script, matrix, values.shape[1], correlation, labels)
        return sum(map(float, printed.split()[-2:])), np.loadtxt(labels, int)


def output_of(*command):
    return subprocess.check_output([str(part) for part in command], env=ENVIRONMENT, text=True)


def main(arguments):
    from sklearn.metrics import adjusted_rand_score

    print("| case | dynnetkit | in the product | peak memory | R WGCNA | speed-up | Rand index |")
    for name in [name for name in arguments if name != "--no-r"] or CASES:
        seconds, product, labels, peak = json.loads(
            output_of(sys.executable, __file__, "--kit", name)
        )
        row = f"| {name}, {len(labels):,} genes | {seconds:.2f} s | {product / seconds:.0%} |"
        row += f" {peak / 1e9:.2f} GB |"
        if "--no-r" not in arguments:
            r_seconds, r_labels = time_r(*CASES[name])
            agreement = adjusted_rand_score(r_labels, labels)
            row += f" {r_seconds:.1f} s | {r_seconds / seconds:.1f}× | {agreement:.4f} |"
        print(row, flush=True)


if __name__ == "__main__":
    warnings.simplefilter("ignore", dnk.Caution)
    if sys.argv[1:2] == ["--kit"]:
        time_kit(*CASES[sys.argv[2]])
    else:
        main(sys.argv[1:])
