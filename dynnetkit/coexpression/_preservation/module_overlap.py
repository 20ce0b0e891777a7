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
from dynnetkit.core.stats.significance import FDR, false_discovery_rate


def module_overlap(first: Labels, second: Labels) -> xr.Dataset:
    """Cross-tabulate two sets of modules on the genes that both analysed.

    Returns ``shared`` (genes), ``jaccard``, ``p_value`` (Fisher's exact test, one-sided) and
    ``fdr`` along (module, other_module), the unassigned included as 0; and the scalar
    ``adjusted_rand_index``, which is 1 for the same partition and near 0 for unrelated ones.

    >>> import dynnetkit as dnk
    >>> expr = dnk.simulate.coexpression(modules=3)
    >>> table = module_overlap(dnk.coexpression.modules(expr, power=6), expr.planted)
    >>> table.jaccard.argmax("other_module").values.tolist()
    [0, 1, 2, 3]
    """
    from scipy.stats import hypergeom  # slow to import, and most pages never need it

    ours, theirs = labels_of(first), labels_of(second)
    position, cautions = partners(first, second)
    both = (position >= 0) & _analysed(first) & _analysed(second)[position]
    rows, ours = np.unique(ours[both], return_inverse=True)
    columns, theirs = np.unique(theirs[position[both]], return_inverse=True)
    shared = cross_counts(ours, theirs)
    p_value = hypergeom.sf(shared - 1, both.sum(), shared.sum(1)[:, None], shared.sum(0))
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
        finding=f"A counterpart at an FDR of {FDR:g} exists for {matched.sum()} of "
        f"{count(matched.size, 'module')}; the adjusted Rand index is {agreement:.2f}.",
        cautions=cautions,
    )


def _analysed(labels: Labels) -> np.ndarray:
    """A gene that was left out has label 0 too, but says nothing about agreement."""
    if isinstance(labels, xr.Dataset) and "dropped" in labels:
        return labels["dropped"].values == ""
    return np.ones(labels.sizes["gene"], bool)
