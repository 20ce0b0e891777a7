"""The univariate linear model (ULM) of regulator activity, and its test against random targets."""

import numpy as np
from scipy import sparse, special

from dynnetkit.core.comparison import membership


@np.errstate(invalid="ignore", divide="ignore")
def slope_t(weights: sparse.csr_array, values: np.ndarray) -> np.ndarray:
    """The t of the slope of each column of ``values`` (gene, column) on each regulator's weights.

    With r their correlation over the n genes that have a value, t = r sqrt((n − 2) / (1 − r²)).
    """
    is_present = ~np.isnan(values)
    genes = is_present.sum(axis=0)
    centred = np.where(is_present, values - np.nansum(values, axis=0) / genes, 0)
    spread = weights.power(2) @ is_present - (weights @ is_present) ** 2 / genes
    r = weights @ centred / np.sqrt(spread * (centred**2).sum(axis=0))
    return r * np.sqrt((genes - 2) / np.maximum(1 - r**2, 1e-20))


@np.errstate(invalid="ignore", divide="ignore")
def random_target_z(
    weights: sparse.csr_array, values: np.ndarray, chance: np.ndarray
) -> np.ndarray:
    """How far each regulator's targets lie from as many random genes, drawn by their ``chance``.

    Each value becomes the normal score of its rank among such genes. A weighted sum of those is
    normal however heavy the values' tails are, so its mean and variance stand for all shuffles of
    the targets, and one extreme target cannot carry a regulator.
    """
    scores = np.zeros(values.shape)
    for column, present in enumerate(~np.isnan(values.T) & (chance > 0)):
        place = np.unique(values[present, column], return_inverse=True)[1]
        mass = np.bincount(place, chance[present])
        scores[present, column] = special.ndtri((np.cumsum(mass) - mass / 2) / mass.sum())[place]

    # Genes with equal chances form a class, and only the classes' sums are needed.
    levels, place = np.unique(chance, return_inverse=True)
    classes = membership(place)
    genes, sums, squares = classes.sum(axis=1), classes @ scores, classes @ scores**2

    def moments(share: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The mean and the sum of squared deviations, with each class counted by ``share``."""
        mean = share @ sums / np.maximum(share @ genes, 1e-12)[:, None]
        return mean, share @ squares - mean * (share @ sums)

    sizes = np.diff(weights.indptr)[:, None]
    drawn = _inclusion(levels, genes, sizes)
    (mean, scatter), (_, of_drawing) = moments(drawn), moments(drawn * (1 - drawn))
    total = weights.sum(axis=1)[:, None]
    unevenness = weights.power(2).sum(axis=1)[:, None] - total**2 / sizes
    variance = (total / sizes) ** 2 * of_drawing + unevenness * scatter / sizes
    return (weights @ scores - total * mean) / np.sqrt(variance)


def _inclusion(chances: np.ndarray, genes: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """How likely a gene of each class is among ``sizes`` distinct ones: 1 − exp(−rate × chance)."""
    rate = np.zeros(sizes.shape)
    for _ in range(20):  # Newton's method, which rises to the root
        missed = np.exp(-rate * chances)
        rate += (sizes - ((1 - missed) @ genes)[:, None]) / (missed * chances @ genes)[:, None]
    return -np.expm1(-rate * chances)
