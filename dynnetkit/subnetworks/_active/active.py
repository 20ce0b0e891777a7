"""Active subnetworks: connected genes whose p-values are small together."""

from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import partial

import networkx as nx
import numpy as np
import xarray as xr

from dynnetkit.core.comparison import adjustment_of
from dynnetkit.core.data import gene_names
from dynnetkit.core.errors import InputError, check_choice, check_number, count
from dynnetkit.core.matching import check_graph, graph_matrix, match_genes
from dynnetkit.core.results import finish
from dynnetkit.core.stats.permutations import permutation_null, permutation_p_value, shuffled_within
from dynnetkit.core.stats.significance import LEVEL, false_discovery_rate
from dynnetkit.core.work import Seed, seed_of, steps
from dynnetkit.subnetworks._active.p_values import ClassTest, given_p_values
from dynnetkit.subnetworks._active.score import Scoring, active_conditions, z_of_p
from dynnetkit.subnetworks._active.search import SEARCHES, Searcher
from dynnetkit.subnetworks._classes import find_classes
from dynnetkit.subnetworks._cossy.representatives import REPRESENTATIVES
from dynnetkit.subnetworks._results import membership, representative_names, verdict, verdicts

_SEARCHES_PER_MODULE = 20  # at most, since slices of one cluster are passed over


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
    conditions are the active ones.

    Any search finds high scores in noise, so two permutation tests repeat the whole search.
    Shuffled classes show whether a subnetwork separates the classes. Shuffled gene names show
    whether the network matters. Given only p-values, there are no classes to shuffle. A subnetwork
    must then beat shuffled names and also hold a gene with an FDR of 0.05, because neighbours that
    are merely co-expressed have small p-values together by chance.

    Parameters
    ----------
    scores : table, path, array or result
        P-values by gene: a table from DESeq2, edgeR or limma (a file or a DataFrame), a result of
        ``dnk.preprocess.differential``, or a column for each condition. Or, with ``phenotype``,
        expression data.
    network : networkx.Graph
        An interaction network.
    phenotype : str, optional
        The sample annotation that gives the classes. Genes then get a moderated t or F test.
    classes : list, optional
        The classes to compare, the control first and the case last. By default, all.
    search : {"greedy", "annealing"}, default "greedy"
        The greedy search grows modules from the 50 best genes. Simulated annealing goes on from the
        best of those.
    top : int, default 5
        The most subnetworks to find. They share no gene, and one is passed over if half of its
        genes are linked to a better one.
    max_size : int, default 15
        The most genes in a subnetwork.
    permutations : int, default 199
        The permutations of each test. The smallest possible p-value is 1 / (permutations + 1).
    rng : int or numpy.random.Generator, default 0
        The seed. The same seed gives the same result.
    executor : concurrent.futures.Executor, optional
        Where to run the work, such as a Dask client's executor. By default, local threads.

    Returns
    -------
    xarray.Dataset
        The subnetworks, all ``selected``, by falling ``score``.

        - ``p_value(subnetwork)``, ``supported(subnetwork)``: whether it changes beyond chance. The
          p is family-wise, against each permutation's best score, ``null_score``. Given only
          p-values, it is the larger of ``network_p_value`` and ``best_gene_fdr``.
        - ``network_p_value(subnetwork)``, ``network_matters(subnetwork)``: the family-wise p
          against shuffled gene names, and whether both tests pass at 0.05.
        - ``best_gene_fdr(subnetwork)``: the lowest FDR of its genes, among all in the network.
        - ``is_active(subnetwork, condition)``, ``representative(subnetwork, slot)``: its
          conditions, and its five best probes.
        - ``subnetwork_size``, ``member_of``, ``member_name``: its genes. Read them with
          ``members``.
        - ``gene_score(gene)``, ``log_fold_change(gene)``: each gene's highest z, and its change.
        - ``sample_class(sample)``, ``mean_expression(gene)``: only with ``phenotype``.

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
        conditions, cautions = data["condition"].values.tolist(), []
    else:
        groups = find_classes(scores, phenotype, classes)
        data, result, cautions = groups.expr, groups.dataset(), groups.cautions
        classes = groups.names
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
    rows, places = np.unique(np.concatenate(list(found.values())), return_inverse=True)
    probes = _Probes(places, np.cumsum([0, *sizes[:-1]]))
    searcher = Searcher(matrix.indptr.astype(np.int64), matrix.indices.astype(np.int64), search)
    p_values = data.values
    if phenotype is not None:
        test = ClassTest(groups.logs, adjustment_of(data).without(phenotype))
        p_values = test.p_values(groups.labels)
        # The permutations need only the network's genes, and must be tested as the real ones are.
        test = replace(test, logs=groups.logs[rows])
        p_values[rows] = test.p_values(groups.labels)
    z = probes.node_z(p_values[rows])
    scoring = Scoring.calibrate(z, min(max_size, len(found) - 1))
    score, modules, reach = _distinct_modules(searcher, z, scoring, top, seed)
    fdr = np.nan_to_num(probes.lowest(false_discovery_rate(p_values[rows])), nan=1).min(axis=1)
    best_gene_fdr = np.array([fdr[module].min() for module in modules])

    trial = partial(_with_names_shuffled, searcher, z, scoring)
    null = permutation_null(
        trial, permutations, seed, "Shuffling the gene names", executor, per_block=2
    )
    network_p_value = permutation_p_value(reach, null)
    p_value = np.maximum(network_p_value, best_gene_fdr)
    if phenotype is not None:
        shuffle = partial(shuffled_within, groups.labels, groups.blocks)
        trial = partial(_with_labels_shuffled, searcher, probes, test, shuffle, scoring)
        null = permutation_null(
            trial, permutations, seed, "Shuffling the classes", executor, per_block=1
        )
        p_value = permutation_p_value(reach, null)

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
        **verdicts(p_value, network_p_value),
        best_gene_fdr=("subnetwork", best_gene_fdr),
        selected=("subnetwork", np.ones(len(sets), bool)),
        representative=(("subnetwork", "slot"), [row[:REPRESENTATIVES] for row in best_probes]),
        is_active=(("subnetwork", "condition"), [active_conditions(z[m]) for m in modules]),
        gene_score=("gene", gene_z),
        null_score=("permutation", null),
    )
    best = f"{count(len(modules[0]), 'gene')} led by {representative_names(result)[0]}"
    if phenotype is None and network_p_value.min() <= LEVEL < p_value.min():
        notes.append(
            "Small p-values cluster in the network, but no gene there has an FDR of 0.05. "
            "Co-expression alone can do that. For a test that can tell, give the expression data "
            "and phenotype=."
        )
    return finish(
        result.assign_coords(condition=conditions),
        "subnetworks.active",
        data=data,
        parameters={"phenotype": phenotype, "classes": classes, "search": search, "top": top}
        | {"max_size": max_size, "permutations": permutations},
        finding=verdict(result, permutations, claim, f"{best}, with score {score[0]:.1f}"),
        cautions=cautions + notes,
        seed=seed,
    )


@dataclass(frozen=True)
class _Probes:
    """The ``rows`` of each node in turn; a node's begin at its place in ``starts``."""

    rows: np.ndarray
    starts: np.ndarray

    def lowest(self, values: np.ndarray) -> np.ndarray:
        """Over each node's probes."""
        return np.fmin.reduceat(values[self.rows], self.starts)

    def node_z(self, p_values: np.ndarray) -> np.ndarray:
        """From each node's best probe, corrected for how many it has."""
        tries = np.add.reduceat(~np.isnan(p_values[self.rows]), self.starts, dtype=int)
        return np.ascontiguousarray(z_of_p(best_of(self.lowest(p_values), tries)))


def _distinct_modules(
    searcher: Searcher, z: np.ndarray, scoring: Scoring, top: int, seed: int
) -> tuple[np.ndarray, list[np.ndarray], np.ndarray]:
    """The best modules' scores and nodes, and the scores to compare with the permutations.

    Each permutation is searched once, so no module counts for more than the first that was found.
    """
    is_free, random = np.ones(len(z), bool), np.random.default_rng(seed)
    found: list[tuple[float, np.ndarray, set[int]]] = []
    for _ in steps(range(min(_SEARCHES_PER_MODULE * top, len(z))), "Searching"):
        score, module = searcher.best(z, scoring, is_free, random)
        is_free[module] = False
        found.append((score, module, searcher.around(module)))
        kept, neighborhoods = [], list[set[int]]()
        for score, module, around in sorted(found, key=lambda item: -item[0]):
            genes = set(module.tolist())
            if all(len(genes & better) < len(genes) / 2 for better in neighborhoods):
                kept.append((score, module))
                neighborhoods.append(around)
        if len(kept) >= top or not is_free.any():
            break
    scores = np.array([score for score, _ in kept[:top]])
    return scores, [module for _, module in kept[:top]], np.minimum(scores, found[0][0])


def _with_names_shuffled(
    searcher: Searcher, z: np.ndarray, scoring: Scoring, random: np.random.Generator
) -> float:
    return searcher.best(random.permutation(z), scoring, np.ones(len(z), bool), random)[0]


def _with_labels_shuffled(
    searcher: Searcher,
    probes: _Probes,
    test: ClassTest,
    shuffle: Callable[[np.random.Generator], np.ndarray],
    scoring: Scoring,
    random: np.random.Generator,
) -> float:
    """Scored on the real data's scale. On its own, it would only ask if the network matters."""
    z = probes.node_z(test.p_values(shuffle(random)))
    return searcher.best(z, scoring, np.ones(len(z), bool), random)[0]


def best_of(smallest: np.ndarray, tries: np.ndarray | int) -> np.ndarray:
    """The chance of so small a p-value in that many independent tries: 1 − (1 − p)ⁿ."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return -np.expm1(tries * np.log1p(-smallest))
