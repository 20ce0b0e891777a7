"""A time course as transitions from one time to the next, to which dynamic models are fitted."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass

import numpy as np
import xarray as xr

from dynnetkit.core.data import arm_means, check_timecourse, gene_names, is_paired, labels
from dynnetkit.core.errors import InputError, check_choice, count, some
from dynnetkit.core.matching import match_genes
from dynnetkit.core.normalize import on_log_scale
from dynnetkit.core.stats.scaling import mean_and_sd, scaled

SERIES = ("aligned", "concatenate")
FEWEST_TRANSITIONS = 3
_SHORT = 10
_UNEVEN = 1.25  # the longest step over the shortest


@dataclass(frozen=True)
class Transitions:
    """One row per transition: from an observed time of a sample to its next.

    Rows run series by series. Values are z-scores; an unusable gene is all zeros.
    """

    course: xr.DataArray  # (gene, sample, time): z-scores, NaN where nothing was measured
    before: np.ndarray  # (row, gene), with gaps interpolated
    after: np.ndarray  # (row, gene), likewise
    measured: np.ndarray  # (row, gene): both ends are real, so the row counts for this target
    sample: np.ndarray  # (row,): which series
    arm: np.ndarray  # (row,): which arm of the study
    clock: np.ndarray  # (row,): when the transition ends, on the sample's own clock
    step: np.ndarray  # (row,): the time that the transition takes
    position: np.ndarray  # (row,): its place in ``times``
    times: np.ndarray  # when transitions end, on the clock of results
    offset: np.ndarray  # (sample,): that clock less the sample's own; 0 if series are aligned
    regulators: np.ndarray  # the positions of the candidate regulators among the genes
    usable: np.ndarray  # (gene,): varies, and was measured often enough
    cautions: tuple[str, ...]

    @property
    def regulator_ids(self) -> np.ndarray:
        return self.course["gene"].values[self.regulators]

    @property
    def is_lagged(self) -> bool:
        """False for the models that relate genes at the same time."""
        return bool(self.step.any())

    def candidates(self, target: int) -> np.ndarray:
        """The positions in ``regulators`` of the genes that may regulate gene ``target``."""
        is_open = self.usable[self.regulators] & (self.regulators != target)
        return np.flatnonzero(is_open & self.usable[target])


def transitions_of(
    course: xr.DataArray,
    *,
    regulators: Iterable[Hashable] | None = None,
    series: str = "aligned",
    assumes_even_steps: bool = True,
) -> Transitions:
    """Check ``course`` and pair each observed time of a sample with its next.

    No transition joins two samples. If other animals were measured at each time, the series
    are the time means of each group. ``series="aligned"`` keeps all series on one clock;
    ``"concatenate"`` starts each where the one before ends.

    >>> import dynnetkit as dnk
    >>> transitions_of(dnk.simulate.raf()[0]).before.shape
    (40, 11)
    """
    check_choice("series", series, SERIES)
    course = on_log_scale(check_timecourse(course))
    if course.sizes["gene"] < 2:
        raise InputError("A network needs at least 2 genes; the data have 1.")
    if not is_paired(course):
        course = arm_means(course)
        course = course.assign_coords(group=("sample", course["sample"].values))

    # Points are in the order of sample, then time, so a transition joins neighbouring points.
    of_sample, of_time = np.nonzero(course.notnull().any("gene").values)
    ends = 1 + np.flatnonzero(np.diff(of_sample) == 0)
    if len(ends) < FEWEST_TRANSITIONS:
        raise InputError(
            f"The data have {count(len(ends), 'transition')} from one time to the next, and at "
            f"least {FEWEST_TRANSITIONS} are needed. A transition needs the same sample at two "
            "times; if other animals were measured at each time, read the data with subject=False."
        )
    points, clock = course.values[:, of_sample, of_time].T, course["time"].values[of_time]
    is_real = ~np.isnan(points)
    measured = is_real[ends] & is_real[ends - 1]
    mean, sd = np.nan_to_num(mean_and_sd(points, axis=0))
    varies = sd > 0
    usable = varies & (measured.sum(axis=0) >= FEWEST_TRANSITIONS)
    if usable.sum() < 2:
        raise InputError(
            f"A network needs 2 genes that vary and have {FEWEST_TRANSITIONS} measured "
            f"transitions; the data have {usable.sum()}."
        )
    sd = np.where(usable, sd, 0)
    filled = _interpolate(scaled(points, mean, sd, axis=0), of_sample, clock)

    step = (clock[ends] - clock[ends - 1]).astype(float)
    offset = np.zeros(course.sizes["sample"], clock.dtype)
    if series == "concatenate":
        starts = 1 + np.flatnonzero(np.diff(of_sample))
        gaps = clock[starts - 1] - clock[starts] + step.min()
        offset[of_sample[starts]] = np.cumsum(gaps)
    times, position = np.unique((clock + offset[of_sample])[ends], return_inverse=True)

    chosen, cautions = _regulators(course, regulators, usable)
    cautions += _gene_cautions(gene_names(course), varies, usable, is_real)
    cautions += _time_cautions(step, int(usable[chosen].sum()), assumes_even_steps)
    return Transitions(
        course=course.copy(data=scaled(course.values, mean[:, None], sd[:, None])),
        before=filled[ends - 1],
        after=filled[ends],
        measured=measured & usable,
        sample=of_sample[ends],
        arm=arms_of(course)[of_sample[ends]],
        clock=clock[ends],
        step=step,
        position=position,
        times=times,
        offset=offset,
        regulators=chosen,
        usable=usable,
        cautions=tuple(cautions),
    )


def arms_of(course: xr.DataArray) -> np.ndarray:
    """A number for each sample's arm; 0 for all if the study has no arms."""
    if "group" not in course.coords or course["group"].dims != ("sample",):
        return np.zeros(course.sizes["sample"], int)
    return np.unique(labels(course["group"].values), return_inverse=True)[1]


def _interpolate(points: np.ndarray, of_sample: np.ndarray, clock: np.ndarray) -> np.ndarray:
    """Fill gaps along each series. A gene that a series lacks altogether gets its mean, 0."""
    for sample in np.unique(of_sample):
        rows = np.flatnonzero(of_sample == sample)
        for gene in np.flatnonzero(np.isnan(points[rows]).any(axis=0)):
            known = rows[~np.isnan(points[rows, gene])]
            points[rows, gene] = (
                np.interp(clock[rows], clock[known], points[known, gene]) if len(known) else 0
            )
    return points


def _regulators(
    course: xr.DataArray, names: Iterable[Hashable] | None, usable: np.ndarray
) -> tuple[np.ndarray, list[str]]:
    if names is None:
        return np.arange(len(usable)), []
    if isinstance(names, xr.DataArray | np.ndarray):
        names = np.ravel(names).tolist()
    names = [names] if isinstance(names, str) or not isinstance(names, Iterable) else list(names)
    found, _ = match_genes(course, names, "regulators")
    chosen = np.unique(np.concatenate(list(found.values())))
    if not usable[chosen].any():
        raise InputError(f"None of the regulators varies in the data: {some(found)}.")
    if unknown := [name for name in names if name not in found]:
        return chosen, [f"These regulators are not in the data: {some(unknown)}."]
    return chosen, []


def _gene_cautions(
    names: np.ndarray, varies: np.ndarray, usable: np.ndarray, is_real: np.ndarray
) -> list[str]:
    constant = ~varies & (is_real.sum(axis=0) > 1)
    reasons = {"constant": constant, "too seldom measured": ~usable & ~constant}
    cautions = [
        f"No edges were sought for {count(int(genes.sum()), 'gene')} ({reason}): "
        f"{some(names[genes])}."
        for reason, genes in reasons.items()
        if genes.any()
    ]
    if missing := int((~is_real[:, usable]).sum()):
        cautions.append(
            f"The data lack {count(missing, 'value')}. A missing value is interpolated where its "
            "gene is a regulator, and its transitions are skipped where the gene is the target."
        )
    return cautions


def _time_cautions(step: np.ndarray, regulators: int, assumes_even_steps: bool) -> list[str]:
    cautions = []
    if assumes_even_steps and step.max() > _UNEVEN * step.min():
        cautions.append(
            f"Time steps are uneven ({step.min():g} to {step.max():g}), but this model treats "
            "them alike, so a change of step can look like a change of regulation."
        )
    if len(step) < max(_SHORT, regulators):
        cautions.append(
            f"{len(step)} transitions are few for {count(regulators, 'candidate regulator')}, so "
            "edges are uncertain. Add series, or name fewer candidates with regulators=[...]."
        )
    return cautions
