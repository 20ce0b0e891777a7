"""Differential expression: which genes differ between groups of samples?"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import xarray as xr
from scipy import special

from dynnetkit.core.comparison import Adjustment, Comparison, Names, adjustment_of
from dynnetkit.core.data import (
    MOST_LEVELS,
    annotations,
    check_either,
    find_trait,
    flattened,
    label,
    labels,
    levels_of,
    trait_names,
)
from dynnetkit.core.design.facts import Role, control_of, design, set_design
from dynnetkit.core.errors import InputError, count, some
from dynnetkit.core.moderated_tests import moderated_tests
from dynnetkit.core.results import finish
from dynnetkit.core.stats.linear_model import Tests
from dynnetkit.core.stats.significance import FDR, false_discovery_rate
from dynnetkit.core.traits import in_order


def differential(
    expr: xr.DataArray,
    by: str | None = None,
    *,
    case: object = None,
    control: object = None,
    subject: Role = None,
    covariates: Names = None,
    order: Sequence[object] | None = None,
) -> xr.Dataset:
    """Test each gene for differential expression between groups, with a moderated t or F test.

    Each gene gets a linear model of its log values, with the subjects and batches of
    ``dnk.design`` and any covariates. Its variance s² on d degrees of freedom is drawn towards
    the variance s₀² of similarly expressed genes, as in limma::

        s̃² = (d₀ s₀² + d s²) / (d₀ + d)

    This gives power with three replicates. Read counts get voom's precision weights. If one sample
    lies far out in a gene, the gene is tested again without it and keeps the larger p-value.

    Parameters
    ----------
    expr : xarray.DataArray
        Counts, linear values or logs, with or without times.
    by : str, optional
        The annotation with the groups; by default the design's ``group``. A number with more than
        12 values, such as age, is tested as a slope.
    case : object, optional
        The one group to compare with the control. By default, all the others.
    control : object, optional
        The group to compare with. By default the design's, or one named like a control, such as
        "healthy" or "sham". For two groups it must be known.
    subject : str or False, optional
        The annotation that says which samples come from the same animal or person; by default the
        design's. Groups that differ within subjects get a paired test.
    covariates : str or list of str, optional
        Annotations to allow for, such as sex or age. Text is a category, and a number is a slope.
    order : list, optional
        Groups in their order, such as ``["mild", "moderate", "severe"]``, to test for a trend.

    Returns
    -------
    xarray.Dataset
        The tests, along ``gene``. Genes that are constant or barely measured have NaN.

        - ``difference``: the log₂ fold change, case over control; for a trend, per step. Its 95%
          confidence interval is ``difference_low`` to ``difference_high``.
        - ``t``, ``f``: the moderated t and F statistics, on ``freedom`` degrees of freedom.
        - ``p_value``, ``fdr``: the ones to trust. The FDR (Benjamini–Hochberg) covers all genes.
        - ``student_p_value``: the p-value of ``f`` on all samples, as limma gives it.

        With several groups, ``p_value`` is that of the F test of any difference. ``difference`` and
        ``t`` then have a second dim, ``contrast``, as have ``contrast_p_value`` and
        ``contrast_fdr``, whose FDR covers all genes and contrasts.

    References
    ----------
    Smyth GK (2004). Linear models and empirical Bayes methods for assessing differential expression
    in microarray experiments. Stat Appl Genet Mol Biol 3:3.

    Law CW, Chen Y, Shi W, Smyth GK (2014). voom: precision weights unlock linear model analysis
    tools for RNA-seq read counts. Genome Biol 15:R29.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> expr = dnk.simulate.coexpression(genes=400, modules=3)
    >>> result = dnk.preprocess.differential(expr, "diet", control="chow", covariates="weight")
    >>> result.difference.attrs["contrast"]
    'high fat / chow'
    """
    expr = set_design(flattened(check_either(expr)), subject=subject)
    if by is None and (by := design(expr).group) is None:
        raise InputError(
            f"Say with by= which annotation holds the groups: {some(trait_names(expr), 12)}."
            if trait_names(expr)
            else "The samples have no groups to compare. Read the data with a sample sheet."
        )
    by = find_trait(expr, by, "by")
    factor = _factor(expr, by, case, control, order)
    adjustment = adjustment_of(expr, covariates).without(by)
    comparison = _comparison(adjustment, factor, by)
    test, tested = moderated_tests(expr, comparison)

    table = _table(test, factor).assign_coords(gene=tested["gene"].values)
    if len(tested) < len(expr):
        table = table.reindex(gene=expr["gene"].values)
    table = table.assign_coords(annotations(expr, "gene", avoid=set(table.variables) - {"gene"}))
    cautions = list(factor.cautions)
    if untested := tested["gene"].values[np.isnan(test.p_value)].tolist():
        cautions.append(
            f"Genes that are constant or lack values were not tested: {some(untested)}."
        )
    if lacking := (~np.isnan(factor.columns[0])).sum() - comparison.members.nnz:
        cautions.append(f"Left out {count(int(lacking), 'sample')} without all the covariates.")
    if factor.control is not None:
        tested = set_design(tested, group=by, control=factor.control)
    return finish(
        table,
        "preprocess.differential",
        data=tested,
        parameters={
            "by": by,
            "case": factor.case,
            "control": factor.control,
            "subject": adjustment.subject if adjustment.repeats else None,
            "paired": comparison.is_paired,
            "covariates": list(adjustment.effects),
            "order": order,
        },
        finding=_finding(table, factor, by, adjustment),
        cautions=cautions,
    )


@dataclass(frozen=True)
class _Factor:
    """What is tested: ``columns`` is (contrast, sample), with NaN for samples that are left out."""

    columns: np.ndarray
    contrasts: list[str]
    case: str | None = None
    control: str | None = None
    cautions: tuple[str, ...] = ()


def _factor(
    expr: xr.DataArray, by: str, case: object, control: object, order: Sequence[object] | None
) -> _Factor:
    values = expr[by].values
    levels, groups = levels_of(values), labels(values)
    if order is not None:
        steps = " < ".join(map(label, order))
        return _Factor(in_order(values, by, order)[None], [f"per step of {steps}"])
    stated = [label(name) for name in (case, control) if name is not None]
    if unknown := [name for name in stated if name not in levels]:
        raise InputError(f"{by} has no value {some(unknown)}. It has: {some(levels, 10)}.")
    if len(levels) > MOST_LEVELS and not stated and values.dtype.kind in "fiu":
        mean = np.nanmean(values)
        return _Factor((values - mean)[None], [f"per unit of {by}"])
    if len(levels) < 2 or len(set(stated)) < len(stated):
        raise InputError(f"A comparison needs two values of {by}. It has: {some(levels, 10)}.")

    control = control_of(expr, by) if control is None else label(control)
    if case is not None and control in (None, label(case)):
        others = [name for name in levels if name != label(case)]
        control = others[0] if len(others) == 1 else None
    cautions: tuple[str, ...] = ()
    if control is None:
        if case is not None or not 2 < len(levels) <= MOST_LEVELS:
            raise InputError(
                f"Which value of {by} is the control? Say so with control=, so that fold changes "
                f"have the right sign. It has: {some(levels, 10)}."
            )
        cautions = (f"No control is known, so fold changes are over {levels[0]}. Pass control=.",)
    base = levels[0] if control is None else control
    cases = [name for name in levels if name != base] if case is None else [label(case)]
    columns = np.where(np.isin(groups, [base, *cases]), np.array(cases)[:, None] == groups, np.nan)
    contrasts = [f"{name} / {base}" for name in cases]
    return _Factor(columns, contrasts, cases[0] if len(cases) == 1 else None, control, cautions)


def _comparison(adjustment: Adjustment, factor: _Factor, by: str) -> Comparison:
    """The model, or an error that says why this study cannot make the comparison."""
    comparison = adjustment.compare(factor.columns)
    if comparison is None:
        raise InputError(f"No sample has {some([by, *adjustment.effects])} all together.")
    estimable, spare = comparison.freedom
    if estimable < len(factor.columns):
        for name in adjustment.effects:
            simpler = adjustment.without(name).compare(factor.columns)
            if simpler is not None and simpler.freedom[0] > estimable:
                way = "Leave it out of covariates=."
                if name == adjustment.batch:
                    way = "To test them anyway, use dnk.set_design(data, batch=False)."
                raise InputError(
                    f"{by} is confounded with {name}, so a difference could come from either. {way}"
                )
        raise InputError(
            f"The groups of {by} cannot all be told apart{adjustment.in_words}. Compare two with "
            "case= and control=, or allow for less."
        )
    if spare < 1:
        raise InputError(
            f"{by} cannot be tested{adjustment.in_words}: no replicate is left to show the noise."
        )
    return comparison


def _table(test: Tests, factor: _Factor) -> xr.Dataset:
    reach = test.standard_error * _t_quantile(test.freedom)[:, None]
    of_contrasts = {
        "difference": test.effect,
        "difference_low": test.effect - reach,
        "difference_high": test.effect + reach,
        "t": test.t,
    }
    if len(factor.contrasts) > 1:
        of_contrasts["contrast_p_value"] = test.effect_p_value
        of_contrasts["contrast_fdr"] = false_discovery_rate(test.effect_p_value)
    of_genes = {
        "f": test.f,
        "freedom": test.freedom,
        "p_value": test.p_value,
        "fdr": false_discovery_rate(test.p_value),
        "student_p_value": test.model_p_value,
    }
    table = xr.Dataset(
        {name: (("gene", "contrast"), cells) for name, cells in of_contrasts.items()}
        | {name: ("gene", cells) for name, cells in of_genes.items()},
        {"contrast": factor.contrasts},
    )
    table["difference"].attrs["contrast"] = ", ".join(factor.contrasts)
    return table.squeeze("contrast", drop=True) if len(factor.contrasts) == 1 else table


def _t_quantile(freedom: np.ndarray) -> np.ndarray:
    distinct, place = np.unique(freedom, return_inverse=True)
    return special.stdtrit(distinct, 0.975)[place]


def _finding(table: xr.Dataset, factor: _Factor, by: str, adjustment: Adjustment) -> str:
    passes, start = table["fdr"].values <= FDR, f"At an FDR of {FDR:g}"
    if "contrast" in table.dims:
        found = f"the groups of {by} differ in {count(int(passes.sum()), 'gene')}"
    else:
        higher, lower = (int((passes & (sign * table["t"].values > 0)).sum()) for sign in (1, -1))
        found = f"expression rises with {by} in {count(higher, 'gene')} and falls in {lower:,}"
        if factor.case is not None:
            found = (
                f"{by} {factor.case} is above {factor.control} in {count(higher, 'gene')} and "
                f"below it in {lower:,}"
            )
    return f"{start}, {found}{adjustment.in_words}."
