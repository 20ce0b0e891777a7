"""The one rule that tells read counts, linear values and logs apart.

It reads quantiles, so that no single value decides.
"""

import numpy as np

SCALES = ("counts", "linear", "log")
LARGEST_LOG = 30  # log₂ of a billion
_VALUES_READ = 200_000
_LARGEST_MEDIAN_COUNT = 1e5  # whole numbers above this are intensities, such as LFQ


def judge_scale(values: np.ndarray, *, of_cells: bool = False) -> str:
    """Whether the values, with genes along the first axis, are "counts", "linear" or "log".

    Counts and linear values have a long tail upwards and none downwards. Counts are not negative,
    and many are whole: salmon and RSEM write fractions only for genes that share reads. All else
    counts as "log", and is used as given.
    """
    known = _some_values(values)
    positive = known[known > 0]
    if len(positive) == 0:
        return "log"
    middle, upper, top = np.quantile(positive, [0.5, 0.9, 0.99])
    low, has_negatives = np.quantile(known, 0.1), known.min() < 0
    is_skewed = top > 3 * middle and top > -10 * low
    is_whole = np.mean(positive == np.floor(positive)) > 0.3 and not has_negatives
    is_shallow = of_cells or (is_skewed and top >= 5 and len(positive) >= 500)
    if is_whole and middle < _LARGEST_MEDIAN_COUNT and (top >= 100 or is_shallow):
        return "counts"
    # Small values, such as ratios, are linear only if their tail is longer than that of any logs.
    has_long_tail = top > 3 * upper and not has_negatives and len(positive) >= 500
    return "linear" if is_skewed and (top > LARGEST_LOG or has_long_tail) else "log"


def zeros_are_gaps(values: np.ndarray, scale: str) -> bool:
    """Whether 0 means "not detected", as in proteomics: it lies far below every other value."""
    known = _some_values(values)
    if scale == "counts" or not known.any() or known.min() != 0:
        return False
    low, high = np.quantile(known[known > 0], [0.001, 0.999])
    if scale == "linear":
        return bool(low > 100)
    return bool(high > low > min(10, max(4, high - low)))


def log_offset(values: np.ndarray) -> float:
    """What to add to linear values before the log, so that noise near zero is not magnified.

    It is 1 in the usual units, such as TPM. Intensities less background show their noise in their
    negative values.
    """
    known = _some_values(values)
    if np.mean(known < 0) > 0.01:
        return float(f"{-np.median(known[known < 0]):.2g}")
    return float(f"{min(1, np.quantile(known[known > 0], 0.99) / 100):.2g}")


def _some_values(values: np.ndarray) -> np.ndarray:
    """The values of evenly spaced genes, without the missing ones."""
    some = values[:: values.size // _VALUES_READ + 1]
    return some[np.isfinite(some)]
