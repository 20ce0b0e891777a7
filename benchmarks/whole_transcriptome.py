"""Modules of a whole transcriptome in one tree: time, peak memory, progress and cancelling.

Usage: python benchmarks/whole_transcriptome.py [GENES] [--power P] [--exact] [--no-cancel],
on an idle machine. The default of 50,000 genes × 200 simulated samples needs 12 GB.
"""

import argparse
import math
import resource
import threading
import time
import warnings
from itertools import groupby

import numpy as np

import dynnetkit as dnk
from dynnetkit.coexpression._wgcna import tom as overlap
from dynnetkit.core.memory import available_memory


def data(genes):
    return dnk.simulate.coexpression(genes=genes, samples=200, modules=20)


def full_run(expr, power):
    stamps = [("Start", time.perf_counter())]
    with dnk.watch(lambda stage, *_: stamps.append((stage, time.perf_counter()))):
        result = dnk.coexpression.modules(expr, power)
    stamps.append(("Finishing", time.perf_counter()))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
    waits = np.diff([stamp for _, stamp in stamps])
    for stage, run in groupby(zip(stamps[1:], waits, strict=True), lambda pair: pair[0][0]):
        if (seconds := sum(wait for _, wait in run)) > 0.01 * waits.sum():
            print(f"  {stage}: {seconds:.1f} s")
    agreement = dnk.coexpression.module_overlap(result, expr["planted"]).adjusted_rand_index.item()
    print(f"{result.finding} Adjusted Rand index with the planted modules: {agreement:.3f}")
    print(f"Time {waits.sum():.1f} s; peak memory {peak / 1e9:.2f} GB")
    print(f"Progress: {len(waits) - 1:,} reports, at most {waits.max():.1f} s apart", flush=True)


def cancel_in_the_product(expr, power):
    """The product has the longest blocks, so this is the slowest place to stop."""
    cancel, asked = threading.Event(), []

    def report(stage, *_):
        if stage == overlap.PRODUCT and not asked:
            asked.append(time.perf_counter())
            cancel.set()

    try:
        with dnk.watch(report, cancel):
            dnk.coexpression.modules(expr, power)
    except dnk.Cancelled:
        print(f"Cancelled {time.perf_counter() - asked[0]:.2f} s after the request")
    else:
        raise SystemExit("The run was not cancelled.")


def refusal(power):
    expr = data(math.isqrt(available_memory() // 4) + 5000)
    start = time.perf_counter()
    try:
        dnk.coexpression.modules(expr, power)
    except dnk.InputError as error:
        print(f"Refused after {time.perf_counter() - start:.2f} s: {error}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("genes", type=int, nargs="?", default=50_000)
    parser.add_argument("--power", type=float, default=6)
    parser.add_argument("--exact", action="store_true", help="skip no part of the product")
    parser.add_argument("--no-cancel", action="store_true", help="leave out the cancelled run")
    options = parser.parse_args()
    if options.exact:
        overlap._FEWEST_GENES_TO_SKIP = math.inf
    warnings.simplefilter("ignore", dnk.Caution)
    dnk.coexpression.modules(data(800), options.power)  # loads the compiled kernels
    expr = data(options.genes)
    full_run(expr, options.power)
    if not options.no_cancel:
        cancel_in_the_product(expr, options.power)
    refusal(options.power)
