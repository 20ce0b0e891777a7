"""Choose genes to test as the hubs of the most significant module, and see if they hold up."""

import numpy as np
import xarray as xr

from dynnetkit.coexpression._shared_genes import values_like
from dynnetkit.coexpression._traits.association import (
    TraitTest,
    direction_of,
    has_value,
    significance_of,
    trait_test,
)
from dynnetkit.coexpression._traits.gene_significance import mean_by_module, values_and_trait
from dynnetkit.coexpression._wgcna.hubs import connectivity_among, network_options, with_network
from dynnetkit.coexpression._wgcna.labels import label_variables, members, module_label
from dynnetkit.coexpression._wgcna.module_summary import standard_eigengenes
from dynnetkit.coexpression._wgcna.usable_genes import network_values
from dynnetkit.core.comparison import Names
from dynnetkit.core.data import annotations
from dynnetkit.core.errors import InputError, check_number, count
from dynnetkit.core.results import finish, parameters
from dynnetkit.core.stats.scaling import z_scores
from dynnetkit.core.stats.significance import FDR, false_discovery_rate
from dynnetkit.core.work import Seed, seed_of

STRATEGIES = ("hubs", "p-value")
_FEWEST_SAMPLES = 5


def screen_hubs(
    result: xr.Dataset,
    expr: xr.DataArray,
    trait: str,
    *,
    module: int | str | None = None,
    covariates: Names = None,
    validation: xr.DataArray | None = None,
    top: int = 30,
    alpha: float = 0.05,
    rng: Seed = 0,
) -> xr.Dataset:
    """Pick genes to follow up as hubs of the most significant module, and validate them.

    Two strategies are compared. "hubs" takes the module with the highest mean gene significance
    and, of its genes with p < ``alpha``, those with the highest intramodular connectivity.
    "p-value" takes as many genes with the smallest p. A gene validates if it has p < ``alpha``
    again, in the same direction, in other samples.

    Parameters
    ----------
    result : xarray.Dataset
        A result of ``modules``, or of a stage that gives modules, such as ``merge_modules``.
    expr : xarray.DataArray
        The data in which the modules were found. Other data are refused.
    trait : str
        The name of a sample annotation. For one level of a category, write ``"name=level"``.
    module : int or str, optional
        The module whose hubs to pick, by label or colour. By default, the most significant.
    covariates : str or list of str, optional
        Annotations to allow for, such as sex or age, besides the design's subjects and batches.
    validation : xarray.DataArray, optional
        A second data set with the same trait. Without one, half of the samples are held out,
        balanced on the trait.
    top : int, default 30
        The most genes that each strategy picks.
    alpha : float, default 0.05
        The p-value that a gene needs, in screening and in validation.
    rng : int or numpy.random.Generator, default 0
        The seed. The same seed gives the same result.

    Returns
    -------
    xarray.Dataset
        The chosen genes, and how they fared.

        - ``chosen(strategy, gene)``: which genes each strategy picked.
        - ``validation_rate(strategy)``, ``background_rate``: the share that validated, of those and
          of all genes.
        - ``signature_p_value(strategy)``: one test of the chosen genes' signed mean in the
          validation samples. Hubs tend to validate or fail together, so this is the test to quote.
        - ``p_value(gene)``, ``validation_p_value(gene)``, ``validated(gene)``: each gene's two
          tests, beside its ``label``, ``color`` and ``k_within``.
        - ``module_fdr``: the test of the module's eigengene in the screening samples. Above 0.05,
          its hubs may be a chance pick.

    References
    ----------
    Horvath S, Zhang B, Carlson M, et al. (2006). Analysis of oncogenic signaling networks in
    glioblastoma identifies ASPM as a novel molecular target. PNAS 103:17402–17407.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> expr = dnk.simulate.coexpression(genes=400, modules=3)
    >>> result = dnk.coexpression.modules(expr, power=4)
    >>> screen = dnk.coexpression.screen_hubs(result, expr, "weight")
    >>> bool(screen.validation_rate.sel(strategy="hubs") > 0.9)
    True
    """
    check_number("top", top, 1, whole=True)
    check_number("alpha", alpha, 0, 1)
    seed, result = seed_of(rng), with_network(result, expr)
    values, test, cautions = values_and_trait(result, expr, trait, covariates)
    name = test.name
    if validation is None:
        used, held_out = _halves(test, seed)
        other_values, second = values[:, held_out], test.at(held_out)
    else:
        used, validation = np.arange(values.shape[1]), network_values(validation)
        other_values, notes = values_like(result, validation)
        second, doubts = _validation_test(validation, name, covariates)
        cautions += notes + doubts
    values, first = values[:, used], test.at(used)
    found, again = first.of(values, moderate=True), second.of(other_values, moderate=True)
    p_value, p_again = found["p_value"].values, again["p_value"].values
    testable = ~np.isnan(p_value + p_again)
    validated = (p_again < alpha) & (direction_of(found) == direction_of(again))

    groups = list(members(result["label"].values).values())
    chosen, within = np.zeros((2, len(values)), bool), np.full(len(values), np.nan)
    finding, color, fdr = "There is no module to screen.", None, np.nan
    if groups:
        best = mean_by_module(significance_of(found).values, groups).argmax()
        if module is not None and module_label(result, module) != result["module"].values[best]:
            cautions.append(
                f"In the screening samples, {result['module_color'].values[best]} is the most "
                "significant module. If you chose another after seeing the validation samples, "
                "its rate of validation is too high."
            )
            best = result.indexes["module"].get_loc(module_label(result, module))
        genes, color = groups[best], result["module_color"].values[best]
        within[genes] = connectivity_among(values[genes], network_options(result))
        passing = genes[testable[genes] & (p_value[genes] < alpha)]
        hubs = passing[np.argsort(-within[passing], kind="stable")[:top]]
        by_p_value = np.argsort(np.where(testable, p_value, np.inf), kind="stable")
        chosen[0, hubs] = chosen[1, by_p_value[: len(hubs)]] = True
        finding = f"No gene of {color} has p < {alpha:g} for {name}."
        of_modules = first.of(standard_eigengenes(result)[:, used])["p_value"].values
        if not (fdr := false_discovery_rate(of_modules)[best]) <= FDR:
            cautions.append(
                f"In the screening samples {color} does not track {name} at an FDR of {FDR:g}, "
                "so its hubs may be a chance pick."
            )

    rates = np.array([validated[row].mean() if row.any() else np.nan for row in chosen])
    background = validated.sum() / max(testable.sum(), 1)
    signature = _signature_p_values(chosen * direction_of(found), other_values, second)
    if chosen.any():
        where = "held-out samples" if validation is None else "the second data set"
        finding = (
            f"Of {count(int(chosen[0].sum()), 'hub')} of {color}, {rates[0]:.0%} validate for "
            f"{name} in {where}, against {rates[1]:.0%} of as many genes chosen by p-value and "
            f"{background:.0%} of all genes"
            + ("." if signature[0] < alpha else "; for the hubs that could be chance.")
        )
    variables = {
        **label_variables(result["label"].values),
        "chosen": (("strategy", "gene"), chosen),
        "p_value": ("gene", p_value),
        "validation_p_value": ("gene", p_again),
        "validated": ("gene", validated),
        "k_within": ("gene", within),
        "validation_rate": ("strategy", rates),
        "signature_p_value": ("strategy", signature),
        "background_rate": background,
        "module_fdr": fdr,
    }
    coords = annotations(result, "gene", avoid=variables) | {"strategy": list(STRATEGIES)}
    options = test.parameters | {"module": color, "top": top, "held_out": validation is None}
    return finish(
        xr.Dataset(variables, coords=coords),
        "coexpression.screen_hubs",
        data=result,
        parameters=parameters(result) | options | {"alpha": alpha},
        finding=finding,
        cautions=cautions,
        seed=seed,
    )


def _validation_test(
    validation: xr.DataArray, name: str, covariates: Names
) -> tuple[TraitTest, list[str]]:
    try:
        return trait_test(validation, name, covariates)
    except InputError as error:
        raise InputError(f"The validation data need the trait {name} too. {error}") from error


def _halves(test: TraitTest, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Split the subjects in two, balanced on the trait: a coin parts each pair of neighbours."""
    random, subjects = np.random.default_rng(seed), test.adjustment.subjects
    known = np.flatnonzero(has_value(test.trait))
    firsts = random.permutation(known[np.unique(subjects[known], return_index=True)[1]])
    if len(firsts) < 2 * _FEWEST_SAMPLES:
        raise InputError(
            f"Only {count(len(firsts), 'independent sample')} have {test.name}, too few to hold "
            "half out. Give a second data set as validation=."
        )
    ranked = firsts[np.lexsort(np.atleast_2d(test.trait)[:, firsts])]
    place = np.arange(len(ranked))
    is_second = (place + random.integers(2, size=len(ranked))[place // 2]) % 2 == 1
    is_held_out = np.isin(subjects[known], subjects[ranked[is_second]])
    return known[~is_held_out], known[is_held_out]


def _signature_p_values(signs: np.ndarray, values: np.ndarray, test: TraitTest) -> np.ndarray:
    """One-sided p that each signed sum of genes rises with the trait, as screening predicted."""
    tests = test.of(signs @ np.nan_to_num(z_scores(values)))
    half = tests["p_value"].values / 2
    return np.where(direction_of(tests) > 0, half, 1 - half)
