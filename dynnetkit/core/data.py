"""The data model: expression is a ``DataArray`` with dims (gene, sample).

A time course adds a ``time`` dim. Annotations are coordinates.
"""

from collections.abc import Collection, Hashable

import numpy as np
import pandas as pd
import xarray as xr

from dynnetkit.core.errors import InputError, some
from dynnetkit.core.stats.scaling import mean_and_sd

MOST_LEVELS = 12  # an annotation with more values is not a category


def check_expression(
    expr: object,
) -> xr.DataArray:
    """``expr`` as floats with dims (gene, sample), or an error that says what is wrong."""
    return check_array(expr, ("gene", "sample"), "dnk.as_expression")


def check_timecourse(
    course: object,
) -> xr.DataArray:
    """``course`` as floats with dims (gene, sample, time), sorted by its numeric times."""
    if isinstance(course, xr.DataArray) and set(course.dims) == {"gene", "sample"}:
        raise InputError(
            "This needs a time course. Make one with dnk.as_timecourse(expr, time=...)."
        )
    course = check_array(course, ("gene", "sample", "time"), "dnk.as_timecourse")
    if course["time"].dtype.kind not in "fiu" or not np.isfinite(course["time"].values).all():
        raise InputError(f"Times must be numbers, not {some(course['time'].values)}.")
    return course if course.indexes["time"].is_monotonic_increasing else course.sortby("time")


def is_paired(course: xr.DataArray) -> bool:
    """Whether each sample is one subject followed through time, as it is unless stated."""
    return bool(course.coords.get("paired", True))


def check_array(data: object, dims: tuple[str, ...], maker: str) -> xr.DataArray:
    """``data`` as finite or missing floats, uniquely labelled along ``dims`` in that order."""
    if not isinstance(data, xr.DataArray):
        raise InputError(
            f"The data must be an xarray.DataArray, not a {type(data).__name__}. "
            f"Make one with {maker}."
        )
    if set(data.dims) != set(dims):
        hint = "Choose one time with .sel(time=...)." if "time" in data.dims else f"Use {maker}."
        raise InputError(f"The data need dims {dims}, not {data.dims}. {hint}")
    if data.dtype.kind not in "fiub":
        raise InputError(f"The data hold {data.dtype} values, not numbers. Use {maker}.")
    for dim in dims:
        if data.sizes[dim] == 0:
            raise InputError(f"The data have no {dim}s.")
        if dim not in data.indexes:
            data = data.assign_coords({dim: np.arange(data.sizes[dim])})
        labels = data.indexes[dim]
        if labels.has_duplicates:
            repeated = some(labels[labels.duplicated()].unique())
            raise InputError(f"Each {dim} needs its own id, but these repeat: {repeated}.")

    data = data.transpose(*dims).astype(np.float64, copy=False)
    if (infinite := np.isinf(data.values)).any():
        place = zip(dims, np.argwhere(infinite)[0], strict=True)
        where = ", ".join(f"{dim} {data.indexes[dim][i]}" for dim, i in place)
        raise InputError(f"The value at {where} is infinite. Was the log of 0 taken?")
    return data


def label(value: object) -> str:
    """A value as a user would write it: 3.0 is "3", and a missing value is ""."""
    if isinstance(value, float | np.floating):
        return "" if np.isnan(value) else repr(float(value)).removesuffix(".0")
    return "" if value is None or value is pd.NA or value is pd.NaT else str(value)


def labels(values: np.ndarray) -> np.ndarray:
    """``label`` for each value."""
    return np.array([label(value) for value in values.ravel()], str).reshape(values.shape)


def levels_of(values: np.ndarray) -> list[str]:
    """The labels of the distinct values, in the values' order, without the missing one."""
    return list(filter(None, map(label, pd.Series(values).dropna().sort_values().unique())))


def gene_names(data: xr.DataArray | xr.Dataset) -> np.ndarray:
    """What to call each gene in a figure or sentence: its symbol if it has one, else its id."""
    ids = data["gene"].values.astype(str)
    if "symbol" not in data.coords:
        return ids
    symbols = data["symbol"].fillna("").values.astype(str)
    return np.where(symbols == "", ids, symbols)


def annotations(
    data: xr.DataArray | xr.Dataset, *dims: str, avoid: Collection[Hashable] = ()
) -> dict[Hashable, xr.Variable]:
    """The coordinates along ``dims``, to carry into a result.

    One whose name is in ``avoid``, because the result uses it, gets its dim as a prefix.
    """
    return {
        f"{coord.dims[0]}_{name}" if name in avoid else name: coord
        for name, coord in data.coords.variables.items()
        if coord.dims and set(coord.dims) <= set(dims)
    }


def trait_values(data: xr.DataArray | xr.Dataset) -> dict[str, np.ndarray]:
    """The annotations along ``sample``, by name."""
    notes = annotations(data, "sample")
    return {str(name): coord.values for name, coord in notes.items() if name != "sample"}


def trait_names(data: xr.DataArray | xr.Dataset) -> list[str]:
    """The names of the annotations along ``sample``."""
    return list(trait_values(data))


def find_trait(data: xr.DataArray | xr.Dataset, name: object, option: str) -> str:
    """The sample annotation that ``option=name`` means; letter case matters only in a tie."""
    known = trait_names(data)
    alike = [trait for trait in known if trait.casefold() == str(name).strip().casefold()]
    if name in known or len(alike) == 1:
        return str(name) if name in known else alike[0]
    there = f"They have: {some(known, 12)}." if known else "They have none: give a sample sheet."
    raise InputError(f"{option}={name!r} is not an annotation of the samples. {there}")


def select(data: xr.DataArray, like: xr.DataArray | xr.Dataset, dim: str) -> xr.DataArray:
    """``data`` at the labels that ``like`` has along ``dim``, in that order."""
    have, wanted = data.indexes[dim], like.indexes[dim]
    if have.equals(wanted):
        return data
    positions = have.get_indexer(wanted)
    if (positions < 0).any():
        raise InputError(
            f"The data lack the {dim}s {some(wanted[positions < 0])}; they have {some(have)}."
        )
    return data.isel({dim: positions})


def find_gene(data: xr.DataArray | xr.Dataset, query: str) -> int | None:
    """The position of the gene with this id or symbol; letter case matters only in a tie."""
    names = np.concatenate([data["gene"].values.astype(str), gene_names(data)])
    hits = np.flatnonzero(names == query.strip())
    if len(hits) == 0:
        hits = np.flatnonzero(np.strings.lower(names) == query.strip().lower())
    return int(hits[0]) % data.sizes["gene"] if len(hits) else None


def check_either(
    data: object,
) -> xr.DataArray:
    """``data`` as checked expression, or as a checked time course."""
    is_course = isinstance(data, xr.DataArray) and "time" in data.dims
    check = check_timecourse if is_course else check_expression
    return check(data)


def _array_numbers(course: xr.DataArray) -> np.ndarray:
    """For each (sample, time) place, the number of its array; -1 for padding.

    A baseline that the arms share is copied into each, and its copies have one number.
    """
    is_measured = ~np.isnan(course.values).all(axis=0)
    places = np.arange(is_measured.size).reshape(is_measured.shape)
    if "group" in course.coords and course["group"].dims == ("sample",):
        seen: dict[tuple, int] = {}
        first = course.isel(time=0)
        ids = first["array"].values if "array" in first.coords else np.zeros(len(places))
        for row in np.flatnonzero(is_measured[:, 0]).tolist():
            twin = seen.setdefault((ids[row], first.values[:, row].tobytes()), row)
            if course["group"].values[twin] != course["group"].values[row]:
                places[row, 0] = places[twin, 0]
    numbers = np.full(places.shape, -1)
    numbers[is_measured] = np.unique(places[is_measured], return_inverse=True)[1]
    return numbers


def flattened(data: xr.DataArray) -> xr.DataArray:
    """A time course as (gene, sample), with one sample for each measured array.

    ``time``, and for paired data ``subject``, become sample coordinates. A baseline that the arms
    share comes once, without a ``group``. Expression without times passes through.
    """
    if "time" not in data.dims:
        return data
    numbers = _array_numbers(data)
    found, first, copies = np.unique(numbers, return_index=True, return_counts=True)
    rows, columns = np.unravel_index(first[found >= 0], numbers.shape)
    notes = {
        name: (
            "sample",
            note.set_dims({d: data.sizes[d] for d in data.dims[1:]}).values[rows, columns],
        )
        for name, note in annotations(data, "sample", "time").items()
    }
    if (is_shared := copies[found >= 0] > 1).any():
        notes["group"] = "sample", np.where(is_shared, "", labels(notes["group"][1]))
    series, times = notes["sample"][1], notes["time"][1]
    if is_paired(data):
        notes.setdefault("subject", notes["sample"])
    ids = [f"{name} at {label(time)}" for name, time in zip(series, times, strict=True)]
    coords = annotations(data, "gene") | notes | {"sample": ids}
    values = data.values[:, rows, columns]
    return xr.DataArray(values, coords, ("gene", "sample"), name=data.name, attrs=data.attrs)


def with_arrays(data: xr.DataArray, values: np.ndarray) -> xr.DataArray:
    """``data`` with new values, which are laid out as in ``flattened(data)``."""
    if "time" not in data.dims:
        return data.copy(deep=False, data=values)
    numbers, padded = _array_numbers(data), np.full(data.shape, np.nan)
    padded[:, numbers >= 0] = values[:, numbers[numbers >= 0]]
    return data.copy(deep=False, data=padded)


def arm_means(course: xr.DataArray) -> xr.DataArray:
    """The mean of each time's replicates, as a course with one sample for each ``group``."""
    has_groups = "group" in course.coords and course["group"].dims == ("sample",)
    groups = course["group"].values.astype(str) if has_groups else np.full(course.shape[1], "mean")
    names, arm = np.unique(groups, return_inverse=True)
    # Sorting first keeps even the rounding independent of how replicates were numbered.
    means = [
        mean_and_sd(np.sort(course.values[:, arm == i], 1), axis=1)[0] for i in range(len(names))
    ]
    kept = {name: coord for name, coord in course.coords.items() if "sample" not in coord.dims}
    coords = kept | {"sample": names}
    return xr.DataArray(np.stack(means, axis=1), coords, course.dims, attrs=course.attrs)
