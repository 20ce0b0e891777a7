"""Time courses: arrays laid out as (gene, sample, time), where a sample is one series."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from dynnetkit.core.annotation import merge_equal
from dynnetkit.core.course_results import small_course
from dynnetkit.core.data import annotations, check_expression, find_trait, labels, trait_names
from dynnetkit.core.design.facts import STATED, Design, Role, set_design, with_guess
from dynnetkit.core.design.facts import design as design_of
from dynnetkit.core.design.roles import run_side_by_side
from dynnetkit.core.errors import InputError, count, some
from dynnetkit.core.memory import require_memory
from dynnetkit.core.results import recorded
from dynnetkit.io.expression import read_expression
from dynnetkit.io.safe_writing import PathLike
from dynnetkit.io.tables.names import TIME, unused_name
from dynnetkit.io.times import parse_times, times_in, unit_of


def read_timecourse(
    path: PathLike | Sequence[PathLike],
    samples: PathLike | pd.DataFrame | None = None,
    time: str = "time",
    subject: Role = None,
    group: Role = None,
    *,
    stages: Sequence[str] | None = None,
    scale: str | None = None,
    control: object = None,
    batch: Role = None,
    **options: Any,
) -> xr.DataArray:
    r"""Read a time course: ``read_expression`` followed by ``as_timecourse``.

    The times may be a column of the table, a column of the sample sheet, or part of the samples'
    names.

    Parameters
    ----------
    path : str or path or list of str or path
        The file, or a list of files.
    samples : str or path or pandas.DataFrame, optional
        A sample sheet with a row for each array.
    time : str, default "time"
        The annotation with the times, such as 2, "30 min" or "day 3". By default they may also be
        in the samples' names.
    subject : str or False, optional
        The annotation that says which samples come from the same animal or person. By default,
        that of ``dnk.design``; ``False`` says that other animals were measured at each time.
    group : str or False, optional
        The annotation that names the arms of the study. By default, that of ``dnk.design``;
        ``False`` pools them.
    stages : list of str, optional
        The order of times that are names, such as developmental stages.
    scale, control, batch : optional
        The rest of the study's design, as in ``set_design``.
    **options
        Further options of ``read_expression``.

    Returns
    -------
    xarray.DataArray
        A time course with dims ``(gene, sample, time)``.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> from pathlib import Path
    >>> _ = Path("course.csv").write_text("gene,0h_a,0h_b,2h_a,2h_b\nFos,1.5,1.2,4.0,4.4\n")
    >>> dnk.read_timecourse("course.csv").time.values.tolist()
    [0.0, 2.0]
    """
    columns = [name for name in (time, subject, group, batch) if name]
    expr = read_expression(path, samples, design=columns, scale=scale, **options)
    return as_timecourse(expr, time, subject, group, stages=stages, control=control, batch=batch)


# ren


def as_timecourse(
    expr: xr.DataArray | xr.Dataset,
    time: str = "time",
    subject: Role = None,
    group: Role = None,
    *,
    stages: Sequence[str] | None = None,
    scale: str | None = None,
    control: object = None,
    batch: Role = None,
) -> xr.DataArray:
    """Arrange expression as a time course, by the samples' time, subject and group.

    A subject that is followed through time becomes one ``sample``, and its technical replicates are
    averaged. Without subjects, different animals are taken to be measured at each time, and
    ``paired`` is False. A baseline that the arms share is copied into each. Uneven designs are
    padded with NaN.

    Parameters
    ----------
    expr : xarray.DataArray or xarray.Dataset
        Expression with dims ``(gene, sample)``. Or modules of a time course, or a result of
        ``dnk.response.regulators``: their eigengenes, or the activities of the first 30
        regulators, become the genes of a small course with the same design.
    time : str, default "time"
        The annotation with the times, such as 2, "30 min" or "day 3". By default they may also be
        in the samples' names.
    subject : str or False, optional
        The annotation that says which samples come from the same animal or person. By default,
        that of ``dnk.design``; ``False`` says that other animals were measured at each time.
    group : str or False, optional
        The annotation that names the arms of the study. By default, that of ``dnk.design``;
        ``False`` pools them.
    stages : list of str, optional
        The order of times that are names, such as developmental stages.
    scale, control, batch : optional
        The rest of the study's design, as in ``set_design``.

    Returns
    -------
    xarray.DataArray
        A time course with dims ``(gene, sample, time)``.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> import pandas as pd
    >>> frame = pd.DataFrame({"hour": [0, 0, 8], "mouse": list("aba"), "Fos": [1.5, 2.5, 6.0]})
    >>> course = dnk.as_timecourse(dnk.as_expression(frame, genes="columns"), "hour", "mouse")
    >>> course.sel(gene="Fos").values.tolist()
    [[1.5, 6.0], [2.5, nan]]
    """
    if isinstance(expr, xr.Dataset):
        return small_course(expr)
    if isinstance(expr, xr.DataArray) and "time" in expr.dims:
        raise InputError("This is a time course already.")
    expr = set_design(check_expression(expr), scale, subject, group, control, batch)
    time_name, written = _time_labels(expr, time)
    times, time_coords, cautions = _times(written, time_name, stages)
    facts, may_stack = design_of(expr), subject is None
    subject, group = (_role(expr, facts, role, times) for role in ("subject", "group"))
    design = pd.DataFrame({"time": times, "group": "", "subject": ""})
    used = {time_name}
    for role, name in (("group", group), ("subject", subject)):
        if name is not None:
            used.add(name)
            design[role] = labels(expr[name].values)
    if subject is None and may_stack and "series" in trait_names(expr):
        implied = design.assign(subject=labels(expr["series"].values))
        if not implied.duplicated().any():
            design, subject, used = implied, "series", used | {"series"}

    design = _share_baseline(design.dropna()) if group is not None else design.dropna()
    for role, name in (("group", group), ("subject", subject)):
        design = design if name is None else design[design[role] != ""]
    if lost := np.delete(expr["sample"].values, design.index).tolist():
        cautions.append(f"Arrays without a time, subject or group were left out: {some(lost)}.")
    if design["time"].nunique() < 2:
        raise InputError(f"A time course needs two times or more; {time_name} gives fewer.")
    arrays, done = expr.isel(sample=design.index.to_numpy()).drop_vars(used, errors="ignore"), []
    if subject is not None and (repeats := design.duplicated()).any():
        cell = design.groupby(list(design), sort=False).ngroup().to_numpy()
        (arrays, rule), design = merge_equal(arrays, "sample", cell), design[~repeats]
        done.append(f"Took the {rule} of the arrays of one {subject} at one time.")
        cautions.append(
            f"{count(int(repeats.sum()), 'array')} repeated a {subject} and time, and counted as "
            f"technical replicates: their {rule} was taken."
        )

    paired = subject is not None and bool(design.duplicated(["group", "subject"]).any())
    if not paired:
        if subject is not None:
            arrays = arrays.assign_coords({subject: ("sample", design["subject"].to_numpy(str))})
        design["subject"] = (design.groupby(["group", "time"]).cumcount() + 1).astype(str)
    course = _laid_out(arrays, design, time_coords, paired, has_groups=group is not None)
    if group is not None:
        origin = facts.origin["group"] + ("" if group == "group" else f": {group}")
        course = with_guess(course, "group", "group", origin)
    return recorded(course, *done, cautions=cautions)


def _role(expr: xr.DataArray, facts: Design, role: str, times: np.ndarray) -> str | None:
    """The design's subject or group, unless it is a guess that does not fit a time course."""
    name = getattr(facts, role)
    if name is None or facts.origin[role] == STATED:
        return name
    table = pd.DataFrame({"time": times, "value": labels(expr[name].values)}).dropna()
    later = table[table["time"] > table["time"].min()]
    if (later["value"] == "").any():
        return None  # arrays would be lost
    return name if role == "subject" or run_side_by_side(times, expr[name].values) else None


def _time_labels(expr: xr.DataArray, time: str) -> tuple[str, np.ndarray]:
    """The annotation that holds the times, and what it says of each array."""
    traits = trait_names(expr)
    if time == "time" and "time" not in map(str.casefold, traits):
        alike = [name for name in traits if TIME.fullmatch(name)]
        if not alike and (in_ids := times_in(labels(expr["sample"].values).tolist())):
            return "the samples' names", np.array(in_ids, str)
        time = alike[0] if len(alike) == 1 else time
    name = find_trait(expr, time, "time")
    return name, labels(expr[name].values)


def _times(
    written: np.ndarray, name: str, stages: Sequence[str] | None
) -> tuple[np.ndarray, xr.Dataset, list[str]]:
    """Each array's time (NaN if it has none), the coordinates along ``time``, and cautions."""
    distinct, cautions = [label for label in dict.fromkeys(written.tolist()) if label], []
    if stages is None and (parsed := parse_times(distinct)):
        numbers, unit = parsed
        unit = unit or next(filter(None, map(unit_of, re.findall("[A-Za-z]+", name))), None)
        axis = ("time", np.unique(list(numbers.values())), {"units": unit} if unit else {})
        coords = xr.Dataset(coords={"time": axis})
    else:
        order = distinct if stages is None else labels(np.array(stages, object)).ravel().tolist()
        if unknown := [label for label in distinct if label not in order]:
            raise InputError(f"stages= lacks {some(unknown)}. It must list: {some(distinct, 12)}.")
        if stages is None:
            cautions.append(
                f"{name} holds names, not times, so they were taken in the order of the data: "
                f"{some(order, 12)}. Pass stages=[...] to state the order."
            )
        numbers = {stage: float(place) for place, stage in enumerate(dict.fromkeys(order))}
        coords = xr.Dataset(coords={"time": [*numbers.values()], "stage": ("time", [*numbers])})
    return np.array([numbers.get(label, np.nan) for label in written]), coords, cautions


def _share_baseline(design: pd.DataFrame) -> pd.DataFrame:
    """Copy the first time into each arm, if it belongs to none of them."""
    is_first = design["time"] == design["time"].min()
    first, later = design[is_first], design[~is_first & (design["group"] != "")]
    arms = later["group"].unique()
    if later.empty or first["group"].isin(arms).any():
        return design
    copies = [
        first[
            first["subject"].isin(later["subject"][later["group"] == arm])
            | ~first["subject"].isin(later["subject"])
        ].assign(group=arm)
        for arm in arms
    ]
    return pd.concat([*copies, later])


def _laid_out(
    arrays: xr.DataArray, design: pd.DataFrame, times: xr.Dataset, paired: bool, has_groups: bool
) -> xr.DataArray:
    series = design[["group", "subject"]].drop_duplicates()
    series = series.iloc[np.argsort(pd.factorize(series["group"])[0], kind="stable")]
    times = times.sel(time=np.unique(design["time"]))
    row = pd.MultiIndex.from_frame(series).get_indexer(pd.MultiIndex.from_frame(design[[*series]]))
    place = row, times.indexes["time"].get_indexer(design["time"])
    shape = (len(series), times.sizes["time"])
    require_memory(8 * len(arrays) * shape[0] * shape[1], "The time course", "Round its times.")
    values = np.full((len(arrays), *shape), np.nan)
    values[:, place[0], place[1]] = arrays.values

    names = series["subject"] if paired else "replicate " + series["subject"]
    if has_groups and not (paired and names.is_unique):
        names = series["group"] + " " + series["subject"]
    coords = annotations(arrays, "gene", avoid=("time", "paired", "group", "stage", "array"))
    coords |= {"sample": xr.Variable("sample", names.to_numpy(str)), **times.variables}
    coords["paired"] = xr.Variable((), paired)
    if has_groups:
        coords["group"] = xr.Variable("sample", series["group"].to_numpy(str))
    if paired and not series["subject"].is_unique:  # one subject is in several arms
        coords["subject"] = xr.Variable("sample", series["subject"].to_numpy(str))
    notes = annotations(arrays, "sample", avoid=("group", "stage", "time"))
    notes.setdefault("array", notes.pop("sample"))
    for name, note in notes.items():
        cells = note.values if note.dtype.kind in "fiub" else labels(note.values)
        grid = (
            np.full(shape, "", cells.dtype) if cells.dtype.kind == "U" else np.full(shape, np.nan)
        )
        grid[place] = cells
        first = cells[np.unique(row, return_index=True)[1]]
        # Unpaired replicates are numbered arbitrarily, so nothing belongs to a whole sample.
        is_fixed = paired and name != "array" and (labels(first[row]) == labels(cells)).all()
        variable = (
            xr.Variable("sample", first) if is_fixed else xr.Variable(("sample", "time"), grid)
        )
        coords[unused_name(str(name), coords)] = variable
    dims = ("gene", "sample", "time")
    return xr.DataArray(values, coords, dims, name=arrays.name, attrs=arrays.attrs)
