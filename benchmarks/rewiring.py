"""Accuracy and speed of the rewiring models.

Usage: python benchmarks/rewiring.py [epochs] [sharing] [dream4] [fly] [heat]
"""

import os
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr
from timing import run_parts, timed

import dynnetkit as dnk
from dynnetkit import dynamic


def with_time(function, *data):
    result, wall, cpu = timed(function, *data)
    return result, f"{wall:.1f} s ({cpu:.1f} s CPU)"


def precision(result, truth):
    return dynamic.score_in_time(result, truth).average_precision.mean().item()


def epochs():
    dynamic.nsdbn(dnk.simulate.rewiring(genes=3, times=50, epochs=1)[0])  # loads the kernels
    for seed in range(40):
        course, truth = dnk.simulate.rewiring(rng=seed)
        result, took = with_time(dynamic.nsdbn, course)
        found = int(result.epoch_probability.idxmax())
        verdict = f"{found} epochs, converged: {result.converged.item()}"
        print(f"{verdict}, average precision {precision(result, truth):.3f}, {took}")


def sharing():
    """Each model with its own penalties, and with none or all shared."""
    size = {"genes": 15, "times": 12, "series": 25, "epochs": 3, "changes": 8}
    sets = [dnk.simulate.rewiring(lagged=False, rng=seed, **size) for seed in range(3)]
    for model, option, separate in (
        (dynamic.tesla, "fusion", 0),
        (dynamic.keller, "bandwidth", 1e-3),
        (dynamic.multitask, "sharing", 0),
    ):
        for label, value in (("chosen", None), ("pooled", 100), ("separate", separate)):
            mean = np.mean([precision(model(c, **{option: value}), truth) for c, truth in sets])
            print(f"{model.__name__}, {label}: {mean:.2f}")


def dream4():
    for size in (10, 100):
        for model in (dynamic.autoregression, dynamic.ode):
            for number in (1, 2, 3):
                result, took = with_time(model, dnk.datasets.dream4(size, number))
                scores = dynamic.score(result, dnk.datasets.dream4_network(size, number))
                print(f"{model.__name__}, {size}/{number}: {scores.average_precision:.2f}, {took}")


def fly():
    course = dnk.datasets.drosophila("all").isel(time=slice(-66, None))
    course = course.isel(gene=np.argsort(-course.var(["sample", "time"]).values)[:588])
    for model in (dynamic.keller, dynamic.tesla):
        result, took = with_time(model, course)
        converged = bool(result.converged.all())
        print(model.__name__, took, result.attrs["parameters"], f"{converged=}", flush=True)


def heat():
    folder = Path(os.environ["DYNNETKIT_DATA"]) / "yeast_heat"
    table = pd.read_csv(folder / "heat_shock_hs1.csv", index_col=0)
    coords = {"gene": list(table.index), "sample": ["hs1"], "time": [5, 10, 15, 20, 30, 40, 60, 80]}
    course = xr.DataArray(table.to_numpy()[:, None], coords)
    bound = pd.read_csv(folder / "yeast_anycond005.txt.gz", sep="\t", index_col=0)
    result, took = with_time(dynamic.iohmm, course, bound)
    found = dynamic.branch_table(result)
    print(result.attrs["finding"], took, found[found.level > 0].head(8).to_string(), sep="\n")


if __name__ == "__main__":
    run_parts(epochs, sharing, dream4, fly, heat)
