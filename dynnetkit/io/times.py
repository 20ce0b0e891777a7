"""Times as people write them (0.5h, 30 min, T10, day 2) as numbers in one unit."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from dynnetkit.core.errors import InputError, some

_SECONDS = {"s": 1, "min": 60, "h": 3600, "d": 86400, "weeks": 604800, "months": 2629800}
_SPELLINGS = {
    "s": "s|secs?|seconds?",
    "min": "m|mins?|minutes?",
    "h": "h|hrs?|hours?|hp[if]",
    "d": "d|days?|dp[if]",
    "weeks": "w|wks?|weeks?",
    "months": "mo|months?",
}
UNIT = "|".join(_SPELLINGS.values())
_NUMBER = r"\d+(?:[.,p]\d+)?|\.\d+"  # 0p5 is how a file's name may spell 0.5
_TIME = re.compile(
    rf"(?:(?:t|tp|time(?:[ _]?point)?|x)|(?P<before>{UNIT}|zt|ct|e))?[ _=]*"
    rf"(?P<number>[-+]?(?:{_NUMBER})(?:e[-+]\d+)?)[ _.]*(?P<after>{UNIT})?",
    re.IGNORECASE,
)
# Hours of zeitgeber and circadian time, and embryonic days.
_CLOCKS = {"zt": "h", "ct": "h", "e": "d"}


def _within(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![a-z\d])(?:{pattern})(?![a-z\d])", re.IGNORECASE)


# Within an id, "m", "s", "d" and "w" before a number are more likely a mouse, sample or donor.
_PLAINLY = rf"(?:{_NUMBER})[ _.]?(?:{UNIT})|(?:t|tp|time|day|week|hour|zt|ct)[ _]?(?:{_NUMBER})"
_AFTER_A_WORD = rf"(?:{_NUMBER})(?:h|hrs?|hp[if]|min|d|days?|dp[if])|(?-i:ZT|CT|Day)(?:{_NUMBER})"
_EMBRYONIC = _within(r"(?P<time>(?-i:[EP])\d+(?:\.\d+)?)")  # and postnatal days
_INITIAL = _within(rf"(?P<time>[dwh](?:{_NUMBER}))")
# Each is tried on all ids, from the surest. The group "time" is the part that states it.
_IN_IDS = (
    _within(rf"(?P<time>{_PLAINLY})"),
    _within(rf"(?:[a-z]+?(?={_AFTER_A_WORD}))??(?P<time>{_PLAINLY})"),  # salt2h
    re.compile(rf"(?<![A-Z]{{2}})(?P<time>[ZC]T(?:{_NUMBER}))"),  # liverCT18a
    _EMBRYONIC,
    _INITIAL,
)


def unit_of(word: str) -> str | None:
    """The unit that ``word`` spells, if any."""
    spelling = (unit for unit, spelt in _SPELLINGS.items() if re.fullmatch(spelt, word, re.I))
    return next(spelling, None)


def times_in(ids: Sequence[str]) -> list[str] | None:
    """The part of each sample's id that states its time, if all have one.

    >>> times_in(["liver_30min_rep2", "salt2h_1", "8"]), times_in(["GSM1234", "GSM1235"])
    (['30min', '2h', '8'], None)
    """
    for pattern in _IN_IDS:
        found = [_time_in(sample, pattern) for sample in ids]
        if not all(found):
            continue
        if pattern is _EMBRYONIC:  # P1 and P2 alone are patients
            is_meant = any(time.startswith("E") for time in found)
        elif pattern is _INITIAL:  # D1 and D2 are donors, unless there is a D0
            is_meant = any(re.fullmatch(r".0+", time) for time in found)
        else:
            is_meant = True
        if is_meant:
            return found
    return None


def arms_in(ids: Sequence[str]) -> np.ndarray | None:
    """The words that differ beside the times in ids such as "salt2h_1" and "cold2h_1".

    They are arms if they have replicates at a time; otherwise they may name the replicates.
    """
    if (times := times_in(ids)) is None:
        return None
    rests = (sample.replace(time, " ", 1) for sample, time in zip(ids, times, strict=True))
    words = [re.findall(r"[^\W\d_]{2,}", rest) for rest in rests]
    common = set.intersection(*map(set, words))
    arms = [" ".join(word for word in each if word not in common) for each in words]
    sizes = list(Counter(zip(arms, times, strict=True)).values())
    return np.array(arms, str) if len(set(arms) - {""}) > 1 and np.median(sizes) > 1 else None


def _time_in(sample: str, pattern: re.Pattern[str]) -> str:
    if _TIME.fullmatch(sample) and not re.match(r"[smwdhe][ _]?\d", sample, re.IGNORECASE):
        return sample
    found = [match["time"] for match in pattern.finditer(sample)]
    return found[0] if len(found) == 1 else ""


def parse_times(labels: Sequence[str]) -> tuple[dict[str, float], str | None] | None:
    """Each distinct label's number, and their unit; None if the labels are not times.

    >>> parse_times(["0", "30 min", "1h", "day 2", "2.5 hours"])
    ({'0': 0.0, '30 min': 0.5, '1h': 1.0, 'day 2': 48.0, '2.5 hours': 2.5}, 'h')
    """
    labels = list(dict.fromkeys(labels))
    # In day-1, day-2... the dash divides; beside day0 or day1 it is a minus sign.
    is_dashed = all(re.match(r"[A-Za-z]+-", label) for label in labels)
    matches = {x: _TIME.fullmatch(x.replace("-", " ", int(is_dashed))) for x in labels}
    times = {label: match for label, match in matches.items() if match}
    if 2 * len(times) <= len(labels):
        return None
    if len(times) < len(labels):
        raise InputError(
            f"These are not times like {next(iter(times))}: "
            f"{some(repr(label) for label in labels if label not in times)}. "
            "Correct them, or give the order of all the labels as stages=[...]."
        )
    numbers = {
        label: float(re.sub("[,pP]", ".", match["number"])) for label, match in times.items()
    }
    words = {label: (match["after"] or match["before"] or "") for label, match in times.items()}
    units = {label: unit_of(word) or _CLOCKS.get(word.lower()) for label, word in words.items()}
    uses = Counter(unit for unit in units.values() if unit)
    if not uses:
        return numbers, None
    bare = [label for label in labels if not units[label] and numbers[label]]
    if bare and len(uses) > 1:
        raise InputError(f"The times {some(bare)} need a unit, as others are in {some(uses)}.")
    unit = max(uses, key=lambda unit: (uses[unit], _SECONDS[unit]))
    scale = {label: _SECONDS[units[label] or unit] / _SECONDS[unit] for label in labels}
    return {label: round(numbers[label] * scale[label], 10) for label in labels}, unit


def stacked_series(times: np.ndarray) -> np.ndarray | None:
    """Each row's series, from 1, if time keeps rising and starting again; otherwise None."""
    starts = np.flatnonzero(np.diff(times, prepend=np.inf) <= 0)
    lengths = np.diff(starts, append=len(times))
    if np.isnan(times).any() or len(starts) < 2 or lengths.min() < 2:
        return None
    is_restart = (times[starts] == times.min()).all()
    return np.repeat(np.arange(len(starts)) + 1.0, lengths) if is_restart else None
