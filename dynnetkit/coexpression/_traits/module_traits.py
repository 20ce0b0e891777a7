"""Relate modules to sample traits."""

from collections.abc import Iterable

import numpy as np
import xarray as xr

from dynnetkit.coexpression._traits.association import (
    associate,
    effect_of,
    nothing_tracks,
    p_on_ranks,
    traits_of,
)
from dynnetkit.coexpression._wgcna.module_summary import standard_eigengenes
from dynnetkit.core.data import annotations
from dynnetkit.core.results import finish, parameters
from dynnetkit.core.stats.significance import FDR, false_discovery_rate


def module_traits(result: xr.Dataset, traits: str | Iterable[str] | None = None) -> xr.Dataset:
    """Test each module's eigengene against each trait.

    ``traits`` names sample coordinates of ``result``, which keeps those of the expression data;
    the default is all of them. A text trait gives one indicator per level.

    Returns ``correlation`` (Pearson's), ``samples``, ``p_value`` (Student's, on the samples that
    have the trait) and ``fdr`` (Benjamini-Hochberg over the whole table), along (module, trait).
    The finding names only a link that also passes on ranks.

    A time and event pair is one survival trait. It has no correlation: its p-value is that of
    Cox's score test, and it adds ``score`` and ``hazard_ratio`` (per standard deviation of the
    eigengene), with the 95% interval ``hazard_low`` to ``hazard_high``.

    >>> import dynnetkit as dnk
    >>> result = dnk.coexpression.modules(dnk.simulate.coexpression(), power=6)
    >>> module_traits(result, "diet").trait.values.tolist()
    ['diet=chow', 'diet=high fat']
    """
    eigengenes = standard_eigengenes(result)
    found, cautions = traits_of(result, traits)
    tests = associate(eigengenes, found, "module")
    table = tests.assign(
        fdr=tests["p_value"].copy(data=false_discovery_rate(tests["p_value"].values))
    )
    table = table.assign_coords(annotations(result, "module"))
    on_ranks = false_discovery_rate(p_on_ranks(eigengenes, found, table["p_value"].values))
    return finish(
        table,
        "coexpression.module_traits",
        data=result,
        parameters=parameters(result) | {"traits": list(found)},
        finding=_strongest_link(table, on_ranks),
        cautions=cautions,
    )


def _strongest_link(table: xr.Dataset, fdr_on_ranks: np.ndarray) -> str:
    passes = table["fdr"] <= FDR
    if not (is_firm := passes & (fdr_on_ranks <= FDR)).any():
        return nothing_tracks("module", int(passes.sum()))
    best = table.isel(table["p_value"].where(is_firm).argmin(...))
    return (
        f"{best['module_color'].item().capitalize()} tracks {best['trait'].item()} "
        f"({effect_of(best)}, FDR {best['fdr'].item():.1g})."
    )
