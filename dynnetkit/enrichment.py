"""Which gene sets hold more of a gene list, or of each module, than chance would give?"""

import re
from collections.abc import Collection, Iterable, Mapping

import numpy as np
import pandas as pd
import xarray as xr
from scipy import sparse

from dynnetkit.core.data import gene_names
from dynnetkit.core.errors import InputError, check_number, count, some
from dynnetkit.core.matching import GeneSets, match_genes, match_key, set_positions
from dynnetkit.core.results import finish
from dynnetkit.core.stats.significance import FDR, false_discovery_rate, hypergeometric_p_value

# Fewer sets are a user's own signatures: they do not say which genes could have been annotated.
_SMALLEST_COLLECTION = 10
_SAME_HITS = 0.5  # the Jaccard index from which two sets are shown as one
_BROAD = 500  # genes; a larger set makes a vague name
_CANDIDATES = 5  # the fewest sets shown for a list, enriched or not
_BARE_ID = re.compile(r"ENS[A-Z]*\d+|[NX][MR]_[\d.]+|ILMN_\d+|.*_AT|\d+")
_SOURCE_MARKS = re.compile(r"^(HALLMARK|REACTOME|GO(BP|CC|MF)?|KEGG|WP)_|\s*\(GO:\d+\)$|%.*%.*")
_ACRONYMS = (
    "DNA RNA mRNA rRNA tRNA ncRNA ATP GTP GTPase MHC UV ER TCA ECM TNFA NFKB TGF JAK STAT AKT WNT "
    "MAPK GPCR SRP B T G M S I II III"
)
_SPELLING = {word.upper(): word for word in _ACRONYMS.split()}


def enrich(
    genes: Iterable[str] | xr.DataArray | xr.Dataset | GeneSets,
    sets: GeneSets,
    *,
    background: Iterable[str] | xr.DataArray | xr.Dataset | None = None,
    min_size: int = 3,
) -> xr.Dataset:
    """Test gene sets for over-representation in a list of genes, or in every module.

    Each set gets a hypergeometric test (the one-sided Fisher's exact test). One FDR, by Benjamini
    and Hochberg, covers all sets and all modules. Probes of one symbol count once.

    Only genes that are in some set are counted, in the list and in the background: otherwise any
    list of well-known genes looks enriched. With fewer than ten sets, all named genes are counted.

    Parameters
    ----------
    genes : list of str or xarray.DataArray or xarray.Dataset or dict
        The genes of interest, by id or symbol. Or several lists: a result with modules, a result of
        ``cossy`` or ``active``, or names with lists of genes.
    sets : dict
        Gene sets: names with lists of genes.
    background : list of str or xarray.DataArray or xarray.Dataset, optional
        All genes that could have been listed: the data, a result, or their names. A result brings
        its own. Lists need one, because any list from one tissue looks enriched against the genome.
    min_size : int, default 3
        Sets with fewer genes in the background are not tested.

    Returns
    -------
    xarray.Dataset
        Along ``gene_set``, by rising p-value. With several lists, along ``(module, gene_set)``.

        - ``hits``: how many of the genes are in the set.
        - ``set_size(gene_set)``: the set's genes in the background.
        - ``fold``: the hits over the number expected by chance.
        - ``p_value``, ``fdr``: the test.
        - ``enriched``: the verdict, at an FDR of 0.05.
        - ``shown``, ``merged``: the sets to display, and how many others each stands for. A set is
          merged into a better one if they share half of their hits. Where few sets are enriched,
          the best candidates are shown too.
        - ``set_name(gene_set)``: the set's name in plain words.
        - ``hit_genes``: for one list, the genes that are in each set.
        - ``term_module``, ``term_set``, ``term_genes``: for several lists, the same as a long table
          of the sets that are shown.
        - ``module_name(module)``: the module's best enriched set in plain words, or "".

    Notes
    -----
    Linked genes share functions, so any subnetwork would pass this test, even on noise. A result of
    ``cossy`` or ``active`` is therefore only described: it gets names, and nothing is ``enriched``.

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
    >>> expr = dnk.simulate.coexpression(genes=400, modules=3)
    >>> modules = dnk.coexpression.modules(expr, power=4)
    >>> result = dnk.enrich(modules, dnk.simulate.module_gene_sets(expr))
    >>> result.module_name.values[0].item()
    'Pathway of planted module 1'
    """
    check_number("min_size", min_size, 1, whole=True)
    lists, modules = _gene_lists(genes)
    universe = _universe(genes, background)
    names = gene_names(universe)
    keys, first, unit = np.unique([match_key(name) for name in names], True, True)

    places, cautions = set_positions(universe, sets, "the gene sets")
    in_set = _incidence(places.values(), unit)
    counted = in_set.sum(axis=0) > 0
    if len(sets) < _SMALLEST_COLLECTION:
        counted |= _is_named(universe, keys, first, counted)
    is_tested = in_set.sum(axis=1) >= min_size
    in_set, set_ids = in_set[is_tested], np.array(list(places), str)[is_tested]

    listed = list(dict.fromkeys(gene for members in lists for gene in members))
    found = match_genes(universe, listed, "the gene list")[0] if listed else {}
    if absent := [gene for gene in listed if gene not in found]:
        cautions.insert(0, f"Genes outside the background were left out: {some(absent)}.")
    in_list = _incidence(
        ([p for g in members for p in found.get(g, ())] for members in lists), unit
    )
    in_list, in_set, names = in_list[:, counted], in_set[:, counted], names[first][counted]

    is_description = isinstance(genes, xr.Dataset) and "member_of" in genes
    result = _tests(in_list, in_set, is_description).assign_coords(gene_set=set_ids)
    symbols = set(keys.tolist())
    result["set_name"] = "gene_set", np.array([plain_name(s, symbols) for s in set_ids], str)

    def hit_genes(rows: Iterable[int], columns: Iterable[int]) -> np.ndarray:
        shared = sparse.csr_array(in_list[list(rows)] * in_set[list(columns)])
        each = np.split(shared.indices, shared.indptr[1:])[:-1]
        return np.array([", ".join(sorted(names[hits])) for hits in each], str)

    order = np.argsort(result["p_value"].values.min(axis=0), kind="stable")
    if modules is None:
        result = result.isel(module=0, gene_set=order)
        result["hit_genes"] = "gene_set", hit_genes(0 * order, order)
    else:
        rows, columns = np.nonzero(result["shown"].values)
        result = result.isel(gene_set=order).assign_coords(modules)
        result["term_module"] = "term", result["module"].values[rows]
        result["term_set"] = "term", set_ids[columns]
        result["term_genes"] = "term", hit_genes(rows, columns)
        result["module_name"] = "module", _module_names(result, is_description)
    return finish(
        result,
        "enrich",
        data=universe,
        parameters={"genes": int(in_list.sum()), "background": len(names), "min_size": min_size},
        finding=_finding(result, is_description),
        cautions=cautions,
    )


def _gene_lists(genes: Iterable) -> tuple[list[list], dict | None]:
    """The lists to test; and their coordinates along ``module``, unless there is just a list."""
    if isinstance(genes, xr.Dataset) and {"label", "module"} <= set(genes.variables):
        ids, numbers = genes["gene"].values, genes["module"].values
        lists = [ids[genes["label"].values == number].tolist() for number in numbers]
        labels = {n: genes[n].variable for n in ("module", "module_color") if n in genes.variables}
    elif isinstance(genes, xr.Dataset) and "member_of" in genes:
        chosen = genes["subnetwork"].values[genes["selected"].values]
        lists = [genes["member_name"].values[genes["member_of"] == n].tolist() for n in chosen]
        labels = {"module": xr.Variable("module", chosen)}
    elif isinstance(genes, xr.Dataset):
        raise InputError(
            "This result has no modules or subnetworks. Give a list of its genes, such as "
            "result.gene[result.fdr <= 0.05], with background=result."
        )
    elif isinstance(genes, Mapping):
        lists = [_names(members) for members in genes.values()]
        labels = {"module": xr.Variable("module", np.array(list(map(str, genes)), str))}
    else:
        return [_names(genes)], None
    if not lists:
        raise InputError("There are no modules or lists of genes to test.")
    return lists, labels


def _names(genes: Iterable) -> list:
    if isinstance(genes, str) or not isinstance(genes, Iterable):
        kind = "text " if isinstance(genes, str) else "value "
        raise InputError(f"Give a list of genes, not the single {kind}{genes!r}.")
    if isinstance(genes, xr.DataArray) and genes.ndim != 1:
        raise InputError("Give a list of genes, such as expr.gene, not a table of values.")
    return genes.values.tolist() if isinstance(genes, xr.DataArray) else list(genes)


def _universe(genes: object, background: Iterable | None) -> xr.DataArray | xr.Dataset:
    """The genes that could have been listed, along ``gene``."""
    if background is None and isinstance(genes, xr.Dataset):
        return genes.isel(gene=genes["dropped"].values == "") if "dropped" in genes else genes
    if background is None:
        raise InputError(
            "A list of genes needs background=: the data, or all genes that could have been listed."
        )
    if isinstance(background, xr.DataArray | xr.Dataset) and "gene" in background.coords:
        return background
    return xr.Dataset(coords={"gene": list(dict.fromkeys(_names(background)))})


def _is_named(
    universe: xr.DataArray | xr.Dataset, keys: np.ndarray, first: np.ndarray, in_a_set: np.ndarray
) -> np.ndarray:
    """Which genes are named as the sets' genes are, and so could have been in a set."""
    is_bare = np.array([bool(_BARE_ID.fullmatch(key)) for key in keys])
    if "symbol" in universe.coords:
        is_bare |= universe["symbol"].fillna("").values[first] == ""
    return ~is_bare | is_bare[in_a_set].any()


def _incidence(places: Iterable[list[int]], unit: np.ndarray) -> sparse.csr_array:
    """A 0/1 matrix with a row for each list of positions, and a column for each distinct gene."""
    rows = [np.unique(unit[positions]) for positions in places]
    starts = np.cumsum([0, *map(len, rows)])
    entries = np.ones(starts[-1], np.int64), np.concatenate(rows), starts
    return sparse.csr_array(entries, shape=(len(rows), unit.max() + 1))


def _tests(in_list: sparse.csr_array, in_set: sparse.csr_array, is_description: bool) -> xr.Dataset:
    hits, total = (in_list @ in_set.T).toarray(), in_set.shape[1]
    set_size, list_size = in_set.sum(axis=1), in_list.sum(axis=1)[:, None]
    p_value = hypergeometric_p_value(hits, total, set_size, list_size)
    fdr = false_discovery_rate(p_value)
    shown, merged = np.zeros(hits.shape, bool), np.zeros(hits.shape, np.int64)
    for row, passes in enumerate(fdr <= FDR):
        best = np.lexsort((set_size, p_value[row]))
        best = best[hits[row, best] > 0]
        best = best[: passes.sum() + 20 * _CANDIDATES]
        leaders, followers = _merge(in_set[best][:, in_list[[row]].indices].toarray())
        kept = max(passes[best[leaders]].sum(), _CANDIDATES)
        shown[row, best[leaders[:kept]]] = True
        merged[row, best[leaders[:kept]]] = followers[:kept]
    variables = {
        "hits": hits,
        "fold": hits * total / (set_size * np.maximum(list_size, 1)),
        "p_value": p_value,
        "fdr": fdr,
        "enriched": (fdr <= FDR) & (not is_description),
        "shown": shown,
        "merged": merged,
    }
    result = xr.Dataset({name: (("module", "gene_set"), v) for name, v in variables.items()})
    return result.assign(set_size=("gene_set", set_size))


def _merge(hits: np.ndarray) -> tuple[list[int], list[int]]:
    """The rows of a (set, gene) mask, best first, that lead; and how many later ones each takes."""
    hits = hits.astype(np.float32)
    sizes, shared = hits.sum(axis=1), hits @ hits.T
    is_free, leaders, followers = np.ones(len(hits), bool), [], []
    for row, both in enumerate(shared):
        if is_free[row]:
            alike = is_free & (both >= _SAME_HITS * (sizes + sizes[row] - both))
            is_free &= ~alike
            leaders.append(row)
            followers.append(int(alike.sum()) - 1)
    return leaders, followers


def plain_name(name: str, symbols: Collection[str] = ()) -> str:
    """A gene set's name for a reader. Words that are gene ``symbols`` keep their capitals.

    >>> plain_name("HALLMARK_MYC_TARGETS_V1", {"MYC"}), plain_name("DNA repair (GO:0006281)")
    ('MYC targets V1', 'DNA repair')
    """
    text = _SOURCE_MARKS.sub("", name).replace("_", " ").strip() or name
    if " " not in text and text.count("-") > 1:
        text = text.replace("-", " ")
    words = text.split()
    if text.isupper():
        words = [
            _SPELLING.get(word, word if word in symbols or not word.isalpha() else word.lower())
            for word in words
        ]
    if words and words[0].islower():
        words[0] = words[0].capitalize()
    return " ".join(words)


def _module_names(result: xr.Dataset, is_description: bool) -> np.ndarray:
    usable = result["shown" if is_description else "enriched"].values
    is_broad, names = result["set_size"].values > _BROAD, []
    for p_value, is_usable in zip(result["p_value"].values, usable, strict=True):
        best = np.lexsort((result["set_size"].values, p_value, is_broad))
        names.append(next(iter(result["set_name"].values[best[is_usable[best]]]), ""))
    return np.array(names, str)


def module_titles(result: xr.Dataset) -> np.ndarray:
    """What to call each module of an enrichment result: its colour, or else its label."""
    return result["module_color" if "module_color" in result.coords else "module"].values.astype(
        str
    )


def _finding(result: xr.Dataset, is_description: bool) -> str:
    if "module" not in result.dims:
        passing = result["gene_set"].values[result["enriched"].values]
        ending = f", led by {passing[0]}." if len(passing) else "."
        return f"{count(len(passing), 'gene set')} enriched at an FDR of {FDR:g}{ending}"
    pairs = zip(module_titles(result), result["module_name"].values, strict=True)
    named = [f"{title} ({name})" for title, name in pairs if name]
    if is_description:
        return (
            f"Gene sets describe the subnetworks: {some(named, 3) or 'none fits'}. This is no "
            "test, because linked genes share functions whatever the data."
        )
    return (
        f"Gene sets are enriched in {len(named):,} of {count(result.sizes['module'], 'module')}, "
        f"at an FDR of {FDR:g} over all of them" + (f": {some(named, 3)}." if named else ".")
    )


def enrichment_table(result: xr.Dataset) -> pd.DataFrame:
    """The sets to display, with their genes: module by module, and the best first."""
    if "shown" not in result:  # saved in format 1
        result = result.assign(
            shown=result["hits"] > 0,
            merged=0 * result["hits"],
            enriched=result["fdr"] <= FDR,
            set_name=result["gene_set"].variable.to_base_variable(),
        )
    columns = ["set_name", "hits", "set_size", "fold", "p_value", "fdr", "enriched", "merged"]
    if "module" not in result.dims:
        table = result[[*columns, "hit_genes"]].to_dataframe()
        return table[result["shown"].values].reset_index()
    terms = result.isel(term=np.isin(result["term_module"], result["module"]))
    picked = terms.sel(module=terms["term_module"], gene_set=terms["term_set"])
    labels = [n for n in ("module", "module_color", "module_name", "gene_set") if n in picked]
    table = pd.DataFrame({name: picked[name].values for name in [*labels, *columns]})
    table["hit_genes"] = terms["term_genes"].values
    order = np.lexsort((table["p_value"], pd.factorize(table["module"])[0]))
    return table.iloc[order].reset_index(drop=True)
