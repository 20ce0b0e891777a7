"""Expression with planted co-expression modules, and traits that follow them."""

from collections.abc import Sequence

import numpy as np
import xarray as xr

from dynnetkit.core.errors import InputError, check_number
from dynnetkit.core.work import Seed, seed_of


def coexpression(
    *,
    genes: int = 2000,
    samples: int = 100,
    modules: int = 8,
    background: float = 0.25,
    missing: float = 0.0,
    survival: bool = False,
    rng: Seed = 0,
) -> xr.DataArray:
    """Simulate log expression with planted co-expression modules, and traits that follow them.

    Each module's genes follow one hidden factor: gene = r × factor + √(1 − r²) × noise. r lies
    between 0.45 and, for hubs, 0.9. One gene in five runs against its module, and the factors come
    in correlated pairs.

    Parameters
    ----------
    genes : int, default 2000
        The number of genes.
    samples : int, default 100
        The number of samples.
    modules : int, default 8
        The number of planted modules.
    background : float, default 0.25
        The share of genes that are pure noise.
    missing : float, default 0.0
        The share of values that are NaN.
    survival : bool, default False
        Whether to add ``survival_time`` (months) and ``survival_event``. One SD of module 2's
        factor doubles the hazard.
    rng : int or numpy.random.Generator, default 0
        The seed. The same seed gives the same result.

    Returns
    -------
    xarray.DataArray
        Expression with the true module in ``planted(gene)``: 1 for the largest, and 0 for none.
        ``weight`` follows module 1, ``glucose`` opposes module 2, ``diet`` shifts module 3, and
        ``age`` follows nothing.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> dict(dnk.simulate.coexpression(genes=300, samples=40, modules=3).sizes)
    {'gene': 300, 'sample': 40}
    """
    check_number("genes", genes, 1, whole=True)
    check_number("samples", samples, 1, whole=True)
    check_number("modules", modules, 0, genes, whole=True)
    check_number("background", background, 0, 1)
    check_number("missing", missing, 0, 1)
    seed = seed_of(rng)
    random = np.random.default_rng(seed)

    shares = np.arange(1, modules + 1) ** -0.7
    ends = np.round(np.cumsum(shares) / (shares.sum() or 1) * genes * (1 - background))
    planted = random.permutation(np.searchsorted(ends, np.arange(genes), "right") + 1)
    planted[planted > modules] = 0

    # Row 0 belongs to the background, and the traits need rows 1 to 3.
    factors = random.normal(size=(max(modules, 3) + 1, samples))
    high_fat = random.permutation(samples) < samples / 2
    factors[3] = 0.7 * factors[3] + 0.7 * np.where(high_fat, 1, -1)
    for second in range(2, len(factors), 2):
        likeness = random.uniform(0.2, 0.65)
        factors[second] = (
            likeness * factors[second - 1] + np.sqrt(1 - likeness**2) * factors[second]
        )

    r = (0.45 + 0.45 * random.random(genes)) * random.choice([1, -1], genes, p=[0.8, 0.2])
    r = np.where(planted > 0, r, 0)[:, None]
    values = r * factors[planted] + np.sqrt(1 - r**2) * random.normal(size=(genes, samples))
    values = random.normal(8, 1.5, (genes, 1)) + random.uniform(0.4, 1.2, (genes, 1)) * values

    noise = random.normal(size=(3, samples))
    values[random.random(values.shape) < missing] = np.nan
    expr = xr.DataArray(
        values,
        dims=("gene", "sample"),
        coords={
            "gene": [f"G{i:0{len(str(genes))}}" for i in range(1, genes + 1)],
            "sample": [f"S{i:0{len(str(samples))}}" for i in range(1, samples + 1)],
            "planted": ("gene", planted),
            "weight": ("sample", np.round(35 + 3 * factors[1] + 3 * noise[0], 1)),
            "glucose": ("sample", np.round(400 - 30 * factors[2] + 50 * noise[1])),
            "age": ("sample", np.round(24 + 2 * noise[2])),
            "diet": ("sample", np.where(high_fat, "high fat", "chow")),
        },
        name="expression",
        attrs={"source": f"Simulated data with {modules} planted modules (seed {seed})"},
    )
    if not survival:
        return expr
    death, lost = random.exponential(24 / 2 ** factors[2]), random.uniform(12, 96, samples)
    return expr.assign_coords(
        survival_time=("sample", np.round(np.minimum(death, lost), 1)),
        survival_event=("sample", (death <= lost).astype(np.int64)),
    )


def coexpression_pair(
    *,
    genes: int = 2000,
    samples: int = 100,
    modules: int = 8,
    lost: Sequence[int] = (4,),
    rng: Seed = 0,
) -> tuple[xr.DataArray, xr.DataArray]:
    """Simulate two cohorts with the same genes, modules and traits, survival included.

    Parameters
    ----------
    genes : int, default 2000
        The number of genes.
    samples : int, default 100
        The number of samples in each cohort.
    modules : int, default 8
        The number of planted modules.
    lost : list of int, default (4,)
        The planted modules whose genes no longer move together in the second cohort.
    rng : int or numpy.random.Generator, default 0
        The seed. The same seed gives the same result.

    Returns
    -------
    tuple of xarray.DataArray
        Two cohorts, each as from ``coexpression``.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> first, second = dnk.simulate.coexpression_pair(genes=300, samples=40)
    >>> first.shape, second.shape
    ((300, 40), (300, 40))
    """
    check_number("samples", samples, 1, whole=True)
    seed = seed_of(rng)
    both = coexpression(genes=genes, samples=2 * samples, modules=modules, survival=True, rng=seed)
    for label in lost:
        check_number("Each of lost", label, 1, modules, whole=True)
    first, second = both[:, :samples].copy(), both[:, samples:].copy()
    undone = np.isin(both["planted"], lost)
    random = np.random.default_rng([seed, 1])
    second.values[undone] = random.permuted(second.values[undone], axis=1)
    return first, second


def module_gene_sets(expr: xr.DataArray, *, rng: Seed = 0) -> dict[str, list[str]]:
    """Make gene sets for simulated data: one for each planted module, and 20 random ones.

    Parameters
    ----------
    expr : xarray.DataArray
        Simulated data with ``planted(gene)``.
    rng : int or numpy.random.Generator, default 0
        The seed. The same seed gives the same result.

    Returns
    -------
    dict
        Each set's name, with its genes.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> list(dnk.simulate.module_gene_sets(dnk.simulate.coexpression(modules=2)))[:3]
    ['Pathway of planted module 1', 'Pathway of planted module 2', 'Random set 1']
    """
    if "planted" not in getattr(expr, "coords", ()):
        raise InputError("This needs data from dnk.simulate.coexpression.")
    random = np.random.default_rng(seed_of(rng))
    genes, planted = expr["gene"].values, expr["planted"].values

    def drawn(inside: np.ndarray) -> list[str]:
        return genes[random.random(len(genes)) < np.where(inside, 0.3, 0.02)].tolist()

    labels = range(1, planted.max() + 1)
    pathways = {f"Pathway of planted module {label}": drawn(planted == label) for label in labels}
    return pathways | {f"Random set {number}": drawn(planted < 0) for number in range(1, 21)}
