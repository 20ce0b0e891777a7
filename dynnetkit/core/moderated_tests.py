"""Moderated tests of every gene, from values on any scale."""

import numpy as np
import xarray as xr

from dynnetkit.core.comparison import Comparison
from dynnetkit.core.design.facts import design, scale_of, with_scale
from dynnetkit.core.normalize import (
    check_counts,
    check_depth_is_known,
    fewest_reads,
    median_of_ratios,
    on_log_scale,
    well_measured,
)
from dynnetkit.core.results import recorded
from dynnetkit.core.stats.linear_model import Tests, linear_tests, precision_weights


def moderated_tests(expr: xr.DataArray, comparison: Comparison) -> tuple[Tests, xr.DataArray]:
    """Test the well-measured genes of (gene, sample) data; and give those genes, for ``finish``."""
    if scale_of(expr) != "counts":
        data = on_log_scale(expr)
        logs = comparison.unit_values(data.values)
        return linear_tests(logs, comparison.model, moderate=True), data

    check_depth_is_known(expr)
    check_counts(expr)
    factors = median_of_ratios(expr)
    kept, step = well_measured(expr.values / factors, fewest_reads(expr))
    data = with_scale(expr.isel(gene=kept), "counts", design(expr).origin["scale"])
    # The counts of a unit's samples are not added: each sample keeps an equal say.
    logs = comparison.unit_values(np.log2((data.values + 0.5) / factors))
    log_depth = comparison.unit_values(np.log2(factors)[None])
    weights = precision_weights(logs, log_depth, comparison.model)
    done = "Took log₂ counts with median-of-ratios size factors, and voom's precision weights."
    tests = linear_tests(logs, comparison.model, weights, moderate=True)
    return tests, recorded(data, step, done)
