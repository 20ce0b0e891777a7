"""How well the dynamic models recover known networks, and how far two seeds agree.

Usage: python benchmarks/dynamic_accuracy.py [irma] [raf] [dream4] [circuits] [tcell]
"""

import numpy as np
from scipy.stats import ttest_rel
from timing import row, run_parts

import dynnetkit as dnk
from dynnetkit.dynamic import dbn, nhdbn, score

PARTS = ("own_lag", "nonlinear", "stimuli", "hubs")


def irma():
    course, truth = dnk.datasets.irma(), dnk.datasets.irma_network()
    for coupling in ("none", "sequential", "global"):
        priors = [0, 0.005, 0.02, 0.1]
        result = nhdbn(course, coupling=coupling, changepoint_prior=priors, series="concatenate")
        scores = score(result, truth)
        areas = zip(scores.auroc.values, scores.average_precision.values, strict=True)
        row(coupling, *(f"{auroc:.3f} / {precision:.2f}" for auroc, precision in areas))
    runs = [nhdbn(course, series="concatenate", rng=seed) for seed in range(6)]
    row("6 seeds: lowest AUROC", f"{min(score(run, truth).auroc.item() for run in runs):.3f}")
    row("6 seeds: widest range of an edge", f"{np.ptp([r.edge_score for r in runs], 0).max():.3f}")


def raf():
    """The study of Grzegorczyk and Husmeier (2013): SNR 3, known changepoints, 25 data sets."""
    known = {"changepoints": [11, 21, 31], "tolerance": 0.02, "chains": 2}
    models = (
        {"coupling": "none", "changepoint_prior": 0},
        {"coupling": "none"} | known,
        {"coupling": "global"} | known,
    )
    row("ε", "homogeneous", "uncoupled", "global", "global − homogeneous", "global − uncoupled")
    for epsilon in (0, 0.125, 0.25, 0.5, 1):
        sets = [dnk.simulate.raf(epsilon=epsilon, snr=3, rng=seed) for seed in range(25)]
        areas = np.array(
            [
                [score(nhdbn(c, **model), truth).auroc.item() for c, truth in sets]
                for model in models
            ]
        )
        verdicts = []
        for other in areas[:2]:
            low, high = ttest_rel(areas[2], other).confidence_interval()
            verdict = "better" if low > 0 else "worse" if high < 0 else "level"
            verdicts.append(f"{(low + high) / 2:+.3f} ± {(high - low) / 2:.3f}, {verdict}")
        row(epsilon, *(f"{mean:.3f}" for mean in areas.mean(axis=1)), *verdicts)


def with_and_without(name, networks):
    variants = [{}, *({part: False} for part in PARTS)]
    precision = np.array(
        [[score(dbn(c, **v), truth).average_precision for c, truth in networks] for v in variants]
    )
    span = f"{precision[0].min():.2f} to {precision[0].max():.2f}"
    row(name, span, *(f"{mean:.3f}" for mean in precision.mean(axis=1)))


def dream4():
    row("data", "range", "mean", *(f"no {part}" for part in PARTS))
    for size in (10, 100):
        data = dnk.datasets
        networks = [(data.dream4(size, i), data.dream4_network(size, i)) for i in (1, 2, 3)]
        with_and_without(f"DREAM4, {size} genes", networks)


def circuits():
    """These seeds played no part in choosing the defaults."""
    for name, options in (
        ("10 genes", {}),
        ("40 genes with hubs", {"genes": 40, "series": 8}),
        ("40 genes, no hubs, no stimuli", {"genes": 40, "series": 8, "hubs": 0, "stimulated": 0}),
    ):
        networks = [dnk.simulate.gene_circuit(rng=seed, **options) for seed in range(100, 108)]
        with_and_without(f"Circuits, {name}", networks)


def tcell():
    edges = [nhdbn(dnk.datasets.tcell(), rng=seed).edge_score.values for seed in range(4)]
    for seeds in (2, 4):
        gaps = np.ptp(edges[:seeds], axis=0).max(axis=0)
        row(
            f"T cells, {seeds} seeds, the targets with the widest range",
            np.sort(gaps)[-4:].round(3),
        )


if __name__ == "__main__":
    run_parts(irma, raf, dream4, circuits, tcell)
