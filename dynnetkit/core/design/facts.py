"""State the five facts of a study's design, or settle them from the data.

What the user stated is kept in the attribute ``design``. The rest is settled from the values and
annotations whenever it is asked for, so it cannot go stale when the user changes those.
"""

import json
from dataclasses import dataclass, field
from typing import Any, Literal, TypeVar

import numpy as np
import pandas as pd
import xarray as xr

from dynnetkit.core.data import (
    check_either,
    find_trait,
    is_paired,
    label,
    labels,
    levels_of,
    trait_values,
)
from dynnetkit.core.design.roles import guess_batch, guess_control, guess_group, guess_subject
from dynnetkit.core.design.scale import SCALES, judge_scale
from dynnetkit.core.errors import InputError, check_choice, some

Data = TypeVar("Data", xr.DataArray, xr.Dataset)
# An annotation's name; None leaves the fact as it is, and False says that there is none.
Role = str | Literal[False] | None

FACTS = ("scale", "subject", "group", "control", "batch")
STATED = "stated"
_GUESSES = {"subject": guess_subject, "batch": guess_batch, "group": guess_group}


@dataclass(frozen=True, repr=False)
class Design:
    """The five facts, as ``dnk.design`` describes them."""

    scale: str
    subject: str | None
    group: str | None
    control: str | None
    batch: str | None
    origin: dict[str, str] = field(compare=False)

    def __repr__(self) -> str:
        values = {fact: getattr(self, fact) or "none" for fact in FACTS}
        width = max(map(len, values.values()))
        return "\n".join(f"{f:8} {values[f]:{width}}  ({self.origin[f]})" for f in FACTS)


def set_design(
    data: xr.DataArray,
    scale: str | None = None,
    subject: Role = None,
    group: Role = None,
    control: object = None,
    batch: Role = None,
) -> xr.DataArray:
    """State the study's design: the scale of its values, its subjects, groups and batches.

    Every analysis reads the design. What you do not state is guessed, and ``dnk.design`` shows the
    guesses. Pass ``False`` to say that there is no subject, group, control or batch.

    Parameters
    ----------
    data : xarray.DataArray
        Expression, or a time course.
    scale : {"counts", "linear", "log"}, optional
        Read counts, whole or not; linear values, such as TPM, FPKM or intensities; or values to
        use as given. Analyses normalise the first two.
    subject : str or False, optional
        The annotation that says which samples come from the same animal or person. The subject is
        the unit of evidence, so technical replicates belong here too.
    group : str or False, optional
        The annotation with the groups, or arms, that the study compares.
    control : object, optional
        The group that the others are compared with. Fold changes are case over control.
    batch : str or False, optional
        The annotation with the batches. Tests and modules allow for them.

    Returns
    -------
    xarray.DataArray
        The same values, with the design stated.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> expr = dnk.set_design(dnk.simulate.coexpression(), group="diet", control="chow")
    >>> dnk.design(expr).control
    'chow'
    """
    if not isinstance(data, xr.Dataset):
        data = check_either(data)
    if scale is not None:
        check_choice("scale", scale, SCALES)
        data = with_scale(data, scale, STATED)
    if "time" in data.dims:
        data, subject, group = _as_laid_out(data, subject, group)
    if group is not None and (group and find_trait(data, group, "group")) != design(data).group:
        data = _noting(data, control=None)  # it was one of the former groups
    for role, name in (("subject", subject), ("group", group), ("batch", batch)):
        if name is not None:
            column = None if name is False else _find_annotation(data, name, role)
            data = _noting(data, **{role: {"value": column, "origin": STATED}})
    if control is False:
        return _noting(data, control={"value": None, "origin": STATED})
    return data if control is None else _with_control(data, label(control))


def design(data: xr.DataArray | xr.Dataset) -> Design:
    """Show the study's design, as every analysis reads it, and where each fact came from.

    Parameters
    ----------
    data : xarray.DataArray or xarray.Dataset
        Expression, a time course, or a result.

    Returns
    -------
    Design
        Its ``scale`` is "counts", "linear" or "log". ``subject``, ``group`` and ``batch`` name
        annotations, and ``control`` one of the groups; each is None if there is none. ``origin``
        says, for each of the five, whether it was stated or how it was guessed.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> dnk.design(dnk.simulate.subnetworks()[0])
    scale    log        (judged from the values)
    subject  none       (none found)
    group    phenotype  (guessed from the annotations)
    control  control    (guessed from its name)
    batch    none       (none found)
    """
    if not isinstance(data, xr.DataArray | xr.Dataset):
        raise InputError(f"This needs expression data or a result, not a {type(data).__name__}.")
    notes, is_result = _notes(data), isinstance(data, xr.Dataset)
    columns = _columns(data)
    found: dict[str, tuple] = {"scale": _scale(data)}  # each fact, and its origin
    for role, guess in _GUESSES.items():
        note = notes.get(role)
        if note and (is_result or note["value"] is None or note["value"] in columns):
            found[role] = note["value"], note["origin"]
        else:
            taken = [name for name, _ in found.values()]
            name = guess({name: c for name, c in columns.items() if name not in taken})
            found[role] = name, "guessed from the annotations" if name else "none found"
    if isinstance(data, xr.DataArray) and "time" in data.dims:
        found |= _course_roles(data, found)

    group, note = found["group"][0], notes.get("control")
    levels = levels_of(columns[group]) if group in columns else []
    if note and (not levels or note["value"] in (None, *levels)):
        found["control"] = note["value"], note["origin"]
    else:
        control = guess_control(levels)
        found["control"] = control, "guessed from its name" if control else "none found"
    origin = {fact: found[fact][1] for fact in FACTS}
    return Design(**{fact: found[fact][0] for fact in FACTS}, origin=origin)


def scale_of(data: xr.DataArray) -> str:
    """The scale of the values as they are now."""
    return "log" if "normalized" in data.attrs else _scale(data)[0]


def with_scale(data: Data, scale: str, origin: str) -> Data:
    """``data`` with its scale settled, for as long as the values look as they do now."""
    look = judge_scale(data.values) if isinstance(data, xr.DataArray) else scale
    data = _noting(data, scale={"value": scale, "origin": origin, "look": look})
    data.attrs.pop("normalized", None)
    if scale == "log":
        data.attrs.pop("size_factors", None)
    return data


def with_guess(data: Data, role: str, column: str | None, origin: str) -> Data:
    """``data`` with a role that a reader settled."""
    return _noting(data, **{role: {"value": column, "origin": origin}})


def removed_effects(data: xr.DataArray | xr.Dataset) -> dict[str, bool]:
    """The annotations whose effects were taken out of the values, and which are categories."""
    return {n: kind for n, kind in _notes(data).get("removed", {}).items() if n in data.coords}


def with_removed(data: xr.DataArray, name: str, is_category: bool) -> xr.DataArray:
    """``data`` with a note that an effect was taken out, so that later tests count its cost."""
    return _noting(data, removed=removed_effects(data) | {name: is_category})


def settled(data: xr.DataArray | xr.Dataset) -> str:
    """The attribute ``design`` for a result of ``data``, with the guesses written out."""
    facts = design(data)
    known = {fact: getattr(facts, fact) for fact in FACTS}
    notes = {
        fact: {"value": value, "origin": facts.origin[fact]}
        for fact, value in known.items()
        if value is not None
    }
    return json.dumps(_notes(data) | notes)


def control_of(data: xr.DataArray | xr.Dataset, name: str) -> str | None:
    """The control among the values of any annotation, if it is known."""
    facts, levels = design(data), levels_of(data[name].values.ravel())
    if name == facts.group or (facts.origin["control"] == STATED and facts.control in levels):
        return facts.control if facts.control in levels else None
    return guess_control(levels)


def subjects_of(data: xr.DataArray | xr.Dataset) -> np.ndarray:
    """A number for each sample's subject. A sample without one is a subject of its own."""
    column = trait_values(data).get(design(data).subject or "")
    alone = np.arange(data.sizes["sample"])
    if column is None:
        return alone
    names = labels(column)
    return pd.factorize(np.where(names == "", -1 - alone, pd.factorize(names)[0]))[0]


def _notes(data: xr.DataArray | xr.Dataset) -> dict[str, Any]:
    return json.loads(data.attrs.get("design", "{}"))


def _noting(data: Data, **notes: object) -> Data:
    kept = {name: note for name, note in (_notes(data) | notes).items() if note is not None}
    return data.assign_attrs(design=json.dumps(kept))


def _columns(data: xr.DataArray | xr.Dataset) -> dict[str, np.ndarray]:
    """The annotations of the samples; in a time course, also those of single arrays."""
    return {
        str(name): coord.values.ravel()
        for name, coord in data.coords.variables.items()
        if name != "sample" and "sample" in coord.dims and set(coord.dims) <= {"sample", "time"}
    }


def _find_annotation(data: xr.DataArray | xr.Dataset, name: str, role: str) -> str:
    return (
        name if isinstance(name, str) and name in _columns(data) else find_trait(data, name, role)
    )


def _scale(data: xr.DataArray | xr.Dataset) -> tuple[str, str]:
    note = _notes(data).get("scale")
    if isinstance(data, xr.Dataset):
        return (note["value"], note["origin"]) if note else ("log", "not recorded")
    if note and ("normalized" in data.attrs or (note["value"], note["origin"]) == ("log", STATED)):
        return note["value"], note["origin"]
    look = judge_scale(data.values)
    if note and look in (note["value"], note.get("look")):
        return note["value"], note["origin"]
    if note and note["origin"] == STATED:
        # Attributes survive arithmetic, so the user may have taken logs since.
        if look == "log" and np.nanmax(data.values % 1, initial=0) > 0:
            raise InputError(
                f"The scale was stated as {note['value']!r}, but the values now look like logs. "
                'Say which they are: dnk.set_design(data, scale="log") if you took logs, or '
                f"scale={note['value']!r} again if you only chose some genes."
            )
        return note["value"], STATED
    return look, "judged from the values"


def _course_roles(course: xr.DataArray, found: dict[str, tuple]) -> dict[str, tuple]:
    """The subjects and arms of a time course are part of its layout."""
    roles: dict[str, tuple] = {}
    if found["subject"][0] is None and is_paired(course):
        roles["subject"] = "sample", "each sample is followed through time"
    if "group" not in course.coords:
        roles["group"] = None, "none found"
    elif found["group"][0] != "group":
        roles["group"] = "group", "the arms of the time course"
    return roles


def _as_laid_out(course: Data, subject: Role, group: Role) -> tuple[Data, Role, Role]:
    """Apply what can be changed in a time course that is laid out already."""
    if subject is False:
        course = course.assign_coords(paired=False)
    elif subject is not None and not is_paired(course):  # type: ignore[arg-type]
        raise InputError(
            "To follow subjects through time, name them when the course is made: "
            f"dnk.as_timecourse(expr, subject={subject!r})."
        )
    if group is False:
        course = course.drop_vars("group", errors="ignore")
    elif group is not None:
        arms = course[find_trait(course, group, "group")].variable
        course, group = course.assign_coords(group=arms), "group"
    return course, None if subject == "sample" else subject, group


def _with_control(data: Data, control: str) -> Data:
    facts, columns = design(data), _columns(data)
    holders = [name for name, values in columns.items() if control in levels_of(values)]
    if facts.group not in holders:
        is_open = facts.origin["group"] != STATED and "time" not in data.dims
        if is_open and len(holders) == 1:
            data = _noting(data, group={"value": holders[0], "origin": "it holds the control"})
        elif facts.group in columns:
            levels = some(levels_of(columns[facts.group]), 12)
            raise InputError(f"control={control!r} is not a value of {facts.group}: {levels}.")
        else:
            raise InputError(f"Say with group= which annotation holds the control {control!r}.")
    return _noting(data, control={"value": control, "origin": STATED})
