"""A result's main table: what a user would put in a supplement."""

from collections.abc import Hashable

import numpy as np
import pandas as pd
import xarray as xr

from dynnetkit.core.data import gene_names, label
from dynnetkit.core.errors import InputError

Dims = tuple[Hashable, ...]
# What a row stands for, where the general rule of ``_row_dims`` would choose badly.
_ROWS: dict[str, Dims] = {
    "coexpression.eigengene_survival": (),
    "coexpression.build_tree": ("join",),
    "coexpression.hard_threshold": ("threshold",),
    "coexpression.power_flow": ("power",),
    "coexpression.module_stability": ("module",),
    "coexpression.network_concepts": ("gene",),
    "coexpression.screen_hubs": ("gene",),
    "dynamic.iohmm": ("gene",),
    "dynamic.score": (),
    "subnetworks.active": ("subnetwork",),
    "subnetworks.cossy": ("subnetwork",),
    "tipping.dnb": ("time",),
    "tipping.iscore": ("time",),
    "tipping.landscape": ("time",),
}
# A variable with one more dim than the rows becomes a column for each step along that dim.
_SPREAD = {"kme", "log_fold_change", "position", "vote", "connectivity", "chosen"}
_SPREAD |= {"difference", "t", "contrast_fdr"}
_NAMES = ("module_color", "other_color", "stage", "set_name", "set_size")
_PLUMBING = ("tree_position", "unmerged_label")
_NOT_SORTED = ("time", "power", "threshold", "sample")  # their own order means something


def table(result: xr.Dataset) -> pd.DataFrame:
    """Give a result's main table, with gene symbols.

    A row is what the method reports on: a gene for modules, a module and trait for module–trait
    relationships, an edge for networks, a subnetwork, or a time for tipping points. Tests come
    with the smallest p-value first, and edges with the supported and best ones first.

    Parameters
    ----------
    result : xarray.Dataset
        The result of any analysis.

    Returns
    -------
    pandas.DataFrame
        The first columns say what each row is. The others are the result's variables, under their
        own names. Module membership has a column for each module, such as ``kME turquoise``. A
        network lists the edges with a score above 0. A gene by gene matrix stays a matrix.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> expr = dnk.simulate.coexpression(genes=400, modules=3)
    >>> genes = dnk.table(dnk.coexpression.modules(expr, power=4))
    >>> genes.filter(like="kME").columns.tolist()
    ['kME turquoise', 'kME blue', 'kME brown']
    """
    if not isinstance(result, xr.Dataset) or not result.data_vars:
        raise InputError(f"table takes the result of an analysis, not a {type(result).__name__}.")
    dims = _row_dims(result)
    if dims == ("gene", "other_gene"):
        return _matrix(result, dims)
    frame = _rows(result, dims)
    if dims == ("subnetwork",) and "member" in result.dims:
        frame["genes"] = _members(result)
    if dims == ("module", "gene_set") and "term_genes" in result and result["term_genes"].ndim:
        terms = zip(result["term_module"].values, result["term_set"].values, strict=True)
        hits = dict(zip(terms, result["term_genes"].values.tolist(), strict=True))
        rows = zip(frame["module"], frame["gene_set"], strict=True)
        frame["hit_genes"] = [hits.get(row, "") for row in rows]
    return _in_order(_with_symbols(frame, result), dims).reset_index(drop=True)


def names_along(result: xr.Dataset | xr.DataArray, dim: Hashable) -> list[str]:
    """What to call the steps along ``dim``: modules by colour, and times by stage."""
    better = {"module": "module_color", "other_module": "other_color", "time": "stage"}.get(
        str(dim)
    )
    has_better = better in result.coords and result[better].dims == (dim,)
    return [label(value) for value in result[better if has_better else dim].values.tolist()]


def _row_dims(result: xr.Dataset) -> Dims:
    """The dims of the edges, else of the genes' modules, else of the tests, else of the first."""
    listed = _ROWS.get(result.attrs.get("method", ""))
    if listed is not None and any(variable.dims == listed for variable in result.values()):
        return listed
    if "edge_score" in result:
        return result["edge_score"].dims
    if "kme" in result and "gene" in result.dims:
        return ("gene",)
    for name in ("fdr", "p_value"):
        if name in result and result[name].dims:
            return result[name].dims
    shown = [v for name, v in result.data_vars.items() if not str(name).startswith("tree_")]
    first = (shown or list(result.values()))[0]
    return first.dims[:1] if first.name in _SPREAD else first.dims


def _rows(result: xr.Dataset, dims: Dims) -> pd.DataFrame:
    """The labels of each row, the variables over ``dims``, and then the other annotations."""
    sizes = {dim: result.sizes[dim] for dim in dims}
    kept = _edges_worth_listing(result) if "edge_score" in result else slice(None)

    def column(variable: xr.Variable) -> np.ndarray:
        return variable.set_dims(sizes).values.ravel()[kept]

    names = [name for name in _NAMES if name in result.variables and result[name].ndim]
    columns = {
        name: column(result.variables[name])
        for name in [*(dim for dim in dims if dim in result.coords), *names]
        if set(result.variables[name].dims) <= set(dims)
    }
    for name, array in result.data_vars.items():
        extra = [dim for dim in array.dims if dim not in dims]
        if name in _PLUMBING or not set(dims) <= set(array.dims):
            continue
        if not extra:
            columns[name] = column(array.variable)
        elif dims and name in _SPREAD and "gene" not in extra:
            steps = [names_along(result, dim) for dim in extra]
            for place in np.ndindex(*map(len, steps)):
                words = [step[i] for step, i in zip(steps, place, strict=True)]
                title = " ".join(["kME" if name == "kme" else str(name), *words])
                columns[title] = column(array.variable.isel(dict(zip(extra, place, strict=True))))
    for name, coord in result.coords.variables.items():
        is_about_rows = len(dims) == 1 and coord.dims == dims
        if is_about_rows and name not in (*columns, *_PLUMBING, "symbol"):
            columns[name] = column(coord)
    return pd.DataFrame(columns)


def _edges_worth_listing(result: xr.Dataset) -> np.ndarray:
    score = result["edge_score"]
    listed = score > 0
    if "edge_supported" in result:
        listed = listed | result["edge_supported"]
    if not result.coords.get("directed", True) and {"regulator", "target"} <= set(score.dims):
        # Each edge once.
        rank = {dim: xr.Variable(dim, np.arange(score.sizes[dim])) for dim in score.dims}
        listed = listed & (rank["regulator"] < rank["target"])
    return np.flatnonzero(listed.transpose(*score.dims).values)


def _matrix(result: xr.Dataset, dims: Dims) -> pd.DataFrame:
    matrix = next(array for array in result.values() if array.dims == dims)
    frame = pd.DataFrame(matrix.values, columns=matrix["other_gene"].values, copy=False)
    frame.insert(0, "gene", matrix["gene"].values, allow_duplicates=True)
    return _with_symbols(frame, result)


def _symbols(result: xr.Dataset) -> dict[str, str]:
    """Each id's symbol, wherever the result keeps them."""
    found: dict[str, str] = {}
    for name in ("symbol", "node_name"):
        if name in result.coords and result[name].ndim == 1:
            (dim,) = result[name].dims
            genes = xr.Dataset(
                coords={"gene": result[dim].values, "symbol": ("gene", result[name].values)}
            )
            found |= zip(map(str, genes["gene"].values), gene_names(genes).tolist(), strict=True)
    return found


def _with_symbols(frame: pd.DataFrame, result: xr.Dataset) -> pd.DataFrame:
    symbols = _symbols(result)
    for name in ("gene", "regulator", "source", "target"):
        if name in frame.columns and frame[name].ndim == 1:
            ids = [str(value) for value in frame[name].tolist()]
            named = [symbols.get(value, value) for value in ids]
            if named != ids or (name == "gene" and symbols):
                title = "symbol" if name == "gene" else f"{name}_symbol"
                frame.insert(list(frame.columns).index(name) + 1, title, named, True)
    return frame


def _members(result: xr.Dataset) -> list[str]:
    symbols = _symbols(result)
    names = pd.Series([symbols.get(name, name) for name in result["member_name"].values.tolist()])
    joined = names.groupby(result["member_of"].values).agg(", ".join)
    return joined.reindex(result["subnetwork"].values, fill_value="").tolist()


def _in_order(frame: pd.DataFrame, dims: Dims) -> pd.DataFrame:
    if "edge_score" in frame:
        keys = [name for name in ("edge_supported", "edge_score") if name in frame]
        return frame.sort_values(keys, ascending=False, kind="stable")
    is_ranked = dims == ("subnetwork",) or (len(dims) == 1 and dims[0] in _NOT_SORTED)
    keys = [name for name in ("p_value", "fdr") if name in frame]
    return frame if is_ranked or not keys else frame.sort_values(keys[0], kind="stable")
