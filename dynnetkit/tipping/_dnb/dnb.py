"""The dynamic network biomarker (DNB): a module that fluctuates strongly and in step."""

from concurrent.futures import Executor
from dataclasses import asdict
from functools import partial

import numpy as np
import xarray as xr

from dynnetkit.core.design.facts import Role
from dynnetkit.core.errors import InputError, check_choice, check_number
from dynnetkit.core.work import Seed, seed_of
from dynnetkit.tipping._arms import present, split_arms
from dynnetkit.tipping._dnb.composite_index import (
    Modules,
    Search,
    composite_statistic,
    usual_variance,
)
from dynnetkit.tipping._dnb.ic_index import criticality
from dynnetkit.tipping._peak_test import pair_test
from dynnetkit.tipping._verdict import BY_GENE, leave_one_out, tipping_result

INDICES = {"composite": "composite index", "ic": "Ic index"}
_MOST_TOP = 5000


def dnb(
    course: xr.DataArray,
    control: Role = None,
    permutations: int = 199,
    *,
    case: str | None = None,
    index: str = "composite",
    top: int = 200,
    min_size: int = 3,
    rng: Seed = 0,
    executor: Executor | None = None,
) -> xr.Dataset:
    """Find a tipping point by its dynamic network biomarker (DNB). No network is needed.

    Near a tipping point, one group of genes fluctuates strongly, in step, and apart from the rest.
    At each time, the module that does so most is scored by::

        composite index = √size × mean SD × mean |r| inside / mean |r| with all other genes

    A gene's SD is relative to its SD at the other times, in the control arm if there is one.

    Parameters
    ----------
    course : xarray.DataArray
        A time course with dims ``(gene, sample, time)``.
    control : str or False, optional
        The name of the control arm. By default that of ``dnk.design``; ``False`` uses none.
    permutations : int, default 199
        The number of permutations. The smallest possible p-value is 1 / (permutations + 1).
    case : str, optional
        The arm to analyse, if there are several besides the control.
    index : {"composite", "ic"}, default "composite"
        The score. "ic" is the index of criticality: the mean |r| between the module's genes over
        the mean r between samples.
    top : int, default 200
        Modules are sought among this many genes with the largest SD.
    min_size : int, default 3
        The fewest genes in a module.
    rng : int or numpy.random.Generator, default 0
        The seed. The same seed gives the same result.
    executor : concurrent.futures.Executor, optional
        Where to run the work, such as a Dask client's executor. By default, local threads.

    Returns
    -------
    xarray.Dataset
        The scores, and the test of their peak.

        - ``score(time)``, ``peak_time``: the chosen index and its peak. Both ``composite`` and
          ``ic`` are given too.
        - ``member(gene, time)``, ``module_size(time)``: each time's module.
        - ``module_deviation(time)``, ``inside(time)``, ``outside(time)``: the three parts of the
          composite index.
        - ``local_score(gene, time)``: each gene's relative SD.
        - ``p_value``, ``time_p_value``, ``replicates``, ``pair_score``, ``pair_peak_time``,
          ``null_peak``, ``null_low``, ``null_high``, ``score_without``, ``score_low``,
          ``score_high``, ``control_score``: as in ``iscore``.

    References
    ----------
    Chen L, Liu R, Liu ZP, Li M, Aihara K (2012). Detecting early-warning signals for sudden
    deterioration of complex diseases by dynamical network biomarkers. Sci Rep 2:342.

    Mojtahedi M, Skupin A, Zhou J, et al. (2016). Cell fate decision as high-dimensional critical
    state transition. PLoS Biol 14:e2000640.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> course, _ = dnk.simulate.tipping_course(genes=300, module=30)
    >>> result = dnk.tipping.dnb(course)
    >>> module = result.member.sel(time=result.peak_time)
    >>> result.peak_time.item(), (module & course.planted).sum().item()
    (6.0, 30)
    """
    check_number("permutations", permutations, 0, whole=True)
    check_choice("index", index, INDICES)
    check_number("min_size", min_size, 2, _MOST_TOP, whole=True)
    check_number("top", top, min_size, _MOST_TOP, whole=True)
    search, seed = Search(top, min_size), seed_of(rng)
    design = split_arms(course, control, case)
    if (genes := design.course.sizes["gene"]) <= min_size:
        raise InputError(f"A module of min_size={min_size} needs more than {genes} genes.")
    usual = usual_variance(design.arms[-1])

    def scores(values: np.ndarray, found: Modules, name: str = index) -> np.ndarray:
        if name == "composite":
            return found.index
        modules = zip(values, present(values), found.member, strict=True)
        return np.array([criticality(each[np.ix_(rows, own)]) for each, rows, own in modules])

    def without(t: int, replicate: int) -> float:
        rest = np.delete(design.case[t], replicate, axis=0)[None]
        return scores(rest, search.among(rest, usual[t : t + 1])).item()

    found = search.among(design.case, usual)
    indices = {name: scores(design.case, found, name) for name in INDICES}
    variables = {
        **{name: ("time", values) for name, values in indices.items()},
        "module_size": ("time", found.size),
        "module_deviation": ("time", found.deviation),
        "inside": ("time", found.inside),
        "outside": ("time", found.outside),
        "member": (BY_GENE, found.member.T),
        "local_score": (BY_GENE, found.gene_deviation.T),
        **leave_one_out(design, indices[index], without),
    }
    if (arm := design.control) is not None:
        variables["control_score"] = "time", scores(arm, search.among(arm, usual))
    test = pair_test(
        partial(composite_statistic, search),
        design.case,
        is_followed=design.is_followed,
        is_candidate=~np.isnan(indices[index]),
        permutations=permutations,
        seed=seed,
        executor=executor,
    )
    options = design.options | {"permutations": permutations, "index": index}
    return tipping_result(
        design,
        "dnb",
        indices[index],
        variables,
        label=INDICES[index],
        test=test,
        parameters=options | asdict(search),
        cautions=[],
        seed=seed,
    )
