"""Which genes respond in a time course, when, and how."""

import numpy as np
import xarray as xr

from dynnetkit.core import time_model as timed
from dynnetkit.core.comparison import Names
from dynnetkit.core.data import annotations
from dynnetkit.core.errors import count, some
from dynnetkit.core.moderated_tests import moderated_tests
from dynnetkit.core.normalize import on_log_scale
from dynnetkit.core.results import finish, quietly
from dynnetkit.core.stats.significance import FDR, false_discovery_rate
from dynnetkit.core.work import Seed, seed_of
from dynnetkit.response._arms import arm_cautions, by_arm, peak_of

_HALF = 0.5  # of the peak: a response has begun above it, and has faded below it


def genes(
    course: xr.DataArray,
    *,
    case: object = None,
    control: object = None,
    covariates: Names = None,
    time_model: str = "auto",
    rng: Seed = 0,
) -> xr.Dataset:
    """Test which genes respond in a time course, and describe when and how.

    A response is a gene's change from the first time, less its change in the control arm if there
    is one. Each gene gets limma's moderated F test of arm × time, or else of time, with the
    subjects and batches of ``dnk.design`` in the model. Read counts get voom's precision weights.
    If one sample lies far out, the gene is tested again without it and keeps the larger p-value.
    Nothing is reported unless the study as a whole does better than with its times shuffled.

    Parameters
    ----------
    course : xarray.DataArray
        A time course of counts, linear values or logs.
    case : object, optional
        The one arm to test. By default, all but the control.
    control : object, optional
        The control arm; by default the design's. ``False`` compares each arm with its first time.
    covariates : str or list of str, optional
        Annotations to allow for, besides the design's subjects and batches.
    time_model : {"auto", "factor", "spline"}, default "auto"
        A mean for each time, or a natural spline of up to five terms. "auto" takes the factor for
        up to 20 replicated times.
    rng : int or numpy.random.Generator, default 0
        The seed of the shuffles.

    Returns
    -------
    xarray.Dataset
        The tests. Genes that are constant or barely measured have NaN.

        - ``responds(gene)``: whether ``fdr`` is at most 0.05.
        - ``p_value(gene)``, ``fdr(gene)``: of any response at any time.
        - ``f``, ``freedom``, ``student_p_value``: the moderated F, its residual degrees of
          freedom, and its p-value as limma gives it.
        - ``log_fold_change(gene, time)``: the response, in log₂. It is 0 at the first time.
        - ``standard_error``, ``t``, ``time_fdr``: its test at each time, under one FDR.
        - ``peak_time(gene)``, ``peak_log_fold_change(gene)``: the largest response.
        - ``onset_time(gene)``: when a responding gene first reaches half of that.
        - ``pattern(gene)``: "up" or "down", and "sustained" or "transient" (below half of its peak
          at the end); or "up, then down" or the reverse. It is "" for genes that do not respond.

        With several arms, variables along ``time`` are those of the arm with most samples.
        ``arm_log_fold_change(gene, arm, time)``, ``arm_standard_error``, ``arm_t`` and
        ``arm_time_fdr`` then have all arms, and ``peak_arm(gene)`` says where the peak lies.

    References
    ----------
    Smyth GK (2004). Linear models and empirical Bayes methods for assessing differential expression
    in microarray experiments. Stat Appl Genet Mol Biol 3:3.

    Law CW, Chen Y, Shi W, Smyth GK (2014). voom: precision weights unlock linear model analysis
    tools for RNA-seq read counts. Genome Biol 15:R29.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> course, targets = dnk.simulate.response()
    >>> result = dnk.response.genes(course)
    >>> result.log_fold_change.attrs["contrast"]
    'in treated against control'
    """
    course, seed = timed.designed(course, control), seed_of(rng)
    model = timed.time_model(course, case, covariates, time_model)
    tests, tested = moderated_tests(model.arrays, model.comparison)
    response, place = model.response(tests), tested.indexes["gene"].get_indexer(course["gene"])

    def of_all(values: np.ndarray) -> np.ndarray:
        return np.concatenate([values, np.full((1, *values.shape[1:]), np.nan)])[place]

    with quietly():
        fdr, of_shuffles = model.fdr(response.p_value, on_log_scale(model.arrays).values, seed)
    # No time of a gene can do better than the study's best gene.
    time_fdr = of_all(np.maximum(false_discovery_rate(response.time_p_value), np.fmin.reduce(fdr)))
    fdr, change = of_all(fdr), of_all(response.change)
    of_genes = {
        "responds": fdr <= FDR,
        "p_value": of_all(response.p_value),
        "fdr": fdr,
        "f": of_all(tests.f),
        "freedom": of_all(tests.freedom),
        "student_p_value": of_all(tests.model_p_value),
        **_shapes(change, time_fdr <= FDR, fdr <= FDR, course["time"].values, model.arms.cases),
    }
    variables = {name: ("gene", cells) for name, cells in of_genes.items()} | by_arm(
        "gene",
        model.arms,
        log_fold_change=change,
        standard_error=of_all(response.standard_error),
        t=of_all(response.t),
        time_fdr=time_fdr,
    )
    coords = annotations(course, "gene", avoid=variables) | annotations(course, "time")
    result = xr.Dataset(variables, coords)

    cautions = model.cautions + of_shuffles + arm_cautions(model.arms, "log_fold_change")
    if untested := tested["gene"].values[np.isnan(tests.p_value)].tolist():
        cautions.append(
            f"Genes that are constant or lack values were not tested: {some(untested)}."
        )
    return finish(
        result,
        "response.genes",
        data=tested,
        parameters=model.parameters,
        finding=_finding(result, model),
        cautions=cautions,
        seed=seed,
    )


def _shapes(
    change: np.ndarray, passes: np.ndarray, responds: np.ndarray, times: np.ndarray, arms: list[str]
) -> dict[str, np.ndarray]:
    """Each gene's peak, onset and pattern, from its (gene, arm, time) changes."""
    rows, (arm, when) = np.arange(len(change)), peak_of(change, passes)
    curve, peak = change[rows, arm], change[rows, arm, when]
    share = curve / np.where(peak != 0, peak, np.nan)[:, None]
    is_opposite = (share <= -_HALF) & passes[rows, arm]
    onset = ((share >= _HALF) | is_opposite).argmax(axis=1)
    last = share.shape[1] - 1 - np.isfinite(share)[:, ::-1].argmax(axis=1)

    starts_up = curve[rows, onset] > 0
    rest = np.select(
        [is_opposite.any(axis=1), share[rows, last] < _HALF],
        [np.where(starts_up, "then down", "then up"), "transient"],
        "sustained",
    )
    pattern = np.strings.add(np.where(starts_up, "up, ", "down, "), rest)
    shapes = {
        "peak_time": np.where(np.isnan(peak), np.nan, times[when]),
        "peak_log_fold_change": peak,
        "onset_time": np.where(responds, times[onset], np.nan),
        "pattern": np.where(responds, pattern, ""),
    }
    if len(arms) > 1:
        shapes["peak_arm"] = np.where(np.isnan(peak), "", np.array(arms)[arm])
    return shapes


def _finding(result: xr.Dataset, model: timed.TimeModel) -> str:
    responds, tested = result["responds"].values, count(int(result["fdr"].count()), "gene")
    how = f"{model.arms.in_words()} at an FDR of {FDR:g}{model.adjustment.in_words}"
    if not responds.any():
        return f"None of {tested} responds {how}."
    rises = int((result["peak_log_fold_change"].values[responds] > 0).sum())
    times, starting = np.unique(result["onset_time"].values[responds], return_counts=True)
    return (
        f"{responds.sum():,} of {tested} respond {how}: {rises:,} rise and "
        f"{responds.sum() - rises:,} fall. The commonest onset is "
        f"{timed.time_name(result, times[starting.argmax()])}."
    )
