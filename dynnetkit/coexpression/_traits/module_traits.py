"""Relate modules to sample traits."""

from collections.abc import Hashable, Iterable, Mapping, Sequence

import numpy as np
import xarray as xr

from dynnetkit.coexpression._traits.association import (
    associate,
    effect_of,
    traits_of,
    untestable,
)
from dynnetkit.coexpression._wgcna.module_summary import opposite_genes, standard_eigengenes
from dynnetkit.core.comparison import Adjustment, Names
from dynnetkit.core.course_results import by_array
from dynnetkit.core.data import annotations
from dynnetkit.core.results import finish, parameters
from dynnetkit.core.stats.significance import FDR, false_discovery_rate


def module_traits(
    result: xr.Dataset,
    traits: str | Iterable[str] | None = None,
    *,
    covariates: Names = None,
    order: Mapping[str, Sequence[object]] | None = None,
) -> xr.Dataset:
    """Test module–trait relationships: each module's eigengene against each trait.

    Each test is a linear model with the subjects and batches of ``dnk.design``. A link must also
    hold without outlying samples and, for a measurement, on ranks. A category gives one indicator
    for each level; with three levels or more, it must first pass one F test.

    Parameters
    ----------
    result : xarray.Dataset
        A result with eigengenes. It keeps the sample annotations of the data.
    traits : str or list of str, optional
        The sample annotations to test; by default all but ids.
    covariates : str or list of str, optional
        Annotations to allow for, such as sex or age, besides the design's subjects and batches.
    order : dict, optional
        For ordered categories, their values in order, to test for a trend: for example
        ``{"severity": ["mild", "moderate", "severe"]}``.

    Returns
    -------
    xarray.Dataset
        The tests, along ``(module, trait)``.

        - ``correlation``: Pearson's r; the partial correlation if anything is allowed for.
        - ``p_value``, ``fdr``: the ones to trust. One FDR covers all modules and traits.
        - ``student_p_value``: the p-value of R's WGCNA, which takes all ``samples`` as independent
          and has no guard against outliers. For survival it is that of Cox's score test.
        - For survival: Cox's ``score``, and ``hazard_ratio`` per standard deviation, with its 95%
          confidence interval from ``hazard_low`` to ``hazard_high``.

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
    result = by_array(result)
    eigengenes = standard_eigengenes(result)
    found, adjustment, cautions = traits_of(result, traits, order, covariates)
    table = associate(eigengenes, found, "module", adjustment)
    table["fdr"] = table["p_value"].copy(data=false_discovery_rate(table["p_value"].values))
    table = table.assign_coords(annotations(result, "module"))
    options = {"traits": list(found), "covariates": list(adjustment.effects), "order": order}
    return finish(
        table,
        "coexpression.module_traits",
        data=result,
        parameters=parameters(result) | options,
        finding=_strongest_link(table, result, adjustment),
        cautions=cautions + untestable(table, adjustment),
    )


def place_of_smallest(p_values: xr.DataArray) -> dict[Hashable, int]:
    """A category's two levels mirror each other. The later one is the case, so it wins the tie."""
    is_best = np.isclose(p_values, p_values.min(), 1e-6, 0)
    return dict(zip(p_values.dims, np.argwhere(is_best)[-1], strict=True))


def _strongest_link(table: xr.Dataset, result: xr.Dataset, adjustment: Adjustment) -> str:
    if table["fdr"].size and table["fdr"].isnull().all():
        return f"No trait can be tested{adjustment.in_words}."
    if not (passes := table["fdr"] <= FDR).any():
        return f"No module tracks a trait at an FDR of {FDR:g}{adjustment.in_words}."
    # The guards decide which links hold. Among those, the closest correlation leads.
    strength = table["p_value" if adjustment.in_words else "student_p_value"]
    place = place_of_smallest(strength.where(passes))
    best = table.isel(place)
    finding = (
        f"{best['module_color'].item().capitalize()} tracks {best['trait'].item()} "
        f"({effect_of(best)}, FDR {best['fdr'].item():.1g}){adjustment.in_words}."
    )
    if "kme" in result and (opposite := opposite_genes(result)[int(place["module"])]):
        size = result["module_size"].sel(module=best["module"]).item()
        finding += f" Of its {size:,} genes, {opposite:,} run the other way."
    return finding
