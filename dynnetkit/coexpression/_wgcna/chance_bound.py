"""Could independent genes have made this module?

Among thousands of genes measured on few samples, some dozens always agree by chance, and the
tree cut finds them. This bounds the probability that *any* m of N independent genes follow
*any* profile with a mean squared correlation of v or more:

* If one profile reaches v, every profile within an angle t of it reaches x = v cos² t.
* For one fixed profile the genes' r² are independent, each Beta(1/2, (n - 2)/2). For any floor
  f, the m largest sum to at most m f + sum (r² - f)+, so by Chernoff's bound, for any tilt s,
  P(their mean >= x) <= exp(-s m (x - f)) E[exp(s (r² - f)+)]^N.
* Dividing by the share of all profiles that lie within t bounds the chance for any profile.

Correlations are taken on ranks, so that an outlying sample cannot make a module.
"""

from functools import lru_cache

import numpy as np
from scipy import special

_NEARNESS = 1 - np.geomspace(2e-3, 0.9, 24)  # the values of cos² t to try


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
