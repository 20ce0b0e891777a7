"""Turn a curve of scores into a result: the peak, its p-value, and what may be said of it."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import xarray as xr

from dynnetkit.core.data import annotations, gene_names
from dynnetkit.core.errors import InputError, some
from dynnetkit.core.results import finish
from dynnetkit.core.stats.permutations import permutation_p_value
from dynnetkit.core.stats.significance import LEVEL
from dynnetkit.core.work import run_blocks
from dynnetkit.tipping._arms import Arms, place_name, present
from dynnetkit.tipping._peak_test import FEWEST_PAIRS, PairTest
from dynnetkit.tipping._top_genes import ranked_genes

BY_GENE, BY_EDGE, BY_SAMPLE = ("gene", "time"), ("edge", "time"), ("sample", "time")
Variables = dict[str, Any]


def leave_one_out(design: Arms, score: np.ndarray, without: Callable[..., float]) -> Variables:
    """``without(t, replicate)`` for every replicate of every scored time, and its range."""
    cells = np.argwhere(present(design.case) & ~np.isnan(score)[:, None])
    table = np.full(design.case.shape[:2], np.nan)
    table[tuple(cells.T)] = run_blocks(
        lambda cell: without(*cell), cells.tolist(), "Leaving out each replicate"
    )
    with_all = np.column_stack([table, score])
    return {
        "score_without": (BY_SAMPLE, table.T),
        "score_low": ("time", np.fmin.reduce(with_all, axis=1)),
        "score_high": ("time", np.fmax.reduce(with_all, axis=1)),
    }


def network_variables(design: Arms, edges: np.ndarray, **by_time: np.ndarray) -> Variables:
    """The background graph, and arrays (time, edge) that describe it."""
    source, target = design.course["gene"].values[edges]
    return {
        "source": ("edge", source),
        "target": ("edge", target),
        **{name: (BY_EDGE, values.T) for name, values in by_time.items()},
    }


def tipping_result(
    design: Arms,
    method: str,
    score: np.ndarray,
    variables: Variables,
    *,
    label: str,
    test: PairTest | None,
    parameters: Mapping[str, Any],
    cautions: list[str],
    seed: int | None = None,
) -> xr.Dataset:
    """Label ``score`` and ``variables``, judge the peak, and call the score ``label``."""
    if np.isnan(score).all():
        raise InputError(f"No time has enough varying genes for the {label}.")
    times, peak = design.course["time"].values.astype(float), int(np.nanargmax(score))
    variables = {
        "score": ("time", score, {"long_name": label}),
        "peak_time": times[peak],
        "replicates": ("time", present(design.case).sum(axis=1)),
        **_test_variables(test, times, peak),
        **variables,
    }
    coords = annotations(design.course, "gene", "sample", "time", avoid={*variables, "edge"})
    result = xr.Dataset(variables, coords)
    result["time"] = ("time", times, design.course["time"].attrs)
    return finish(
        result,
        f"tipping.{method}",
        data=design.course,
        parameters=parameters,
        finding=_finding(result, peak, _can_confirm(test), parameters.get("permutations")),
        cautions=[*design.cautions, *cautions, *_doubts(result, peak, test)],
        seed=seed,
    )


def _can_confirm(test: PairTest | None) -> bool:
    """Whether the design allows a small enough p-value. If not, a large one is no evidence."""
    return test is not None and test.smallest_p <= LEVEL / 2


def _test_variables(test: PairTest | None, times: np.ndarray, peak: int) -> Variables:
    """Each time is compared with every shuffle's highest time, so the p-values are family-wise."""
    if test is None:
        return {"p_value": np.nan}
    highest = np.nanmax(test.null, axis=1)
    p_values = permutation_p_value(test.observed, highest)
    return {
        "p_value": p_values[peak],
        "time_p_value": ("time", p_values),
        "pair_score": ("time", test.observed),
        "pair_peak_time": times[np.nanargmax(test.observed)],
        "null_peak": ("permutation", highest),
        "null_low": np.nanquantile(test.null, LEVEL),
        "null_high": np.quantile(highest, 1 - LEVEL, method="higher"),
    }


def _finding(result: xr.Dataset, peak: int, can_confirm: bool, permutations: int | None) -> str:
    label, place, p = result["score"].long_name, place_name(result, peak), result["p_value"].item()
    leaders = some(gene_names(result)[ranked_genes(result, peak)[:3]])
    led = f", led by {leaders}" if leaders else ""
    if p <= LEVEL:
        return f"Early warning at {place}: the {label} peaks there (p = {p:.2g}){led}."
    if not np.isnan(p) and can_confirm:
        return (
            f"No tipping point stands out: the {label} is highest at {place}, "
            f"but chance could explain that (p = {p:.2g})."
        )
    replicates = result["replicates"].values[peak]
    if not np.isnan(p):
        why = f"there are too few replicates for p to reach {LEVEL:g} (p = {p:.2g})"
    elif permutations is None:
        why = "single samples allow no test"
    elif replicates < 2 * FEWEST_PAIRS:
        why = f"a test needs {2 * FEWEST_PAIRS} replicates, and it has {replicates}"
    else:
        why = "no permutations were run"
    return f"The {label} peaks at {place}{led}. It is an untested candidate: {why}."


def _doubts(result: xr.Dataset, peak: int, test: PairTest | None) -> list[str]:
    """What else could have made the peak. A peak that failed its test needs no such doubts."""
    score, p, doubts = result["score"].values, result["p_value"].item(), []
    if test is not None and not _can_confirm(test):
        doubts.append(
            f"With so few pairs of replicates or permutations, p can hardly fall below "
            f"{test.smallest_p:.2g}."
        )
    if test is not None and (other := int(np.nanargmax(test.observed))) != peak:
        there = result["time_p_value"].values[other]
        if there <= LEVEL:
            doubts.append(
                f"The test on pair differences peaks elsewhere, at {place_name(result, other)} "
                f"(p = {there:.2g})."
            )
    if p > LEVEL and _can_confirm(test):
        return doubts
    if "control_score" in result and (result["control_score"].values >= score[peak]).any():
        doubts.append("The control arm scores as high as this peak.")
    if "score_without" in result:
        without = result["score_without"].values[:, peak]
        rival = np.fmax.reduce(np.delete(score, peak))
        if (without < rival).sum() == 1:
            sample = result["sample"].values[np.nanargmin(without)]
            doubts.append(f"The peak rests on one replicate: without sample {sample}, it moves.")
    if peak in (0, len(score) - 1):
        end = "first" if peak == 0 else "last"
        doubts.append(f"The peak is at the {end} time, so the course shows only one side of it.")
    return doubts
