"""The cells of an AnnData as one sparse matrix, with their annotations and design."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from scipy import sparse

from dynnetkit.cells._read import as_anndata
from dynnetkit.core.data import find_trait, labels, levels_of, trait_names
from dynnetkit.core.design.facts import design, set_design, settled, with_guess
from dynnetkit.core.design.roles import words
from dynnetkit.core.design.scale import judge_scale
from dynnetkit.core.errors import InputError, check_choice, some
from dynnetkit.core.work import spans, steps
from dynnetkit.io.formats.h5ad import matrices, with_symbol_column

_CELL_TYPE = re.compile(r"(\w+ )?cell ?types?|clusters?( id)?|annotations?|leiden|louvain")
_LIBRARY = re.compile(r"sample( id| name)?|orig ident|library( id)?")
_CELLS_PER_BLOCK = 2000


@dataclass(frozen=True)
class Cells:
    """``matrix`` is (cell, gene). Unless it holds counts, it holds logs, used as given."""

    matrix: sparse.csr_array
    are_counts: bool
    genes: pd.DataFrame
    sheet: xr.Dataset  # the cells' annotations along ``sample``, and their design

    def at(self, cells: np.ndarray) -> "Cells":
        return replace(self, matrix=self.matrix[cells], sheet=self.sheet.isel(sample=cells))

    @cached_property
    def depth(self) -> np.ndarray:
        """Each cell's total count."""
        return self.matrix.sum(axis=1, dtype=np.float64)

    def column(self, name: str, option: str) -> np.ndarray:
        return self.sheet[find_trait(self.sheet, name, option)].values

    @property
    def roles(self) -> list[str]:
        """The columns with the subject, group and batch, where there are such."""
        facts = design(self.sheet)
        return [name for name in (facts.subject, facts.group, facts.batch) if name]

    def names(self, by: str | Iterable[str] | None) -> list[str]:
        """The columns ``by``; by default those of the design, and the cell type."""
        if by is None:
            types = [name for name in trait_names(self.sheet) if _CELL_TYPE.fullmatch(words(name))]
            by = [*self.roles, *sorted(types, key=lambda name: "type" not in name.lower())[:1]]
        wanted = [by] if isinstance(by, str) else by
        return list(dict.fromkeys(find_trait(self.sheet, _own(name), "by") for name in wanted))

    def strata(self, names: list[str]) -> tuple[np.ndarray, list[str]]:
        """A number for each cell's values of ``names``, or -1 if it lacks one; and labels."""
        table = pd.DataFrame({name: labels(self.sheet[name].values) for name in names})
        if not names:
            return np.zeros(self.matrix.shape[0], int), ["cells"]
        groups = table.where(table != "").groupby(names)
        keys = [" ".join(np.atleast_1d(key)) for key in groups.size().index]
        return groups.ngroup().fillna(-1).to_numpy(int), keys

    def logs(self, genes: np.ndarray | slice) -> sparse.csr_array:
        """Some genes as log₂(1 + count at the median depth)."""
        values = self.matrix[:, genes].astype(np.float32)
        if self.are_counts:
            factors = np.median(self.depth) / np.maximum(self.depth, 1)
            values.data = np.log2(1 + values.data * np.repeat(factors, np.diff(values.indptr)))
        return values

    def most_variable(self, top: int) -> np.ndarray:
        """The places of the often seen genes that vary most beyond counting noise."""
        cells, genes = self.matrix.shape
        factors = np.maximum(self.depth, 1) / max(self.depth.mean(), 1)
        sums = np.zeros((3, genes))
        for rows in steps(spans(cells, _CELLS_PER_BLOCK), "Choosing genes"):
            block = self.matrix[rows].astype(np.float64)
            weights = 1 / factors[rows] if self.are_counts else np.ones(block.shape[0])
            sums += [block.sum(axis=0), weights @ block.power(2), (block != 0).sum(axis=0)]
        mean, squares, seen = sums / cells
        # Counting noise alone gives a variance equal to the mean.
        spread = (squares - mean**2) / (np.maximum(mean, 1e-12) if self.are_counts else 1)
        usable = np.flatnonzero((seen >= 0.02) & (spread > 1e-9))
        return np.sort(usable[np.argsort(-spread[usable], kind="stable")[:top]])

    def expression(
        self, values: np.ndarray, genes: np.ndarray | slice, **coords: Any
    ) -> xr.DataArray:
        """(gene, sample) values of some of the genes, under their ids and symbols."""
        table = self.genes.iloc[genes]
        coords["gene"] = table.index.to_numpy(str)
        if "symbol" in table:
            coords["symbol"] = "gene", labels(table["symbol"].to_numpy(object))
        return xr.DataArray(values, coords, ("gene", "sample"), "expression", self.sheet.attrs)


def cells_of(data: Any, layer: str | None, **roles: Any) -> Cells:
    """The cells of an ``AnnData``, with the design that ``roles`` state or ``obs`` suggests."""
    adata = as_anndata(data)
    if adata.isbacked:
        adata = adata.to_memory()
    if 0 in adata.shape:
        raise InputError("There are no cells, or no genes.")
    matrix, genes, scale = _chosen_matrix(adata, layer)
    if not np.isfinite(matrix.data).all():
        raise InputError("The cells have missing or infinite values. An undetected gene is 0.")
    if genes.index.has_duplicates:
        repeated = some(genes.index[genes.index.duplicated()].unique())
        raise InputError(f"These genes repeat: {repeated}. Use adata.var_names_make_unique().")

    notes = {_own(str(name)): ("sample", _values(adata.obs[name])) for name in adata.obs}
    sheet = xr.Dataset(coords={"sample": adata.obs_names.to_numpy(str), **notes})
    stated = {role: _own(name) if role != "control" else name for role, name in roles.items()}
    sheet = set_design(sheet, **stated)  # type: ignore[arg-type, assignment]
    if roles.get("subject") is None and design(sheet).subject is None:
        # Without donors, the cells of one library are still not independent.
        for name in trait_names(sheet):
            if _LIBRARY.fullmatch(words(name)) and len(levels_of(sheet[name].values)) > 1:
                sheet = with_guess(sheet, "subject", name, "each library counts as a subject")
                break
    sheet.attrs["design"] = settled(sheet)
    return Cells(matrix, scale != "log", with_symbol_column(genes), sheet)


def _own(name: Any) -> Any:
    """A column's name in the kit, where "sample" and "gene" are dims."""
    return {"sample": "sample_name", "gene": "gene_of_cell"}.get(name, name)


def _values(column: pd.Series) -> np.ndarray:
    """Numbers as floats, and all else as text with "" for a missing value."""
    if pd.api.types.is_numeric_dtype(column) and not pd.api.types.is_bool_dtype(column):
        return column.to_numpy(float, na_value=np.nan)
    codes, levels = pd.factorize(column)
    return np.append(labels(np.asarray(levels, object)), "")[codes]


def _chosen_matrix(adata: Any, layer: str | None) -> tuple[sparse.csr_array, pd.DataFrame, str]:
    """The named matrix; or else counts before unscaled logs, and then the one with most genes."""
    known = matrices(adata)
    if not known:
        raise InputError("The AnnData holds no matrix.")
    if layer is not None:
        check_choice("layer", layer, known)
    # Other layers, such as "unspliced", may be counts of something else.
    usual = [name for name in known if name in ("X", "raw") or "count" in name.lower()]
    found = {}
    for name in [layer] if layer else usual or known:
        matrix = known[name][0]
        values = np.asarray(matrix.data if sparse.issparse(matrix) else matrix)
        scale = judge_scale(values, of_cells=True)
        found[name] = scale == "counts", values.min(initial=0) >= 0, matrix.shape[1], scale
    best = max(found, key=lambda name: found[name][:3])
    return sparse.csr_array(known[best][0]), known[best][1], found[best][3]
