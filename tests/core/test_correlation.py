import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dynnetkit.core.stats.correlation import Profiles


def awkward(seed, missing):
    """Heavy tails, ties, a gene whose MAD is zero, a constant gene, and gaps."""
    random = np.random.default_rng(seed)
    values = random.standard_t(3, (8, 15)).round(1)
    values[0, :11], values[1] = 0.3, 0.7
    values[2:6][random.random((4, 15)) < missing] = np.nan
    return values


def biweights(x, max_outliers):
    deviation = np.median(np.abs(x - np.median(x)))
    if deviation == 0:
        return x - x.mean() if np.ptp(x) else 0 * x
    u = (x - np.median(x)) / (9 * deviation)
    low, high = np.quantile(u, [max_outliers, 1 - max_outliers])
    u = np.where(u < 0, u / max(1, -2 * low), u / max(1, 2 * high))
    return (x - np.median(x)) * np.where(np.abs(u) < 1, (1 - u**2) ** 2, 0)


@given(
    st.integers(0, 10**6), st.sampled_from([0, 0.2, 0.6]), st.sampled_from(["pearson", "spearman"])
)
def test_equals_pandas_pairwise(seed, missing, method):
    values = awkward(seed, missing)
    expected = pd.DataFrame(values.T).corr(method, min_periods=3).to_numpy()
    np.testing.assert_allclose(Profiles(values, method).matrix(), expected, atol=1e-9)


@given(st.integers(0, 10**6), st.sampled_from([0, 0.3]), st.sampled_from([1, 0.1]))
def test_bicor_equals_its_definition(seed, missing, max_outliers):
    values = awkward(seed, missing)
    found = Profiles(values, "bicor", max_outliers=max_outliers).matrix()
    for i, j in np.ndindex(found.shape):
        shared = ~np.isnan(values[i] + values[j])
        a, b = (biweights(values[gene, shared], max_outliers) for gene in (i, j))
        scale = np.linalg.norm(a) * np.linalg.norm(b)
        expected = a @ b / scale if scale and shared.sum() > 2 else np.nan
        np.testing.assert_allclose(found[i, j], expected, atol=1e-9)


@pytest.mark.parametrize(
    ("name", "method", "max_outliers"),
    [("pearson", "pearson", 1), ("bicor", "bicor", 1), ("bicor_maxp0.1", "bicor", 0.1)],
)
def test_equals_r(liver, reference, name, method, max_outliers):
    found = Profiles(liver.values[:100], method, max_outliers=max_outliers).matrix()
    expected = reference(f"wgcna/{name}_first100.csv", index_col=0)
    np.testing.assert_allclose(found, expected, atol=1e-10)
