"""Put read counts and linear values on the log scale on which every analysis works."""

import json
import math

import numpy as np
import xarray as xr

from dynnetkit.core.data import flattened, labels, trait_values, with_arrays
from dynnetkit.core.design.facts import STATED, design, scale_of, with_scale
from dynnetkit.core.design.scale import LARGEST_LOG, log_offset, zeros_are_gaps
from dynnetkit.core.errors import InputError, check_number, count, some
from dynnetkit.core.results import recorded
from dynnetkit.core.stats.scaling import centre

FEWEST_READS = 10
_PRIOR_READS = 2
_FEWEST_SHARED_GENES = 10
# Depth is what most genes have in common. Among a few chosen genes, that is their response.
_FEWEST_GENES = {"counts": 50, "linear": 100}

_WHOLE_LIBRARY = 5000


def on_log_scale(data: xr.DataArray, *, keep_genes: bool = False) -> xr.DataArray:
    """Checked data as logs, corrected for depth, and without barely measured genes.

    Logs are returned as they are. Otherwise the attribute ``normalized`` marks the values, and
    holds a caution for the result if their scale was a guess.
    """
    if "normalized" in data.attrs:
        return data
    data = with_gaps(data)
    facts = design(data)
    if facts.scale == "log":
        return data
    if facts.scale == "counts":
        check_depth_is_known(data)
        logs = counts_as_logs(data, 0 if keep_genes else fewest_reads(data))
        guess = "The values look like read counts, so log₂ counts per million were analysed."
    else:
        logs = _linear_as_logs(data, keep_genes)
        guess = "The values do not look logged, so their log₂ was analysed."
    guess += " If that is wrong, state the scale with dnk.set_design."
    origin = facts.origin["scale"]
    logs = with_scale(logs, facts.scale, origin)
    return logs.assign_attrs(normalized="" if origin == STATED else guess)


def fewest_reads(counts: xr.DataArray) -> float:
    """The reads that make a gene well measured. Metacells are shallow, and ask for fewer."""
    return float(counts.attrs.get("fewest_reads", FEWEST_READS))


def as_logs(data: xr.DataArray) -> xr.DataArray:
    """The outcome of a preprocessing step, marked so that nothing logs it again."""
    return with_scale(data, "log", "normalised by a preprocessing step")


def with_gaps(data: xr.DataArray) -> xr.DataArray:
    """``data`` with its zeros missing, if they mean "not detected"."""
    facts = design(data)
    is_as_given = (facts.scale, facts.origin["scale"]) == ("log", STATED)
    if is_as_given or not zeros_are_gaps(data.values, scale_of(data)):
        return data
    is_zero = data.values == 0
    note = (
        f"{is_zero.sum():,} zeros lie far below all other values, so they were taken as not "
        "detected, and count as missing."
    )
    return recorded(data.copy(data=np.where(is_zero, np.nan, data.values)), note, cautions=[note])


def check_depth_is_known(counts: xr.DataArray) -> None:
    """Refuse counts of so few genes that depth cannot be told from biology."""
    if len(counts) < _FEWEST_GENES["counts"] and _remembered(flattened(counts)) is None:
        raise InputError(
            f"These look like read counts, and {count(len(counts), 'gene')} cannot show how deeply "
            "each sample was sequenced. Apply dnk.preprocess.log_cpm to the whole table, and then "
            'choose genes. If they are not counts, use dnk.set_design(data, scale="linear").'
        )


def median_of_ratios(arrays: xr.DataArray) -> np.ndarray:
    """Each sample's size factor: its median ratio to the genes' geometric means."""
    if (factors := _remembered(arrays)) is not None:
        return factors
    values = arrays.values
    seen = values > 0
    if empty := arrays["sample"].values[~seen.any(axis=0)].tolist():
        raise InputError(f"{some(empty)} has no reads. Drop it with dnk.preprocess.drop_samples.")
    shared = seen.all(axis=1)
    if shared.sum() >= _FEWEST_SHARED_GENES:
        logs = np.log(values[shared])
        return np.exp(np.median(logs - logs.mean(axis=1, keepdims=True), axis=0))
    logs = np.log(np.where(seen, values, np.nan)[seen.any(axis=1)])
    return np.exp(np.nanmedian(logs - np.nanmean(logs, axis=1, keepdims=True), axis=0))


def remembering_depth(data: xr.DataArray) -> xr.DataArray:
    """``data`` with the size factors of all its genes, for when only some genes are left."""
    scale, arrays = scale_of(data), flattened(data)
    if scale == "log" or len(data) < _FEWEST_GENES[scale] or not (arrays.values > 0).any(0).all():
        return data
    factors = dict(zip(_array_ids(arrays), median_of_ratios(arrays).tolist(), strict=True))
    noted = data.assign_attrs(size_factors=json.dumps(factors))
    return with_scale(noted, scale, design(data).origin["scale"])


def _remembered(arrays: xr.DataArray) -> np.ndarray | None:
    factors, ids = json.loads(arrays.attrs.get("size_factors", "{}")), _array_ids(arrays)
    return np.array([factors[name] for name in ids]) if factors.keys() >= set(ids) else None


def _array_ids(arrays: xr.DataArray) -> list[str]:
    """The samples' ids as they were before any time course was made of them."""
    ids = labels(arrays["sample"].values).tolist()
    earlier = labels(trait_values(arrays).get("array", arrays["sample"].values)).tolist()
    return earlier if len(set(earlier)) == len(ids) else ids


def well_measured(
    corrected: np.ndarray, least: float, min_samples: int | None = None, unit: str = " reads"
) -> tuple[np.ndarray, str]:
    """The mask of genes that reach ``least`` in enough samples, and that step in words."""
    samples = corrected.shape[1]
    if min_samples is None:
        min_samples = min(samples, max(2, math.ceil(samples / 10)))
    check_number("min_samples", min_samples, 0, samples, whole=True)
    kept = (corrected >= least).sum(axis=1) >= (min_samples if least else 0)
    rule = f"{least:g}{unit} in {count(min_samples, 'sample')}"
    if not kept.any():
        raise InputError(f"No gene has {rule}. Lower min_count in dnk.preprocess.log_cpm.")
    return kept, f"Kept the {kept.sum():,} of {count(len(kept), 'gene')} with at least {rule}."


def counts_as_logs(
    counts: xr.DataArray, min_count: float, min_samples: int | None = None
) -> xr.DataArray:
    """log₂ counts per million of the well-measured genes."""
    arrays = flattened(counts)
    check_counts(arrays)
    corrected = arrays.values / median_of_ratios(arrays)
    kept, step = well_measured(corrected, min_count, min_samples)
    depth = np.exp(np.log(np.nansum(corrected, axis=0)).mean())
    logs = with_arrays(counts, np.log2((corrected + _PRIOR_READS) / depth * 1e6))
    done = "Turned read counts into log₂ counts per million, with median-of-ratios size factors."
    return recorded(logs.isel(gene=kept), done, step)


def check_counts(arrays: xr.DataArray) -> None:
    """Refuse values that cannot be read counts."""
    values = arrays.values
    is_logged = scale_of(arrays) == "log" and np.nanmax(values % 1, initial=0) > 0
    if (values < 0).any() or (is_logged and np.nanmax(values) < 2 * LARGEST_LOG):
        raise InputError("These values are negative or small fractions, so they are not counts.")


def _linear_as_logs(data: xr.DataArray, keep_genes: bool) -> xr.DataArray:
    arrays, done = flattened(data), []
    if not (arrays.values > 0).any():
        raise InputError('No value is above 0, so the scale cannot be "linear".')
    values, offset = np.maximum(arrays.values, 0), log_offset(arrays.values)
    kept = np.ones(len(values), bool)
    if len(values) >= _FEWEST_GENES["linear"] or _remembered(arrays) is not None:
        factors = median_of_ratios(arrays)
        is_whole = len(values) >= _WHOLE_LIBRARY or _remembered(arrays) is not None
        if is_whole or _is_depth(values + offset, factors):
            values = values / factors
            done.append("Corrected for library size, with median-of-ratios size factors.")
        if not keep_genes:
            kept, step = well_measured(values, offset, unit="")
            done.append(step)
    negatives = ", with negative values as 0" if (arrays.values < 0).any() else ""
    done.append(f"Took log₂(value + {offset:g}){negatives}.")
    return recorded(with_arrays(data, np.log2(values + offset)).isel(gene=kept), *done)


def _is_depth(values: np.ndarray, factors: np.ndarray) -> bool:
    """Whether the size factors explain part of most genes, as depth does and a module does not."""
    logs = np.log(values)
    before, after = centre(logs).squares, centre(logs - np.log(factors)).squares
    return bool(np.mean(after < 0.9 * before) > 0.6)
