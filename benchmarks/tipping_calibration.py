"""How often the tipping-point methods warn on real noise, with and without a planted tipping point.

Usage: DYNNETKIT_DATA=... python benchmarks/tipping_calibration.py [runs] [WORD ...]
With words, only the studies whose names hold one of them are run.
"""

import sys
from functools import partial

import numpy as np
import xarray as xr

import dynnetkit as dnk
from dynnetkit.core.results import quietly
from dynnetkit.core.stats.scaling import z_scores

RUNS, WORDS = int(sys.argv[1]) if len(sys.argv) > 1 else 200, sys.argv[2:] or [""]
GENES, MODULE, TIMES, AT, SEEDS = 400, 30, 7, 4, 4
LIVER, TCELL = dnk.datasets.liver().values, dnk.datasets.tcell().values
SIMULATED, NETWORK = dnk.simulate.tipping_course(genes=GENES, module=MODULE)
PLANTED = SIMULATED.planted.values


def course_of(values):
    coords = {"gene": SIMULATED.gene.values[: len(values)], "paired": False}
    return xr.DataArray(values, coords, ("gene", "sample", "time"))


def dealt(values, random, replicates):
    """Random columns of ``values`` (gene, sample) as a course, with each gene's SD as its unit."""
    columns = random.permutation(values.shape[1])[: replicates * TIMES].reshape(replicates, TIMES)
    noise = z_scores(values)
    return course_of(noise[:, columns] + random.normal(8, 1.5, (len(values), 1, 1)))


def mice(random, replicates=6):
    return dealt(LIVER[random.permutation(len(LIVER))[:GENES]], random, replicates)


def shifted(course, random):
    return course + random.normal(0, 2, (len(course), 1, TIMES))


def calm(random, replicates=6):
    return shifted(mice(random, replicates), random)


def t_cells(random):
    return shifted(dealt(TCELL[:, :, random.integers(TCELL.shape[2])], random, 4), random)


def ragged(random):
    return calm(random, 8).where(np.arange(8)[:, None] < random.permutation([3, 4, 4, 5, 6, 7, 8]))


def followed(random):
    """Eight subjects, each with a lasting profile and noise that carries over between times."""
    course = mice(random, 8)
    for t in range(1, TIMES):
        course[:, :, t] = 0.6 * course.values[:, :, t - 1] + 0.8 * course.values[:, :, t]
    return shifted(course + mice(random, 8).values[:, :, :1], random).assign_coords(paired=True)


def with_control(course):
    return course.assign_coords(group=("sample", ["case"] * 3 + ["control"] * 3))


def pulse(random, replicates=6):
    """A tenth of the genes rise by 3 log₂ at one time, and by 30% more or less in each animal."""
    course = 0.3 * mice(random, replicates)
    course[: GENES // 10, :, AT] += 3 * random.normal(1, 0.3, replicates)
    return course


def shallow(random):
    """Read counts, with one time sequenced at a quarter of the depth."""
    logs = 0.2 * mice(random) + random.normal(5, 2, (GENES, 1, 1))
    return logs.copy(data=random.poisson(2 ** logs.fillna(5) / (1 + 3 * (logs.time == AT))))


def batch(random):
    """Half of one time's samples are from a second batch, which moves a third of the genes."""
    course, is_second = mice(random), np.outer(np.arange(6) < 3, np.arange(TIMES) == AT)
    effect = random.normal(0, 3, GENES) * (random.random(GENES) < 1 / 3)
    course = course + effect[:, None, None] * is_second
    return course.assign_coords(batch=(("sample", "time"), np.where(is_second, "B", "A")))


def tipping(random, replicates=6, strength=4, shape=(1 / 3, 1), arms=1):
    """As ``tipping_course``: a module swings with this ``shape`` up to ``AT``, and then shifts."""
    course, sign = mice(random, replicates * arms), random.choice([-1, 1], GENES) * PLANTED
    case = course.values[:, :replicates]
    for t, size in enumerate(shape, start=AT + 1 - len(shape)):
        case[:, :, t] += np.outer(sign, random.normal(0, size * strength, replicates))
    case[:, :, AT + 1 :] += 3 * sign[:, None, None]
    return with_control(course) if arms == 2 else course


def study(name, make, runs=RUNS, *, times=range(TIMES), seeds=1):
    """Print the share of runs with a warning at ``times`` or, with seeds, whose warnings differ."""
    if not any(word in name for word in WORDS):
        return
    hits = np.zeros(2)
    for run in range(runs):
        course = make(np.random.default_rng([run, *name.encode()]))
        network = NETWORK if len(course) == GENES else None
        for i, method in enumerate((partial(dnk.tipping.iscore, network=network), dnk.tipping.dnb)):
            warned = np.array([method(course, rng=seed).is_warning for seed in range(seeds)])
            hits[i] += warned[0, times].any() if seeds == 1 else (warned != warned[0]).any()
    print(f"| {name} | {runs} | {hits[0] / runs:.1%} | {hits[1] / runs:.1%} |", flush=True)


if __name__ == "__main__":
    half, three = RUNS // 2, partial(tipping, replicates=3, arms=2)
    print("| Study | Runs | iscore | dnb |\n|---|---|---|---|")
    with quietly():
        study("calm, 6 replicates", calm)
        study("calm, 4 replicates", partial(calm, replicates=4))
        study("calm, T cells", t_cells)
        study("calm, 3 to 8 replicates", ragged, half)
        study("calm, 16 replicates", partial(calm, replicates=16), half)
        study("calm, 8 subjects followed", followed, half)
        study("calm, 3 and a control arm", lambda random: with_control(calm(random)), half)
        study("trap, pulse", pulse, half)
        study("trap, shallow time", shallow, half)
        study("trap, declared batch", batch, half)
        study("power, 6 replicates", tipping, half, times=[AT])
        study("power, 4 replicates", partial(tipping, replicates=4), half, times=[AT])
        study("power, half strength", partial(tipping, strength=2), half, times=[AT])
        study("power, 3 and a control arm, lasting", partial(three, shape=(1, 1, 1)), half)
        study("power, 3 and a control arm, brief", three, half)
        study("flips, 6 replicates", tipping, half // 2, seeds=SEEDS)
        study("flips, 4 replicates", partial(tipping, replicates=4), half // 2, seeds=SEEDS)
