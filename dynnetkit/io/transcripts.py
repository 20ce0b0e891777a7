"""Sum transcripts into genes."""

import re
from collections.abc import Mapping
from typing import TypeAlias

import numpy as np
import pandas as pd
import xarray as xr

from dynnetkit.core.design.facts import scale_of, with_scale
from dynnetkit.core.errors import InputError, count, some
from dynnetkit.core.results import recorded
from dynnetkit.io.formats import r_data
from dynnetkit.io.safe_writing import PathLike
from dynnetkit.io.source import opened
from dynnetkit.io.symbols import features, is_annotation, tidy_symbols
from dynnetkit.io.tables.names import SYMBOL, words
from dynnetkit.io.tables.table import Table, frame_table, read_table

TranscriptMap: TypeAlias = PathLike | Mapping[str, str] | pd.DataFrame
_GENE_ID = words(r"(ensembl )?gene( stable)?( id)?|ensgene")
_TITLE = words(r".*(gene|transcript|tx|symbol|target)( (stable )?(id|name))?( version)?")


def summed_to_genes(expr: xr.DataArray, mapping: TranscriptMap) -> xr.DataArray:
    """Each gene's sum over its transcripts. Their ids match with or without a version."""
    if (scale := scale_of(expr)) == "log":
        raise InputError(
            "These values seem to be logs, which cannot be summed into genes. If they are not, "
            'pass scale="counts" or scale="linear".'
        )
    ids = pd.Index(expr["gene"].values, object)
    table = _table(mapping)
    # GENCODE's ids go on after a bar. In AT1G01010.1 the number is no version, so it counts first.
    rows, key = max(
        ((_rows(ids.str.split("|").str[0], table.cells(c)), c) for c in range(len(table.columns))),
        key=lambda found: ((found[0] >= 0).sum(), len(set(found[0]))),
    )
    others = [column for column in range(len(table.columns)) if column != key]
    gene = next((c for c in others if _GENE_ID.fullmatch(table.columns[c])), None)
    gene = next((c for c in others if table.columns[c]), others[0]) if gene is None else gene
    genes = np.where(rows < 0, "", table.text(gene)[rows])
    is_known = genes != ""
    if is_known.mean() < 0.5:
        raise InputError(
            f"{table.name} gives a gene for only {is_known.sum():,} of the {len(ids):,} "
            f"transcripts. It has {some(table.cells(key), 3)}; the data have {some(ids, 3)}."
        )

    sums = pd.DataFrame(expr.values[is_known]).groupby(genes[is_known], sort=False).sum(min_count=1)
    first = np.flatnonzero(is_known & ~pd.Index(genes).duplicated())
    of_transcripts = [name for name, coord in expr.coords.items() if "gene" in coord.dims]
    summed = expr.isel(gene=first).drop_vars(of_transcripts).copy(data=sums.to_numpy())
    summed = summed.assign_coords(gene=sums.index.to_numpy(str))
    for column in [c for c in others if c != gene and SYMBOL.fullmatch(table.columns[c])][:1]:
        summed = summed.assign_coords(
            symbol=("gene", tidy_symbols(table.text(column)[rows[first]]))
        )
    lost = ids[~is_known]
    caution = f"{count(len(lost), 'transcript')} without a gene were left out: {some(lost, 3)}."
    step = f"Summed {count(int(is_known.sum()), 'transcript')} into {count(len(sums), 'gene')}."
    summed = with_scale(summed, scale, "that of the transcripts")
    return recorded(summed, step, cautions=[caution] if len(lost) else [])


def _rows(ids: pd.Index, cells: np.ndarray) -> np.ndarray:
    """Each id's row among ``cells``, or -1."""
    exact = {cell: row for row, cell in enumerate(cells)}
    plain = {_unversioned(cell): row for cell, row in exact.items()}
    return np.array([exact[i] if i in exact else plain.get(_unversioned(i), -1) for i in ids])


def _unversioned(name: str) -> str:
    return re.sub(r"^((ENS[A-Z]*|[NX][MR]_)\d+)\.\d+$", r"\1", name)


def _table(mapping: TranscriptMap) -> Table:
    if isinstance(mapping, Mapping | pd.Series):
        mapping = pd.Series(mapping, name="gene").to_frame()
    if isinstance(mapping, pd.DataFrame):
        return frame_table(mapping, "The table of transcripts")
    with opened(mapping) as source:
        if r_data.is_r_data(source):
            return r_data.r_table(r_data.only_frame(source), source.name)
        if not is_annotation(source):
            return read_table(source, is_header=lambda first, _: any(map(_TITLE.fullmatch, first)))
        found = {
            said["transcript_id"]: (
                said.get("gene_id") or re.sub("^gene[:-]", "", said.get("Parent", "")),
                said.get("gene_name") or said.get("gene"),
            )
            for kind, said in features(source)
            if said.get("transcript_id") and ("gene_id" in said or kind not in ("exon", "CDS"))
        }
    frame = pd.DataFrame(list(found.values()), list(found), ["gene", "symbol"])
    if frame.empty:
        raise InputError(f"{source.name} gives no transcript_id.")
    return frame_table(frame.dropna(axis=1, how="all"), source.name)
