"""Test rows (genes or eigengenes) against traits, in the linear model of the study's design.

Student's p of a correlation is far too small where a row and a trait are both extreme in a few
samples. So ``p_value`` is the largest of three: on all the samples, without the row's outliers,
and, for a measurement, on ranks.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
import xarray as xr

from dynnetkit.core.comparison import Adjustment, Comparison, Names, adjustment_of
from dynnetkit.core.data import trait_names
from dynnetkit.core.errors import InputError, some
from dynnetkit.core.stats.correlation import Profiles
from dynnetkit.core.stats.linear_model import Tests, fit_rows, linear_tests
from dynnetkit.core.stats.significance import correlation_p_value
from dynnetkit.core.stats.survival import Z_95, Survival, cox, log_rank_scores
from dynnetkit.core.traits import Trait, one_trait, read_traits

_ALWAYS = ("correlation", "p_value", "student_p_value")
_OF_SURVIVAL = ("score", "hazard_ratio", "hazard_low", "hazard_high")


def traits_of(
    data: xr.DataArray | xr.Dataset,
    traits: str | Iterable[str] | None,
    order: Mapping[str, Sequence[object]] | None,
    covariates: Names,
) -> tuple[dict[str, Trait], Adjustment, list[str]]:
    """The traits to test, what the tests allow for, and cautions."""
    if not trait_names(data):
        raise InputError(
            "The samples have no traits. Read the data with a sample sheet (samples=...), "
            "or add one with .assign_coords(name=('sample', values))."
        )
    found, cautions = read_traits(data, traits, order)
    return found, adjustment_of(data, covariates), cautions


def associate(
    values: np.ndarray,
    traits: Mapping[str, Trait],
    dim: str,
    adjustment: Adjustment,
    *,
    moderate: bool = False,
) -> xr.Dataset:
    """Every row against every trait, along (``dim``, trait). What does not apply is NaN."""
    is_survival = np.array([isinstance(trait, Survival) for trait in traits.values()], bool)
    names = _ALWAYS + _OF_SURVIVAL if is_survival.any() else _ALWAYS
    table = {name: np.full((len(values), len(traits)), np.nan) for name in names}
    known = np.array([has_value(trait) for trait in traits.values()], float)
    samples = (~np.isnan(values) @ known.reshape(-1, values.shape[1]).T).astype(np.int64)
    if numbers := [trait for trait in traits.values() if not isinstance(trait, Survival)]:
        r = table["correlation"][:, ~is_survival] = Profiles(values).against(np.array(numbers))
        table["student_p_value"][:, ~is_survival] = correlation_p_value(r, samples[:, ~is_survival])

    rows = _Rows(values, moderate)
    for column, (name, trait) in enumerate(traits.items()):
        own = adjustment.without(name).without(name.partition("=")[0])
        found = (
            rows.survival(trait, own) if isinstance(trait, Survival) else rows.number(trait, own)
        )
        for key, cells in found.items():
            table[key][:, column] = cells
    for factor, columns in _factors(traits).items():
        # One F test of the whole category comes first, and no level can do better than it.
        indicators = np.array([list(traits.values())[column] for column in columns[1:]])
        if comparison := adjustment.without(factor).compare(indicators):
            overall = rows.tests(comparison).p_value[:, None]
            table["p_value"][:, columns] = np.maximum(table["p_value"][:, columns], overall)
    return xr.Dataset(
        {name: ((dim, "trait"), cells) for name, cells in (table | {"samples": samples}).items()},
        coords={"trait": np.array(list(traits), str)},
    )


@dataclass(frozen=True)
class _Rows:
    """Genes or eigengenes, and their tests against one trait at a time."""

    values: np.ndarray
    moderate: bool

    @cached_property
    def ranks(self) -> np.ndarray:
        return _ranks(self.values)

    def tests(self, comparison: Comparison) -> Tests:
        values = comparison.unit_values(self.values)
        return linear_tests(values, comparison.model, moderate=self.moderate)

    def number(self, trait: np.ndarray, adjustment: Adjustment) -> dict[str, np.ndarray]:
        if (comparison := adjustment.compare(trait[None])) is None:
            return {}
        tests = self.tests(comparison)
        found = {"p_value": tests.p_value}
        if len(np.unique(trait[~np.isnan(trait)])) > 2:
            model = replace(comparison.model, tested=_ranks(comparison.model.tested))
            on_ranks = linear_tests(comparison.unit_values(self.ranks), model, moderate=False)
            found["p_value"] = np.maximum(tests.p_value, np.nan_to_num(on_ranks.p_value, nan=1))
        if adjustment.in_words:
            found["correlation"] = tests.partial_correlation
        return found

    def survival(self, trait: Survival, adjustment: Adjustment) -> dict[str, np.ndarray]:
        fit, scores = cox(self.values, trait), log_rank_scores(trait)
        found = {"student_p_value": fit.p_value}
        if (comparison := adjustment.compare(scores[None])) is None:
            return found
        if adjustment.in_words:
            # The hazard ratio is that of what the batches and covariates leave of each row.
            values, model = comparison.unit_values(self.values), comparison.model
            rest = fit_rows(values, replace(model, tested=0 * model.tested)).residuals
            first = comparison.members.indices[comparison.members.indptr[:-1]]
            fit = cox(rest + 0 * values, Survival(trait.time[first], trait.event[first]))
        found["p_value"] = np.maximum(fit.p_value, self.number(scores, adjustment)["p_value"])
        found["score"] = fit.z
        for name, errors in zip(_OF_SURVIVAL[1:], (0, -Z_95, Z_95), strict=True):
            found[name] = np.exp((fit.coefficient + errors * fit.standard_error).clip(-700, 700))
        return found


def _ranks(rows: np.ndarray) -> np.ndarray:
    return pd.DataFrame(rows).rank(axis=1).to_numpy()


def _factors(traits: Mapping[str, Trait]) -> dict[str, list[int]]:
    """The places of the indicators of each category that has three levels or more."""
    places = defaultdict(list)
    for place, name in enumerate(traits):
        places[name.partition("=")[0]].append(place)
    return {factor: columns for factor, columns in places.items() if len(columns) > 2}


def untestable(table: xr.Dataset, adjustment: Adjustment) -> list[str]:
    """A caution about the traits that nothing is left of, once the design is allowed for."""
    p_value = table["p_value"].values
    lost = table["trait"].values[np.isnan(p_value).all(axis=0) & (len(p_value) > 0)]
    if len(lost) == 0 or not adjustment.in_words:
        return []
    return [
        f"These traits cannot be tested{adjustment.in_words}, because they are confounded or "
        f"have too few subjects: {some(lost)}."
    ]


@dataclass(frozen=True)
class TraitTest:
    """One trait, and what its tests allow for."""

    name: str
    trait: Trait
    adjustment: Adjustment

    def of(self, values: np.ndarray, *, moderate: bool = False) -> xr.Dataset:
        """``associate`` for this trait, along ``row``."""
        traits = {self.name: self.trait}
        table = associate(values, traits, "row", self.adjustment, moderate=moderate)
        return table.isel(trait=0, drop=True)

    def at(self, samples: np.ndarray) -> "TraitTest":
        """The same on some of the samples."""
        parts = np.array(self.trait)[..., samples]
        trait = Survival(*parts) if isinstance(self.trait, Survival) else parts
        return TraitTest(self.name, trait, self.adjustment.at(samples))

    @property
    def parameters(self) -> dict[str, object]:
        return {"trait": self.name, "covariates": list(self.adjustment.effects)}


def trait_test(
    data: xr.DataArray | xr.Dataset, name: str, covariates: Names = None
) -> tuple[TraitTest, list[str]]:
    """The test of the trait called ``name``, and cautions."""
    name, trait, cautions = one_trait(data, name)
    return TraitTest(name, trait, adjustment_of(data, covariates)), cautions


def has_value(trait: Trait) -> np.ndarray:
    """The mask of samples for which a trait is known."""
    return trait.known if isinstance(trait, Survival) else ~np.isnan(trait)


def significance_of(tests: xr.Dataset) -> xr.DataArray:
    """Gene significance: |r|, or for survival -log10 p."""
    strength = abs(tests["correlation"])
    if "score" not in tests:
        return strength
    return strength.where(tests["score"].isnull(), -np.log10(tests["p_value"].clip(min=1e-300)))


def direction_of(tests: xr.Dataset) -> np.ndarray:
    """1 where a row rises with one trait or its hazard, -1 where it falls, 0 where unknown."""
    return np.sign(np.nan_to_num(tests.get("score", tests["correlation"]).values))


def effect_of(test: xr.Dataset) -> str:
    """The size of one association, for a sentence."""
    if np.isnan(r := test["correlation"].item()) and "hazard_ratio" in test:
        return f"hazard ratio {test['hazard_ratio'].item():.2f}"
    return f"r = {r:.2f}"
