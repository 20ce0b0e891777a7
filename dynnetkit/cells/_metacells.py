"""Metacells: sum small groups of similar cells, so that genes can be correlated."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import xarray as xr
from scipy import linalg

from dynnetkit.cells._matrix import Cells, cells_of
from dynnetkit.cells._pseudobulk import large_enough, summed
from dynnetkit.core.comparison import membership
from dynnetkit.core.design.facts import Role, design, with_guess
from dynnetkit.core.errors import check_number, count
from dynnetkit.core.results import recorded
from dynnetkit.core.work import Seed, seed_of, spans, steps

_GENES, _MOST_COMPONENTS = 2000, 30
_SMALLEST, _MOST_METACELLS = 20, 1000
_FEWEST_READS = 3
_CELLS_PER_BLOCK = 4000


def metacells(
    adata: Any,
    by: str | Iterable[str] | None = None,
    *,
    size: int | None = None,
    layer: str | None = None,
    subject: Role = None,
    group: Role = None,
    control: object = None,
    batch: Role = None,
    rng: Seed = 0,
) -> xr.DataArray:
    """Sum similar cells into metacells, in which to find co-expression modules.

    A single cell's counts are mostly zeros and counting noise, which hide the correlations between
    genes. Cells are split again and again along their main axis of variation, in the space of the
    principal components (PCA), until about ``size`` neighbours are left. No cell is used twice, and
    no metacell mixes donors, groups or batches.

    Parameters
    ----------
    adata : anndata.AnnData or xarray.DataArray
        The cells, as from ``read`` or scanpy, or expression whose samples are cells.
    by : str or list of str, optional
        Further columns of ``obs`` that a metacell must not mix. By default, the cell type.
    size : int, optional
        The cells in a metacell. By default 20, or enough to give about 1,000 metacells.
    layer : str, optional
        The matrix to use: a layer, ``"X"`` or ``"raw"``. By default, whichever holds the counts.
    subject, group, control, batch : optional
        The study's design, as columns of ``obs``; see ``dnk.set_design``. By default it is guessed.
    rng : int or numpy.random.Generator, default 0
        The seed. It only matters where the cells differ by nothing but noise.

    Returns
    -------
    xarray.DataArray
        Summed counts with dims ``(gene, sample)`` and the design set, so that tests count donors;
        means if the cells hold only logs. Metacells keep the columns on which their cells agree.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> expr = dnk.cells.metacells(dnk.simulate.cells())
    >>> dnk.coexpression.modules(expr).sizes["module"]
    3
    """
    cells = cells_of(adata, layer, subject=subject, group=group, control=control, batch=batch)
    size = max(_SMALLEST, len(cells.depth) // _MOST_METACELLS) if size is None else size
    check_number("size", size, 2, whole=True)
    names = list(dict.fromkeys([*cells.names(by), *cells.roles]))
    strata, keys = cells.strata(names)
    groups, cautions = large_enough(strata, keys, (size + 1) // 2)
    scores, random = _components(cells, strata), np.random.default_rng(seed_of(rng))

    samples, ids = [], []
    for rows in steps(groups, "Forming metacells"):
        parts = list(_split(random.permutation(rows), scores, max(round(len(rows) / size), 1)))
        samples += parts
        ids += [f"{keys[strata[rows[0]]]} {number + 1}" for number in range(len(parts))]
    within = f", within each {' and '.join(names)}" if names else ""
    step = f"Pooled similar cells into {count(len(ids), 'metacell')} of about {size}{within}."
    expr = summed(cells, samples, ids).assign_attrs(fewest_reads=_FEWEST_READS)
    if (facts := design(cells.sheet)).subject is None and subject is None:
        advice = "If there are several donors or libraries, name their column with subject=."
        if facts.group:
            expr = expr.assign_coords(library=expr[facts.group].variable)
            expr = with_guess(expr, "subject", "library", "each group counts as one library")
            doubt = "each group counts as one library, and groups cannot be compared"
        else:
            doubt = "the results hold for these cells only"
        cautions.append(f"No column names the donors, so {doubt}. {advice}")
    return recorded(expr, step, cautions=cautions)


def _components(cells: Cells, strata: np.ndarray) -> np.ndarray:
    """The cells on the principal components of their differences within strata.

    Components that noise could give are left out. Neighbours along those share their noise, and
    summing them would make unrelated genes correlate.
    """
    logs = cells.logs(cells.most_variable(_GENES))
    total, genes = logs.shape
    if genes == 0:
        return np.zeros((total, 0))
    members = membership(strata + 1)
    means = (members @ logs).toarray() / np.maximum(members.sum(axis=1), 1)[:, None]
    blocks = spans(total, _CELLS_PER_BLOCK)

    def centred(rows: slice) -> np.ndarray:
        return (logs[rows].toarray() - means[strata[rows] + 1]).astype(np.float32)

    products = np.zeros((genes, genes))
    for block in map(centred, steps(blocks, "Finding principal components")):
        products += block.T @ block
    length = np.sqrt(np.diag(products))
    length[length == 0] = np.inf
    top = max(genes - _MOST_COMPONENTS, 0), genes - 1
    variances, axes = linalg.eigh(products / np.outer(length, length), subset_by_index=top)
    noise = 1.05 * (1 + np.sqrt(genes / total)) ** 2  # Marchenko and Pastur's upper edge
    axes = axes[:, variances > noise] / length[:, None]
    return np.vstack([centred(rows) @ axes.astype(np.float32) for rows in blocks])


def _split(cells: np.ndarray, scores: np.ndarray, parts: int) -> Iterator[np.ndarray]:
    """Cut the cells into equal ``parts``, halving them along their first principal axis."""
    if parts == 1:
        yield cells
        return
    if scores.shape[1]:
        centred = scores[cells] - scores[cells].mean(axis=0)
        axis = np.linalg.eigh(centred.T @ centred)[1][:, -1]
        cells = cells[np.argsort(centred @ axis, kind="stable")]
    cut = len(cells) * (parts // 2) // parts
    yield from _split(cells[:cut], scores, parts // 2)
    yield from _split(cells[cut:], scores, parts - parts // 2)
