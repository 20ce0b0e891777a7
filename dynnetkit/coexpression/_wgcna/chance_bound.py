"""Could independent genes have made this module?

Among thousands of genes measured on few samples, some dozens always agree by chance, and the
tree cut finds them. This bounds the probability that *any* m of N independent genes follow
*any* profile with a mean squared correlation of v or more:

* If one profile reaches v, every profile within an angle t of it reaches x = v cos² t.
* For one fixed profile the genes' r² are independent, each Beta(1/2, (n - 2)/2). For any floor
  f, the m largest sum to at most m f + sum (r² - f)+, so by Chernoff's bound, for any tilt s,
  P(their mean >= x) <= exp(-s m (x - f)) E[exp(s (r² - f)+)]^N.
* Dividing by the share of all profiles that lie within t bounds the chance for any profile.

Correlations are taken on ranks, so that an outlying sample cannot make a module. Samples of one
subject are not independent, so a module is tested on the subjects' means and on the differences
within subjects, and must pass one of the two at half the level.
"""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import xarray as xr
from scipy import special

from dynnetkit.core.comparison import adjustment_of, membership, unit_means
from dynnetkit.core.design.facts import removed_effects, subjects_of
from dynnetkit.core.stats.correlation import Profiles

_NEARNESS = 1 - np.geomspace(2e-3, 0.9, 24)  # the values of cos² t to try


_FEWEST_SAMPLES = 4


class Stratum(NamedTuple):
    """Genes between subjects or within them, and how many independent samples that is worth."""

    view: Callable[[np.ndarray], np.ndarray]  # from (row, sample) values to those of the stratum
    ranks: Profiles
    samples: int


def strata_of(values: np.ndarray, data: xr.DataArray) -> list[Stratum]:
    """The strata of ``values``, whose samples are those of ``data``."""
    subjects, adjustment = subjects_of(data), adjustment_of(data)
    removed = [adjustment.effects[n] for n in removed_effects(data) if n in adjustment.effects]
    effects = np.nan_to_num(np.vstack([np.ones(len(subjects)), *removed]))

    def between(rows: np.ndarray) -> np.ndarray:
        return unit_means(rows, membership(subjects))

    def within(rows: np.ndarray) -> np.ndarray:
        return rows - between(rows)[:, subjects]

    strata, people = [], int(subjects.max()) + 1
    for view, size in ((between, people), (within, len(subjects) - people)):
        # Each removed effect costs a sample; the mean's is counted in the bound.
        samples = size + 1 - int(np.linalg.matrix_rank(view(effects), 1e-8))
        if samples >= _FEWEST_SAMPLES:
            strata.append(Stratum(view, Profiles(view(values), "spearman"), samples))
    return strata


def module_p_values(
    strata: Sequence[Stratum], groups: Sequence[np.ndarray], eigengenes: np.ndarray
) -> np.ndarray:
    """The bound for each group of genes, in the stratum where it is lowest."""
    p_value, sizes = np.ones(len(groups)), np.array([len(genes) for genes in groups])
    for view, ranks, samples in strata:
        directions = ranks.alike(view(eigengenes)).unit
        tightness = [
            np.mean((ranks.unit[genes] @ direction) ** 2)
            for genes, direction in zip(groups, directions, strict=True)
        ]
        bound = chance_bound(np.array(tightness), sizes, len(ranks), samples)
        p_value = np.minimum(p_value, len(strata) * bound)
    return p_value


def chance_bound(
    mean_r_squared: np.ndarray, sizes: np.ndarray, genes: int, samples: int
) -> np.ndarray:
    """An upper bound on each module's p-value, valid for the whole family of possible modules."""
    floor, tilt, log_moment = _log_moments(samples)
    half = (samples - 2) / 2
    # A lower bound on the share of profiles that near, which cannot underflow.
    log_share = half * np.log1p(-_NEARNESS) - np.log(half) - special.betaln(0.5, half)
    log_p = []
    for tightness, size in zip(mean_r_squared, sizes, strict=True):
        reach = tightness * _NEARNESS[:, None]
        log_fixed = (genes * log_moment - tilt * size * (reach - floor)).min(axis=1)
        log_p.append((log_fixed - log_share).min() + np.log(genes))  # the last term: any size m
    return np.exp(np.clip(log_p, -700, 0))


@lru_cache(maxsize=8)
def _log_moments(samples: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Floors f, tilts s and log E[exp(s (r² - f)+)] for every pair of them, by quadrature."""
    edges = np.linspace(0, 1, 401) ** 1.5
    r = (edges[:-1] + edges[1:]) / 2
    log_mass = special.log_softmax((samples - 4) / 2 * np.log1p(-(r**2)) + np.log(np.diff(edges)))
    floors = special.expit(np.linspace(np.log(0.05 / samples), 3, 40))
    floor, tilt = np.reshape(np.meshgrid(floors, samples * np.geomspace(0.02, 20, 24)), (2, -1))
    excess = (r**2 - floor[:, None]).clip(min=0)
    return floor, tilt, special.logsumexp(tilt[:, None] * excess + log_mass, axis=1)
