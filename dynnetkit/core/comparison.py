"""From a study's design to a linear model: what counts as a unit, and what is allowed for.

The unit of evidence is the subject. What varies mostly between subjects is tested on their means.
What varies within them is tested with an effect for each subject, on one mean for each subject and
value. Batches and covariates go in the model.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import xarray as xr
from scipy import sparse

from dynnetkit.core.data import find_trait, labels, trait_names, trait_values
from dynnetkit.core.design.facts import design, removed_effects, subjects_of, with_removed
from dynnetkit.core.design.roles import is_batch_name
from dynnetkit.core.results import recorded
from dynnetkit.core.stats.linear_model import Model, fit_rows
from dynnetkit.core.stats.scaling import centre, z_scores

Names = str | Iterable[str] | None

_WITHIN_SHARE = 0.25  # of a factor's variance, for it to be tested within subjects
_CONFOUNDED_SHARE = 0.8  # of the variance between groups that the batches explain


@dataclass(frozen=True)
class Comparison:
    """A model, and how the samples are averaged into its units."""

    model: Model
    members: sparse.csr_array  # (unit, sample): 1 where the sample belongs to the unit
    is_paired: bool

    def unit_values(self, values: np.ndarray) -> np.ndarray:
        """(row, sample) values as (row, unit)."""
        return unit_means(values, self.members)

    @property
    def freedom(self) -> tuple[int, int]:
        """The degrees of freedom of the tested effects and of the residuals, without gaps."""
        fit = fit_rows(np.zeros((1, len(self.model.blocks))), self.model)
        return int(fit.tested_freedom[0]), int(fit.freedom[0])


@dataclass(frozen=True)
class Adjustment:
    """What the tests of one study allow for."""

    subject: str | None
    subjects: np.ndarray  # a number for each sample
    effects: dict[str, np.ndarray]  # batches and covariates as (effect, sample); NaN if unknown
    batch: str | None

    def at(self, samples: np.ndarray) -> "Adjustment":
        """The same for some of the samples."""
        effects = {name: columns[:, samples] for name, columns in self.effects.items()}
        return replace(self, subjects=self.subjects[samples], effects=effects)

    def without(self, name: str) -> "Adjustment":
        """For a test of ``name`` itself."""
        return replace(self, effects={n: e for n, e in self.effects.items() if n != name})

    @property
    def repeats(self) -> bool:
        """Whether any subject has several samples."""
        return len(np.unique(self.subjects)) < len(self.subjects)

    @property
    def in_words(self) -> str:
        """The end of a sentence, such as ", allowing for sex and batch"; or nothing."""
        names = [*self.effects, *([f"repeats of a {self.subject}"] if self.repeats else [])]
        if not names:
            return ""
        return ", allowing for " + " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))

    def compare(self, tested: np.ndarray) -> Comparison | None:
        """The model for ``tested`` (effect, sample), on the samples that have all that it needs."""
        everything = np.vstack([tested, *self.effects.values()])
        used = np.flatnonzero(~np.isnan(everything).any(axis=0))
        if len(used) == 0:
            return None
        own, tested = self.at(used), tested[:, used]
        subjects = pd.factorize(own.subjects)[0]
        within = tested - unit_means(tested, membership(subjects))[:, subjects]
        is_paired = (within**2).sum() > _WITHIN_SHARE * centre(tested).squares.sum() > 0

        units, blocks, nuisance = subjects, np.zeros_like(subjects), dict(own.effects)
        if is_paired:
            units = np.unique(np.vstack([subjects, tested]), axis=1, return_inverse=True)[1].ravel()
            blocks = subjects
        elif self.batch in nuisance and not own.repeats:
            # Blocks cost nothing to fit, however many there are.
            blocks = np.unique(nuisance.pop(self.batch), axis=1, return_inverse=True)[1].ravel()
            units = np.argsort(np.argsort(blocks, kind="stable"))
        members = membership(units)
        columns = unit_means(np.vstack([tested, *nuisance.values()]), members)
        first = np.unique(units, return_index=True)[1]
        model = Model(columns[: len(tested)], columns[len(tested) :], blocks[first])
        shape = len(first), len(self.subjects)
        members = sparse.csr_array((members.data, used[members.indices], members.indptr), shape)
        return Comparison(model, members, bool(is_paired))


def adjustment_of(data: xr.DataArray | xr.Dataset, covariates: Names = None) -> Adjustment:
    """The subjects and batch of the design, effects that were removed, and ``covariates``.

    An effect that was taken out of the values stays in the model. Otherwise the test would take
    the error of that fit for a difference between the groups.
    """
    facts, columns = design(data), trait_values(data)
    names = [covariates] if isinstance(covariates, str) else covariates or ()
    kinds: dict[str, bool | None] = {find_trait(data, name, "covariates"): None for name in names}
    kinds |= {name: kind for name, kind in removed_effects(data).items() if name in columns}
    effects = {name: effect_columns(columns[name], name, kind) for name, kind in kinds.items()}
    if facts.batch in columns:
        effects[facts.batch] = indicators(labels(columns[facts.batch]))[1:]
    return Adjustment(facts.subject, subjects_of(data), effects, facts.batch)


def effect_columns(values: np.ndarray, name: str, is_category: bool | None = None) -> np.ndarray:
    """An annotation as (effect, sample): a standardised number, or all indicators but the first."""
    if is_category is None:
        is_category = (
            is_batch_name(name) or pd.Series(values).infer_objects().dtype.kind not in "fiu"
        )
    if not is_category:
        return z_scores(values.astype(float))[None]
    written = labels(values)
    columns = np.full((max(len(set(written) - {""}) - 1, 0), len(values)), np.nan)
    columns[:, written != ""] = indicators(written[written != ""])[1:]
    return columns


def indicators(values: np.ndarray) -> np.ndarray:
    """One row of 0 and 1 for each distinct value, in their sorted order."""
    return (np.unique(values)[:, None] == values).astype(float)


def membership(units: np.ndarray) -> sparse.csr_array:
    """The (unit, sample) matrix of the samples' ``units``, which are numbered from 0."""
    return sparse.csr_array((np.ones(len(units)), (units, np.arange(len(units)))))


def unit_means(values: np.ndarray, members: sparse.csr_array) -> np.ndarray:
    """The mean of each unit's samples, as (row, unit). Missing values are skipped."""
    if members.nnz == members.shape[0]:
        return values.take(members.indices, axis=1)
    is_present = ~np.isnan(values)
    sizes = (members @ is_present.T).T
    return (members @ np.where(is_present, values, 0).T).T / np.where(sizes > 0, sizes, np.nan)


def one_per_subject(data: xr.DataArray, within: np.ndarray | None = None) -> xr.DataArray:
    """Average a subject's samples, apart for each value of ``within``, under the first's id."""
    keys = subjects_of(data)
    if within is not None:
        keys = pd.MultiIndex.from_arrays([keys, within]).factorize()[0]
    first = np.unique(keys, return_index=True)[1]
    if len(first) == len(keys):
        return data
    merged = data.isel(sample=first).copy(data=unit_means(data.values, membership(keys)))
    return recorded(merged, f"Averaged the samples of each {design(data).subject}.")


def without_batch(data: xr.DataArray) -> xr.DataArray:
    """Logs with the design's batches moved to a common mean.

    Batches that are confounded with the groups stay: the groups' difference would go with them.
    """
    batch = design(data).batch
    if batch not in trait_names(data) or batch in removed_effects(data) or _is_confounded(data):
        return data
    batches = pd.factorize(labels(data[batch].values))[0]
    adjusted = data.copy(deep=False, data=without_means(data.values, batches))
    step = f"Removed the differences between the means of each {batch}."
    return recorded(with_removed(adjusted, str(batch), True), step)


def batch_cautions(data: xr.DataArray) -> list[str]:
    """Say so if ``without_batch`` had to leave the batches in."""
    facts = design(data)
    if facts.batch in removed_effects(data) or not _is_confounded(data):
        return []
    return [
        f"{facts.batch} is confounded with {facts.group}, so it was not allowed for. "
        "A difference between the groups could come from the batches."
    ]


def without_means(values: np.ndarray, blocks: np.ndarray) -> np.ndarray:
    """Give each block of samples the row's overall mean."""
    return values - unit_means(values, membership(blocks))[:, blocks] + centre(values).mean


def _is_confounded(data: xr.DataArray) -> bool:
    facts, columns = design(data), trait_values(data)
    if facts.group not in columns or facts.batch not in columns:
        return False
    groups, batches = labels(columns[facts.group]), labels(columns[facts.batch])
    if not (known := groups != "").any():
        return False
    sides = indicators(groups[known])
    within = centre(without_means(sides, pd.factorize(batches[known])[0])).squares.sum()
    return bool(within < (1 - _CONFOUNDED_SHARE) * centre(sides).squares.sum())
