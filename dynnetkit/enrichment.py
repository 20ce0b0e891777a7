"""Which gene sets hold more of a gene list than chance would give?"""

from collections.abc import Iterable

import numpy as np
import xarray as xr

from dynnetkit.core.data import gene_names
from dynnetkit.core.errors import InputError, check_number, count, some
from dynnetkit.core.matching import GeneSets, match_genes, match_key, set_positions
from dynnetkit.core.results import finish
from dynnetkit.core.stats.significance import FDR, false_discovery_rate


def enrich(
    genes: Iterable[str] | xr.DataArray,
    sets: GeneSets,
    *,
    background: Iterable[str] | xr.DataArray | xr.Dataset,
    min_size: int = 3,
) -> xr.Dataset:
    """Test each gene set for over-representation among ``genes`` (hypergeometric, with FDR).

    ``background`` is all the genes that could have been listed: the expression data, a result,
    or their names. It has no default, because against the whole genome any list from one tissue
    looks enriched. Probes of one symbol count once. Sets with fewer than ``min_size`` genes in
    the background are not tested.

    Returns ``hits``, ``set_size``, ``fold``, ``p_value``, ``fdr`` and ``hit_genes`` along
    ``gene_set``, by rising p-value.

    >>> sets = {"first": list("abcde"), "last": list("vwxyz")}
    >>> enrich(list("abcd"), sets, background=list("abcdefghijklmnopqrstuvwxyz")).hits.values
    array([4, 0])
    """
    from scipy.stats import hypergeom  # slow to import, and most pages never need it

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
    pairs, pair = np.unique(np.column_stack([hits, sizes]), axis=0, return_inverse=True)
    p_value = hypergeom.sf(pairs[:, 0] - 1, len(first), pairs[:, 1], len(chosen))[pair.ravel()]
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
