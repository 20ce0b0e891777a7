"""Choose the soft-threshold power by the scale-free topology criterion."""

from collections.abc import Callable, Iterable

import numpy as np
import xarray as xr

from dynnetkit.coexpression._wgcna.adjacency import multiply_by_power, power_grid, similarity
from dynnetkit.coexpression._wgcna.options import network_code
from dynnetkit.coexpression._wgcna.usable_genes import Usable, usable_part
from dynnetkit.core.compiled import kernel
from dynnetkit.core.errors import check_number
from dynnetkit.core.results import finish
from dynnetkit.core.stats.correlation import TILE
from dynnetkit.core.work import stream_blocks, upper_tiles

POWERS = range(1, 21)
TARGET_FIT = 0.85
BINS = 10
# The tree cut leaves most genes out if the median gene has less connectivity than this, both in
# all and for each gene of the network.
_LEAST_CONNECTIVITY, _LEAST_DENSITY = 5, 0.002
Tiles = Callable[[slice, slice], np.ndarray]


def soft_threshold(
    expr: xr.DataArray,
    powers: Iterable[float] = POWERS,
    *,
    network: str = "unsigned",
    correlation: str = "pearson",
    max_outliers: float = 1.0,
    target_fit: float = TARGET_FIT,
) -> xr.Dataset:
    """Choose WGCNA's soft-threshold power by the scale-free topology criterion.

    In a scale-free network, the share p(k) of genes with connectivity k falls as a power of k, so
    log p(k) against log k is a falling line. Higher powers fit that line better, but leave fewer
    connections. The suggestion is the lowest power whose fit reaches ``target_fit``. If none does,
    or if that power is high and starves the network (a median connectivity below 5, and below
    0.2% of the genes), it is the usual power for the number of samples.

    Parameters
    ----------
    expr : xarray.DataArray
        Expression with dims ``(gene, sample)``.
    powers : list of float, default range(1, 21)
        The powers to try; by default 1 to 20.
    network : {"unsigned", "signed", "signed hybrid"}, default "unsigned"
        An unsigned network also links genes that run opposite to each other. The other two do not.
    correlation : {"pearson", "spearman", "bicor"}, default "pearson"
        The correlation. Spearman's and the biweight midcorrelation (bicor) resist outlying samples.
    max_outliers : float, default 1.0
        For bicor, the largest share of samples on each side that may count as outliers.
    target_fit : float, default 0.85
        The signed R² that counts as scale-free.

    Returns
    -------
    xarray.Dataset
        The fit at each power.

        - ``suggested_power``: the power that ``modules`` uses by default.
        - ``fitting_power``: the lowest power that reaches ``target_fit``, or NaN.
        - ``r_squared(power)``: the signed R² of the line, negative where it rises.
        - ``slope(power)``, ``intercept(power)``: the line.
        - ``truncated_r_squared(power)``, ``log_log_r_squared(power)``: two more lenient fits, with
          a further term in k, and on log log(1 + k).
        - ``mean_connectivity(power)``, ``median_connectivity(power)``, ``max_connectivity(power)``,
          ``connectivity(power, gene)``: the genes' summed edge weights.
        - ``bin_connectivity(power, bin)``, ``bin_share(power, bin)``: the points k and p(k) that
          were fitted.

    References
    ----------
    Zhang B, Horvath S (2005). A general framework for weighted gene co-expression network analysis.
    Stat Appl Genet Mol Biol 4:17.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> scan = dnk.coexpression.soft_threshold(dnk.simulate.coexpression())
    >>> bool(scan.r_squared.sel(power=scan.suggested_power) >= 0.85)
    True
    """
    return scan_powers(usable_part(expr, correlation, max_outliers), network, powers, target_fit)


def scan_powers(
    usable: Usable,
    network: str,
    powers: Iterable[float] = POWERS,
    target_fit: float = TARGET_FIT,
    correlations: np.ndarray | None = None,
) -> xr.Dataset:
    """``soft_threshold`` on checked data, reusing the matrix of ``correlations`` if it is known."""
    check_number("target_fit", target_fit, 0, 1)
    grid = power_grid(powers)

    genes, samples = usable.values.shape
    tiles = usable.profiles.tile if correlations is None else lambda *tile: correlations[tile]
    connectivity = connectivity_by_power(tiles, genes, grid, network)
    variables = scan_variables(connectivity, "power")
    fit = variables["r_squared"][1]

    cautions = list(usable.cautions)
    suggested: float = _usual_power(samples, network)
    fitting = np.nan
    if (fit >= target_fit).any():
        first = np.argmax(fit >= target_fit)
        fitting, typical = grid[first], np.median(connectivity[first])
        finding = f"Power {fitting:g} is the lowest with R² ≥ {target_fit:g}."
        if fitting <= suggested or typical >= min(_LEAST_CONNECTIVITY, _LEAST_DENSITY * genes):
            suggested = fitting
        else:
            finding += (
                f" It leaves a median connectivity of only {typical:.2g}, so the suggestion is "
                f"{suggested}, the usual power for {samples} samples."
            )
    else:
        finding = f"No power reaches R² ≥ {target_fit:g}."
        cautions.append(
            f"No power gives a scale-free fit of {target_fit:g} (the best is {fit.max():.2f}), so "
            f"the suggestion is {suggested}, the usual power for {samples} samples and "
            f"{network} networks. A strong group or batch difference is a common cause."
        )
    result = xr.Dataset(
        {
            **variables,
            "connectivity": (("power", "gene"), usable.for_all_genes(connectivity.T).T),
            "fitting_power": fitting,
            "suggested_power": suggested,
        },
        coords={"power": grid, "gene": usable.expr["gene"].variable},
    )
    return finish(
        result,
        "coexpression.soft_threshold",
        data=usable.expr,
        parameters={"powers": grid, "network": network, "target_fit": target_fit}
        | usable.parameters,
        finding=finding,
        cautions=cautions,
    )


def _usual_power(samples: int, network: str) -> int:
    """The advice of WGCNA's authors for data that fit no power."""
    power = 9 if samples < 20 else 8 if samples < 30 else 7 if samples <= 40 else 6
    return 2 * power if network == "signed" else power


def connectivity_by_power(
    correlations: Tiles, genes: int, powers: np.ndarray, network: str
) -> np.ndarray:
    """Each gene's summed edge weights at each of the increasing ``powers``: (power, gene).

    One pass over tiles of correlations serves all powers, and the matrix is never stored.
    """
    code = network_code(network)
    increments = np.diff(powers.astype(float), prepend=0.0)

    def sums(tile: tuple[slice, slice]) -> tuple[np.ndarray, np.ndarray]:
        r = np.ascontiguousarray(correlations(*tile))
        return _sum_weights(r, increments, code, tile[0] == tile[1])

    return sum_over_tiles(sums, len(powers), genes, "Scanning powers")


def sum_over_tiles(
    sums: Callable[[tuple[slice, slice]], tuple[np.ndarray, np.ndarray]],
    levels: int,
    genes: int,
    description: str,
) -> np.ndarray:
    """Add up each upper tile's ``sums`` by row and by column into a (level, gene) array."""
    connectivity = np.zeros((levels, genes))
    tiles = upper_tiles(genes, TILE)
    for number, (by_row, by_column) in enumerate(stream_blocks(sums, tiles, description)):
        rows, columns = tiles[number]
        connectivity[:, rows] += by_row
        connectivity[:, columns] += by_column
    return connectivity


@kernel
def _sum_weights(
    r: np.ndarray, increments: np.ndarray, network: int, on_diagonal: bool
) -> tuple[np.ndarray, np.ndarray]:
    by_row = np.zeros((len(increments), r.shape[0]))
    by_column = np.zeros((len(increments), r.shape[1]))
    base, weight = np.empty(r.shape[1]), np.empty(r.shape[1])
    for i in range(len(r)):
        # A tile on the diagonal holds each pair twice, and each gene with itself.
        width = i if on_diagonal else r.shape[1]
        for j in range(width):
            base[j] = similarity(r[i, j], network)
            weight[j] = 1.0
        for step in range(len(increments)):
            multiply_by_power(weight[:width], base[:width], increments[step])
            total, column_sums = 0.0, by_column[step]
            for j in range(width):
                total += weight[j]
                column_sums[j] += weight[j]
            by_row[step, i] = total
    return by_row, by_column


def degree_distribution(connectivity: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean connectivity k and the share of genes p(k) in ten bins of equal width.

    An empty bin stays in, at its midpoint, as in R.
    """
    edges = np.linspace(connectivity.min(), connectivity.max(), BINS + 1)
    bins = np.searchsorted(edges[1:-1], connectivity)
    genes = np.bincount(bins, minlength=BINS)
    mean = np.bincount(bins, connectivity, BINS) / np.maximum(genes, 1)
    return np.where(mean > 0, mean, (edges[:-1] + edges[1:]) / 2), genes / len(connectivity)


def log_share(share: np.ndarray) -> np.ndarray:
    """log10 p(k), with an empty bin at -9."""
    return np.log10(share + 1e-9)


def fit_line(k: np.ndarray, share: np.ndarray) -> tuple[float, float, float]:
    """R², slope and intercept of log10 p(k) on log10 k. All zero if k does not vary."""
    if not _varies(k):
        return 0.0, 0.0, 0.0
    x, y = np.log10(k), log_share(share)
    (x_variance, covariance), (_, y_variance) = np.cov(x, y)
    slope = covariance / x_variance
    r_squared = slope * covariance / y_variance if y_variance > 0 else 0.0
    return r_squared, slope, y.mean() - slope * x.mean()


def truncated_fit(k: np.ndarray, share: np.ndarray) -> float:
    """Adjusted R² of log p(k) on log k and k: a power law whose tail falls exponentially."""
    y = log_share(share)
    if not _varies(k) or np.ptp(y) == 0:
        return 0.0
    terms = np.column_stack([np.ones(BINS), np.log10(k), k / k.max()])
    residuals = y - terms @ np.linalg.lstsq(terms, y)[0]
    return 1 - residuals.var() / y.var() * (BINS - 1) / (BINS - 3)


def _varies(k: np.ndarray) -> bool:
    return k.min() > 0 and np.ptp(k) > 1e-12 * k.max()


def scan_variables(connectivity: np.ndarray, dim: str) -> dict[str, tuple]:
    """What a scan reports about each row of ``connectivity``, as variables along ``dim``."""
    bins = np.array([degree_distribution(k) for k in connectivity])
    fit, slope, intercept = np.array([fit_line(k, share) for k, share in bins]).T
    # log log k needs k > 1, hence the shift.
    log_log, log_log_slope, _ = np.array([fit_line(np.log1p(k), share) for k, share in bins]).T
    return {
        "r_squared": (dim, -np.sign(slope) * fit),
        "slope": (dim, slope),
        "intercept": (dim, intercept),
        "truncated_r_squared": (dim, np.array([truncated_fit(k, share) for k, share in bins])),
        "log_log_r_squared": (dim, -np.sign(log_log_slope) * log_log),
        "mean_connectivity": (dim, connectivity.mean(axis=1)),
        "median_connectivity": (dim, np.median(connectivity, axis=1)),
        "max_connectivity": (dim, connectivity.max(axis=1)),
        "bin_connectivity": ((dim, "bin"), bins[:, 0]),
        "bin_share": ((dim, "bin"), bins[:, 1]),
    }
