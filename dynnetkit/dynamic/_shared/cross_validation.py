"""Choose a sparsity and a smoothing by cross-validation."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache

import numpy as np

from dynnetkit.core.errors import check_number

FOLDS = 4
EMPTY = 1.0  # no edge survives this sparsity, as no correlation exceeds 1
SPARSITIES = tuple(round(0.64 / 2 ** (step / 2), 4) for step in range(15))
_CLEARLY = 2.5  # standard errors


def folds(runs: np.ndarray) -> list[np.ndarray]:
    """Which rows each fold holds out: every fourth run, so that all of time stays covered."""
    return [runs % FOLDS == fold for fold in range(FOLDS)]


def choose(
    gain: Callable[[float, float], np.ndarray],
    sparsity: float | None,
    smoothing: float | None,
    smoothings: Sequence[float],
    noise: float,
) -> tuple[float, float]:
    """Fill in whichever of ``sparsity`` and ``smoothing`` is ``None``.

    ``gain(sparsity, smoothing)`` is each held-out run's log likelihood less that under the empty
    network. The search climbs a grid, starting at the size ``noise`` of chance correlations. It
    then takes the sparsest network within a standard error of the top, or the empty network if
    even the top is not clearly better than that.
    """
    if sparsity is not None:
        check_number("sparsity", sparsity, 1e-3)
        if smoothing is not None:
            return float(sparsity), float(smoothing)
    down = SPARSITIES if sparsity is None else (float(sparsity),)
    across = smoothings if smoothing is None else (float(smoothing),)
    gain_at = cache(lambda i, j: gain(down[i], across[j]))

    def merit(place: tuple[int, int]) -> float:
        return gain_at(*place).mean()

    best, start = (int(np.abs(np.log(np.divide(down, noise))).argmin()), len(across) // 2), None
    while best != start:
        i, j = start = best
        # The diagonal is there because less smoothing calls for more sparsity.
        for step in [(-1, 0), (1, 0), (0, 1), (0, -1), (-1, -1), (1, 1)]:
            near = i + step[0], j + step[1]
            inside = 0 <= near[0] < len(down) and 0 <= near[1] < len(across)
            if inside and merit(near) > merit(best) + 1e-9:
                best = near
                break

    i, j = best
    if sparsity is None and not _exceeds(gain_at(*best), _CLEARLY):
        return EMPTY, float(across[j])
    while i > 0 and not _exceeds(gain_at(*best) - gain_at(i - 1, j), 1):
        i -= 1
    return down[i], float(across[j])


def account(
    given: Mapping[str, float | None], used: Sequence[float], smoothings: Sequence[float]
) -> str:
    """For the finding: which of the ``given`` sparsity and smoothing ``choose`` filled in."""
    chosen = [f"{name} {x:.3g}" for name, x in zip(given, used, strict=True) if given[name] is None]
    if not chosen:
        return ""
    sentence = f" Cross-validation chose {' and '.join(chosen)}."
    if [*given.values()][1] is None and used[1] == smoothings[-1]:
        sentence += " The data are best explained by one network that does not change."
    return sentence


def _exceeds(differences: np.ndarray, errors: float) -> bool:
    return bool(differences.mean() > errors * differences.std() / np.sqrt(len(differences)) + 1e-9)
