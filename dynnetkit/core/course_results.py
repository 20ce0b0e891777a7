"""Results of a time course: laid out by (sample, time), or with one sample for each array."""

from collections.abc import Collection, Hashable

import numpy as np
import xarray as xr

from dynnetkit.core.data import annotations, flattened, with_arrays
from dynnetkit.core.design.facts import STATED, with_scale
from dynnetkit.core.errors import InputError, count
from dynnetkit.core.results import recorded

MOST_REGULATORS = 30


def layout_of(
    course: xr.DataArray | xr.Dataset, avoid: Collection[Hashable] = ()
) -> dict[Hashable, xr.Variable]:
    """The coordinates that say how a course is laid out, to carry into a result."""
    coords = annotations(course, "sample", "time", avoid=avoid)
    return coords | ({"paired": course["paired"].variable} if "paired" in course.coords else {})


def through_time(values: np.ndarray, course: xr.DataArray) -> np.ndarray:
    """Rows that are laid out as in ``flattened(course)``, as (row, sample, time)."""
    numbers = np.arange(values.shape[1], dtype=float)
    place = with_arrays(course, np.broadcast_to(numbers, (len(course), len(numbers)))).values[0]
    return np.where(np.isnan(place), np.nan, values[:, np.nan_to_num(place).astype(int)])


def by_array(result: xr.Dataset) -> xr.Dataset:
    """Modules of a time course as if they were of its arrays. Other results pass through."""
    eigengene = result.get("eigengene") if isinstance(result, xr.Dataset) else None
    if eigengene is None or "time" not in eigengene.dims:
        return result
    shape = result.sizes["sample"], result.sizes["time"]
    rows = eigengene.transpose(..., "sample", "time")
    values = rows.values.reshape(-1, *shape)
    stand_in = values if len(values) else np.arange(np.prod(shape), dtype=float).reshape(1, *shape)
    arrays = flattened(xr.DataArray(stand_in, layout_of(result), ("gene", "sample", "time")))
    flat = arrays.values[: len(values)].reshape(*rows.shape[:-2], arrays.shape[1])
    rest = result.drop_dims(["sample", "time"]).drop_vars("paired", errors="ignore")
    return rest.assign_coords(annotations(arrays, "sample")).assign(
        eigengene=(rows.dims[:-1], flat)
    )


def small_course(result: xr.Dataset) -> xr.DataArray:
    """A result's eigengenes or regulator activities, as the "genes" of a time course."""
    name = next((name for name in ("eigengene", "activity") if name in result), None)
    if name is None or result[name].ndim < 3:
        raise InputError(
            "Only modules of a time course, or a result of dnk.response.regulators, can be made "
            "into a time course."
        )
    if name == "eigengene":
        names, step = result["module_color"].values, "Took the modules' eigengenes as genes."
        if len(names) == 0:
            raise InputError("There are no modules to make a time course of.")
    else:
        total, result = result.sizes["regulator"], result.isel(regulator=slice(MOST_REGULATORS))
        names = result["regulator"].values
        step = f"Took the activities of {len(names)} of {count(total, 'regulator')} as genes."
    values = result[name].transpose(..., "sample", "time").values.copy()
    kept = ("source", "citation", "preprocessing", "design")
    course = xr.DataArray(
        values,
        {"gene": names, **layout_of(result)},
        ("gene", "sample", "time"),
        name,
        {key: result.attrs[key] for key in kept if key in result.attrs},
    )
    return recorded(with_scale(course, "log", STATED), step)
