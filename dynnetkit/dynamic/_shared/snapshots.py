"""What TESLA, KELLER and multitask share: they relate genes at the same time, without a lag."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import xarray as xr

from dynnetkit.core.data import check_timecourse, gene_names, is_paired
from dynnetkit.core.errors import InputError, count
from dynnetkit.core.memory import require_memory
from dynnetkit.core.normalize import on_log_scale
from dynnetkit.dynamic._shared.edges import EDGE_IN_TIME, network_result
from dynnetkit.dynamic._shared.transitions import Transitions, transitions_of

FEWEST_OBSERVATIONS = 8
HALF_SCORE = 0.1  # the size of a coefficient that scores 0.5
# If unlinked genes give this share of the edges, only those stronger than all of theirs count.
# By chance, k edges are that strong at most once in 2ᵏ times.
_MOSTLY, _FEWEST_CLEAR = 0.5, 6


def snapshots_of(course: xr.DataArray, regulators: Iterable[Hashable] | None = None) -> Transitions:
    """A design with one row per observation, in the order of time; ``before`` is ``after``.

    No lag is needed, so every replicate counts even if other animals were measured at each
    time. Missing values are 0, the gene's mean. Rows do not follow the replicates' numbering;
    ``design.course`` strings them together, with each one's sample as ``origin``.
    """
    course = on_log_scale(check_timecourse(course))
    of_time, sample = np.nonzero(course.notnull().any("gene").values.T)
    if len(sample) < FEWEST_OBSERVATIONS:
        raise InputError(
            f"The data have {count(len(sample), 'observation')}, and at least "
            f"{FEWEST_OBSERVATIONS} are needed."
        )
    order = np.lexsort((fingerprint(course.values[:, sample, of_time]), of_time))
    of_time, sample = of_time[order], sample[order]

    # As one long series, the observations get the checks and z-scores of every other model.
    genes = {name: coord for name, coord in course.coords.items() if coord.dims == ("gene",)}
    points = course.values[:, sample, of_time]
    coords = genes | {"origin": ("time", sample)}
    strung = xr.DataArray(points[:, None], coords, course.dims, attrs=course.attrs)
    design = transitions_of(strung, regulators=regulators)
    values = design.course.values[:, 0].T
    measured = ~np.isnan(values) & design.usable
    used, position = np.unique(of_time, return_inverse=True)

    cautions = [caution for caution in design.cautions if "transitions" not in caution]
    if missing := int((~measured[:, design.usable]).sum()):
        cautions.append(f"The data lack {count(missing, 'value')}; these count as average.")
    if len(sample) < design.usable[design.regulators].sum():
        cautions.append(
            f"{len(sample)} observations are few for so many genes, so single edges are "
            "uncertain. Read the network by gene sets, with dnk.dynamic.gene_set_network."
        )
    values = np.where(measured, values, 0.0)
    return replace(
        design,
        before=values,
        after=values,
        measured=measured,
        sample=sample if is_paired(course) else np.arange(len(sample)),
        step=np.zeros(len(sample)),
        position=position,
        times=course["time"].values[used],
        cautions=tuple(cautions),
    )


def fingerprint(columns: np.ndarray) -> np.ndarray:
    """A number for each column that looks random, but follows from its values alone."""
    weights = 1 + np.sqrt(np.arange(len(columns)))[:, None]
    spread = np.sort(np.nan_to_num(columns), axis=0) * weights
    return np.sin(1e4 * spread.sum(axis=0) / (np.abs(spread).max() or 1))


def require_room(design: Transitions, networks: int) -> None:
    """Refuse a stack of networks that will not fit in memory."""
    genes = len(design.usable)
    require_memory(
        20.0 * networks * len(design.regulators) * genes,
        f"A stack of {count(networks, 'network')} of {genes:,} genes",
        "Keep fewer genes, as with dnk.preprocess.filter_genes(course, most_variable=500).",
    )


def strength_score(coefficient: np.ndarray) -> np.ndarray:
    """|c| / (|c| + 0.1): a coefficient's size on the kit's scale of 0 to 1. Not a probability."""
    size = np.abs(coefficient)
    return np.divide(size, size + HALF_SCORE, out=size)


def snapshot_result(
    design: Transitions,
    method: str,
    coefficient: np.ndarray,
    unlinked: list[np.ndarray],
    *,
    parameters: Mapping[str, Any],
    variables: Mapping[str, Any],
    cautions: Iterable[str],
    tuning: str,
    over: str = "time",
) -> xr.Dataset:
    """Label undirected ``coefficient(time, regulator, target)``. An edge scores its best time.

    ``unlinked`` is what ``Drift.on_surrogates`` gave.
    """
    by_chance = [each[_strong_pairs(design, each)] for each in map(strength_score, unlinked)]
    most = max(map(len, by_chance), default=0)
    cautions = list(cautions)
    if most:
        cautions.insert(
            0,
            "Genes change slowly, so an edge may only mean that two of them share a trend. "
            f"Unrelated genes as slow as these give up to {count(most, 'edge')}.",
        )
    scores = strength_score(coefficient)
    best = scores.max(axis=0)
    sign = np.take_along_axis(coefficient, scores.argmax(axis=0)[None], 0)[0]
    dims = (over, *EDGE_IN_TIME[1:])
    return network_result(
        design,
        method,
        best,
        sign,
        parameters=parameters,
        variables={
            "edge_score_at": (dims, scores),
            "coefficient": (dims, coefficient),
            **variables,
        },
        directed=False,
        finding=_finding(design, scores, by_chance, over) + (tuning if best.any() else ""),
        cautions=cautions,
    )


def _strong_pairs(design: Transitions, best: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    rows, columns = np.nonzero(best >= 0.5)
    once = (design.regulators[rows] < columns) | ~np.isin(columns, design.regulators)
    return rows[once], columns[once]


def _finding(
    design: Transitions, scores: np.ndarray, by_chance: list[np.ndarray], over: str
) -> str:
    """``by_chance`` are the scores of the strong edges in each set of unlinked genes."""
    rows, columns = _strong_pairs(design, best := scores.max(axis=0))
    if len(rows) == 0:
        return f"No edge reaches a strength of {HALF_SCORE} in any {over}."
    strong = f"{count(len(rows), 'edge')} of strength ≥ {HALF_SCORE}"
    if any(len(each) >= _MOSTLY * len(rows) for each in by_chance):
        is_clear = best[rows, columns] > np.concatenate(by_chance).max()
        if is_clear.sum() < _FEWEST_CLEAR:
            return f"No edge is established: a shared trend could explain any of the {strong}."
        rows, columns = rows[is_clear], columns[is_clear]
        strong = f"{count(len(rows), 'edge')} stronger than shared trends explain"
    passing = (scores[:, rows, columns] == 0).any(axis=0).sum()
    lead, names = best[rows, columns].argmax(), gene_names(design.course)
    finding = f"{strong}, led by {names[design.regulators[rows[lead]]]} – {names[columns[lead]]}."
    if passing:
        finding += f" Absent in some {over}s: {passing:,}."
    return finding
