"""The speed of the dynamic models, with kernels already compiled.

Usage: python benchmarks/dynamic_speed.py [irma] [stationary] [tcell] [eighty] [interrupt],
on an idle machine.
"""

import signal
import threading
import time

import numpy as np
from timing import row, run_parts, timed

import dynnetkit as dnk
from dynnetkit.dynamic import dbn, nhdbn, nsdbn


def irma():
    course = dnk.datasets.irma()
    for coupling in ("global", "sequential", "none"):
        nhdbn(course[:2, :, :6], coupling=coupling, tolerance=0.1)  # loads the kernels
        result, wall, cpu = timed(nhdbn, course, coupling=coupling, series="concatenate")
        rates = (
            f"{result[name].sum().item() / cpu:,.0f} {name} per CPU s"
            for name in ("moves", "effective_samples")
        )
        row(f"IRMA, {coupling}", f"{wall:.2f} s", *(rates if coupling != "none" else ()))


def stationary():
    dbn(dnk.datasets.dream4(10))
    for size in (10, 100):
        row(f"dbn, DREAM4, {size} genes", f"{timed(dbn, dnk.datasets.dream4(size))[1]:.2f} s")
    course, _ = dnk.simulate.gene_circuit(genes=2000, series=10)
    _, wall, _ = timed(dbn, course, regulators=course.gene[:200])
    row("dbn, 2,000 genes, 200 regulators, 200 transitions", f"{wall:.1f} s")


def tcell():
    result, wall, cpu = timed(nhdbn, dnk.datasets.tcell())
    converged = f"{result.converged.sum().item()} of 58 converged"
    row(
        "T cells", f"{wall:.0f} s ({cpu:.0f} CPU s)", converged, f"R-hat {np.max(result.r_hat):.3f}"
    )


def eighty():
    course, _ = dnk.simulate.gene_circuit(genes=80)
    nhdbn(course[:3], tolerance=0.1)
    _, wall, cpu = timed(nhdbn, course)
    row("nhdbn, 80 genes", f"{wall:.0f} s ({cpu:.0f} CPU s)")


def interrupt():
    """How long Ctrl-C takes to land, three seconds into a fit of 300 genes."""
    course, _ = dnk.simulate.gene_circuit(genes=300)
    for model in (nhdbn, nsdbn):
        model(course[:3], tolerance=0.1)
        due = time.perf_counter() + 3
        threading.Timer(3, signal.pthread_kill, [threading.get_ident(), signal.SIGINT]).start()
        try:
            model(course)
        except KeyboardInterrupt:
            row(model.__name__, f"{time.perf_counter() - due:.2f} s")


if __name__ == "__main__":
    run_parts(irma, stationary, tcell, eighty, interrupt)
