"""The input-output hidden Markov model (IOHMM) of DREM: branching paths and their regulators."""

import numpy as np
import pandas as pd
import xarray as xr

from dynnetkit.core.data import annotations, arm_means, gene_names
from dynnetkit.core.errors import InputError, check_choice, check_number, count, some
from dynnetkit.core.normalize import on_log_scale
from dynnetkit.core.regulons import Targets, target_weights
from dynnetkit.core.results import check_result, finish, parameters
from dynnetkit.core.stats.significance import FDR, false_discovery_rate
from dynnetkit.core.time_model import arms_of, designed, time_name
from dynnetkit.core.work import Seed, seed_of
from dynnetkit.dynamic._iohmm import path_tree
from dynnetkit.dynamic._iohmm.regulators import enrichment, parents, steer

FEWEST_GENES = 30
MOST_RESPONDING = 3000
BASELINES = ("auto", "first", "zero")
_TAKEN = {
    *("state", "state_time", "level", "parent", "genes", "path", "path_state", "change", "fdr"),
    *("path_probability", "gene_path", "regulator", "weight", "hits", "fold", "p_value"),
}


def iohmm(
    course: xr.DataArray | xr.Dataset,
    targets: Targets,
    *,
    case: object = None,
    control: object = None,
    baseline: str = "auto",
    max_paths: int = 8,
    penalty: float = 2.5,
    rng: Seed = 0,
) -> xr.Dataset:
    """Find branching expression paths and their regulators, by DREM's input-output HMM (IOHMM).

    All genes start together. At each split a gene takes one branch, with log odds that are a sparse
    linear function of its regulators. Each state emits a Gaussian change in expression. Paths are
    added while they raise the likelihood of held-out genes, and the model is fitted by EM.

    Parameters
    ----------
    course : xarray.DataArray or xarray.Dataset
        A time course. Replicates are averaged, the control arm's change is subtracted, and a gene
        may lack up to half of the times. For a whole transcriptome, give the result of
        ``dnk.response.genes``: the paths are then those of the 3,000 genes that respond most
        clearly.
    targets : dict, networkx.Graph or table
        The regulators' known targets: a dict of gene lists, a directed graph, or a table with genes
        in rows and regulators in columns that is 0 where there is no link.
    case : object, optional
        The arm to follow. By default, the one with most samples that is not the control.
    control : object, optional
        The control arm; by default the design's. ``False`` subtracts none.
    baseline : {"auto", "first", "zero"}, default "auto"
        Changes are from the first time, or from zero for log ratios to a time 0 that is not in the
        data. "auto" takes zero for data around 0 that start after time 0.
    max_paths : int, default 8
        The most paths.
    penalty : float, default 2.5
        The z-score that a regulator needs to get a weight.
    rng : int or numpy.random.Generator, default 0
        The seed. The same seed gives the same result.

    Returns
    -------
    xarray.Dataset
        The tree of paths. ``branch_table`` lists its regulators.

        - ``state_time(state)``, ``level(state)``, ``parent(state)``, ``genes(state)``: each state's
          time, mean change, parent (−1 at the root) and number of genes.
        - ``path_state(path, time)``: the states along each path.
        - ``change(gene, time)``, ``path_probability(gene, path)``, ``gene_path(gene)``: each gene's
          data and path.
        - ``weight(state, regulator)``: each regulator's effect on taking a branch.
        - ``hits``, ``fold``, ``p_value``, ``fdr``: the hypergeometric test of its targets in that
          branch.
        - ``converged``: whether EM converged.

    References
    ----------
    Ernst J, Vainas O, Harbison CT, Simon I, Bar-Joseph Z (2007). Reconstructing dynamic regulatory
    maps. Mol Syst Biol 3:74.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> course, targets = dnk.simulate.branching_response()
    >>> result = dnk.dynamic.iohmm(course, targets)
    >>> result.sizes["path"]
    4
    """
    check_choice("baseline", baseline, BASELINES)
    check_number("max_paths", max_paths, 1, 30, whole=True)
    check_number("penalty", penalty, 0.1)
    seed = seed_of(rng)
    cautions: list[str] = []
    if isinstance(course, xr.Dataset):
        profiles, options = _responding(course, case, control)
        baseline = "first"
    else:
        course = on_log_scale(designed(course, control))
        profiles, options, cautions = _contrasted(course, case)
    change, baseline, of_changes = _changes(profiles, baseline)
    names, weights, notes = target_weights(change, targets)
    is_target, cautions = weights.astype(bool).toarray(), cautions + of_changes
    scale = change.values[:, 1:].std()
    values = change.values[:, 1:] / scale

    tree = path_tree.grow(values, max_paths, np.random.default_rng(seed))
    tree = path_tree.refine(tree, values, 300)[0]
    hits, fold, p_value = enrichment(tree, values, is_target)
    tree, membership, weight, converged = steer(tree, values, is_target, penalty)
    if not converged:
        cautions.append("The fit did not converge. Try a smaller max_paths.")

    order = np.argsort(tree.state[:, -1])
    state = np.pad(tree.state[order] + 1, [(0, 0), (1, 0)])
    level, state_time = np.zeros((2, state.max() + 1))
    level[state[:, 1:]], state_time[state] = tree.mean[order] * scale, change["time"].values
    gene_path = membership[order].argmax(axis=0)

    def by_branch(table: np.ndarray, at_root: float) -> tuple[tuple[str, str], np.ndarray]:
        return ("state", "regulator"), np.pad(table, [(1, 0), (0, 0)], constant_values=at_root)

    result = xr.Dataset(
        {
            "state_time": ("state", state_time),
            "level": ("state", level),
            "parent": ("state", np.append(-1, parents(tree) + 1)),
            "genes": ("state", np.bincount(state[gene_path].ravel(), minlength=len(level))),
            "path_state": (("path", "time"), state),
            "change": change,
            "path_probability": (("gene", "path"), membership[order].T),
            "gene_path": ("gene", gene_path + 1),
            "weight": by_branch(weight, 0),
            "hits": by_branch(hits, 0),
            "fold": by_branch(fold, np.nan),
            "p_value": by_branch(p_value, np.nan),
            "fdr": by_branch(false_discovery_rate(p_value), np.nan),
            "converged": converged,
        },
        {"state": np.arange(len(level)), "path": 1 + np.arange(len(state)), "regulator": names},
    )
    return finish(
        result,
        "dynamic.iohmm",
        data=course,
        parameters=options | {"baseline": baseline, "max_paths": max_paths, "penalty": penalty},
        finding=_finding(result, max_paths),
        cautions=cautions + notes,
        seed=seed,
    )


def branch_table(result: xr.Dataset, *, fdr: float = FDR) -> pd.DataFrame:
    """List the regulators whose targets are enriched in a branch of ``iohmm``'s tree.

    Parameters
    ----------
    result : xarray.Dataset
        A result of ``iohmm``.
    fdr : float, default 0.05
        The largest FDR to list.

    Returns
    -------
    pandas.DataFrame
        A row for each ``state`` and ``regulator``, by rising ``p_value``. ``hits`` of the
        regulator's targets take the branch, ``fold`` times as many as by chance. The branch begins
        at ``time``, with mean change ``level`` and so many ``genes``. ``weight`` and ``fdr`` are as
        in the result.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> course, targets = dnk.simulate.branching_response()
    >>> result = dnk.dynamic.iohmm(course, targets)
    >>> sorted(set(dnk.dynamic.branch_table(result).regulator))
    ['INDUCER', 'REPRESSOR', 'SUSTAINER']
    """
    check_result(result, "dynamic.iohmm")
    check_number("fdr", fdr, 0, 1)
    return _significant(result, fdr)


def _significant(result: xr.Dataset, fdr: float) -> pd.DataFrame:
    columns = ["state_time", "level", "genes", "hits", "fold", "weight", "p_value", "fdr"]
    table = result[columns].to_dataframe(["state", "regulator"]).reset_index()
    table = table[table["fdr"] <= fdr].rename(columns={"state_time": "time"})
    return table.sort_values("p_value", kind="stable", ignore_index=True)


def _finding(result: xr.Dataset, max_paths: int) -> str:
    paths, table = result.sizes["path"], _significant(result, FDR)
    if paths == 1:
        return "The genes follow one path; no split was found."
    start = f"{paths} paths (the most allowed)" if paths == max_paths else f"{paths} paths"
    if table.empty:
        return f"{start}; no regulator prefers a branch at an FDR of {FDR}."
    lead = table.iloc[0]
    return (
        f"{start}; branches are preferred by {count(table['regulator'].nunique(), 'regulator')}, "
        f"led by {lead['regulator']} ({lead['level']:+.2g} at {time_name(result, lead['time'])})."
    )


def _contrasted(course: xr.DataArray, case: object) -> tuple[xr.DataArray, dict, list[str]]:
    """One arm's (gene, time) means, less the control's; the arms as parameters; and cautions."""
    (cases, control), means = arms_of(course, case), arm_means(course)
    profiles = means.sel(sample=cases[0] or means["sample"].values[0], drop=True)
    if control is not None:
        # An arm that was not measured at the first time starts where the other does.
        base = means.sel(sample=control, drop=True)
        start = profiles[:, 0].fillna(base[:, 0]) - base[:, 0].fillna(profiles[:, 0])
        profiles = profiles - base
        profiles[:, 0] = start
    cautions = []
    if len(cases) > 1:
        cautions = [f"The paths are those of {cases[0]}. For {some(cases[1:])}, pass case=."]
    return profiles, {"case": cases[0] or None, "control": control}, cautions


def _responding(result: xr.Dataset, case: object, control: object) -> tuple[xr.DataArray, dict]:
    """The log fold changes of the genes that respond most clearly, and their arms."""
    check_result(result, "response.genes")
    if case is not None or control is not None:
        raise InputError("Give case= and control= to dnk.response.genes, which compares the arms.")
    if (found := int(result["responds"].sum())) < FEWEST_GENES:
        raise InputError(f"Paths need {FEWEST_GENES} responding genes, and there are {found}.")
    best = np.argsort(result["p_value"].values, kind="stable")[: min(found, MOST_RESPONDING)]
    options = {name: parameters(result)[name] for name in ("case", "control")}
    if "arm" in result.dims:
        options["case"] = result["arm"].values[0]
    return result["log_fold_change"].isel(gene=np.sort(best)), options


def _changes(profiles: xr.DataArray, baseline: str) -> tuple[xr.DataArray, str, list[str]]:
    """Change(gene, time) from the baseline, which is the first time; its kind; and cautions."""
    cautions, table = [], profiles.dropna("time", how="all").to_pandas()
    if table.shape[1] < 2:
        raise InputError(f"Paths need at least 2 times; the data have {table.shape[1]}.")
    table.columns = table.columns.astype(float)
    if baseline == "auto":
        # Ratios lie around 0, and a gene's average says little; centred levels fail the second.
        around_zero = abs(table.stack().median()) < table.stack().std()
        lasting = table.mean(axis=1).var() > 10 * table.var(axis=1).mean()
        baseline = "zero" if table.columns[0] > 0 and around_zero and not lasting else "first"
    enough = table.notna().mean(axis=1) >= 0.5
    if baseline == "first":
        enough &= table.iloc[:, 0].notna()
        table = table.sub(table.iloc[:, 0], axis=0)
    elif table.columns[0] > 0:
        table.insert(0, 0.0, 0.0)
    else:
        raise InputError('baseline="zero" needs times after 0. Use baseline="first".')

    usable = (enough & (table.abs().max(axis=1) > 0)).to_numpy()
    if usable.sum() < FEWEST_GENES:
        raise InputError(
            f"Paths need {FEWEST_GENES} genes that change and have half of their values; the "
            f"data have {usable.sum()}."
        )
    if not usable.all():
        cautions.append(
            f"Left out as constant or too seldom measured: {some(gene_names(profiles)[~usable])}."
        )
    table = table[usable]
    if missing := int(table.isna().to_numpy().sum()):
        cautions.append(f"The data lack {count(missing, 'value')}, filled from neighbouring times.")
        table = table.T.interpolate("index").T
    times = xr.Variable("time", table.columns.to_numpy(), profiles["time"].attrs)
    coords = annotations(profiles[usable], "gene", avoid=_TAKEN) | {"time": times}
    if "stage" in profiles.coords and baseline == "first":
        coords["stage"] = profiles["stage"].sel(time=times.values).variable
    return xr.DataArray(table.to_numpy(), coords, ("gene", "time")), baseline, cautions
