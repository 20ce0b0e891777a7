"""Test rows (genes or eigengenes) against traits: by correlation, or for survival by Cox."""

from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd
import xarray as xr

from dynnetkit.core.errors import InputError, count
from dynnetkit.core.stats.correlation import Profiles
from dynnetkit.core.stats.significance import FDR, correlation_p_value
from dynnetkit.core.stats.survival import Z_95, Survival, cox
from dynnetkit.core.traits import Trait, read_traits, trait_names

_ALWAYS = ("correlation", "p_value")
_OF_SURVIVAL = ("score", "hazard_ratio", "hazard_low", "hazard_high")


def traits_of(
    data: xr.DataArray | xr.Dataset, traits: str | Iterable[str] | None
) -> tuple[dict[str, Trait], list[str]]:
    """``read_traits``, for an analysis that cannot do without them."""
    if not trait_names(data):
        raise InputError(
            "The samples have no traits. Read the data with a sample sheet (samples=...), "
            "or add one with .assign_coords(name=('sample', values))."
        )
    return read_traits(data, traits)


def associate(values: np.ndarray, traits: Mapping[str, Trait], dim: str) -> xr.Dataset:
    """Every row against every trait, along (``dim``, trait). What does not apply is NaN."""
    is_survival = np.array([isinstance(trait, Survival) for trait in traits.values()], bool)
    names = _ALWAYS + _OF_SURVIVAL if is_survival.any() else _ALWAYS
    table = {name: np.full((len(values), len(traits)), np.nan) for name in names}
    known = np.array([has_value(trait) for trait in traits.values()], float)
    samples = (~np.isnan(values) @ known.reshape(-1, values.shape[1]).T).astype(np.int64)

    if numbers := [trait for trait in traits.values() if not isinstance(trait, Survival)]:
        r = table["correlation"][:, ~is_survival] = Profiles(values).against(np.array(numbers))
        table["p_value"][:, ~is_survival] = correlation_p_value(r, samples[:, ~is_survival])
    for column, trait in enumerate(traits.values()):
        if isinstance(trait, Survival):
            fit = cox(values, trait)
            table["p_value"][:, column], table["score"][:, column] = fit.p_value, fit.z
            for name, errors in zip(_OF_SURVIVAL[1:], (0, -Z_95, Z_95), strict=True):
                log_ratio = fit.coefficient + errors * fit.standard_error
                table[name][:, column] = np.exp(log_ratio.clip(-700, 700))
    return xr.Dataset(
        {name: ((dim, "trait"), cells) for name, cells in (table | {"samples": samples}).items()},
        coords={"trait": np.array(list(traits), str)},
    )


def p_on_ranks(values: np.ndarray, traits: Mapping[str, Trait], p_value: np.ndarray) -> np.ndarray:
    """``associate``'s ``p_value``, with that of each correlation replaced by that of the ranks.

    Student's p is far too small where a row and a trait both have an extreme value in one sample.
    """
    numbers = {name: t for name, t in traits.items() if not isinstance(t, Survival)}
    p_value = p_value.copy()
    if numbers:
        ranked = dict(zip(numbers, _ranks(np.array([*numbers.values()])), strict=True))
        is_number = [name in numbers for name in traits]
        p_value[:, is_number] = associate(_ranks(values), ranked, "row")["p_value"].values
    return p_value


def _ranks(rows: np.ndarray) -> np.ndarray:
    return pd.DataFrame(rows).rank(axis=1).to_numpy()


def nothing_tracks(what: str, by_value_alone: int) -> str:
    """The finding if no link passes the FDR both by value and by rank."""
    finding = f"No {what} tracks a trait at an FDR of {FDR:g}"
    if not by_value_alone:
        return f"{finding}."
    return (
        f"{finding} on ranks; a few extreme samples could explain {count(by_value_alone, 'link')}."
    )


def against(values: np.ndarray, trait: Trait) -> xr.Dataset:
    """``associate`` for one trait, along ``row``."""
    return associate(values, {"": trait}, "row").isel(trait=0, drop=True)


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
