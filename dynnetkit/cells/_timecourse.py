"""Cells as the replicates of a time course, by day or by pseudotime."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from dynnetkit.cells._matrix import Cells, cells_of
from dynnetkit.core.comparison import indicators
from dynnetkit.core.data import find_trait, labels
from dynnetkit.core.design.facts import STATED, Role, design
from dynnetkit.core.design.roles import run_side_by_side
from dynnetkit.core.errors import InputError, check_number, count, some
from dynnetkit.core.matching import match_genes
from dynnetkit.core.memory import require_memory
from dynnetkit.core.results import recorded
from dynnetkit.core.stats.scaling import z_scores
from dynnetkit.core.work import Seed, seed_of
from dynnetkit.io.timecourse import as_timecourse

_MOST_TIMES, _USUAL_BINS = 30, 8
_FEWEST_PER_BIN = 10


def timecourse(
    adata: Any,
    time: str = "time",
    bins: int | None = None,
    *,
    genes: int | Iterable[str] = 2000,
    stages: Sequence[str] | None = None,
    layer: str | None = None,
    subject: Role = None,
    group: Role = None,
    control: object = None,
    batch: Role = None,
    rng: Seed = 0,
) -> xr.DataArray:
    """Arrange cells as the replicates of each day or pseudotime bin, to look for a tipping point.

    Three things would look like a loss of stability, and are taken out. Counts are thinned at
    random until every time has the same sequencing depths. Within a bin, each gene's smooth trend
    along pseudotime is removed. Within a time, donors and batches are moved to a common mean.

    Parameters
    ----------
    adata : anndata.AnnData or xarray.DataArray
        The cells, as from ``read`` or scanpy, or expression whose samples are cells.
    time : str, default "time"
        The column of ``obs`` with the day, the stage or the pseudotime.
    bins : int, optional
        The number of bins, each with equally many cells. By default the times are used as they are,
        or, if there are over 30 of them, 8 bins.
    genes : int or list of str, default 2000
        How many of the most variable genes to keep, or which genes.
    stages : list of str, optional
        The order of times that are names. By default, that of an ordered categorical column.
    layer : str, optional
        The matrix to use: a layer, ``"X"`` or ``"raw"``. By default, whichever holds the counts.
    subject, group, control, batch : optional
        The study's design, as columns of ``obs``; see ``dnk.set_design``. By default it is guessed.
    rng : int or numpy.random.Generator, default 0
        The seed for thinning the counts.

    Returns
    -------
    xarray.DataArray
        Log values with dims ``(gene, sample, time)``, where each sample is a cell and ``paired``
        is False. A bin's time is its median pseudotime, and ``array`` holds the barcodes.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> adata = dnk.simulate.cells()
    >>> dnk.cells.timecourse(adata, "pseudotime", bins=6, genes=200, group=False).shape
    (200, 400, 6)
    """
    cells = cells_of(adata, layer, subject=subject, group=group, control=control, batch=batch)
    time = find_trait(cells.sheet, time, "time")
    column: Any = getattr(adata, "obs", {}).get(time)
    if stages is None and isinstance(getattr(column, "dtype", None), pd.CategoricalDtype):
        stages = list(column.cat.categories) if column.cat.ordered else None
    given = cells.sheet[time].values
    known = np.isfinite(given) if given.dtype.kind == "f" else given != ""
    known &= cells.depth != 0
    cautions = []
    if not known.all():
        cells, given = cells.at(np.flatnonzero(known)), given[known]
        cautions.append(f"Left out {count(int((~known).sum()), 'cell')} without a time or counts.")
    times, is_binned = _binned(given, bins, time)
    order = None if is_binned else stages

    facts, notes = design(cells.sheet), {"time": ("sample", times)}
    has_arms = facts.group not in (None, time) and (
        facts.origin["group"] == STATED
        or run_side_by_side(times, cells.column(facts.group, "group"))
    )
    if has_arms:
        notes["group"] = "sample", labels(cells.sheet[facts.group].values)
    places = pd.DataFrame({name: note[1] for name, note in notes.items()})
    groups = list(places.groupby(list(notes)).indices.values())
    done = []
    if cells.are_counts and not np.any(cells.matrix.data % 1):
        cells = _thinned(cells, groups, np.random.default_rng(seed_of(rng)))
        done.append("Thinned the counts until every time had the same depths, and took logs.")

    chosen, doubts = _chosen_genes(cells, genes)
    require_memory(32 * len(chosen) * len(times), "The time course", "Keep fewer with genes=.")
    values = cells.logs(chosen).toarray().astype(np.float64)
    nuisances = [name for name in (facts.subject, facts.batch) if name and name != time]
    for rows in groups:
        terms = [indicators(labels(cells.sheet[name].values[rows]))[1:] for name in nuisances]
        if is_binned:
            terms.append(z_scores(given[rows]) ** np.array([[1], [2]]))
        values[rows] = _without(values[rows], terms)
    if is_binned:
        done.append(f"Cut {time} into bins, and removed each gene's trend within a bin.")
    if nuisances:
        done.append(f"Within each time, removed the differences by {' and '.join(nuisances)}.")

    expr = cells.expression(values.T, chosen, sample=cells.sheet["sample"].values, **notes)
    expr = recorded(expr.drop_attrs(deep=False), *done, cautions=cautions + doubts)
    arms = {"group": "group", "control": facts.control} if has_arms else {"group": False}
    return as_timecourse(expr, "time", False, stages=order, scale="log", **arms)  # type: ignore[arg-type]


def _binned(given: np.ndarray, bins: int | None, name: str) -> tuple[np.ndarray, bool]:
    """Each cell's time, and whether it is that of a bin."""
    if bins is None and (given.dtype.kind != "f" or len(np.unique(given)) <= _MOST_TIMES):
        return given, False
    if given.dtype.kind != "f":
        raise InputError(f"bins= needs numbers, and {name} holds {some(np.unique(given))}.")
    bins = _USUAL_BINS if bins is None else bins
    check_number("bins", bins, 2, max(len(given) // _FEWEST_PER_BIN, 2), whole=True)
    places = pd.qcut(given, bins, labels=False, duplicates="drop")
    medians = pd.Series(given).groupby(places).transform("median").to_numpy()
    rounded = np.array([float(f"{median:.3g}") for median in medians])
    return rounded if len(set(rounded)) == len(set(medians)) else medians, True


def _thinned(cells: Cells, groups: list[np.ndarray], random: np.random.Generator) -> Cells:
    """Keep each read by chance, so that each quantile of depth is that of the shallowest group."""
    grid, share = np.linspace(0, 1, 101), np.ones(len(cells.depth))
    # A handful of cells must not set the depth of all the others.
    large = [rows for rows in groups if len(rows) >= _FEWEST_PER_BIN] or groups
    lowest = np.min([np.quantile(cells.depth[rows], grid) for rows in large], axis=0)
    for rows in groups:
        rank = np.argsort(np.argsort(cells.depth[rows])) / max(len(rows) - 1, 1)
        share[rows] = np.minimum(np.interp(rank, grid, lowest) / cells.depth[rows], 1)
    matrix = cells.matrix.astype(np.float32)
    chances = np.repeat(share, np.diff(matrix.indptr))
    matrix.data[:] = random.binomial(matrix.data.astype(np.int64), chances)
    return replace(cells, matrix=matrix)


def _chosen_genes(cells: Cells, genes: int | Iterable[str]) -> tuple[np.ndarray, list[str]]:
    if isinstance(genes, Iterable):
        named = cells.expression(np.empty((len(cells.genes), 0)), slice(None))
        found, cautions = match_genes(named, [genes] if isinstance(genes, str) else genes, "genes=")
        return np.unique(np.concatenate(list(found.values()))), cautions
    check_number("genes", genes, 1, whole=True)
    if len(chosen := cells.most_variable(genes)) == 0:
        raise InputError("No gene varies and is detected in 2% of the cells.")
    return chosen, []


def _without(values: np.ndarray, terms: list[np.ndarray]) -> np.ndarray:
    """(cell, gene) values less their fit on ``terms``, with their mean and their noise kept."""
    columns = np.vstack([np.empty((0, len(values))), *terms]).T
    if columns.size == 0 or len(values) < 2 * (columns.shape[1] + 1):
        return values
    columns, mean = np.nan_to_num(columns - columns.mean(axis=0)), values.mean(axis=0)
    rest = values - mean - columns @ (np.linalg.pinv(columns) @ values)
    freedom = len(values) - 1
    return mean + rest * np.sqrt(freedom / (freedom - np.linalg.matrix_rank(columns)))
