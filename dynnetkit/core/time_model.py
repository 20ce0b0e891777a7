"""The linear model of a response in time, for genes, eigengenes and regulator activities.

A response is an arm's change from the first time, less the control arm's change if there is one.
So the F test is that of arm × time, or else of time. Subjects that are followed through time get
an effect each, and batches and covariates go in the model.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
import xarray as xr
from scipy import linalg, sparse, special

from dynnetkit.core.comparison import Adjustment, Comparison, Names, adjustment_of, indicators
from dynnetkit.core.data import (
    annotations,
    check_timecourse,
    flattened,
    label,
    labels,
    trait_values,
)
from dynnetkit.core.design.facts import STATED, design, set_design, with_guess
from dynnetkit.core.design.roles import words
from dynnetkit.core.errors import InputError, check_choice, count, some
from dynnetkit.core.normalize import on_log_scale
from dynnetkit.core.results import quietly
from dynnetkit.core.stats import shuffled_design
from dynnetkit.core.stats.linear_model import Model, Tests, fit_rows, linear_tests
from dynnetkit.core.stats.permutations import shuffled_within
from dynnetkit.core.stats.significance import FDR, false_discovery_rate

TIME_MODELS = ("auto", "factor", "spline")
_MOST_FACTOR_TIMES = 20
_MOST_SPLINE_TERMS = 5
_REPLICATE = re.compile(
    r"((bio|biological) ?)?(rep|replicate|repeat|experiment)s?( (id|no|number))?"
)
_ALIKE = "its samples are alike at every time"
_GENES_CHECKED = 2000
_SHARE_WITH_BATCH = 0.1  # of the genes, at p < 0.01


class Arms(NamedTuple):
    """What is compared with what. A study without arms has one, called ""."""

    cases: list[str]  # the one with most arrays comes first
    control: str | None

    def in_words(self, case: str | None = None) -> str:
        """Such as "in treated against mock"."""
        arm = some(self.cases) if case is None else case
        return (f"in {arm} " if arm else "") + f"against {self.control or 'the first time'}"


def designed(course: object, control: object = None) -> xr.DataArray:
    """The checked course, with ``control=`` and any batch of replicates in its design."""
    course = check_timecourse(course)
    if control is not None:
        if control is not False and "group" not in course.coords:
            raise InputError(
                f"control={control!r} needs arms, and this time course has none. Name their "
                "column when it is made: dnk.read_timecourse(..., group=...)."
            )
        course = set_design(course, control=control)
    facts = design(course)
    if facts.subject or facts.batch or STATED in (facts.origin["subject"], facts.origin["batch"]):
        return course
    for name in map(str, annotations(course, "sample", "time")):
        if _REPLICATE.fullmatch(words(name)) and _is_batch(course, name):
            return with_guess(course, "batch", name, _ALIKE)
    return course


def _is_batch(course: xr.DataArray, name: str) -> bool:
    """Whether the samples that share a replicate's number differ alike from the others."""
    with quietly():
        arrays = on_log_scale(flattened(course))
    numbers, notes = labels(arrays[name].values), trait_values(arrays)
    if "" in numbers or not 1 < len(set(numbers)) <= len(numbers) / 3:
        return False
    cells = pd.MultiIndex.from_arrays([notes.get("group", notes["time"]), notes["time"]])
    blocks = cells.factorize()[0]
    order = np.argsort(blocks, kind="stable")
    model = Model(indicators(numbers[order])[1:], np.empty((0, len(order))), blocks[order])
    genes = arrays.values[:: len(arrays) // _GENES_CHECKED + 1, order]
    p_value = linear_tests(genes, model, moderate=False).p_value
    return bool(np.mean(p_value < 0.01) > _SHARE_WITH_BATCH)


def replicate_cautions(course: xr.DataArray) -> list[str]:
    """Say so if ``designed`` took the replicates as batches."""
    if (facts := design(course)).origin["batch"] != _ALIKE:
        return []
    return [
        f"Samples with the same {facts.batch} are alike at every time, so it was allowed for as a "
        "batch. If it names animals or people, make it the subject."
    ]


def arms_of(course: xr.DataArray, case: object = None) -> Arms:
    """The design's control, and ``case`` or else all the other arms."""
    if "group" not in course.coords or course["group"].dims != ("sample",):
        if case is not None:
            raise InputError(f"case={case!r} needs arms, and this time course has none.")
        return Arms([""], None)
    arrays = pd.Series(np.isfinite(course.values).any(axis=0).sum(axis=1))
    sizes = arrays.groupby(labels(course["group"].values)).sum()
    names = sizes[sizes > 0].sort_values(ascending=False, kind="stable").index.tolist()
    control = design(course).control
    if control not in names or len(names) == 1 or label(case) == control:
        control = None
    if case is not None and label(case) not in names:
        raise InputError(f"There is no arm {label(case)!r}. The arms are: {some(names, 12)}.")
    return Arms([n for n in names if n != control] if case is None else [label(case)], control)


def time_name(data: xr.DataArray | xr.Dataset, time: float) -> str:
    """A time as a reader knows it: its stage, or its number and unit."""
    if "stage" in data.coords and data["stage"].dims == ("time",):
        return str(data["stage"].sel(time=time).item())
    unit = data["time"].attrs.get("units")
    return f"{time:g} {unit}" if unit else f"time {time:g}"


class Response(NamedTuple):
    """Each row's response as (row, arm, time): 0 at the first time, NaN where it is unknown."""

    change: np.ndarray
    standard_error: np.ndarray
    t: np.ndarray
    time_p_value: np.ndarray
    p_value: np.ndarray  # (row): of any response at all


@dataclass(frozen=True)
class TimeModel:
    """The model of one time course."""

    arrays: xr.DataArray  # the course as (gene, sample)
    comparison: Comparison
    contrasts: np.ndarray  # (arm, time, effect): from the fitted effects to the responses
    arms: Arms
    adjustment: Adjustment
    kind: str
    cautions: list[str]
    study: "_Study"

    @property
    def parameters(self) -> dict[str, object]:
        return {
            "case": self.arms.cases[0] or None if len(self.arms.cases) == 1 else None,
            "control": self.arms.control,
            "time_model": self.kind,
            "paired": bool(self.comparison.is_paired),
            "covariates": list(self.adjustment.effects),
        }

    def fdr(
        self, p_value: np.ndarray, values: np.ndarray, seed: int
    ) -> tuple[np.ndarray, list[str]]:
        """The FDR of tests on ``values``, and a caution. Nothing passes unless the study does."""
        fdr = false_discovery_rate(p_value)
        if not (fdr <= FDR).any():
            return fdr, []
        if np.nanmin(fdr) > shuffled_design.LEVEL:
            return np.maximum(fdr, 2 * FDR), [
                "The best tests only just pass the FDR, as they do in one of 20 studies without "
                "any response. So none is reported, and they are only candidates."
            ]
        real = self.comparison.model, self.comparison.members.indices
        random = np.random.default_rng(seed)
        for what, shuffle in self.study.shuffles(self.kind).items():
            share = shuffled_design.share_of_better_shuffles(values, real, partial(shuffle, random))
            if share >= shuffled_design.LEVEL:
                return np.maximum(fdr, max(share, 2 * FDR)), [
                    f"Some tests would pass the FDR, but {share:.0%} of analyses with shuffled "
                    f"{what} find more. So none is reported, and the best are only candidates."
                ]
        return fdr, []

    def test(self, values: np.ndarray, *, moderate: bool) -> tuple[Tests, Response]:
        """Test rows of logs or scores that are laid out like ``arrays``."""
        units = self.comparison.unit_values(values)
        tests = linear_tests(units, self.comparison.model, moderate=moderate)
        return tests, self.response(tests)

    @np.errstate(invalid="ignore", divide="ignore")
    def response(self, tests: Tests) -> Response:
        """The fitted effects of ``tests`` as responses at each time."""
        contrasts = self.contrasts.reshape(-1, self.contrasts.shape[-1])
        weights = np.nan_to_num(contrasts)
        is_needed = (weights != 0).T.astype(float)
        is_lost = (np.isnan(tests.standard_error) @ is_needed > 0) | np.isnan(contrasts[:, 0])
        is_lost |= np.isnan(tests.p_value)[:, None]
        change = np.nan_to_num(tests.effect) @ weights.T
        errors = np.nan_to_num(tests.standard_error)
        if self.kind == "factor":
            error = errors @ weights.T
            p_value = np.nan_to_num(tests.effect_p_value) @ weights.T
        else:
            # As in limma's contrasts, all rows take the effects' correlations from the design.
            correlation = _effect_correlation(self.comparison.model)
            parts = (errors * weight for weight in weights)
            error = np.sqrt([(part @ correlation * part).sum(axis=1) for part in parts]).T
            p_value = 2 * special.stdtr(tests.freedom[:, None], -np.abs(change / error))
        t, p_value = np.where(error > 0, change / error, 0), np.where(error > 0, p_value, np.nan)
        shape = len(change), *self.contrasts.shape[:2]
        cells = [np.where(is_lost, np.nan, x).reshape(shape) for x in (change, error, t, p_value)]
        return Response(cells[0], cells[1], cells[2], cells[3], tests.p_value)


def time_model(
    course: xr.DataArray, case: object = None, covariates: Names = None, kind: str = "auto"
) -> TimeModel:
    """The model of a checked time course, or an error that says why it cannot be tested."""
    check_choice("time_model", kind, TIME_MODELS)
    arms, arrays = arms_of(course, case), flattened(course)
    adjustment = adjustment_of(arrays, covariates)
    for name in {"time", "group"} & set(adjustment.effects):
        raise InputError(f"{name} is what is tested, so it cannot be a covariate or batch.")
    time = arrays["time"].values.astype(float)
    arm = labels(trait_values(arrays).get("group", np.full(len(time), "")))
    used, cautions = _usable_arrays(course, arms, arm, time, adjustment)
    cautions += replicate_cautions(course)
    study = _Study(arms, arm, time, used, adjustment, course["time"].values.astype(float))

    if kind == "auto":
        factor = study.model("factor")[0]
        tested, spare = factor.freedom
        is_few = len(np.unique(time[used])) <= _MOST_FACTOR_TIMES
        can_bend = study.spline_terms >= 2
        kind = "factor" if (is_few and spare >= max(2, tested / 3)) or not can_bend else "spline"
    comparison, contrasts = study.model(kind)
    cautions += _check_estimable(study, kind, comparison)
    if pd.DataFrame({"arm": arm, "time": time})[used].duplicated().sum() == 0:
        cautions.append(
            "There are no replicates, so the noise is judged from the scatter around a smooth "
            "curve. Slow drift of any cause will look like a response."
        )
    start = time[used].min()
    if arms.control and start > 0 and "stage" not in course.coords and "" not in arm:
        cautions.append(
            f"Responses are counted from {time_name(course, start)}. To test how the arms differ "
            "already then, use dnk.preprocess.differential."
        )
    return TimeModel(arrays, comparison, contrasts, arms, adjustment, kind, cautions, study)


def _usable_arrays(
    course: xr.DataArray, arms: Arms, arm: np.ndarray, time: np.ndarray, adjustment: Adjustment
) -> tuple[np.ndarray, list[str]]:
    """The mask of the arrays that enter the model, and cautions about the others."""
    used, cautions = np.isin(arm, [*arms.cases, arms.control or "", ""]), []
    is_known = ~np.isnan(np.vstack([time, *adjustment.effects.values()])).any(axis=0)
    if lacking := int((used & ~is_known).sum()):
        cautions.append(f"Left out {count(lacking, 'sample')} without all the covariates.")
    used &= is_known
    if arms.control and used.any():
        has_control = np.isin(time, time[used & (arm == arms.control)]) | (time == time[used].min())
        if len(alone := np.unique(time[used & ~has_control])):
            cautions.append(
                f"{arms.control} was not measured at {some(time_name(course, t) for t in alone)}, "
                "so nothing is tested there. To compare with the first time, pass control=False."
            )
        used &= has_control
    if not (time[used & np.isin(arm, arms.cases)] > time[used].min(initial=np.inf)).any():
        way = " To compare with the first time, pass control=False." if arms.control else ""
        raise InputError(f"There is no later time to compare {arms.in_words()}.{way}")
    return used, cautions


@dataclass(frozen=True)
class _Study:
    """Each array's arm and time. A baseline that the arms share has the arm ""."""

    arms: Arms
    arm: np.ndarray
    time: np.ndarray
    used: np.ndarray
    adjustment: Adjustment
    times: np.ndarray  # of the course

    @property
    def spline_terms(self) -> int:
        """As many as leave the shortest arm some scatter around its curve."""
        start = self.time[self.used].min()
        fewest = min(len({start, *self._times_of(arm)}) for arm in self.arms.cases)
        return min(_MOST_SPLINE_TERMS, fewest // 2)

    def shuffles(
        self, kind: str
    ) -> dict[str, Callable[[np.random.Generator], shuffled_design.Arrangement]]:
        """Ways to break the link to the design that leave subjects and batches as they are."""
        comparison = self.model(kind)[0]
        model, columns = comparison.model, comparison.members.indices
        start, arm = self.time[self.used].min(), self.arm[columns]
        # An arm without a baseline of its own may differ at all its times, so it must be mixed.
        has_starts = "" not in arm and all(start in self._times_of(name) for name in set(arm))
        batch = self.adjustment.effects.get(
            self.adjustment.batch or "", np.empty((0, len(self.arm)))
        )
        kept = [model.blocks, pd.factorize(arm)[0] * has_starts, *batch[:, columns]]
        strata = np.unique(kept, axis=1, return_inverse=True)[1].ravel()
        first = np.unique(model.blocks, return_index=True)[1]

        def of_times(random: np.random.Generator) -> shuffled_design.Arrangement:
            return model, shuffled_within(columns, strata, random)

        def of_arms(random: np.random.Generator) -> shuffled_design.Arrangement:
            mixed = self.arm.copy()
            mixed[columns] = random.permutation(arm[first])[model.blocks]
            other = replace(self, arm=mixed).model(kind)[0]
            return other.model, other.members.indices

        # A subject's samples drift together, which only a shuffle of whole subjects shows.
        is_nested = comparison.is_paired and (arm == arm[first][model.blocks]).all()
        return {"times": of_times} | ({"arms": of_arms} if is_nested and self.arms.control else {})

    def _times_of(self, arm: str) -> np.ndarray:
        return np.unique(self.time[self.used & (self.arm == arm)])

    def _basis(self, kind: str, own: np.ndarray) -> np.ndarray:
        """Curves that are 0 at the first of the times ``own``, as (course's time, effect)."""
        if kind == "factor" or len(own) < 2:
            basis = (self.times[:, None] == own[1:]).astype(float)
        else:
            from scipy.interpolate import CubicSpline  # slow to import

            knots = np.quantile(own, np.linspace(0, 1, max(self.spline_terms, 1) + 1))
            basis = CubicSpline(knots, np.eye(len(knots)), bc_type="natural")(self.times)[:, 1:]
        return np.where(np.isin(self.times, own)[:, None], basis, np.nan)

    def model(self, kind: str) -> tuple[Comparison, np.ndarray]:
        """The comparison, and the contrasts that give the responses."""
        rows = np.flatnonzero(self.used)
        arm, place = self.arm[rows], np.searchsorted(self.times, self.time[rows])
        start, (cases, control) = self.time[rows].min(), self.arms
        own_times = [np.union1d([start], self._times_of(case)) for case in cases]
        bases = [self._basis(kind, own) for own in own_times]
        tested = np.vstack(
            [np.nan_to_num(b[place].T) * (arm == a) for a, b in zip(cases, bases, strict=True)]
        )
        contrasts = linalg.block_diag(*map(np.nan_to_num, bases)).reshape(
            len(cases), len(self.times), -1
        )
        contrasts[np.array([~np.isin(self.times, own) for own in own_times])] = np.nan

        # An arm that was not measured at the first time takes the baseline of the reference arm.
        names = dict.fromkeys([control or "", "", *cases])
        reference, *apart = (name for name in names if start in self._times_of(name))
        nuisance = [(arm == name)[None] for name in apart if control in (None, reference)]
        if control:
            nuisance.append(self._basis(kind, np.unique(self.time[rows]))[place].T)
        nuisance += [effect[:, rows] for effect in self.adjustment.effects.values()]

        subjects = pd.factorize(self.adjustment.subjects[rows])[0]
        is_followed = pd.Series(place).groupby(subjects).nunique().max() > 1
        is_paired = bool(is_followed or (control and subjects.max() + 1 < len(rows)))
        blocks = subjects if is_paired else np.zeros_like(subjects)
        order = np.argsort(blocks, kind="stable")
        others = np.vstack([np.empty((0, len(rows))), *nuisance])
        members = sparse.csr_array(
            (np.ones(len(rows)), (np.arange(len(rows)), rows[order])), (len(rows), len(self.arm))
        )
        model = Model(tested[:, order], others[:, order], blocks[order])
        return Comparison(model, members, is_paired), contrasts


def _check_estimable(study: _Study, kind: str, comparison: Comparison) -> list[str]:
    """Refuse a study in which most responses cannot be estimated; and name any that cannot."""
    (estimable, spare), cautions = comparison.freedom, []
    effects = fit_rows(np.zeros((1, len(comparison.model.blocks))), comparison.model).effect
    is_hopeless = np.isnan(effects).mean() > 0.5
    for name in study.adjustment.effects if np.isnan(effects).any() else ():
        simpler = replace(study, adjustment=study.adjustment.without(name)).model(kind)[0]
        if simpler.freedom[0] <= estimable:
            continue
        if is_hopeless:
            way = "Leave it out of covariates=."
            if name == study.adjustment.batch:
                way = "To test it anyway, use dnk.set_design(course, batch=False)."
            raise InputError(
                f"Time is confounded with {name}, so a change could come from either. {way}"
            )
        cautions.append(f"Some times are confounded with {name}, and have no estimate.")
    if is_hopeless:
        raise InputError(
            f"Changes {study.arms.in_words()} cannot be estimated: the subjects lack the first "
            "time. Leave it out, as with course.isel(time=slice(1, None))."
        )
    if spare < 1:
        raise InputError(
            "A response cannot be tested, as no replicate is left to show the noise. It needs "
            + (
                "replicates, or four times or more."
                if study.spline_terms < 2
                else 'time_model="spline".'
            )
        )
    return cautions


def _effect_correlation(model: Model) -> np.ndarray:
    rest = fit_rows(model.tested, replace(model, tested=0 * model.tested[:1])).residuals
    covariance = np.linalg.pinv(rest @ rest.T, hermitian=True)
    scale = np.sqrt(np.diag(covariance))
    return np.nan_to_num(covariance / np.outer(scale, scale))
