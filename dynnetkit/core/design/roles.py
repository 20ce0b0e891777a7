"""Recognise subjects, groups, controls and batches by what people call them."""

import re
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from dynnetkit.core.data import MOST_LEVELS, labels, levels_of

Columns = Mapping[str, np.ndarray]

_NUMBER = r"( ?(id|no|nr|num|number|name|code))?"
_SUBJECT = re.compile(
    rf"(subject|subj|patient|donor|individual|participant|person|volunteer|animal|mouse|rat){_NUMBER}"
)
_BATCH = re.compile(rf"(\w+ )*(batch|plate|lane|run|flow ?cell|slide){_NUMBER}")
_ID = re.compile(r"(\w+ )*(id|idx|index|barcode|accession)|(\w+ )?(no|nr|number)|rep(licate)?")
# In order of preference.
_GROUPS = (
    *("group", "arm", "condition", "treatment", "phenotype"),
    *("disease", "disease state", "diagnosis", "genotype", "class"),
)
_CONTROL_WORDS = {
    *("control", "controls", "ctrl", "ctl", "cntrl", "sictrl", "shctrl", "sgctrl", "scrambled"),
    *("untreated", "unstimulated", "unstim", "uninfected", "unexposed", "unaffected"),
    *("mock", "sham", "placebo", "vehicle", "veh", "dmso", "pbs", "saline", "ctr"),
    *("healthy", "wt", "wildtype", "pretreatment", "baseline"),
}
# These name a control only when they stand alone: "Pre" does, and "pre B cell" does not.
_CONTROL_NAMES = {
    *("normal", "wild type", "pre", "before", "naive", "air", "chow", "asymptomatic"),
    *("non treated", "not treated", "no treatment", "pre treatment", "none"),
}
_YES_OR_NO = ({"0", "1"}, {"false", "true"}, {"no", "yes"}, {"n", "y"})
_SUBJECT_IN_ID = re.compile(
    r"(?<![a-z\d])(pt|patient|donor|subject|subj|mouse|rat|animal)[ _-]?\d+(?!\d)", re.IGNORECASE
)
_TECHNICAL_REPLICATE = re.compile(r"[ _.-]((run|lane|tech|techrep)[ _]?\d+|L00\d)$", re.IGNORECASE)


def words(name: str) -> str:
    """A name in lower case, with spaces between its words.

    >>> words("PatientID"), words("seq_batch:ch1")
    ('patient id', 'seq batch')
    """
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", name.removesuffix(":ch1"))
    return " ".join(re.findall(r"[^\W_]+", spaced.lower()))


def is_subject_name(name: str) -> bool:
    """Whether a column is named like the animals or people that the samples come from."""
    return bool(_SUBJECT.fullmatch(words(name)))


def is_batch_name(name: str) -> bool:
    """Whether a column holds batches, plates or lanes, whose numbers are categories."""
    return bool(_BATCH.fullmatch(words(name))) and not words(name).startswith("number")


def is_id_name(name: str) -> bool:
    """Whether a column identifies samples or subjects, and so measures nothing."""
    return bool(_ID.fullmatch(words(name))) or is_subject_name(name)


def _is_control_name(level: str) -> bool:
    return words(level) in _CONTROL_WORDS | _CONTROL_NAMES


def guess_control(levels: Sequence[str]) -> str | None:
    """The one level that is named like a control, if there is exactly one."""
    spelt = [words(level) for level in levels]
    if len(levels) == 2 and set(spelt) in _YES_OR_NO:
        return levels[spelt.index(min(spelt))]
    whole = list(map(_is_control_name, levels))
    # In "PBS + LPS" or "non-healthy", the control's word is part of another group's name.
    partly = [
        bool(_CONTROL_WORDS & set(name.split())) and not {"non", "not"} & set(name.split())
        for name in spelt
    ]
    for matches in (whole, partly):
        if sum(matches) == 1 and len(levels) > 1:
            return levels[matches.index(True)]
    return None


def guess_subject(columns: Columns) -> str | None:
    """The column that is named like subjects, and in which some repeat."""
    for name, values in columns.items():
        if is_subject_name(name):
            levels = levels_of(values)
            # A column "mouse" may hold WT and KO, and "patient" yes and no.
            is_kind = len(levels) <= 3 and guess_control(levels) is not None
            if 1 < len(levels) < (labels(values) != "").sum() and not is_kind:
                return name
    return None


def guess_batch(columns: Columns) -> str | None:
    """The column that is named like batches, and has two samples or more for each on average."""
    named = sorted(filter(is_batch_name, columns), key=lambda name: "batch" not in words(name))
    return next((n for n in named if 1 < len(levels_of(columns[n])) <= len(columns[n]) / 2), None)


def guess_group(columns: Columns) -> str | None:
    """The column that is named like groups or else, the only one with a value like a control."""
    levels = {name: levels_of(values) for name, values in columns.items()}
    usable = [n for n in columns if 1 < len(levels[n]) <= min(MOST_LEVELS, len(columns[n]) - 1)]
    if named := [name for name in usable if words(name) in _GROUPS]:
        return min(named, key=lambda name: _GROUPS.index(words(name)))
    controlled = [
        name
        for name in usable
        if guess_control(levels[name]) and set(map(words, levels[name])) not in _YES_OR_NO
    ]
    plain = [name for name in controlled if any(map(_is_control_name, levels[name]))]
    return (plain or controlled)[0] if len(plain or controlled) == 1 else None


def run_side_by_side(times: np.ndarray, groups: np.ndarray) -> bool:
    """Whether groups are arms. A "condition" may only restate the time: "control", "6 h"."""
    table = pd.DataFrame({"time": times, "group": labels(groups)}).dropna()
    later = table[table["time"] > table["time"].min()]
    is_followed = later.groupby("group")["time"].nunique().median() > 1
    shared = (table.groupby("time")["group"].nunique() > 1).mean()
    return bool(shared >= 0.5 and (is_followed or later["time"].nunique() == 1))


def subjects_in(ids: Sequence[str]) -> np.ndarray | None:
    """The subjects in sample ids such as "Pt1_Pre" or "liver3_run2", if some repeat."""
    found = [match[0] for match in map(_SUBJECT_IN_ID.search, ids) if match]
    if len(found) < len(ids):
        found = [
            name[: tail.start()] for name in ids if (tail := _TECHNICAL_REPLICATE.search(name))
        ]
        found = [] if guess_control(sorted(set(found))) else found  # WT_run1 is no technical repeat
    return np.array(found, str) if len(found) == len(ids) > len(set(found)) > 2 else None


def groups_in(ids: Sequence[str]) -> np.ndarray | None:
    """The groups in sample ids such as "treated1" or "PBS_2h_a", if one is named like a control."""
    parts = [re.split(r"[ _.-]+", re.sub(r"\d+$", "", name)) for name in ids]
    for place in range(min(map(len, parts), default=0)):
        found = np.array([each[place] for each in parts], str)
        levels, sizes = np.unique(found, return_counts=True)
        is_text = all(level[:1].isalpha() for level in levels)
        is_repeated = len(levels) <= MOST_LEVELS and sizes.min() > 1
        if is_text and is_repeated and guess_control(levels.tolist()):
            return found
    return None
