"""TODO."""

import numpy as np


def permutation_p_value(observed: np.ndarray | float, null: np.ndarray) -> np.ndarray:
    """(1 + the null values at least as large) / (1 + their number), for each observed value.

    With each permutation's maximum as ``null``, the p-values are family-wise.

    >>> permutation_p_value(np.array([9.0, 2.0]), np.array([1.0, 2.0, 3.0])).tolist()
    [0.25, 0.75]
    """
    observed = np.asarray(observed, float)
    # A tie that rounding has parted must still count against the finding.
    threshold = np.where(observed > 0, observed * (1 - 1e-9), observed * (1 + 1e-9))
    smaller = np.searchsorted(np.sort(null), threshold)
    return np.where(np.isnan(observed), np.nan, (1 + len(null) - smaller) / (1 + len(null)))
