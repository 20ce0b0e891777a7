"""How each gene of a time course changes from one time to another."""

import numpy as np
import xarray as xr

from dynnetkit.core.data import arm_means, is_paired
from dynnetkit.core.errors import InputError
from dynnetkit.core.stats.significance import false_discovery_rate
from dynnetkit.core.stats.t_tests import paired_t, welch_t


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
    """The FDR of a t test of each time after the first against its time in ``earlier``."""
    values, test = course.values.swapaxes(1, 2), paired_t if is_paired(course) else welch_t
    return false_discovery_rate(test(values[:, 1:], values[:, earlier]).p_value)
