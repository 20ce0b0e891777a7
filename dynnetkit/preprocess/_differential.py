"""Which genes differ between two groups of samples?"""

import re

import numpy as np
import pandas as pd
import xarray as xr

from dynnetkit.core.annotation import find_trait
from dynnetkit.core.data import annotations, check_either, flattened, label, labels, levels_of
from dynnetkit.core.errors import InputError, count, some
from dynnetkit.core.results import finish
from dynnetkit.core.stats.significance import FDR, false_discovery_rate
from dynnetkit.core.stats.t_tests import paired_t, welch_t

_CONTROL = re.compile(
    r"control|ctrl|cntrl|untreated|normal|healthy|wt|wild.?type|mock|vehicle|dmso|before|pre", re.I
)


def differential(
    expr: xr.DataArray,
    by: str = "phenotype",
    *,
    case: object = None,
    control: object = None,
    subject: str | None = None,
) -> xr.Dataset:
    """Test each gene for differential expression between two groups of samples.

    Parameters
    ----------
    expr : xarray.DataArray
        Expression, or a time course.
    by : str, default "phenotype"
        The annotation with the groups.
    case : object, optional
        The group of interest.
    control : object, optional
        The group to compare it with.
    subject : str, optional
        The annotation that says which samples come from the same animal or person.

    Returns
    -------
    xarray.Dataset
        Along ``gene``: ``difference`` (the log fold change, case minus control), ``t``, ``p_value``
        and ``fdr``.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> expr = dnk.simulate.coexpression(genes=400, modules=3)
    >>> dnk.preprocess.differential(expr, "diet", control="chow").fdr.shape
    (400,)
    """
    expr = flattened(check_either(expr))
    by = find_trait(expr, by, "by")
    groups = labels(expr[by].values)
    case, control = _sides(expr[by].values, by, case, control)
    sides = [np.flatnonzero(groups == name) for name in (case, control)]
    who = find_trait(expr, subject, "subject") if subject is not None else "subject"
    values, is_paired = [expr.values[:, side] for side in sides], False
    cautions: list[str] = []
    if who in expr.coords and who != by and expr[who].dims == ("sample",):
        owners = [labels(expr[who].values)[side] for side in sides]
        values, is_paired, cautions = _by_subject(values, owners, must_pair=subject is not None)
    if min(side.shape[1] for side in values) < 2:
        needed = "pairs" if is_paired else "independent samples in each group"
        raise InputError(f"A t test needs two {needed}.")

    test = (paired_t if is_paired else welch_t)(*values)
    if untested := expr["gene"].values[np.isnan(test.t)].tolist():
        cautions.append(
            f"Genes that are constant or lack values were not tested: {some(untested)}."
        )
    fdr = false_discovery_rate(p_value := test.p_value)
    columns = {"difference": test.difference, "t": test.t, "p_value": p_value, "fdr": fdr}
    higher, lower = (int(((fdr <= FDR) & (sign * test.t > 0)).sum()) for sign in (1, -1))
    return finish(
        xr.Dataset(
            {name: ("gene", values) for name, values in columns.items()},
            annotations(expr, "gene", avoid=columns),
        ),
        "preprocess.differential",
        data=expr,
        parameters={
            "by": by,
            "case": case,
            "control": control,
            "subject": who if is_paired else None,
        },
        finding=f"At an FDR of {FDR:g}, {by} {case} is above {control} in "
        f"{count(higher, 'gene')} and below it in {lower:,}.",
        cautions=cautions,
    )


def _sides(values: np.ndarray, by: str, case: object, control: object) -> tuple[str, str]:
    levels = levels_of(values)
    stated = [label(name) for name in (case, control) if name is not None]
    if unknown := [name for name in stated if name not in levels]:
        raise InputError(f"{by} has no value {some(unknown)}. It has: {some(levels, 10)}.")
    rest = [name for name in levels if name not in stated]
    if len(set(stated)) < len(stated) or (len(stated) < 2 and len(levels) != 2):
        raise InputError(f"Choose two values of {by} with case= and control=: {some(levels, 10)}.")
    rest.sort(key=lambda name: not _CONTROL.fullmatch(name))
    return rest[-1] if case is None else label(case), rest[0] if control is None else label(control)


def _by_subject(
    values: list[np.ndarray], owners: list[np.ndarray], must_pair: bool
) -> tuple[list[np.ndarray], bool, list[str]]:
    """Each group's values with a column per subject, whether those are in step, and cautions."""
    means = []
    for group, (side, names) in enumerate(zip(values, owners, strict=True)):
        keys = [name or f"\0{group} {place}" for place, name in enumerate(names)]  # unnamed: alone
        means.append(pd.DataFrame(side.T).groupby(np.array(keys, object)).mean())
    subjects, cautions = sum(map(len, means)), []
    if subjects < sum(map(len, owners)):
        cautions.append("A subject's samples in one group are not independent, and were averaged.")
    both = means[0].index.intersection(means[1].index)
    if is_paired := must_pair or 2 * len(both) > subjects / 2:
        means = [side.loc[both] for side in means]
        if alone := subjects - 2 * len(both):
            cautions.append(f"Left out {count(alone, 'subject')} without a partner.")
    return [side.to_numpy().T for side in means], is_paired, cautions
