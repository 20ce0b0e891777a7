"""How each gene of a time course changes from one time to another."""

import numpy as np
import xarray as xr

from dynnetkit.core.comparison import adjustment_of
from dynnetkit.core.data import arm_means, flattened
from dynnetkit.core.errors import InputError
from dynnetkit.core.stats.linear_model import linear_tests
from dynnetkit.core.stats.significance import false_discovery_rate
from dynnetkit.core.work import steps


def time_means(course: xr.DataArray) -> np.ndarray:
    """The mean over samples, as (gene, time). Arms of a design must not be averaged."""
    means = arm_means(course)
    if means.sizes["sample"] > 1:
        raise InputError(
            "The time course has several groups. Choose one, as in "
            f"course.sel(sample=course.group == {means['sample'].values.tolist()[-1]!r})."
        )
    return means.values[:, 0]


def change_fdr(course: xr.DataArray, earlier: np.ndarray) -> np.ndarray:
    """The FDR of each time after the first against its time in ``earlier``, as (gene, time).

    Each pair of times gets a moderated t test on logs, which allows for subjects and batches.
    """
    arrays, times = flattened(course), course["time"].values
    adjustment = adjustment_of(arrays)
    p_values = np.full((len(arrays), len(earlier)), np.nan)
    for place in steps(range(len(earlier)), "Testing each time"):
        pair = times[earlier[place]], times[place + 1]
        sides = [arrays["time"].values == time for time in pair]
        comparison = adjustment.compare(np.select(sides, [0.0, 1.0], np.nan)[None])
        if comparison is None or not all(side.any() for side in sides):
            continue
        if comparison.freedom[0] == 0 and adjustment.batch in adjustment.effects:
            raise InputError(
                f"The change from time {pair[0]:g} to {pair[1]:g} is confounded with "
                f"{adjustment.batch}. To go on anyway, use dnk.set_design(data, batch=False)."
            )
        logs = comparison.unit_values(arrays.values)
        p_values[:, place] = linear_tests(logs, comparison.model, moderate=True).p_value
    return false_discovery_rate(p_values)
