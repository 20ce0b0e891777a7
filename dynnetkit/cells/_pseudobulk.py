"""Pseudobulk: sum the cells of each donor and cell type into one sample."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from scipy import sparse

from dynnetkit.cells._matrix import Cells, cells_of
from dynnetkit.core.data import trait_names, trait_values
from dynnetkit.core.design.facts import STATED, Role, with_scale
from dynnetkit.core.errors import InputError, check_number, count, some
from dynnetkit.core.memory import require_memory
from dynnetkit.core.results import recorded

FEWEST_CELLS = 10


def pseudobulk(
    adata: Any,
    by: str | Iterable[str] | None = None,
    *,
    min_cells: int = FEWEST_CELLS,
    layer: str | None = None,
    subject: Role = None,
    group: Role = None,
    control: object = None,
    batch: Role = None,
) -> xr.DataArray:
    """Sum the cells of each donor and cell type into one sample, for differential expression.

    The cells of one donor are not independent, so a test of cells finds differences that are not
    there. A test of pseudobulk samples counts donors.

    Parameters
    ----------
    adata : anndata.AnnData or xarray.DataArray
        The cells, as from ``read`` or scanpy, or expression whose samples are cells.
    by : str or list of str, optional
        The columns of ``obs`` whose values make a sample. By default the donor, group, batch and
        cell type, where there are such columns.
    min_cells : int, default 10
        Samples with fewer cells are left out.
    layer : str, optional
        The matrix to use: a layer, ``"X"`` or ``"raw"``. By default, whichever holds the counts.
    subject, group, control, batch : optional
        The study's design, as columns of ``obs``; see ``dnk.set_design``. By default it is guessed.

    Returns
    -------
    xarray.DataArray
        Summed counts with dims ``(gene, sample)`` and the design set; means if the cells hold only
        logs. The samples keep the columns on which their cells agree, and have ``n_cells``.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> samples = dnk.cells.pseudobulk(dnk.simulate.cells(), by=["donor", "condition"])
    >>> samples.sizes["sample"], dnk.design(samples).subject
    (12, 'donor')
    """
    check_number("min_cells", min_cells, 1, whole=True)
    cells = cells_of(adata, layer, subject=subject, group=group, control=control, batch=batch)
    if not (names := cells.names(by)):
        known = some(trait_names(cells.sheet), 12) or "none"
        raise InputError(f"Say with by= which columns make a sample. The cells have: {known}.")
    strata, keys = cells.strata(names)
    samples, cautions = large_enough(strata, keys, min_cells)
    expr = summed(cells, samples, [keys[strata[rows[0]]] for rows in samples])
    expr = expr.assign_coords(n_cells=("sample", [len(rows) for rows in samples]))
    step = f"Pooled the cells of each {' and '.join(names)} into {count(len(samples), 'sample')}."
    return recorded(expr, step, cautions=cautions)


def large_enough(
    strata: np.ndarray, keys: list[str], min_cells: int
) -> tuple[list[np.ndarray], list[str]]:
    """The cells of each stratum that has enough, and cautions about the rest."""
    groups = pd.Series(strata).groupby(strata).indices
    cautions = []
    if len(lacking := groups.pop(-1, ())):
        cautions.append(f"Left out {count(len(lacking), 'cell')} with a missing annotation.")
    if small := [keys[number] for number, rows in groups.items() if len(rows) < min_cells]:
        cautions.append(f"These have under {min_cells} cells, and were left out: {some(small)}.")
    if len(small) == len(groups):
        raise InputError(f"No group has {min_cells} cells. Name fewer columns in by=.")
    return [rows for rows in groups.values() if len(rows) >= min_cells], cautions


def summed(cells: Cells, samples: Sequence[np.ndarray], ids: list[str]) -> xr.DataArray:
    """One sample for each set of cells, with the annotations on which all such sets agree."""
    sizes, members = np.array([len(rows) for rows in samples]), np.concatenate(samples)
    require_memory(24 * len(samples) * len(cells.genes), "The summed cells", "Pool more of them.")
    owner = np.repeat(np.arange(len(samples)), sizes)
    # The product takes the wider type, so whole counts of 16 bits cannot overflow.
    ones = np.ones(len(members), np.float32)
    adding = sparse.csr_array((ones, (owner, members)), (len(samples), cells.matrix.shape[0]))
    values = (adding @ cells.matrix).toarray().T.astype(np.float64, order="C")
    first = members[np.cumsum(sizes) - sizes]
    notes = {
        name: ("sample", column[first])
        for name, column in trait_values(cells.sheet).items()
        if pd.Series(column[members]).equals(pd.Series(column[first][owner]))
    }
    if len(set(ids)) < len(ids):
        ids = [f"{name} ({number})" for number, name in enumerate(ids, start=1)]
    values = values if cells.are_counts else values / sizes
    expr = cells.expression(values, slice(None), sample=ids, **notes)
    return with_scale(expr, "counts" if cells.are_counts else "log", STATED)
