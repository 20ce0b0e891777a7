"""``dnb``: at each time, the module that best meets the three conditions of a biomarker."""

from concurrent.futures import Executor
from dataclasses import asdict
from functools import partial

import numpy as np
import xarray as xr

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
    control: str | None = None,
    permutations: int = 199,
    *,
    case: str | None = None,
    index: str = "composite",
    top: int = 200,
    min_size: int = 3,
    rng: Seed = 0,
    executor: Executor | None = None,
) -> xr.Dataset:
    """Find a dynamic network biomarker, without a network, and test its peak.

    Near a tipping point one group of genes swings widely, in step, and apart from the rest:

        composite index = √size × mean SD × mean |r| inside / mean |r| with all other genes

    A gene's SD is relative to its SD at the other times, in the arm ``control`` if one is named.
    ``case`` names the group to analyse, if several others remain. Each time's module is the one
    with the highest index among the ``top`` genes with the largest SD, and has at least
    ``min_size`` genes. ``index="ic"`` scores the same modules by the index of criticality.

    Returns ``score(time)``, ``peak_time``, its ``p_value`` (NaN below four replicates),
    ``member(gene, time)``, the parts ``module_deviation``, ``inside`` and ``outside``, both
    ``composite`` and ``ic``, each gene's relative SD as ``local_score(gene, time)``, the
    leave-one-out band ``score_low`` to ``score_high``, and ``control_score(time)``.

    >>> from dynnetkit import simulate
    >>> course, _ = simulate.tipping_course(genes=300, module=30)
    >>> result = dnb(course)
    >>> module = result.member.sel(time=result.peak_time)
    >>> result.peak_time.item(), (module & course.planted).sum().item()
    (6.0, 30)

    The three conditions are those of Chen et al. (2012), as restated by Chen et al. (2017).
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
    options = {"control": control, "case": case, "permutations": permutations, "index": index}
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
