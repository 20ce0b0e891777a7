"""Active subnetworks: connected genes whose p-values are small together."""

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial

import networkx as nx
import numpy as np
import pandas as pd
import xarray as xr

from dynnetkit.core.comparison import without_means
from dynnetkit.core.data import check_array, gene_names
from dynnetkit.core.errors import InputError, check_choice, check_number, count
from dynnetkit.core.matching import check_graph, graph_matrix, match_genes
from dynnetkit.core.results import finish
from dynnetkit.core.stats.permutations import permutation_null, permutation_p_value, shuffled_within
from dynnetkit.core.stats.scaling import mean_and_sd
from dynnetkit.core.work import Seed, seed_of, steps
from dynnetkit.subnetworks._active.score import Scoring, active_conditions, z_of_p
from dynnetkit.subnetworks._active.search import SEARCHES, Searcher
from dynnetkit.subnetworks._classes import find_classes, gene_labels
from dynnetkit.subnetworks._cossy.representatives import REPRESENTATIVES, probe_scores
from dynnetkit.subnetworks._results import membership, representative_names, verdict


def active(
    scores: object,
    network: nx.Graph,
    *,
    phenotype: str | None = None,
    classes: Sequence[object] | None = None,
    search: str = "greedy",
    top: int = 5,
    max_size: int = 15,
    permutations: int = 199,
    rng: Seed = 0,
    executor: Executor | None = None,
) -> xr.Dataset:
    """Find active subnetworks: connected genes that changed together, as jActiveModules does.

    Each gene's p-value becomes z = Φ⁻¹(1 − p). With μ and σ those of random sets of the same size,
    a set of k genes scores::

        (Σ z / √k − μ) / σ

    Over several conditions, the jth highest sum is corrected for its rank, and the best j
    conditions are the active ones. Any search finds high scores in noise, so each permutation
    repeats the whole search. With ``phenotype`` it shuffles the classes, which also allows for
    neighbours that are merely co-expressed. Otherwise it shuffles the scores over the network.

    Parameters
    ----------
    scores : table, array or result
        Either p-values by gene, for one or several conditions, such as a result of
        ``dnk.preprocess.differential``; or, with ``phenotype``, expression data.
    network : networkx.Graph
        An interaction network.
    phenotype : str, optional
        The sample annotation that gives the classes. Genes are then tested between them.
    classes : list, optional
        The classes to compare, the control first and the case last. By default, all.
    search : {"greedy", "annealing"}, default "greedy"
        The greedy search grows modules from the 50 best genes. Simulated annealing goes on from the
        best of those.
    top : int, default 5
        How many subnetworks to find. Each is sought among the genes that are left.
    max_size : int, default 15
        The most genes in a subnetwork.
    permutations : int, default 199
        The number of permutations. The smallest possible p-value is 1 / (permutations + 1).
    rng : int or numpy.random.Generator, default 0
        The seed. The same seed gives the same result.
    executor : concurrent.futures.Executor, optional
        Where to run the work, such as a Dask client's executor. By default, local threads.

    Returns
    -------
    xarray.Dataset
        The subnetworks, all ``selected``.

        - ``score(subnetwork)``, ``p_value(subnetwork)``: the score, and its family-wise p against
          each permutation's best, ``null_score``.
        - ``is_active(subnetwork, condition)``, ``representative(subnetwork, slot)``: its
          conditions, and its five best probes.
        - ``subnetwork_size``, ``member_of``, ``member_name``: its genes. Read them with
          ``members``.
        - ``gene_score(gene)``, ``log_fold_change(gene)``: each gene's highest z, and its change.
        - ``sample_class(sample)``: only with ``phenotype``.

    References
    ----------
    Ideker T, Ozier O, Schwikowski B, Siegel AF (2002). Discovering regulatory and signalling
    circuits in molecular interaction networks. Bioinformatics 18(Suppl 1):S233–S240.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> expr, network = dnk.simulate.subnetworks(planted=1)
    >>> result = dnk.subnetworks.active(expr, network, phenotype="phenotype", permutations=99)
    >>> result.p_value.values[0].item()
    0.01
    """
    check_choice("search", search, SEARCHES)
    check_number("top", top, 1, whole=True)
    check_number("max_size", max_size, 2, 1000, whole=True)
    seed, claim = seed_of(rng), "stand out"
    if phenotype is None:
        data, result = given_p_values(scores)
        p_values, conditions, cautions = data.values, data["condition"].values.tolist(), []
    else:
        groups = find_classes(scores, phenotype, classes)
        data, result, cautions = groups.expr, groups.dataset(), groups.cautions
        logs = without_means(groups.logs, groups.blocks) if groups.blocks.any() else groups.logs
        p_values, classes = tested_p_values(logs, groups.labels), groups.names
        conditions, claim = [phenotype], f"separate {groups.in_words}"

    found, notes = match_genes(data, sorted(check_graph(network), key=str), "the network")
    has_value = ~np.isnan(data.values).all(axis=1)
    found = {node: rows for node, rows in found.items() if has_value[rows].any()}
    matrix = graph_matrix(network, list(found))
    if matrix.nnz == 0:
        raise InputError("No edge of the network joins two genes that have values.")
    if gaps := int(np.isnan(data.values).sum()):
        notes.append(f"{count(gaps, 'missing value')} counted neither for nor against a gene.")
    sizes = [len(rows) for rows in found.values()]
    probes = _Probes(np.concatenate(list(found.values())), np.cumsum([0, *sizes[:-1]]))
    searcher = Searcher(matrix.indptr.astype(np.int64), matrix.indices.astype(np.int64), search)
    z, cap = probes.node_z(p_values[probes.rows]), min(max_size, len(found) - 1)
    scoring = Scoring.calibrate(z, cap)

    if phenotype is None:
        trial = partial(_with_scores_shuffled, searcher, z, scoring)
    else:
        shuffle = partial(shuffled_within, groups.labels, groups.blocks)
        trial = partial(_with_labels_shuffled, searcher, probes, logs[probes.rows], shuffle, cap)
    null = permutation_null(trial, permutations, seed, "Shuffling", executor)
    score, modules = _disjoint_modules(searcher, z, scoring, top, seed)
    # Each shuffle is searched once, so a later module may not count for more than an earlier one.
    p_value = permutation_p_value(np.minimum.accumulate(score), null)

    nodes, ids = list(found), data["gene"].values.astype(str)
    gene_z = z_of_p(p_values).max(axis=1)
    modules = [module[np.argsort(-z[module].max(axis=1), kind="stable")] for module in modules]
    symbols = dict(zip(ids, gene_names(data).tolist(), strict=True))
    sets: dict[str, list[str]] = {}
    for module in modules:
        leader = str(nodes[module[0]])
        symbol = symbols.get(leader, leader)
        sets[f"{symbol} ({leader})" if symbol in sets else symbol] = [str(nodes[i]) for i in module]
    best_probes = [
        [ids[max(found[nodes[i]], key=gene_z.__getitem__)] for i in module] + [""] * REPRESENTATIVES
        for module in modules
    ]
    result = result.merge(membership(sets)).assign(
        score=("subnetwork", score),
        p_value=("subnetwork", p_value),
        selected=("subnetwork", np.ones(len(sets), bool)),
        representative=(("subnetwork", "slot"), [row[:REPRESENTATIVES] for row in best_probes]),
        is_active=(("subnetwork", "condition"), [active_conditions(z[m]) for m in modules]),
        gene_score=("gene", gene_z),
        null_score=("permutation", null),
    )
    best = f"{count(len(modules[0]), 'gene')} led by {representative_names(result)[0]}"
    return finish(
        result.assign_coords(condition=conditions),
        "subnetworks.active",
        data=data,
        parameters={"phenotype": phenotype, "classes": classes, "search": search, "top": top}
        | {"max_size": max_size, "permutations": permutations},
        finding=verdict(p_value, permutations, claim, f"{best}, with score {score[0]:.1f}"),
        cautions=cautions + notes,
        seed=seed,
    )


@dataclass(frozen=True)
class _Probes:
    """The data's ``rows`` for each node in turn; a node's begin at its place in ``starts``."""

    rows: np.ndarray
    starts: np.ndarray

    def node_z(self, p_values: np.ndarray) -> np.ndarray:
        """From each node's best probe, corrected for how many it has."""
        tries = np.add.reduceat(~np.isnan(p_values), self.starts, dtype=int)
        smallest = np.fmin.reduceat(p_values, self.starts)
        return np.ascontiguousarray(z_of_p(best_of(smallest, tries)))


def _disjoint_modules(
    searcher: Searcher, z: np.ndarray, scoring: Scoring, top: int, seed: int
) -> tuple[np.ndarray, list[np.ndarray]]:
    is_free, random, found = np.ones(len(z), bool), np.random.default_rng(seed), []
    for _ in steps(range(min(top, len(z))), "Searching"):
        if is_free.any():
            score, module = searcher.best(z, scoring, is_free, random)
            is_free[module] = False
            found.append((score, module))
    return np.array([score for score, _ in found]), [module for _, module in found]


def _with_scores_shuffled(
    searcher: Searcher, z: np.ndarray, scoring: Scoring, random: np.random.Generator
) -> float:
    return searcher.best(random.permutation(z), scoring, np.ones(len(z), bool), random)[0]


def _with_labels_shuffled(
    searcher: Searcher,
    probes: _Probes,
    values: np.ndarray,
    shuffle: Callable[[np.random.Generator], np.ndarray],
    max_size: int,
    random: np.random.Generator,
) -> float:
    z = probes.node_z(tested_p_values(values, shuffle(random)))
    return searcher.best(z, Scoring.calibrate(z, max_size), np.ones(len(z), bool), random)[0]


def given_p_values(scores: object) -> tuple[xr.DataArray, xr.Dataset]:
    """p-values as (gene, condition), and any fold changes that came with them."""
    change = None
    if isinstance(scores, xr.Dataset) and "p_value" in scores:
        change, scores = scores.get("difference"), scores["p_value"].assign_attrs(scores.attrs)
        if change is not None and "contrast" in change.dims:
            named = ", ".join(change["contrast"].values)
            change = change.mean("contrast").assign_attrs(contrast=f"mean of {named}")
    elif isinstance(scores, xr.DataArray) and "p_value" in scores.coords:
        change, scores = scores, scores.copy(data=scores["p_value"].broadcast_like(scores).values)
    elif isinstance(scores, Mapping | pd.Series | pd.DataFrame):
        table = scores if isinstance(scores, pd.DataFrame) else pd.Series(scores).to_frame("p")
        labels = {"gene": table.index.tolist(), "condition": table.columns.tolist()}
        scores = xr.DataArray(table.to_numpy(), coords=labels)
    if not isinstance(scores, xr.DataArray) or "gene" not in scores.dims or scores.ndim > 2:
        raise InputError(
            "Give p-values by gene: a Series, a DataFrame with a column for each condition, a "
            "DataArray with a gene dim, or a result of dnk.preprocess.differential."
        )

    others = [dim for dim in scores.dims if dim != "gene"]
    conditions = scores[others[0]].values.astype(str) if others else np.array(["p"])
    values = scores.transpose("gene", ...).values.reshape(scores.sizes["gene"], len(conditions))
    p_values = xr.DataArray(
        values, {**gene_labels(scores), "condition": conditions}, ("gene", "condition")
    ).assign_attrs(scores.attrs)
    p_values = check_array(p_values, ("gene", "condition"), "numbers from 0 to 1")
    if (outside := (p_values.values < 0) | (p_values.values > 1)).any():
        raise InputError(
            f"p-values lie between 0 and 1, but {p_values['gene'].values[outside.any(axis=1)][0]} "
            f"has {p_values.values[outside][0]:g}. For expression data, name the classes with "
            "phenotype=."
        )
    mean_change = np.full(len(values), np.nan)
    if change is not None:
        mean_change = mean_and_sd(change.transpose("gene", ...).values.reshape(values.shape))[0]
    contrast = {"contrast": ", ".join(conditions) if others else "case / control"}
    if change is not None and "contrast" in change.attrs:
        contrast = {"contrast": change.attrs["contrast"]}
    genes = xr.Dataset({"log_fold_change": ("gene", mean_change, contrast)}, gene_labels(p_values))
    return p_values, genes


def tested_p_values(values: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Welch's p-value for each row, as one condition; NaN for a row that cannot be tested.

    With more than two classes it is that of the most distinct class, with Šidák's correction.
    """
    scores, classes = probe_scores(values, labels, "welch"), labels.max() + 1
    p_values = best_of(10.0**-scores, 1 if classes == 2 else classes)
    return np.where(scores > 0, p_values, np.nan)[:, None]


def best_of(smallest: np.ndarray, tries: np.ndarray | int) -> np.ndarray:
    """The chance of so small a p-value in that many independent tries: 1 − (1 − p)ⁿ."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return -np.expm1(tries * np.log1p(-smallest))
