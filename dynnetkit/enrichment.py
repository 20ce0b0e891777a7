"""Which gene sets hold more of a gene list than chance would give?"""

from collections.abc import Iterable

import numpy as np
import xarray as xr

from dynnetkit.core.data import gene_names
from dynnetkit.core.errors import InputError, check_number, count, some
from dynnetkit.core.matching import GeneSets, match_genes, match_key, set_positions
from dynnetkit.core.results import finish
from dynnetkit.core.stats.significance import FDR, false_discovery_rate, hypergeometric_p_value


def enrich(
    genes: Iterable[str] | xr.DataArray,
    sets: GeneSets,
    *,
    background: Iterable[str] | xr.DataArray | xr.Dataset,
    min_size: int = 3,
) -> xr.Dataset:
    """Test gene sets for over-representation in a list of genes.

    Each set gets a hypergeometric test (the one-sided Fisher's exact test), and the p-values are
    corrected by Benjamini and Hochberg's FDR. Probes of one symbol count once.

    Parameters
    ----------
    genes : list of str or xarray.DataArray
        The genes of interest, by id or symbol.
    sets : dict
        Gene sets: names with lists of genes.
    background : list of str or xarray.DataArray or xarray.Dataset
        All genes that could have been listed: the data, a result, or their names. It has no
        default, because any list from one tissue looks enriched against the whole genome.
    min_size : int, default 3
        Sets with fewer genes in the background are not tested.

    Returns
    -------
    xarray.Dataset
        Along ``gene_set``, by rising p-value.

        - ``hits``, ``hit_genes``: how many, and which, of the genes are in the set.
        - ``set_size``: the set's genes in the background.
        - ``fold``: the hits over the number expected by chance.
        - ``p_value``, ``fdr``: the test. The FDR covers all tested sets.

    References
    ----------
    Benjamini Y, Hochberg Y (1995). Controlling the false discovery rate: a practical and powerful
    approach to multiple testing. J R Stat Soc B 57:289–300.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> sets = {"first": list("abcde"), "last": list("vwxyz")}
    >>> dnk.enrich(list("abcd"), sets, background=list("abcdefghijklmnopqrstuvwxyz")).hits.values
    array([4, 0])
    """
    check_number("min_size", min_size, 1, whole=True)
    if isinstance(background, xr.DataArray | xr.Dataset) and "gene" in background.coords:
        universe = background
    else:
        universe = xr.Dataset(coords={"gene": list(dict.fromkeys(_names(background)))})
    names = gene_names(universe)
    _, first, unit = np.unique([match_key(name) for name in names], True, True)

    listed, cautions = _names(genes), []
    chosen: set[int] = set()
    if listed:
        found, _ = match_genes(universe, listed, "the gene list")
        chosen = {unit[position] for positions in found.values() for position in positions}
        if absent := [name for name in listed if name not in found]:
            cautions.append(f"Genes outside the background were left out: {some(absent)}.")
    members, notes = set_positions(universe, sets, "the gene sets")
    units = {name: set(unit[positions].tolist()) for name, positions in members.items()}
    tested = {name: inside for name, inside in units.items() if len(inside) >= min_size}

    shared = [sorted(names[first[list(inside & chosen)]]) for inside in tested.values()]
    hits = np.array([len(hit) for hit in shared], np.int64)
    sizes = np.array([len(inside) for inside in tested.values()], np.int64)
    p_value = hypergeometric_p_value(hits, len(first), sizes, len(chosen))
    variables = {
        "hits": hits,
        "set_size": sizes,
        "fold": hits * len(first) / (sizes * max(len(chosen), 1)),
        "p_value": p_value,
        "fdr": false_discovery_rate(p_value),
        "hit_genes": np.array([", ".join(hit) for hit in shared], str),
    }
    result = xr.Dataset(
        {name: ("gene_set", values) for name, values in variables.items()},
        coords={"gene_set": np.array(list(tested), str)},
    ).isel(gene_set=np.argsort(p_value, kind="stable"))
    passing = result["gene_set"].values[result["fdr"].values <= FDR]
    return finish(
        result,
        "enrich",
        data=universe,
        parameters={"genes": len(chosen), "background": len(first), "min_size": min_size},
        finding=f"{count(len(passing), 'gene set')} enriched at an FDR of {FDR:g}"
        + (f", led by {passing[0]}." if len(passing) else "."),
        cautions=cautions + notes,
    )


def _names(genes: Iterable) -> list:
    if isinstance(genes, str):
        raise InputError(f"Give a list of genes, not the single text {genes!r}.")
    return genes.values.tolist() if isinstance(genes, xr.DataArray) else list(genes)
