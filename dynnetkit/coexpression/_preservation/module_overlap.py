"""Which modules of one analysis are which of another?"""

import numpy as np
import xarray as xr

from dynnetkit.coexpression._shared_genes import partners
from dynnetkit.coexpression._wgcna.colors import color_names
from dynnetkit.coexpression._wgcna.labels import (
    Labels,
    adjusted_rand_index,
    cross_counts,
    jaccard,
    labels_of,
    module_coords,
)
from dynnetkit.core.errors import count
from dynnetkit.core.results import finish
from dynnetkit.core.stats.significance import FDR, false_discovery_rate, hypergeometric_p_value


def module_overlap(first: Labels, second: Labels) -> xr.Dataset:
    """Cross-tabulate two sets of modules, to see which correspond.

    Only genes that both analysed are counted. The unassigned genes are included as module 0.

    Parameters
    ----------
    first : xarray.Dataset or xarray.DataArray
        Modules: a result with ``label(gene)``, or that array.
    second : xarray.Dataset or xarray.DataArray
        Other modules. Genes are matched by id, or else by symbol.

    Returns
    -------
    xarray.Dataset
        Along ``(module, other_module)``, except for the last.

        - ``shared``: the number of genes in both.
        - ``jaccard``: that number over the genes in either.
        - ``p_value``, ``fdr``: the one-sided Fisher's exact test. The FDR covers the whole table.
        - ``adjusted_rand_index``: 1 for the same modules, and near 0 for unrelated ones.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> expr = dnk.simulate.coexpression(genes=400, modules=3)
    >>> result = dnk.coexpression.modules(expr, power=4)
    >>> table = dnk.coexpression.module_overlap(result, expr.planted)
    >>> table.jaccard.argmax("other_module").values.tolist()
    [0, 1, 2, 3]
    """
    ours, theirs = labels_of(first), labels_of(second)
    position, cautions = partners(first, second)
    both = (position >= 0) & _analysed(first) & _analysed(second)[position]
    rows, ours = np.unique(ours[both], return_inverse=True)
    columns, theirs = np.unique(theirs[position[both]], return_inverse=True)
    shared = cross_counts(ours, theirs)
    p_value = hypergeometric_p_value(shared, both.sum(), shared.sum(1)[:, None], shared.sum(0))
    fdr, agreement = false_discovery_rate(p_value), adjusted_rand_index(shared)

    dims = ("module", "other_module")
    cells = {"shared": shared, "jaccard": jaccard(shared), "p_value": p_value, "fdr": fdr}
    table = xr.Dataset(
        {name: (dims, values) for name, values in cells.items()},
        coords=module_coords(rows)
        | {"other_module": columns, "other_color": ("other_module", color_names(columns))},
    ).assign(adjusted_rand_index=agreement)
    matched = (fdr[np.ix_(rows > 0, columns > 0)] <= FDR).any(axis=1)
    return finish(
        table,
        "coexpression.module_overlap",
        data=first,
        parameters={"genes": both.sum()},
        finding=f"{matched.sum()} of {count(matched.size, 'module')} match a module of the second "
        f"set at an FDR of {FDR:g}. The adjusted Rand index is {agreement:.2f}.",
        cautions=cautions,
    )


def _analysed(labels: Labels) -> np.ndarray:
    """A gene that was left out has label 0 too, but says nothing about agreement."""
    if isinstance(labels, xr.Dataset) and "dropped" in labels:
        return labels["dropped"].values == ""
    return np.ones(labels.sizes["gene"], bool)
