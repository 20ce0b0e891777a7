"""Single-cell counts with planted modules, from several donors."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from dynnetkit.core.errors import check_number
from dynnetkit.core.work import Seed, seed_of, spans, steps
from dynnetkit.io.formats.h5ad import anndata_module

_CELLS_PER_BLOCK = 500


def cells(
    cells: int = 2400,
    genes: int = 600,
    *,
    modules: int = 3,
    module_size: int = 50,
    donors: int = 6,
    depth: float = 600,
    rng: Seed = 0,
) -> Any:
    """Simulate sparse single-cell counts with planted co-expression modules.

    Each module has an activity that varies between cells, and a little between donors. The first
    also rises with stimulation, and the second along pseudotime. Counts are Poisson, at a depth
    that varies between cells.

    Parameters
    ----------
    cells : int, default 2400
        The number of cells.
    genes : int, default 600
        The number of genes.
    modules : int, default 3
        The number of modules.
    module_size : int, default 50
        The genes in each.
    donors : int, default 6
        The number of donors. Each has control and stimulated cells.
    depth : float, default 600
        A cell's typical total count.
    rng : int or numpy.random.Generator, default 0
        The seed.

    Returns
    -------
    anndata.AnnData
        The counts. ``obs`` has ``donor``, ``condition`` and ``pseudotime``, and ``var["planted"]``
        is each gene's module, or 0.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> dnk.simulate.cells(cells=100).shape
    (100, 600)
    """
    for name, value in (("cells", cells), ("module_size", module_size), ("donors", donors)):
        check_number(name, value, 1, whole=True)
    check_number("modules", modules, 0, whole=True)
    check_number("genes", genes, max(modules * module_size, 1), whole=True)
    check_number("depth", depth, 1)
    random = np.random.default_rng(seed_of(rng))
    donor, is_stimulated = np.arange(cells) % donors, np.arange(cells) // donors % 2
    pseudotime = random.random(cells)
    activity = random.normal(size=(cells, modules + 1))
    activity += 0.3 * random.normal(size=(donors, modules + 1))[donor]
    activity[:, 1:3] += np.column_stack([is_stimulated - 0.5, 2 * pseudotime - 1])[:, :modules]

    planted = np.zeros(genes, int)
    members = random.choice(genes, modules * module_size, replace=False)
    planted[members] = np.repeat(np.arange(modules) + 1, module_size)
    loading = random.uniform(0.3, 0.7, genes) * (planted > 0)
    level = np.exp(random.normal(0, 1.2, genes))
    level[members] = np.exp(random.normal(0.7, 0.6, len(members)))
    size = depth / level.sum() * np.exp(random.normal(0, 0.35, cells))
    blocks = []
    for rows in steps(spans(cells, _CELLS_PER_BLOCK), "Simulating cells"):
        rate = np.outer(size[rows], level)
        rate[:, members] *= np.exp(activity[rows][:, planted[members]] * loading[members])
        blocks.append(sparse.csr_matrix(random.poisson(rate), dtype=np.float32))

    obs = pd.DataFrame(
        {
            "donor": pd.Categorical([f"donor {number + 1}" for number in donor]),
            "condition": pd.Categorical(np.array(["control", "stimulated"])[is_stimulated]),
            "pseudotime": pseudotime,
        },
        [f"cell {number + 1}" for number in range(cells)],
    )
    var = pd.DataFrame({"planted": planted}, [f"G{n + 1:0{len(str(genes))}}" for n in range(genes)])
    return anndata_module("Simulating cells").AnnData(sparse.vstack(blocks, "csr"), obs, var)
