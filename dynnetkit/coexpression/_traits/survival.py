"""Kaplan-Meier curves of the samples with a high and a low eigengene."""

import numpy as np
import pandas as pd
import xarray as xr

from dynnetkit.coexpression._traits.association import trait_test
from dynnetkit.coexpression._wgcna.labels import module_label
from dynnetkit.coexpression._wgcna.module_summary import standard_eigengenes
from dynnetkit.core.comparison import Names, membership, unit_means
from dynnetkit.core.course_results import by_array
from dynnetkit.core.data import trait_values
from dynnetkit.core.errors import InputError, some
from dynnetkit.core.results import finish, parameters
from dynnetkit.core.stats.significance import FDR, false_discovery_rate
from dynnetkit.core.stats.survival import Survival, kaplan_meier
from dynnetkit.core.survival_columns import (
    event_codes,
    is_duration,
    survival_pairs,
)


def as_survival(
    expr: xr.DataArray,
    time: str,
    event: str,
    *,
    event_value: object = None,
    name: str = "survival",
) -> xr.DataArray:
    """Declare that two sample annotations record survival, where their names do not say so.

    They become ``<name>_time`` and ``<name>_event``. Every analysis treats that pair as one trait,
    and tests it by Cox regression. Usual names, such as ``OS.time`` and ``OS``, need no declaring.

    Parameters
    ----------
    expr : xarray.DataArray
        Expression with dims ``(gene, sample)``.
    time : str
        The annotation with each sample's follow-up time.
    event : str
        The annotation that says whether follow-up ended in the event, or was censored.
    event_value : object, optional
        The value that marks an event, if it is not 1, true or "dead".
    name : str, default "survival"
        What to call the survival trait.

    Returns
    -------
    xarray.DataArray
        The data with the two annotations renamed.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> expr = dnk.simulate.coexpression(genes=400, modules=3)
    >>> expr = dnk.coexpression.as_survival(expr, "age", "diet", event_value="chow")
    >>> int(expr.survival_event.sum())
    50
    """
    if not isinstance(expr, xr.DataArray | xr.Dataset):
        raise InputError(f"This needs expression data or a result, not a {type(expr).__name__}.")
    known = list(trait_values(expr))
    if unknown := [column for column in (time, event) if column not in known]:
        raise InputError(f"No trait is called {some(unknown)}. There are: {some(known, 10)}.")
    times, events = (pd.Series(expr[column].values).infer_objects() for column in (time, event))
    if not is_duration(expr[time].values):
        raise InputError(f"{time} must hold times of 0 or more, not {some(times.unique())}.")
    codes = event_codes(expr[event].values)
    if event_value is not None:
        is_event = events == event_value
        codes = np.where(events.isna() | events.eq(""), np.nan, is_event)
    if codes is None or not (codes == 1).any():
        raise InputError(
            f"{event} holds {some(events.dropna().unique())}. "
            "Say which of these marks an event with event_value=."
        )
    return expr.drop_vars([time, event]).assign_coords(
        {f"{name}_time": ("sample", times.to_numpy(float)), f"{name}_event": ("sample", codes)}
    )


def eigengene_survival(
    result: xr.Dataset, module: int | str, trait: str | None = None, *, covariates: Names = None
) -> xr.Dataset:
    """Compare survival between samples with a high and a low eigengene (Kaplan–Meier).

    The split at the median is only for the picture. The hazard ratio and the test use the eigengene
    itself, in a Cox model.

    Parameters
    ----------
    result : xarray.Dataset
        A result with eigengenes.
    module : int or str
        A module's label or colour.
    trait : str, optional
        The survival trait, if there are several.
    covariates : str or list of str, optional
        Annotations to allow for, such as sex or age, besides the design's subjects and batches.

    Returns
    -------
    xarray.Dataset
        The two curves and the test.

        - ``surviving(half, time)``, ``low(half, time)``, ``high(half, time)``: each curve and its
          95% interval.
        - ``at_risk(half, time)``, ``censored(half, time)``: the numbers of samples.
        - ``hazard_ratio``, ``hazard_low``, ``hazard_high``: per standard deviation of the
          eigengene, with the 95% interval.
        - ``score``, ``p_value``, ``student_p_value``, ``fdr``, ``samples``: the test, as in
          ``module_traits``. The FDR covers all modules, since any could have been chosen.

    References
    ----------
    Efron B (1977). The efficiency of Cox's likelihood function for censored data. J Am Stat Assoc
    72:557–565.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> expr = dnk.simulate.coexpression(genes=400, modules=3, survival=True)
    >>> result = dnk.coexpression.modules(expr, power=4)
    >>> bool(dnk.coexpression.eigengene_survival(result, "blue").hazard_low > 1)
    True
    """
    result = by_array(result)
    eigengenes = standard_eigengenes(result)
    tested, cautions = trait_test(result, trait or _only_survival(result), covariates)
    name, survival = tested.name, tested.trait
    if not isinstance(survival, Survival):
        raise InputError(f"{name} is not a survival trait. See dnk.coexpression.as_survival.")
    row = result.get_index("module").get_loc(module_label(result, module))
    tests = tested.of(eigengenes)
    tests["fdr"] = "row", false_discovery_rate(tests["p_value"].values)
    test = tests.drop_vars("correlation").isel(row=row)

    subjects = membership(tested.adjustment.subjects)
    level, time, event = unit_means(np.vstack([eigengenes[row], *survival]), subjects)
    known = ~np.isnan(level + time + event)
    if not known.any():
        raise InputError(f"No sample has both {name} and an eigengene.")
    time, event, level = time[known], event[known].round(), level[known]
    times, is_high = np.union1d(time, [0]), level > np.median(level)
    low, high = (kaplan_meier(Survival(time[h], event[h]), times) for h in (~is_high, is_high))
    curves = test.assign({key: (("half", "time"), np.array([low[key], high[key]])) for key in low})

    color = result["module_color"].values[row]
    ratio, lowest, highest, fdr = (
        test[key].item() for key in ("hazard_ratio", "hazard_low", "hazard_high", "fdr")
    )
    return finish(
        curves.assign_coords(half=["low", "high"], time=times),
        "coexpression.eigengene_survival",
        data=result,
        parameters=parameters(result) | tested.parameters | {"module": color},
        finding=f"{color.capitalize()} {'tracks' if fdr <= FDR else 'is not shown to track'} "
        f"{name}: hazard ratio {ratio:.2f} ({lowest:.2f} to {highest:.2f}), FDR {fdr:.1g}.",
        cautions=cautions,
    )


def _only_survival(result: xr.Dataset) -> str:
    names = list(survival_pairs(result))
    if not names:
        raise InputError("The samples have no survival trait. See dnk.coexpression.as_survival.")
    if len(names) > 1:
        raise InputError(f"Choose a survival trait with trait=: {', '.join(names)}.")
    return names[0]
