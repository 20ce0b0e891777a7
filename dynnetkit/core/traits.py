"""Sample annotations as traits: numbers that can be correlated, or survival."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import pandas as pd
import xarray as xr

from dynnetkit.core.data import (
    MOST_LEVELS,
    find_trait,
    label,
    labels,
    levels_of,
    trait_names,
    trait_values,
)
from dynnetkit.core.design.facts import control_of, design
from dynnetkit.core.design.roles import guess_control, is_batch_name, is_id_name, words
from dynnetkit.core.errors import InputError, some
from dynnetkit.core.stats.survival import Survival
from dynnetkit.core.survival_columns import event_codes, is_declared, survival_pairs

_FEWEST_TRUSTED_EVENTS = 10
Trait = np.ndarray | Survival


def read_traits(
    data: xr.DataArray | xr.Dataset,
    traits: str | Iterable[str] | None = None,
    order: Mapping[str, Sequence[object]] | None = None,
) -> tuple[dict[str, Trait], list[str]]:
    """The chosen (or all) traits by name, with cautions.

    A category gives one 0/1 indicator per level, named ``trait=level``, the control's first; one
    whose ``order`` is given becomes 0, 1, 2... A time and its event are one survival trait,
    whichever of the two is asked for. Traits that are constant, or that are ids, names or dates,
    are left out.
    """
    columns, pairs = trait_values(data), survival_pairs(data)
    for name, steps in (order or {}).items():
        name = find_trait(data, name, "order")
        columns[name] = in_order(columns[name], name, steps)
    facts = design(data)
    renamed = {column: name for name, pair in pairs.items() for column in pair}
    known = list(dict.fromkeys(renamed.get(name, name) for name in columns))
    is_list = isinstance(traits, Iterable) and not isinstance(traits, str)
    asked = list(traits) if is_list else [traits]  # type: ignore[arg-type]
    if traits is None:
        asked = [n for n in known if n != facts.subject and not _is_id(n, columns.get(n))]

    found: dict[str, Trait] = {}
    cautions, constant, not_categories = [], [], []
    for name in dict.fromkeys(renamed.get(str(name), str(name)) for name in asked):
        column = name if name in known else name.partition("=")[0]
        if column not in known:
            raise InputError(f"No trait is called {name}. There are: {some(known, 10)}.")
        if column in pairs:
            survival, notes = _survival(data, *pairs[column])
            found |= {column: survival} if survival else {}
            cautions += notes
            continue
        values = pd.Series(columns[column]).infer_objects()
        is_numbered_batch = column == facts.batch or is_batch_name(column)
        if is_numbered_batch and values.nunique() <= len(values) / 2:
            values = pd.Series(labels(columns[column]))
        if pd.api.types.is_numeric_dtype(values):
            numbers = values.to_numpy(float, na_value=np.nan)
            if len(np.unique(numbers[np.isfinite(numbers)])) < 2:
                constant.append(name)
            else:
                found[column] = np.where(np.isfinite(numbers), numbers, np.nan)
            continue
        values = values.where(values != "")
        if values.nunique() < 2:
            constant.append(name)
        elif values.nunique() > MOST_LEVELS or values.nunique() == values.count():
            not_categories.append(name)
        else:
            control = control_of(data, column)
            ordered = sorted(values.dropna().unique(), key=lambda v: (label(v) != control, str(v)))
            levels = {
                f"{column}={level}": np.where(values.isna(), np.nan, values == level)
                for level in ordered
            }
            if name != column and name not in levels:
                raise InputError(f"No trait is called {name}. There are: {some(levels, 12)}.")
            found |= levels if name == column else {name: levels[name]}

    if constant:
        cautions.append(f"Traits that do not vary were left out: {some(constant)}.")
    if not_categories:
        cautions.append(
            f"Text traits with over {MOST_LEVELS} levels, or a level for each sample, "
            f"were left out: {some(not_categories)}."
        )
    return found, cautions


def in_order(values: np.ndarray, name: str, levels: Sequence[object]) -> np.ndarray:
    """Ordered categories as 0, 1, 2..., to test for a trend. Other values become missing."""
    wanted, known = list(dict.fromkeys(map(label, levels))), levels_of(values)
    if isinstance(levels, str) or len(wanted) < 2 or not set(wanted) <= set(known):
        raise InputError(f"order= must list two or more values of {name}: {some(known, 12)}.")
    places = pd.Index(wanted).get_indexer(pd.Index(labels(values)))
    return np.where(places < 0, np.nan, places)


def _is_id(name: str, values: np.ndarray | None) -> bool:
    """Whether a column only numbers the samples. "Tumour number" may be a measurement."""
    if values is None or not is_id_name(name) or is_batch_name(name):
        return False
    levels = levels_of(values)
    if words(name).endswith("number"):
        return len(levels) == len(values)
    is_whole = values.dtype.kind != "f" or not np.nansum(values % 1)  # a body mass index is not
    return is_whole and guess_control(levels) is None


def _survival(
    data: xr.DataArray | xr.Dataset, time: str, event: str
) -> tuple[Survival | None, list[str]]:
    declare = "dnk.coexpression.as_survival"
    if "cens" in event.lower() and not is_declared(time, event):
        return None, [
            f"{time} and {event} were left out: they look like survival, but {event} could mark "
            f"either the events or the censored. Say which with {declare}."
        ]
    codes = event_codes(data[event].values)
    survival = Survival(data[time].values.astype(float), np.asarray(codes))
    if not (events := int(survival.event[survival.known].sum())):
        return None, [f"{time} and {event} were left out: they record no event."]
    is_censored = survival.event == 0
    if is_censored.any() and not survival.known[is_censored].any():
        return None, [
            f"{time} and {event} were left out: no censored sample has a time, and the events "
            f"alone are a biased sample. Fill in the last follow-up, then use {declare}."
        ]
    notes = []
    if not is_declared(time, event):
        notes.append(
            f"{time} and {event} were read as survival, with {events} events. "
            f"If that is wrong, rename one of them, or use {declare}."
        )
    if events < _FEWEST_TRUSTED_EVENTS:
        notes.append(f"{event} records only {events} events, so Cox p-values are rough.")
    return survival, notes


def one_trait(data: xr.DataArray | xr.Dataset, name: str) -> tuple[str, Trait, list[str]]:
    """One trait's full name, values and cautions. Of two levels, the case stands for both."""
    if not isinstance(name, str):
        raise InputError(f"trait must name one of {some(trait_names(data), 10)}, not {name!r}.")
    found, cautions = read_traits(data, name)
    if not found:
        raise InputError(f"The trait {name} cannot be used. {' '.join(cautions)}")
    if len(found) > 2:
        raise InputError(f"{name} has several levels. Choose one of: {some(found, 12)}.")
    return (*found.popitem(), cautions)
