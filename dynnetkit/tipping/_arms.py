"""Check a time course for a tipping-point analysis, and split it into its arms."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import xarray as xr

from dynnetkit.core.data import check_timecourse, gene_names, is_paired, label, labels
from dynnetkit.core.design.facts import Role, design
from dynnetkit.core.errors import InputError, check_choice, count, some
from dynnetkit.core.normalize import on_log_scale
from dynnetkit.core.stats.scaling import centre
from dynnetkit.core.work import check_cancelled
from dynnetkit.tipping._moments import means, present
from dynnetkit.tipping._noise import even_noise, without_batches, zero_level

FEWEST_TIMES = FEWEST_REPLICATES = FEWEST_GENES = 3


@dataclass(frozen=True)
class Arms:
    """The case arm with its labels, and both arms as arrays (time, replicate, gene)."""

    course: xr.DataArray
    case: np.ndarray
    control: np.ndarray | None
    shares_baseline: bool  # whether the control's first time is a copy of the case's
    noise: list[np.ndarray]  # each arm's residuals for the test, without a copied baseline
    is_followed: bool  # whether the same subjects return at each time
    options: dict[str, str | None]  # the names of the control and case arms
    cautions: list[str]

    @property
    def own_control(self) -> np.ndarray | None:
        """The control arm as evidence: without a baseline that is the case arm's too."""
        return _without_first(self.control) if self.shares_baseline else self.control  # type: ignore[arg-type]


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
    facts = design(course)
    if control is None and facts.control != label(case):
        control = next((name for name in groups(course) if label(name) == facts.control), None)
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
    batches = _batches(course, facts.batch)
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
    arms = [case_values] if control_values is None else [case_values, control_values]
    is_shared = len(arms) == 2 and _is_copy(case_values[0], arms[1][0])
    left = [np.ones(arm.shape[:2]) for arm in arms]
    if batches is not None:
        for i, own in enumerate((is_case, is_control)[: len(arms)]):
            arms[i], left[i] = without_batches(arms[i], batches[np.ix_(kept, own)])
    noise: list[np.ndarray] = []
    if fewest_replicates > 1:
        arms, noise = _with_noise(arms, left, is_shared, facts.scale == "counts")
    return Arms(
        course,
        arms[0],
        arms[1] if len(arms) == 2 else None,
        is_shared,
        noise,
        is_followed,
        {"control": control, "case": case},
        cautions,
    )


def _batches(course: xr.DataArray, name: str | None) -> np.ndarray | None:
    """A number for the batch of each (time, sample), if the design has batches."""
    if name not in course.coords:
        return None
    sizes = {dim: course.sizes[dim] for dim in ("time", "sample")}
    names = labels(course[name].variable.set_dims(sizes).values)
    return pd.factorize(names.ravel())[0].reshape(names.shape)


def _is_copy(case: np.ndarray, control: np.ndarray) -> bool:
    """Whether two sets of replicates are the very same samples."""
    one, other = ({row.tobytes() for row in each[present(each)]} for each in (case, control))
    return one == other


def _without_first(values: np.ndarray) -> np.ndarray:
    return np.concatenate([np.full_like(values[:1], np.nan), values[1:]])


def _with_noise(
    arms: list[np.ndarray], left: list[np.ndarray], is_shared: bool, is_counted: bool
) -> tuple[list[np.ndarray], list[np.ndarray]]:
    """The arms and their even noise. Counts are scored on it too, or weak genes would lead."""
    width = max(arm.shape[1] for arm in arms)
    both = np.concatenate(
        [np.pad(a, [(0, 0), (0, width - a.shape[1]), (0, 0)], constant_values=np.nan) for a in arms]
    )
    if is_shared:
        both[len(arms[0])] = np.nan
    zero = zero_level(both)
    is_counted = is_counted or zero is not None
    shares = np.concatenate([np.pad(own, [(0, 0), (0, width - own.shape[1])]) for own in left])
    parts = np.split(even_noise(both, shares, is_counted=is_counted, zero=zero), len(arms))
    noise = [part[:, : arm.shape[1]] for part, arm in zip(parts, arms, strict=True)]
    if is_counted:
        arms = [_rebuilt(arm, own) for arm, own in zip(arms, noise, strict=True)]
    return arms, noise


def _rebuilt(values: np.ndarray, noise: np.ndarray) -> np.ndarray:
    """Each time's means plus ``noise``. A gene without noise is constant, and so is skipped."""
    rebuilt = np.empty_like(values)
    for t, each in enumerate(values):
        check_cancelled()
        rebuilt[t] = np.where(np.isnan(each), np.nan, means(each) + np.nan_to_num(noise[t]))
    return rebuilt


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


def _is_constant(values: np.ndarray) -> np.ndarray:
    check_cancelled()
    summed = centre(values, axis=0)
    return ((summed.squares == 0) & (summed.present > 0))[0]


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
    constant = np.array([_is_constant(each) for each in values[replicates > 1]], bool)
    if constant.size and (constant | np.isnan(values).all(axis=1)[replicates > 1]).all():
        raise InputError("No gene varies between replicates. Are they copies of one sample?")
    if constant.any():
        names = gene_names(course)[constant.any(axis=0)]
        cautions.append(f"Genes that are constant at a time are skipped there: {some(names)}.")
    return cautions
