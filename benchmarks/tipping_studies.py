"""The tipping-point methods on real studies, and on simulated single cells.

Usage: DYNNETKIT_DATA=... python benchmarks/tipping_studies.py [bulk] [real_cells] [smooth] [speed]
"""

import os
from pathlib import Path

import anndata
import numpy as np
from scipy import special
from timing import row, run_parts, timed

import dynnetkit as dnk
from dynnetkit.core.results import quietly

DATA, METHODS = Path(os.environ["DYNNETKIT_DATA"]), (dnk.tipping.iscore, dnk.tipping.dnb)
RUNS = int(os.environ.get("RUNS", "40"))


def say(name, course, **options):
    for method in METHODS:
        result = method(course, **options)
        print(f"{name}, {method.__name__} (index peaks at {result.score.idxmax().item():g}):")
        print(f"  {result.finding}", flush=True)


def bulk():
    flu = dnk.read_expression(DATA / "flu_h3n2_gse30550/fluExample.RData")
    flu = dnk.as_timecourse(flu, "Hours", subject="Subject", group="Condition")
    say("Influenza", flu, control="asx")
    say("Lymphoma", lymphoma := dnk.datasets.lymphoma())
    p_values = [dnk.tipping.dnb(lymphoma, rng=seed).p_value.item() for seed in range(3)]
    print("Lymphoma, dnb's p-value by seed:", p_values)


def real_cells():
    stem = dnk.cells.read(DATA / "sc_hesc_bargaje/sce_hESC.RData")
    say("Stem cells", dnk.cells.timecourse(stem, "CollectionTime"))
    lung = dnk.cells.read(DATA / "sc_lung_treutlein/AT2.sce.RData")
    say("Lung", dnk.cells.timecourse(lung, "age", stages=["14.5", "16.5", "18.5", "Adult"]))


def trajectory(seed, cells=900, genes=400, days=6, swing=0.0):
    """Counts of cells that move through four programmes, each at its own pace, and never branch.

    Depth varies threefold between days, and again between cells. With ``swing``, 30 other genes
    share a factor of that SD on the fourth day.
    """
    random = np.random.default_rng(seed)
    day = np.arange(cells) % days
    place = (day + random.normal(0.5, 0.4, cells)) / days
    switches = special.expit((place[:, None] - random.uniform(0.1, 0.9, 4)) / 0.06)
    effects = random.normal(0, 1.5, (4, genes)) * (random.integers(10, size=genes) == np.c_[:4])
    logs = random.normal(0, 1.2, genes) + switches @ effects
    factor = random.normal(0, swing, cells) * (day == 3)
    logs[:, np.flatnonzero(~effects.any(axis=0))[:30]] += np.outer(factor, np.resize([1, -1], 30))
    depth = 2 * genes * 3 ** random.random(days)[day] * random.lognormal(0, 0.4, cells)
    rates = depth[:, None] * special.softmax(logs, axis=1) * random.gamma(5, 0.2, logs.shape)
    adata = anndata.AnnData(random.poisson(rates).astype(np.float32))
    adata.obs["day"], adata.obs["pseudotime"] = day, place + random.normal(0, 0.02, cells)
    return adata


def smooth():
    row("Cells", "Runs", "iscore", "dnb")
    for name, time, swing, runs in (
        ("smooth, by day", "day", 0, RUNS),
        ("smooth, by pseudotime", "pseudotime", 0, RUNS),
        ("a module swings on one day", "day", 0.7, RUNS // 4),
    ):
        courses = (dnk.cells.timecourse(trajectory(run, swing=swing), time) for run in range(runs))
        warned = [[method(each).is_warning.any() for method in METHODS] for each in courses]
        row(name, str(runs), *(f"{share:.0%}" for share in np.mean(warned, axis=0)))


def speed():
    course = dnk.cells.timecourse(trajectory(0, 10_000, 2000), "pseudotime")
    row("10,000 cells × 2,000 genes", "wall", "CPU")
    for method in METHODS:
        row(method.__name__, *(f"{seconds:.1f} s" for seconds in timed(method, course)[1:]))


if __name__ == "__main__":
    with quietly():
        run_parts(bulk, real_cells, smooth, speed)
