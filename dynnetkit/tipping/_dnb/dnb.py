"""The dynamic network biomarker (DNB): a module that fluctuates strongly and in step."""

from concurrent.futures import Executor
from dataclasses import asdict

import numpy as np
import xarray as xr

from dynnetkit.core.design.facts import Role
from dynnetkit.core.errors import InputError, check_choice, check_number
from dynnetkit.core.work import Seed, seed_of, steps
from dynnetkit.tipping._arms import split_arms
from dynnetkit.tipping._background import correlated_edges
from dynnetkit.tipping._dnb.composite_index import Module, Search, usual_variance
from dynnetkit.tipping._dnb.ic_index import criticality
from dynnetkit.tipping._moments import present
from dynnetkit.tipping._peak_test.shuffles import peak_test
from dynnetkit.tipping._verdict import BY_GENE, leave_one_out, tipping_result

INDICES = {"composite": "composite index", "ic": "Ic index"}
_MOST_TOP = 5000
_NEIGHBOURS = 10  # of each gene, in the groups that are tested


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
        The number of permutations to start with. More are run while p is too near 0.05 to be sure
        of its side. 0 skips the test.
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

        - ``is_warning(time)``, ``verdict(time)``, ``peak_time``, ``p_value``: the claim, as in
          ``iscore``. The test is made on each gene's group of most correlated genes.
        - ``score(time)``: the chosen index. Both ``composite`` and ``ic`` are given too.
        - ``member(gene, time)``, ``module_size(time)``: each time's module.
        - ``module_deviation(time)``, ``inside(time)``, ``outside(time)``: the three parts of the
          composite index.
        - ``local_score(gene, time)``: each gene's relative SD.
        - ``time_p_value``, ``replicates``, ``pair_score``, ``pair_peak_time``, ``null_peak``,
          ``null_low``, ``null_high``, ``variance_ratio``, ``mean_shift``, ``score_without``,
          ``score_low``, ``score_high``, ``control_score``, ``control_local_score``: as in
          ``iscore``.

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
    usual = usual_variance(design.case if design.control is None else design.control)

    def modules(arm: np.ndarray) -> list[Module]:
        return [search.among(arm[t], usual[t]) for t in steps(range(len(arm)), "Finding modules")]

    def score(values: np.ndarray, module: Module, name: str = index) -> float:
        if name == "composite":
            return module.composite
        return criticality(values[np.ix_(present(values), module.member)])

    def without(t: int, left_out: np.ndarray) -> float:
        rest = np.delete(design.case[t], left_out, axis=0)
        return score(rest, search.among(rest, usual[t]))

    found = modules(design.case)
    indices = {
        name: np.array([score(*each, name) for each in zip(design.case, found, strict=True)])
        for name in INDICES
    }
    member, gene_deviation, deviation, inside, outside = map(np.array, zip(*found, strict=True))
    variables = {
        **{name: ("time", values) for name, values in indices.items()},
        "module_size": ("time", member.sum(axis=1)),
        "module_deviation": ("time", deviation),
        "inside": ("time", inside),
        "outside": ("time", outside),
        "member": (BY_GENE, member.T),
        "local_score": (BY_GENE, gene_deviation.T),
        **leave_one_out(design, indices[index], without),
    }
    if (arm := design.control) is not None:
        beside = modules(arm)
        variables["control_score"] = "time", np.array(list(map(score, arm, beside)))
        variables["control_local_score"] = BY_GENE, np.transpose([m.gene_deviation for m in beside])
    test, scored = None, ~np.isnan(indices[index])
    if permutations and scored.any():
        edges = correlated_edges(design.noise, int(np.clip(genes // 4, 1, _NEIGHBOURS)))
        test = peak_test(design, edges, np.unique(edges), scored, permutations, seed, executor)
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
