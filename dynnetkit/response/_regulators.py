"""Which regulators drive a response: their activity at each time, read from their targets."""

import networkx as nx
import numpy as np
import xarray as xr
from scipy import sparse, special

from dynnetkit.core import time_model as timed
from dynnetkit.core.comparison import Names
from dynnetkit.core.course_results import layout_of, through_time
from dynnetkit.core.errors import InputError, check_number, count, some
from dynnetkit.core.moderated_tests import moderated_tests
from dynnetkit.core.normalize import on_log_scale
from dynnetkit.core.regulons import Targets, target_weights
from dynnetkit.core.results import finish, quietly
from dynnetkit.core.stats.scaling import centre
from dynnetkit.core.stats.significance import FDR
from dynnetkit.core.work import Seed, seed_of
from dynnetkit.response._arms import arm_cautions, by_arm, peak_of
from dynnetkit.response._ulm import random_target_z, slope_t

# Fewer regulators say nothing about what is usual for a target, or for an activity's variance.
_MANY_REGULATORS = 20


def regulators(
    course: xr.DataArray,
    targets: Targets,
    *,
    case: object = None,
    control: object = None,
    covariates: Names = None,
    time_model: str = "auto",
    min_targets: int = 5,
    rng: Seed = 0,
) -> xr.Dataset:
    """Infer the activity of transcription factors through time from their targets, and test it.

    The genes' statistics are regressed on a regulator's signed target weights, which are 0 for
    other genes, and the slope's t is taken: decoupler's univariate linear model (ULM). The
    moderated t of ``genes`` gives ``score``; each sample's centred log values give ``activity``.

    The slope's own p-value is far too small, because targets are co-expressed. So a regulator must
    pass two tests in the same direction, and keeps the larger p-value. Its activity must respond
    across the replicates, and its targets must respond more than random targets would.

    Parameters
    ----------
    course : xarray.DataArray
        A time course of the whole transcriptome, as counts, linear values or logs.
    targets : networkx.DiGraph or dict or pandas.DataFrame
        Edges from regulators to targets, whose ``sign`` or ``weight`` is negative for repression,
        as from ``dnk.datasets.regulators``. Or gene sets, such as pathways; or a table of weights
        with a row for each gene and a column for each regulator.
    case : object, optional
        The one arm to test. By default, all but the control.
    control : object, optional
        The control arm; by default the design's. ``False`` compares each arm with its first time.
    covariates : str or list of str, optional
        Annotations to allow for, besides the design's subjects and batches.
    time_model : {"auto", "factor", "spline"}, default "auto"
        How time is modelled, as in ``genes``.
    min_targets : int, default 5
        The fewest measured targets that a regulator needs.
    rng : int or numpy.random.Generator, default 0
        The seed of the shuffles.

    Returns
    -------
    xarray.Dataset
        The regulators, best first: those that respond, by the size of their ``peak_score``.

        - ``score(regulator, time)``: positive if it is more active than in the control, or than at
          the first time.
        - ``p_value``, ``fdr``: its test. One FDR covers all regulators and times.
        - ``responds(regulator)``: whether ``fdr`` is at most 0.05 at any time.
        - ``peak_time``, ``peak_score``, ``peak_fdr``: its largest score that passes, or else its
          largest.
        - ``activity(regulator, sample, time)``: its activity in each sample, around 0.
        - ``targets(regulator)``: how many of its targets were measured.

        With several arms, variables along ``time`` are those of the arm with most samples.
        ``arm_score(regulator, arm, time)``, ``arm_p_value`` and ``arm_fdr`` then have all arms,
        and ``peak_arm(regulator)`` says where the peak lies.

    References
    ----------
    Badia-i-Mompel P, Vélez Santiago J, Braunger J, et al. (2022). decoupleR: ensemble of
    computational methods to infer biological activities from omics data. Bioinform Adv 2:vbac016.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> course, targets = dnk.simulate.response()
    >>> result = dnk.response.regulators(course, targets)
    >>> sorted(result.regulator.values[:4].tolist())
    ['EARLY', 'LATE', 'MIDDLE', 'SILENCED']
    """
    check_number("min_targets", min_targets, 1, whole=True)
    if isinstance(targets, nx.Graph) and not targets.is_directed():
        raise InputError(
            "The network must be directed, from regulators to their targets. Read it with "
            "dnk.read_network(path, directed=True)."
        )
    course, seed = timed.designed(course, control), seed_of(rng)
    model = timed.time_model(course, case, covariates, time_model)
    with quietly():
        logs = on_log_scale(model.arrays)
    names, weights, cautions = target_weights(logs, targets)
    sizes = np.diff(weights.indptr)
    if not (kept := (sizes >= min_targets) & (sizes < len(logs))).any():
        raise InputError(
            f"No regulator has {min_targets} measured targets and other genes to compare them "
            f"with; the most is {sizes.max(initial=0)} of {count(len(logs), 'gene')}. Give the "
            "whole transcriptome, or lower min_targets."
        )
    names, weights, sizes = names[kept], weights[kept], sizes[kept]

    tests, tested = moderated_tests(model.arrays, model.comparison)
    gene_t = model.response(tests).t
    residuals = centre(logs.values).residuals
    activity = slope_t(weights, np.where(np.isnan(logs.values), np.nan, residuals))
    score, p_value = calibrated_scores(model, weights, gene_t, activity)
    fdr, of_shuffles = model.fdr(p_value, activity, seed)

    rows, (arm, when) = np.arange(len(names)), peak_of(score, fdr <= FDR)
    of_regulators = {
        "responds": (fdr <= FDR).any(axis=(1, 2)),
        "peak_time": course["time"].values[when],
        "peak_score": score[rows, arm, when],
        "peak_fdr": fdr[rows, arm, when],
        "targets": sizes.astype(np.int64),
    }
    if len(model.arms.cases) > 1:
        of_regulators["peak_arm"] = np.array(model.arms.cases)[arm]
    variables = {name: ("regulator", cells) for name, cells in of_regulators.items()}
    variables |= by_arm("regulator", model.arms, score=score, p_value=p_value, fdr=fdr)
    result = xr.Dataset(
        {
            **variables,
            "activity": (("regulator", "sample", "time"), through_time(activity, course)),
        },
        {"regulator": names, **layout_of(course, avoid={*variables, "activity", "regulator"})},
    )
    order = np.lexsort([names, -np.abs(result["peak_score"]), ~result["responds"]])
    result = result.isel(regulator=order)
    return finish(
        result,
        "response.regulators",
        data=tested,
        parameters=model.parameters | {"min_targets": min_targets},
        finding=_finding(result, model.arms),
        cautions=model.cautions + cautions + of_shuffles + arm_cautions(model.arms, "score"),
        seed=seed,
    )


def calibrated_scores(
    model: timed.TimeModel, weights: sparse.csr_array, gene_t: np.ndarray, activity: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Scores and p-values as (regulator, arm, time), from the genes' t and the activities."""
    shape, columns = (weights.shape[0], *gene_t.shape[1:]), gene_t.reshape(len(gene_t), -1)
    is_many = weights.shape[0] >= _MANY_REGULATORS
    replicated = model.test(activity, moderate=is_many)[1]
    score = np.where(replicated.standard_error == 0, 0, slope_t(weights, columns).reshape(shape))

    p_value = np.where(replicated.change * score < 0, 1, replicated.time_p_value)
    # Well-studied genes are the targets of many regulators, and respond more often than others.
    chances = [np.ones(len(columns))]
    if is_many:
        chances.append(np.bincount(weights.indices, minlength=len(columns)).astype(float))
    for chance in chances:
        z = random_target_z(weights, columns, chance).reshape(shape)
        p_value = np.maximum(p_value, np.minimum(2 * special.ndtr(-z * np.sign(score)), 1))
    return score, p_value


def _finding(result: xr.Dataset, arms: timed.Arms) -> str:
    found, tested = int(result["responds"].sum()), count(result.sizes["regulator"], "regulator")
    how = f"{arms.in_words()} at an FDR of {FDR:g}"
    if found == 0:
        names = some(result["regulator"].values[:3])
        return f"None of {tested} responds {how}. The best candidates are {names}."
    best = [result.isel(regulator=place) for place in range(min(found, 4))]
    peaks = (
        f"{one['regulator'].item()} ({'up' if one['peak_score'] > 0 else 'down'} at "
        f"{timed.time_name(result, one['peak_time'].item())})"
        for one in best
    )
    return f"{found:,} of {tested} respond {how}. The strongest peaks: {', '.join(peaks)}."
