"""The linear model behind every test of genes or eigengenes against the study's design.

All rows are fitted at once by weighted least squares; a missing value has weight 0. Variances are
moderated by empirical Bayes (Smyth 2004), and counts get precision weights (Law 2014).
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import special

from dynnetkit.core.stats.scaling import centre
from dynnetkit.core.work import run_blocks, spans

_CELLS_PER_BLOCK = 60_000
_NOTHING = 1e-10  # a share of a sum of squares that is only rounding error
_OUTLIER_LEVEL = 0.01  # the chance that a row without outliers is thought to have one
_MOST_OUTLIERS = 3


@dataclass(frozen=True)
class Model:
    """value = block effect + nuisance effects + tested effects + error, over independent units.

    Units are sorted by block: subjects if the test is within them, else batches, else one block.
    """

    tested: np.ndarray  # (effect, unit)
    nuisance: np.ndarray  # (effect, unit)
    blocks: np.ndarray  # each unit's block, numbered from 0

    @property
    def starts(self) -> np.ndarray:
        return np.flatnonzero(np.diff(self.blocks, prepend=-1))


class Fit(NamedTuple):
    """Least squares for each row. What a row cannot estimate is NaN."""

    effect: np.ndarray  # (row, effect)
    unscaled_error: np.ndarray  # (row, effect): the standard error if the variance were 1
    explained: np.ndarray  # the sum of squares of the tested effects
    tested_freedom: np.ndarray
    unexplained: np.ndarray  # the residual sum of squares
    freedom: np.ndarray
    outlier: np.ndarray  # the unit that lies far out if nothing is tested, or -1
    residuals: np.ndarray  # (row, unit), weighted

    @property
    def variance(self) -> np.ndarray:
        return self.unexplained / np.where(self.freedom > 0, self.freedom, np.nan)


class Tests(NamedTuple):
    """The tests of each row: t for each effect, and F for all of them together."""

    effect: np.ndarray  # (row, effect)
    standard_error: np.ndarray  # (row, effect)
    t: np.ndarray  # (row, effect)
    f: np.ndarray
    freedom: np.ndarray  # of the residuals, with those of the prior
    partial_correlation: np.ndarray  # with the first effect
    model_p_value: np.ndarray  # of F, on all the units
    p_value: np.ndarray  # the largest with and without the row's outliers
    effect_p_value: np.ndarray  # (row, effect): the same for each t


def linear_tests(
    values: np.ndarray, model: Model, weights: np.ndarray | None = None, *, moderate: bool
) -> Tests:
    """Test each row, and again without its outliers, so that one sample cannot make a finding.

    The moderated variance is s̃² = (d₀ s₀² + d s²) / (d₀ + d), on d + d₀ degrees of freedom. Without
    ``weights``, the prior s₀² follows the row's mean; weights have taken that trend out already.
    """
    fit = fit_rows(values, model, weights)
    prior, prior_freedom = np.zeros(len(values)), 0.0
    if moderate:
        level = centre(values).mean[:, 0] if weights is None else np.zeros(len(values))
        prior, prior_freedom = prior_variance(fit.variance, fit.freedom, level)
    most = max(fit.freedom.sum(), 1)
    test = _tests(fit, prior, prior_freedom, most)

    p_value, effect_p_value = test.p_value.copy(), test.effect_p_value.copy()
    rows, kept = np.arange(len(values)), np.ones((1, 1)) if weights is None else weights
    for removed in range(_MOST_OUTLIERS):
        if not (has_one := fit.outlier >= 0).any():
            break
        kept = np.broadcast_to(kept, (len(rows), values.shape[1]))[has_one]
        rows = rows[has_one]
        kept[np.arange(len(rows)), fit.outlier[has_one]] = 0
        effects, fit = fit.tested_freedom[has_one], fit_rows(values[rows], model, kept)
        again = _tests(fit, prior[rows], prior_freedom, most)
        # A group of one outlier shows nothing. A small group whose samples all lie far out does.
        counts = (fit.tested_freedom == effects) | (removed == 0)
        for ours, new in ((p_value, again.p_value), (effect_p_value, again.effect_p_value)):
            ours[rows[counts]] = np.maximum(ours[rows], np.nan_to_num(new, nan=1))[counts]
        fit = fit._replace(outlier=np.where(counts, fit.outlier, -1))
    return test._replace(p_value=p_value, effect_p_value=effect_p_value)


@np.errstate(invalid="ignore", divide="ignore")
def _tests(fit: Fit, prior: np.ndarray, prior_freedom: float, most_freedom: float) -> Tests:
    variance = prior
    if np.isfinite(prior_freedom):
        variance = (prior_freedom * prior + fit.unexplained) / (prior_freedom + fit.freedom)
    # A constant row has nothing to test, and a perfect fit is as good as rounding allows.
    total = fit.explained + fit.unexplained
    variance = np.where(total > 0, np.maximum(variance, 1e-30 * total), np.nan)
    freedom = np.minimum(fit.freedom + prior_freedom, most_freedom)
    freedom = np.where(freedom > 0, freedom, np.nan)
    error = fit.unscaled_error * np.sqrt(variance)[:, None]
    t, f = fit.effect / error, fit.explained / fit.tested_freedom / variance
    each = 2 * special.stdtr(freedom[:, None], -np.abs(t))
    p_value = each[:, 0] if t.shape[1] == 1 else special.fdtrc(fit.tested_freedom, freedom, f)
    r = np.sign(fit.effect[:, 0]) * np.sqrt(fit.explained / total)
    return Tests(fit.effect, error, t, f, freedom, r, p_value, p_value, each)


def fit_rows(values: np.ndarray, model: Model, weights: np.ndarray | None = None) -> Fit:
    """Weighted least squares of each row of ``values`` (row, unit)."""
    rows = max(1, _CELLS_PER_BLOCK // values.shape[1])

    def fit(some: slice) -> Fit:
        is_present = ~np.isnan(values[some])
        if weights is not None:
            own = np.where(is_present, weights[some], 0)
        else:
            # Rows without gaps share their weights, so the design is worked out once for all.
            own = np.ones((1, values.shape[1])) if is_present.all() else is_present.astype(float)
        return _fit(np.where(is_present, values[some], 0), own, model)

    parts = run_blocks(fit, spans(len(values), rows) or [slice(0)], "Fitting linear models")
    return Fit(*map(np.concatenate, zip(*parts, strict=True)))


def _dot(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.einsum("...i,...i->...", a, b)


@np.errstate(invalid="ignore", divide="ignore")
def _fit(values: np.ndarray, weights: np.ndarray, model: Model) -> Fit:
    """Take the blocks' means out, then the nuisance effects by Gram–Schmidt, and fit the rest."""
    root, starts = np.sqrt(weights), model.starts
    block_weight = np.add.reduceat(weights, starts, axis=1)
    per_weight = np.where(block_weight > 0, 1 / block_weight, 0)
    basis: list[np.ndarray] = []

    def adjusted(x: np.ndarray, rounding: float = _NOTHING) -> np.ndarray:
        means = np.add.reduceat(weights * x, starts, axis=1) * per_weight
        rest = (x - (means if len(starts) == 1 else means[:, model.blocks])) * root
        for direction in basis:
            rest -= _dot(rest, direction)[:, None] * direction
        rest[_dot(rest, rest) <= rounding * _dot(weights * x, x)] = 0
        return rest

    freedom = (weights > 0).sum(axis=1) - (block_weight > 0).sum(axis=1)
    leverage = weights * per_weight[:, model.blocks]
    for column in model.nuisance:
        rest = adjusted(column)
        length = np.sqrt(_dot(rest, rest))[:, None]
        basis.append(np.where(length > 0, rest / length, 0))
        freedom, leverage = freedom - (length[:, 0] > 0), leverage + basis[-1] ** 2

    rest = adjusted(values, _NOTHING**2)
    tested = np.stack([adjusted(column) for column in model.tested], axis=1)
    products = _dot(tested[:, :, None], tested[:, None])
    if len(model.tested) == 1:
        inverse = np.where(products > 0, 1 / products, 0)
    else:
        inverse = np.linalg.pinv(products, _NOTHING, hermitian=True)
    estimable = np.einsum("...ij,...ji->...i", inverse, products)  # 1 if it can be estimated
    rank = np.broadcast_to(estimable.sum(axis=1).round(), len(values))
    agreement = _dot(tested, rest[:, None])
    effect = _dot(inverse, agreement[:, None])
    residuals = rest - np.einsum("...k,...ki->...i", effect, tested)
    unknown = np.where(estimable > 1 - 1e-6, 0, np.nan)
    error = np.sqrt(np.einsum("...ii->...i", inverse)) + unknown
    return Fit(
        effect + unknown,
        np.broadcast_to(error, effect.shape),
        _dot(effect, agreement),
        rank,
        _dot(residuals, residuals),
        freedom - rank,
        _outlier(rest, leverage, np.broadcast_to(freedom, len(values))),
        residuals,
    )


def _outlier(residuals: np.ndarray, leverage: np.ndarray, freedom: np.ndarray) -> np.ndarray:
    """The unit that holds more of a row's variance than chance allows, or -1.

    The residuals are those without the tested effects, where a sample that is extreme in a trait
    too cannot hide on the fitted line. Each one's share is Beta(1/2, (d − 1)/2).
    """
    shares = residuals**2 * np.where(leverage < 1 - 1e-8, 1 / (1 - leverage), 0)
    worst = shares.argmax(axis=1)
    share = shares[np.arange(len(worst)), worst] / _dot(residuals, residuals)
    d, place = np.unique(freedom, return_inverse=True)
    limit = 1 - special.betaincinv((d - 1) / 2, 0.5, _OUTLIER_LEVEL / (d + 1))
    return np.where((share > limit[place]) & (freedom > 2), worst, -1)


def prior_variance(
    variance: np.ndarray, freedom: np.ndarray, level: np.ndarray
) -> tuple[np.ndarray, float]:
    """The prior s₀² at each row's ``level`` of expression, and d₀, from the moments of log s²."""
    known = np.isfinite(variance) & np.isfinite(level)
    if known.sum() < 3 or not (typical := np.median(variance[known])) > 0:
        return np.zeros(len(variance)), 0.0
    half = freedom[known] / 2
    logs = (
        np.log(np.maximum(variance[known], 1e-5 * typical)) - special.digamma(half) + np.log(half)
    )
    terms = 1 + sum(len(logs) >= enough for enough in (3, 6, 30))
    trend, terms = smooth(level[known], logs, terms)
    spread = ((logs - trend(level[known])) ** 2).sum() / (len(logs) - terms)
    sizes, place = np.unique(half, return_inverse=True)
    excess = spread - special.polygamma(1, sizes)[place].mean()
    expected = trend(np.nan_to_num(level))
    if excess <= 0:  # the variances differ no more than by chance
        return np.exp(expected), np.inf

    from scipy.optimize import brentq  # slow to import

    half_prior = brentq(lambda d: special.polygamma(1, d) - excess, 1e-6, 1 + 2 / excess)
    return np.exp(expected + special.digamma(half_prior) - np.log(half_prior)), 2 * half_prior


def smooth(x: np.ndarray, y: np.ndarray, terms: int) -> tuple[Callable, int]:
    """The least-squares natural spline with knots at quantiles of x, and its number of terms.

    Beyond the ends of x it stays level.
    """
    from scipy.interpolate import CubicSpline  # slow to import

    knots = np.unique(np.quantile(x, np.linspace(0, 1, terms)))
    if len(knots) < 2 or np.ptp(knots) < 1e-8:
        return lambda at: np.full(np.shape(at), y.mean()), 1
    basis = CubicSpline(knots, np.eye(len(knots)), bc_type="natural")
    spline = CubicSpline(knots, np.linalg.lstsq(basis(x), y)[0], bc_type="natural")
    return lambda at: spline(np.clip(at, knots[0], knots[-1])), len(knots)


def precision_weights(logs: np.ndarray, log_depth: np.ndarray, model: Model) -> np.ndarray:
    """Voom's weights: one over the variance that is usual at each value's fitted log count.

    ``logs + log_depth`` are the log counts, as (row, unit).
    """
    fit = fit_rows(logs, model)
    level = centre(logs).mean[:, 0] + log_depth.mean()
    known = fit.variance > 0
    if known.sum() < 10:
        return np.ones(logs.shape)
    trend, _ = smooth(level[known], np.log(fit.variance[known]), min(8, int(known.sum()) // 10 + 1))
    grid, step = np.linspace(level[known].min(), level[known].max() + 1e-9, 2048, retstep=True)
    fitted = np.nan_to_num(logs - fit.residuals + log_depth)
    return np.exp(-trend(grid))[
        ((fitted - grid[0]) / step + 0.5).astype(int).clip(0, len(grid) - 1)
    ]
