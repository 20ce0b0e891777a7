"""Recognise the two sample annotations that together record survival.

A censored time is only a lower bound, so correlating genes with it, or with the event alone,
gives wrong answers. Pairs are known by their names and values: ``survival_time`` with
``survival_event``, ``time`` with ``status``, ``OS.time`` with ``OS``, ``OS_MONTHS`` with
``OS_STATUS``, and the like.
"""

import re

import numpy as np
import pandas as pd
import xarray as xr

from dynnetkit.core.data import trait_values

_TIME = re.compile(r"time|days?|weeks?|months?|years?|survival|surv|follow.?up")
_EVENT = re.compile(
    r"event|status|stat$|dead|death|died|deceased|vital|relapsed?|recurrence|cens(or(ed|ing)?)?"
)
# Words that may stand in either name without telling one endpoint from another.
_FILLER = {"to", "in", "of", "last", "overall", "os", "fu", "is", "indicator", "observed", "t", "e"}
_ENDPOINTS = {"os", "pfs", "pfi", "dfs", "dfi", "dss", "rfs", "efs", "dmfs"}
_HAPPENED = {"dead", "deceased", "died", "death", "event", "relapse", "recurred", "yes", "true"}
_CENSORED = {"alive", "living", "censored", "no", "false"}


def survival_pairs(data: xr.DataArray | xr.Dataset) -> dict[str, tuple[str, str]]:
    """The names of each (time, event) pair along ``sample``, by the name of the survival trait.

    >>> import dynnetkit as dnk
    >>> survival_pairs(dnk.simulate.coexpression(genes=10, survival=True))
    {'survival': ('survival_time', 'survival_event')}
    """
    columns = trait_values(data)
    events = [
        name
        for name, values in columns.items()
        if (_EVENT.search(name.lower()) or name.lower() in _ENDPOINTS)
        and event_codes(values) is not None
    ]
    times = [
        name
        for name, values in columns.items()
        if _TIME.search(name.lower()) and name not in events and is_duration(values)
    ]
    pairs: dict[str, tuple[str, str]] = {}
    # Names made by ``as_survival`` are settled first, so that a guess cannot take their place.
    candidates = [(time, event) for time in times for event in events]
    for time, event in sorted(candidates, key=lambda pair: not is_declared(*pair)):
        is_free = not {time, event} & {name for pair in pairs.values() for name in pair}
        if is_free and (is_declared(time, event) or _stem(time) == _stem(event)):
            name = time.removesuffix("_time") if is_declared(time, event) else _stem(time)
            is_taken = name in pairs or (name in columns and name not in (time, event))
            pairs[f"{time}, {event}" if is_taken else name] = time, event
    return pairs


def is_declared(time: str, event: str) -> bool:
    """Whether the names are ``<trait>_time`` and ``<trait>_event``, which leave no doubt."""
    return time.endswith("_time") and event == time.removesuffix("_time") + "_event"


def _stem(name: str) -> str:
    """What is left of a name without its words for time and event: the endpoint, if any."""
    words = re.findall(r"[a-z0-9]+", _TIME.sub(" ", _EVENT.sub(" ", name.lower())))
    return " ".join(word for word in words if word not in _FILLER) or "survival"


def is_duration(column: np.ndarray) -> bool:
    """Whether the values are finite numbers, none negative."""
    values = pd.Series(column).infer_objects()
    known = values.dropna()
    return values.dtype.kind in "fiu" and bool(len(known) and known.between(0, 1e300).all())


def event_codes(column: np.ndarray) -> np.ndarray | None:
    """1 for an event, 0 for censoring and NaN for unknown; ``None`` if the values are not such.

    Understood are 0/1, 1/2 (as in R), booleans, words such as "dead" and "alive", and "1:DEAD".
    """
    values = pd.Series(column).infer_objects()
    values = values.where(values != "")
    levels = set(values.dropna())
    if levels == {1, 2}:
        return values.to_numpy(float, na_value=np.nan) - 1
    codes = {}
    for level in levels:
        word = str(level).strip().lower().split(":")[0].removesuffix(".0")
        if word not in _HAPPENED | _CENSORED | {"0", "1"}:
            return None
        codes[level] = float(word == "1" or word in _HAPPENED)
    return values.map(codes).to_numpy(float, na_value=np.nan) if codes else None
