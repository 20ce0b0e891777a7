"""The time axis that the figures of a response share."""

from typing import Any

import holoviews as hv
import numpy as np
import xarray as xr

from dynnetkit.core.data import label
from dynnetkit.core.errors import InputError, count, some
from dynnetkit.core.stats.significance import FDR
from dynnetkit.plot._heatmap import image, named_axes
from dynnetkit.plot._style import DIVERGING, INK, Figure, styled, time_with_unit


def time_labels(data: xr.DataArray | xr.Dataset) -> list[str]:
    """Each time's stage, or else its number."""
    return [label(time) for time in data["stage" if "stage" in data.coords else "time"].values]


def time_title(data: xr.DataArray | xr.Dataset) -> str:
    """The axis's title, with the unit."""
    return "Stage" if "stage" in data.coords else time_with_unit(data)


def fdr_note(result: xr.Dataset) -> str:
    """The FDR of the tests at single times, and what it covers."""
    kind = "regulator" if "regulator" in result.dims else "gene"
    tests = result["fdr" if kind == "regulator" else "time_fdr"]
    rows = count(int(tests.notnull().any("time").sum()), kind)
    return f"FDR ≤ {FDR:g} over {rows} at all times{' in all arms' if 'arm' in result.dims else ''}"


def later_times(values: xr.DataArray) -> xr.DataArray:
    """Responses at the times that have any, without the first, where all are 0."""
    return values.dropna("time", how="all").isel(time=slice(1, None))


def position_of(values: xr.DataArray, time: float) -> int:
    """Where ``time`` is among the values' times."""
    if time not in (times := values["time"].values.tolist()):
        raise InputError(
            f"There is no response at time {time!r}. Use {some(map(label, times), 20)}."
        )
    return times.index(time)


def heatmap_in_time(
    values: xr.DataArray,
    names: np.ndarray,
    meaning: str,
    title: str,
    time: float | None,
    *marks: hv.Element,
    **options: Any,
) -> Figure:
    """(row, time) ``values`` on a scale around 0, with a frame around the column at ``time``."""
    reach = float(np.nanquantile(np.abs(values), 0.98)) if values.count() else 1.0
    parts = [image(values.values, meaning, cmap=DIVERGING, clim=(-reach, reach)), *marks]
    if time is not None:
        x, low = position_of(values, time), 0.5 - max(len(values), 1)
        corners = x + np.array([-0.5, 0.5, 0.5, -0.5, -0.5]), [0.5, 0.5, low, low, 0.5]
        parts.append(hv.Curve(corners, "column", "row").opts(color=INK, line_width=1.5))
    columns = time_labels(values)
    axes = named_axes(names, columns) | {"xrotation": 50 if max(map(len, columns)) > 4 else 0}
    return styled(hv.Overlay(parts), title, xlabel=time_title(values), ylabel="", **axes | options)
