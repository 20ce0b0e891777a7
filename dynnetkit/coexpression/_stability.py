"""How far modules depend on the samples at hand, and on the soft-threshold power."""

from collections.abc import Iterable, Sequence
from concurrent.futures import Executor
from functools import partial
from typing import Any

import numpy as np
import xarray as xr

from dynnetkit.coexpression._wgcna.adjacency import power_grid
from dynnetkit.coexpression._wgcna.hubs import analysed
from dynnetkit.coexpression._wgcna.labels import (
    adjusted_rand_index,
    cross_counts,
    jaccard,
    label_variables,
)
from dynnetkit.coexpression._wgcna.modules import modules
from dynnetkit.coexpression._wgcna.options import MAX_POWER
from dynnetkit.core.data import annotations
from dynnetkit.core.design.facts import subjects_of
from dynnetkit.core.errors import InputError, check_number, count, some
from dynnetkit.core.memory import available_memory
from dynnetkit.core.results import check_result, finish, parameters, quietly
from dynnetkit.core.threads import thread_count
from dynnetkit.core.work import Seed, block_seeds, run_blocks, seed_of, steps

STABLE = 0.75  # the Jaccard similarity from which Hennig calls a cluster stable
_FEWEST_SAMPLES = 4
Change = tuple[np.ndarray | slice, dict[str, Any]]  # the samples to use, and options to replace


def module_stability(
    result: xr.Dataset,
    expr: xr.DataArray,
    *,
    resamples: int = 20,
    share: float = 0.63,
    rng: Seed = 0,
    executor: Executor | None = None,
) -> xr.Dataset:
    """Test how stable the modules are, by finding them again in random subsets of the samples.

    In each subset, a module's counterpart is the module most like it by the Jaccard index: the
    genes in both, divided by the genes in either. A mean of 0.75 or more is called stable.

    Parameters
    ----------
    result : xarray.Dataset
        A result of ``modules``.
    expr : xarray.DataArray
        The data in which the modules were found. Other data are refused.
    resamples : int, default 20
        The number of subsets.
    share : float, default 0.63
        The share of the samples in each subset.
    rng : int or numpy.random.Generator, default 0
        The seed. The same seed gives the same result.
    executor : concurrent.futures.Executor, optional
        Where to run the work, such as a Dask client's executor. By default, local threads.

    Returns
    -------
    xarray.Dataset
        The stability of modules and genes, beside each gene's ``label`` and ``color``.

        - ``jaccard(module)``: the mean Jaccard index. It also falls if the module merges with
          another.
        - ``resampled_jaccard(resample, module)``: the index in each subset.
        - ``stability(gene)``: the share of subsets in which the gene stays in its module, or stays
          unassigned.

    References
    ----------
    Hennig C (2007). Cluster-wise assessment of cluster stability. Comput Stat Data Anal 52:258–271.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> expr = dnk.simulate.coexpression(genes=400, modules=3)
    >>> result = dnk.coexpression.modules(expr, power=4)
    >>> found = dnk.coexpression.module_stability(result, expr, resamples=5)
    >>> bool((found.jaccard > 0.75).all())
    True
    """
    check_number("resamples", resamples, 1, whole=True)
    check_number("share", share, 0, 1)
    check_result(result, "coexpression.modules")
    seed, subjects = seed_of(rng), subjects_of(analysed(result, expr))
    samples = int(subjects.max()) + 1  # a subject's samples are drawn together
    if not _FEWEST_SAMPLES <= (size := round(share * samples)) < samples:
        raise InputError(
            f"share={share:g} takes {size} of the {samples} independent samples. A subset needs "
            f"at least {_FEWEST_SAMPLES}, and must leave some out."
        )
    subsets = [
        np.flatnonzero(np.isin(subjects, np.random.default_rng(one).choice(samples, size, False)))
        for one in block_seeds(seed, resamples)
    ]
    # Whether the modules beat chance was settled on all the samples; here only their shape counts.
    changes = [(subset, {"alpha": 1}) for subset in subsets]
    labels, modules = result["label"].values, result["module"].values
    stays, likeness = [], []
    for found in rerun(result, expr, changes, "Resampling", executor):
        similarity = jaccard(cross_counts(labels, found))
        similarity[:, 0] = 0  # being unassigned together is not being a module
        counterpart = similarity.argmax(axis=1)
        counterpart[0] = 0
        stays.append((found == counterpart[labels]) & ((found > 0) | (labels == 0)))
        likeness.append(similarity.max(axis=1)[modules])

    stability = np.where(result["dropped"].values == "", np.mean(stays, axis=0), np.nan)
    mean_likeness = np.mean(likeness, axis=0)
    variables = {
        **label_variables(labels),
        "stability": ("gene", stability),
        "jaccard": ("module", mean_likeness),
        "resampled_jaccard": (("resample", "module"), np.array(likeness)),
    }
    finding = "There is no module to resample."
    if len(modules):
        unstable = result["module_color"].values[mean_likeness < STABLE]
        finding = (
            f"{len(modules) - len(unstable)} of {count(len(modules), 'module')} are stable "
            f"(Jaccard index ≥ {STABLE}). Genes keep their module in "
            f"{stability[labels > 0].mean():.0%} of the resamples."
        )
        if len(unstable):
            finding += f" Not stable: {some(unstable)}."
    return finish(
        xr.Dataset(variables, coords=annotations(result, "gene", "module", avoid=variables)),
        "coexpression.module_stability",
        data=result,
        parameters=parameters(result) | {"resamples": resamples, "share": share},
        finding=finding,
        seed=seed,
    )


def power_flow(
    result: xr.Dataset,
    expr: xr.DataArray,
    powers: Iterable[float] | None = None,
    *,
    executor: Executor | None = None,
) -> xr.Dataset:
    """Follow how modules split and merge as the soft-threshold power changes.

    A module passes its label on to a module at the next power if each is the other's closest match.
    The rest get new labels. ``dnk.plot.module_flow`` draws the result.

    Parameters
    ----------
    result : xarray.Dataset
        A result of ``modules``.
    expr : xarray.DataArray
        The data in which the modules were found. Other data are refused.
    powers : list of float, optional
        The powers to try. By default, six around the result's own, 2 apart.
    executor : concurrent.futures.Executor, optional
        Where to run the work, such as a Dask client's executor. By default, local threads.

    Returns
    -------
    xarray.Dataset
        The modules at each power.

        - ``label(power, gene)``: at the result's own power, these are its labels.
        - ``modules(power)``: the number of modules.
        - ``agreement(power)``: the adjusted Rand index with the result.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> expr = dnk.simulate.coexpression(genes=400, modules=3)
    >>> result = dnk.coexpression.modules(expr, power=4)
    >>> dnk.coexpression.power_flow(result, expr, [3, 5]).modules.values.tolist()
    [3, 3, 3]
    """
    check_result(result, "coexpression.modules")
    own = parameters(result)["power"]
    if powers is None:
        below = min(3, int(own - 1) // 2)
        powers = [min(own + 2 * step, MAX_POWER) for step in range(-below, 7 - below)]
    grid = np.union1d(power_grid(powers), [own])
    anchor = int(np.searchsorted(grid, own))
    changes = [(slice(None), {"power": power}) for power in grid.tolist() if power != own]
    labels = rerun(result, expr, changes, "Trying powers", executor)
    labels.insert(anchor, result["label"].values)

    unused = labels[anchor].max() + 1
    for place in (*range(anchor + 1, len(grid)), *range(anchor - 1, -1, -1)):
        inner = place - 1 if place > anchor else place + 1
        labels[place] = _inherit(labels[place], labels[inner], unused)
        unused = max(unused, labels[place].max() + 1)
    number = np.array([np.count_nonzero(np.unique(found)) for found in labels])
    agreement = [adjusted_rand_index(cross_counts(labels[anchor], found)) for found in labels]
    variables = {
        "label": (("power", "gene"), np.array(labels)),
        "modules": ("power", number),
        "agreement": ("power", agreement),
    }
    span = " to ".join(map(str, sorted({number.min(), number.max()})))
    return finish(
        xr.Dataset(variables, annotations(result, "gene", avoid=variables) | {"power": grid}),
        "coexpression.power_flow",
        data=result,
        parameters=parameters(result) | {"powers": grid},
        finding=f"From power {grid[0]:g} to {grid[-1]:g} there are {span} modules. Their adjusted "
        f"Rand index with those at power {own:g} is at least {min(agreement):.2f}.",
    )


def _inherit(labels: np.ndarray, earlier: np.ndarray, unused: int) -> np.ndarray:
    """``labels`` renamed after their mutual best match in ``earlier``, or from ``unused`` on."""
    similarity = jaccard(cross_counts(labels, earlier))
    similarity[0] = similarity[:, 0] = 0
    parent = similarity.argmax(axis=1)
    is_new = (parent == 0) | (similarity.argmax(axis=0)[parent] != np.arange(len(parent)))
    is_new[0] = False
    parent[is_new] = unused + np.arange(is_new.sum())
    return parent[labels]


def rerun(
    result: xr.Dataset,
    expr: xr.DataArray,
    changes: Sequence[Change],
    description: str,
    executor: Executor | None,
) -> list[np.ndarray]:
    """The labels of the result's genes after each of the ``changes``."""
    data = analysed(result, expr).reset_coords(drop=True)
    labels = partial(_labels, data, parameters(result))
    # Whole runs side by side use the cores best, but each needs its own matrix.
    if executor or 4 * len(data) ** 2 * thread_count() < available_memory() / 4:
        return run_blocks(labels, changes, description, executor)
    return [labels(change) for change in steps(changes, description)]


def _labels(expr: xr.DataArray, options: dict[str, Any], change: Change) -> np.ndarray:
    samples, replaced = change
    with quietly():
        return modules(expr[:, samples], **options | replaced)["label"].values
