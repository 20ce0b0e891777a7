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
    """Test module–trait relationships: each module's eigengene against each trait.

    Parameters
    ----------
    result : xarray.Dataset
        A result with eigengenes. It keeps the sample annotations of the data.
    traits : str or list of str, optional
        The sample annotations to test; by default all. A category gives one indicator for each
        level.

    Returns
    -------
    xarray.Dataset
        Along ``(module, trait)``: ``correlation``, ``samples``, ``p_value`` and ``fdr``. Survival
        adds Cox's ``score``, ``hazard_ratio``, ``hazard_low`` and ``hazard_high``.

    References
    ----------
    Langfelder P, Horvath S (2008). WGCNA: an R package for weighted correlation network analysis.
    BMC Bioinformatics 9:559.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> expr = dnk.simulate.coexpression(genes=400, modules=3)
    >>> result = dnk.coexpression.modules(expr, power=4)
    >>> dnk.coexpression.module_traits(result, "diet").trait.values.tolist()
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
