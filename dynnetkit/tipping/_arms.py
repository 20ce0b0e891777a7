"""Check a time course for a tipping-point analysis, and split it into its arms."""

from dataclasses import dataclass

import numpy as np
import xarray as xr

from dynnetkit.core.data import check_timecourse, gene_names, is_paired, label
from dynnetkit.core.design.facts import Role, design
from dynnetkit.core.errors import InputError, check_choice, count, some
from dynnetkit.core.normalize import on_log_scale
from dynnetkit.core.stats.scaling import centre

FEWEST_TIMES = FEWEST_REPLICATES = FEWEST_GENES = 3


@dataclass(frozen=True)
class Arms:
    """The case arm with its labels, and both arms as arrays (time, replicate, gene)."""

    course: xr.DataArray
    case: np.ndarray
    control: np.ndarray | None
    is_followed: bool  # whether the same subjects return at each time
    options: dict[str, str | None]  # the names of the control and case arms
    cautions: list[str]

    @property
    def arms(self) -> list[np.ndarray]:
        return [self.case] if self.control is None else [self.case, self.control]


def split_arms(
    course: xr.DataArray,
    control: Role,
    case: str | None,
    *,
    fewest_replicates: int = FEWEST_REPLICATES,
) -> Arms:
    """The times of ``course`` at which the case arm has enough replicates."""
    course = on_log_scale(check_timecourse(course))
    if course.sizes["gene"] < FEWEST_GENES:
        raise InputError(f"A network needs at least 3 genes, not {course.sizes['gene']}.")
    if control is None and (usual := design(course).control) != label(case):
        control = next((name for name in groups(course) if label(name) == usual), None)
    control = None if control is False else control
    is_case, is_control = _arms(course, control, case)
    values = course.values.transpose(2, 1, 0)
    replicates = present(values[:, is_case]).sum(axis=1)
    kept = replicates >= fewest_replicates
    if len(kept) < FEWEST_TIMES:
        raise InputError(f"A peak needs at least 3 times, and the course has {len(kept)}.")
    if kept.sum() < FEWEST_TIMES:
        raise InputError(
            f"This needs {count(fewest_replicates, 'replicate')} at 3 or more times, and the times "
            f"have {some(replicates, 12)}. For one sample per time, use dnk.tipping.landscape."
        )

    cautions = []
    if not kept.all():
        cautions.append(
            f"Times with fewer than {count(fewest_replicates, 'replicate')} were left out: "
            f"{some(time_names(course)[~kept])}."
        )
    course = course.isel(sample=is_case, time=kept)
    case_values = np.ascontiguousarray(values[np.ix_(kept, is_case)])
    control_values = None if control is None else values[np.ix_(kept, is_control)]
    if control_values is not None and present(control_values).sum(1).max() < fewest_replicates:
        raise InputError(
            f"The control arm {control!r} never has {count(fewest_replicates, 'replicate')} at a "
            "time of the case arm. Leave it out, and name the arm to analyse with case=."
        )
    visits = present(case_values).sum(axis=0)
    is_followed = is_paired(course) and bool(np.median(visits[visits > 0]) > 1)
    cautions += _flaws(course, case_values)
    return Arms(
        course,
        case_values,
        control_values,
        is_followed,
        {"control": control, "case": case},
        cautions,
    )


def present(values: np.ndarray) -> np.ndarray:
    """Which replicates were measured at all; genes are the last axis."""
    return ~np.isnan(values).all(axis=-1)


def groups(course: xr.DataArray) -> list[str]:
    """The names of the arms, in the order of the samples."""
    if "group" not in course.coords:
        return []
    return list(dict.fromkeys(np.atleast_1d(course["group"].values).tolist()))


def time_names(data: xr.DataArray | xr.Dataset) -> np.ndarray:
    """What to call each time: its stage, or its number with the unit."""
    if "stage" in data.coords and data["stage"].dims == ("time",):
        return data["stage"].values.astype(str)
    units = data["time"].attrs.get("units", "")
    return np.array([f"{time:.10g} {units}".strip() for time in data["time"].values])


def place_name(data: xr.DataArray | xr.Dataset, t: int) -> str:
    """The ``t``-th time for a sentence: "8 h", "resting", or "time 8" if it is a bare number."""
    name = str(time_names(data)[t])
    return f"time {name}" if name == f"{data['time'].values[t]:.10g}" else name


def _arms(
    course: xr.DataArray, control: str | None, case: str | None
) -> tuple[np.ndarray, np.ndarray]:
    names, everyone = groups(course), np.ones(course.sizes["sample"], bool)
    if control is None and case is None and len(names) < 2:
        return everyone, ~everyone
    if not names or course["group"].dims != ("sample",):
        raise InputError(
            "control= and case= name groups of samples, and this course has none. "
            "Give them with dnk.as_timecourse(expr, time=..., group=...)."
        )
    for option, name in (("control", control), ("case", case)):
        if not np.isscalar(name) and name is not None:
            raise InputError(f"{option}= takes the name of a group: {some(names)}.")
        if name is not None:
            check_choice(option, name, names)
    others = [name for name in names if name != control and case in (None, name)]
    if not others:
        raise InputError(f"The control arm {control!r} leaves no case arm to analyse.")
    if len(others) > 1:
        raise InputError(
            f"The course has the groups {some(names)}, and pooling them would look like "
            "fluctuation. Name the control arm with control=, and among several other groups "
            "the one to analyse with case=."
        )
    return course["group"].values == others[0], course["group"].values == control


def _flaws(course: xr.DataArray, values: np.ndarray) -> list[str]:
    """Cautions about uneven replicates, gaps and constant genes."""
    cautions, measured = [], present(values)
    replicates = measured.sum(axis=1)
    if replicates.min() < replicates.max():
        cautions.append(
            f"The times have from {replicates.min()} to {replicates.max()} replicates, so their "
            "scores are not equally noisy. The p-value allows for that."
        )
    if gaps := int(np.isnan(values).sum(axis=-1)[measured].sum()):
        cautions.append(f"The data have {count(gaps, 'missing value')}, which are skipped.")
    summed = centre(values[replicates > 1], axis=1)
    constant = ((summed.squares == 0) & (summed.present > 0))[:, 0]
    if constant.size and (constant | np.isnan(values).all(axis=1)[replicates > 1]).all():
        raise InputError("No gene varies between replicates. Are they copies of one sample?")
    if constant.any():
        names = gene_names(course)[constant.any(axis=0)]
        cautions.append(f"Genes that are constant at a time are skipped there: {some(names)}.")
    return cautions
