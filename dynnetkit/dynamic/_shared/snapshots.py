"""What TESLA, KELLER and multitask share: they relate genes at the same time, without a lag."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from dynnetkit.core.data import check_timecourse, flattened, is_paired, labels
from dynnetkit.core.design.facts import design as design_of
from dynnetkit.core.errors import InputError, count
from dynnetkit.core.normalize import on_log_scale
from dynnetkit.core.stats.scaling import z_scores
from dynnetkit.dynamic._shared.edges import EDGE_IN_TIME, each_pair_once
from dynnetkit.dynamic._shared.result import network_result
from dynnetkit.dynamic._shared.support import stretches_of_time, supported_edges
from dynnetkit.dynamic._shared.transitions import Transitions, arms_of, transitions_of

FEWEST_OBSERVATIONS = 8
HALF_SCORE = 0.1  # the size of a coefficient that scores 0.5


def snapshots_of(course: xr.DataArray, regulators: Iterable[Hashable] | None = None) -> Transitions:
    """A design with one row per observation, in the order of time; ``before`` is ``after``.

    No lag is needed, so every replicate counts even if other animals were measured at each
    time. Missing values are 0, the gene's mean. Rows do not follow the replicates' numbering;
    ``design.course`` strings them together, with each one's sample as ``origin``.
    """
    course = on_log_scale(check_timecourse(course))
    # A baseline that the arms share is copied into each, and counts once.
    arrays = flattened(course.assign_coords(origin=("sample", np.arange(course.shape[1]))))
    sample, of_time = arrays["origin"].values, course.indexes["time"].get_indexer(arrays["time"])
    if len(sample) < FEWEST_OBSERVATIONS:
        raise InputError(
            f"The data have {count(len(sample), 'observation')}, and at least "
            f"{FEWEST_OBSERVATIONS} are needed."
        )
    order = np.lexsort((fingerprint(course.values[:, sample, of_time]), of_time))
    of_time, sample = of_time[order], sample[order]
    arm = arms_of(course)[sample]
    # Genes that share a batch effect are not linked, so the guard takes each batch for an arm.
    if (batch := design_of(course).batch) in arrays.coords:
        batches, of_batch = np.unique(labels(arrays[batch].values), return_inverse=True)
        arm = arm * len(batches) + of_batch[order]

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
        sample=pd.factorize(sample)[0] if is_paired(course) else np.arange(len(sample)),
        arm=arm,
        clock=course["time"].values[of_time],
        step=np.zeros(len(sample)),
        position=position,
        times=course["time"].values[used],
        cautions=tuple(cautions),
    )


def fingerprint(columns: np.ndarray) -> np.ndarray:
    """A number for each column that looks random, but follows from its values alone."""
    weights = 1 + np.sqrt(np.arange(len(columns)))[:, None]
    # Quantile-normalised columns all hold the same values, until each row is scaled.
    spread = np.sort(np.nan_to_num(z_scores(columns, axis=1)), axis=0) * weights
    return np.sin(1e4 * spread.sum(axis=0) / (np.abs(spread).max() or 1))


def strength_score(coefficient: np.ndarray) -> np.ndarray:
    """|c| / (|c| + 0.1): a coefficient's size on the kit's scale of 0 to 1. Not a probability."""
    size = np.abs(coefficient)
    return np.divide(size, size + HALF_SCORE, out=size)


def snapshot_result(
    design: Transitions,
    method: str,
    coefficient: np.ndarray,
    *,
    parameters: Mapping[str, Any],
    variables: Mapping[str, Any],
    cautions: Iterable[str],
    tuning: str,
    over: str = "time",
    member: np.ndarray | None = None,
) -> xr.Dataset:
    """Label undirected ``coefficient(time, regulator, target)``. An edge scores its best time.

    ``member`` is each row's context, if the model has contexts.
    """
    scores = strength_score(coefficient)
    best = scores.max(axis=0)
    sign = np.take_along_axis(coefficient, scores.argmax(axis=0)[None], 0)[0]
    dims = (over, *EDGE_IN_TIME[1:])
    if member is None:
        stretches = stretches_of_time(design)
    else:
        stretches = member == np.unique(member)[:, None]
        design = replace(design, arm=design.arm * len(stretches) + member * (over == "context"))
    is_supported = supported_edges(design, best, stretches=stretches)
    remark = _changes(design, coefficient[:, is_supported & _once(design)], over)
    return network_result(
        design,
        method,
        best,
        sign,
        is_supported,
        parameters=parameters,
        variables={
            "edge_score_at": (dims, scores),
            "coefficient": (dims, coefficient),
            **variables,
        },
        remark=(remark + (tuning if best.any() else "")).strip(),
        cautions=cautions,
    )


def _once(design: Transitions) -> np.ndarray:
    return each_pair_once(design.regulators, len(design.usable))


def _changes(design: Transitions, coefficient: np.ndarray, over: str) -> str:
    """A sentence on those of the supported edges, ``coefficient(time, edge)``, that come and go."""
    passing = coefficient[:, (coefficient == 0).any(axis=0)]
    if passing.size == 0:
        return ""
    sentence = f"Supported edges that are absent in some {over}s: {passing.shape[1]:,}."
    if over != "time":
        return sentence
    jump = np.abs(np.diff(passing, axis=0)).sum(axis=1).argmax()
    return f"{sentence} They change most at time {design.times[jump + 1]:g}."
