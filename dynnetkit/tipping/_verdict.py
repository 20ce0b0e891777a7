"""Turn a curve of scores into a result: the peak, its p-value, and what may be said of it."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np
import xarray as xr

from dynnetkit.core.data import annotations, gene_names
from dynnetkit.core.errors import InputError, some
from dynnetkit.core.results import finish
from dynnetkit.core.stats.significance import LEVEL
from dynnetkit.core.work import check_cancelled, run_blocks
from dynnetkit.tipping._arms import Arms, place_name
from dynnetkit.tipping._moments import present, residuals
from dynnetkit.tipping._peak_test.shuffles import (
    CHANCE,
    FEWEST_TESTED,
    FIRST,
    LAST,
    MOVED,
    SLIGHT,
    UNTESTED,
    WARNING,
    PeakTest,
)
from dynnetkit.tipping._top_genes import ranked_genes

BY_GENE, BY_EDGE, BY_SAMPLE = ("gene", "time"), ("edge", "time"), ("sample", "time")
Variables = dict[str, Any]
_MOST_LEFT_OUT, _GROUPS_LEFT_OUT = 20, 5
_WHY_NOT = {
    MOVED: "their means have already moved, as in an ordinary response",
    SLIGHT: "the rise in their variance is slight",
    FIRST: "it is the first time, with nothing before it to compare",
    LAST: "it is the last time, so no change is seen to follow",
}


def leave_one_out(design: Arms, score: np.ndarray, without: Callable[..., float]) -> Variables:
    """``without(t, replicates)`` for every replicate of every scored time, and its range."""
    scored = np.flatnonzero(~np.isnan(score)).tolist()
    parts = [(t, part) for t in scored for part in _left_out(design.case[t])]
    scores = run_blocks(lambda each: without(*each), parts, "Leaving out each replicate")
    table = np.full(design.case.shape[:2], np.nan)
    for place, value in zip(parts, scores, strict=True):
        table[place] = value
    with_all = np.column_stack([table, score])
    return {
        "score_without": (BY_SAMPLE, table.T),
        "score_low": ("time", np.fmin.reduce(with_all, axis=1)),
        "score_high": ("time", np.fmax.reduce(with_all, axis=1)),
    }


def _left_out(values: np.ndarray) -> list[np.ndarray]:
    """Each replicate alone or, to keep the work linear, a few like groups of very many."""
    there = np.flatnonzero(present(values))
    if len(there) <= _MOST_LEFT_OUT:
        return list(there[:, None])
    check_cancelled()
    by_distance = there[np.argsort((residuals(values[there])[0] ** 2).sum(axis=1))]
    return [by_distance[first::_GROUPS_LEFT_OUT] for first in range(_GROUPS_LEFT_OUT)]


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
    test: PeakTest | None,
    parameters: Mapping[str, Any],
    cautions: list[str],
    seed: int | None = None,
) -> xr.Dataset:
    """Label ``score`` and ``variables``, judge the peak, and call the score ``label``."""
    if np.isnan(score).all():
        raise InputError(f"No time has enough varying genes for the {label}.")
    times = design.course["time"].values.astype(float)
    verdict = np.full(len(times), UNTESTED) if test is None else test.verdict
    is_warning, ranking = verdict == WARNING, score if test is None else test.observed
    peak = int(np.nanargmax(np.where(is_warning | ~is_warning.any(), ranking, np.nan)))
    variables = {
        "is_warning": ("time", is_warning),
        "verdict": ("time", verdict),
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
        finding=_finding(result, peak, parameters.get("permutations")),
        cautions=[*design.cautions, *cautions, *_doubts(result, peak, test)],
        seed=seed,
    )


def _test_variables(test: PeakTest | None, times: np.ndarray, peak: int) -> Variables:
    if test is None:
        return {"p_value": np.nan}
    highest = test.highest
    # A score has p ≤ LEVEL exactly if fewer than this many shuffles reach it.
    allowed = max(int(LEVEL * (len(highest) + 1) + 1e-9), 1)
    return {
        "p_value": test.p_values[peak],
        "time_p_value": ("time", test.p_values),
        "pair_score": ("time", test.observed, {"long_name": "fluctuation score"}),
        "pair_peak_time": times[np.nanargmax(test.observed)],
        "variance_ratio": ("time", test.variance_ratio),
        "mean_shift": ("time", test.mean_shift),
        "null_peak": ("permutation", highest),
        "null_low": np.nanquantile(test.null, LEVEL),
        "null_high": np.sort(highest)[-allowed],
    }


def _finding(result: xr.Dataset, peak: int, permutations: int | None) -> str:
    verdict, place = result["verdict"].values, place_name(result, peak)
    leaders = some(gene_names(result)[ranked_genes(result, peak)[:3]])
    led = f", led by {leaders}" if leaders else ""
    if verdict[peak] == UNTESTED:
        why = _why_untested(result["replicates"].values[peak], permutations)
        label = result.get("pair_score", result["score"]).long_name
        return f"The {label} peaks at {place}{led}. It is an untested candidate: {why}."

    def with_p(times: Iterable[int]) -> str:
        p = result["time_p_value"].values
        *others, last = (f"{place_name(result, t)} (p = {p[t]:.2g})" for t in times)
        return " and ".join(filter(None, [", ".join(others), last]))

    if verdict[peak] == CHANCE:
        return f"No tipping point stands out. The best candidate is {with_p([peak])}{led}."
    sentences = ["No early warning."]
    if verdict[peak] == WARNING:
        others = [t for t in np.flatnonzero(verdict == WARNING).tolist() if t != peak]
        sentences = [f"Early warning at {with_p([peak])}{led}."]
        if others:
            sentences.append(f"There is also a warning at {with_p(others)}.")
    for reason, why in _WHY_NOT.items():
        if len(times := np.flatnonzero(verdict == reason)):
            sentences.append(f"Some genes fluctuate more at {with_p(times)}, but {why}.")
    return " ".join(sentences)


def _why_untested(replicates: int, permutations: int | None) -> str:
    if permutations is None:
        return "single samples allow no test"
    if permutations == 0:
        return "no permutations were run"
    if replicates < FEWEST_TESTED:
        return f"a test needs {FEWEST_TESTED} replicates, or 3 and a control arm"
    return "there are too few replicates or permutations for a test"


def _doubts(result: xr.Dataset, peak: int, test: PeakTest | None) -> list[str]:
    """What the test could miss, and what else could have made a peak that has not failed it."""
    score, verdict, doubts = result["score"].values, result["verdict"].values, []
    if test is not None and test.by_windows:
        doubts.append(
            "With three replicates, three times in a row are tested against the control arm. "
            "Fluctuation at a single time is usually missed."
        )
    if verdict[peak] not in (WARNING, UNTESTED):
        return doubts
    if "control_score" in result and (result["control_score"].values >= score[peak]).any():
        doubts.append("The control arm scores as high as this peak.")
    if verdict[peak] == WARNING:
        return doubts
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
