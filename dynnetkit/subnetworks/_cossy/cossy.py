"""COSSY and iCOSSY: which subnetworks tell the classes of samples apart?"""

from collections.abc import Iterable, Sequence
from concurrent.futures import Executor
from dataclasses import asdict, dataclass
from functools import partial

import networkx as nx
import numpy as np
import xarray as xr

from dynnetkit.core.errors import check_number
from dynnetkit.core.matching import GeneSets
from dynnetkit.core.results import finish
from dynnetkit.core.stats.permutations import permutation_null, permutation_p_value
from dynnetkit.core.stats.significance import LEVEL
from dynnetkit.core.work import Seed, seed_of
from dynnetkit.subnetworks._classes import find_classes
from dynnetkit.subnetworks._cossy.preparation import (
    MatchedSubnetworks,
    Recipe,
    Scaler,
    prepare,
    top_options,
)
from dynnetkit.subnetworks._cossy.ranking import MOST_EXACT_IN_PERMUTATIONS, Fit, strength
from dynnetkit.subnetworks._cossy.representatives import probe_scores
from dynnetkit.subnetworks._partition import as_sets
from dynnetkit.subnetworks._results import membership, representative_names, verdict, verdicts

FOLDS = 10


def cossy(
    expr: xr.DataArray,
    network: nx.Graph | GeneSets,
    phenotype: str = "phenotype",
    top: int | Iterable[int] = 15,
    permutations: int = 199,
    *,
    classes: Sequence[object] | None = None,
    method: str = "icossy",
    normalization: str | None = None,
    test: str | None = None,
    consistency: bool | None = None,
    folds: int = FOLDS,
    rng: Seed = 0,
    executor: Executor | None = None,
) -> xr.Dataset:
    """Rank subnetworks by how well they separate classes of samples, by COSSY or iCOSSY.

    A subnetwork's five most differential probes are its representatives. The samples are clustered
    on those, and the score is the entropy of the classes within the clusters. If a cluster holds
    the shares u and v of the two classes::

        entropy = Σ over clusters of (u + v) / 2 × H(u / (u + v))

    0 is a perfect separation, and 1 is none. At 0, the wider margin between the classes leads.

    Even noise has a best subnetwork, so two permutation tests repeat the whole search. Shuffled
    classes show whether a subnetwork separates the classes. Shuffled gene names show whether the
    network matters, or whether unlinked genes would give representatives as differential.

    Parameters
    ----------
    expr : xarray.DataArray
        Expression with dims ``(gene, sample)``.
    network : networkx.Graph or dict
        An interaction network, which ``partition`` splits, or gene sets to use as subnetworks.
    phenotype : str, default "phenotype"
        The sample annotation that gives the classes.
    top : int or list of int, default 15
        How many subnetworks to select. Given several numbers, held-out accuracy chooses.
    permutations : int, default 199
        The permutations of each test. The smallest possible p-value is 1 / (permutations + 1).
    classes : list, optional
        The classes to compare, the control first and the case last. By default, all.
    method : {"icossy", "cossy"}, default "icossy"
        iCOSSY means fuzzy ranks, Welch's test and consistency. COSSY means quantile normalisation,
        the IQR test, no consistency, and merging of subnetworks that share three representatives.
    normalization : {"fuzzy", "quantile", "none"}, optional
        The normalisation, in place of the method's own. Quantile normalisation is followed by
        z-scores.
    test : {"welch", "iqr"}, optional
        How representatives are picked, in place of the method's own test.
    consistency : bool, optional
        Whether to select the subnetworks that most often lead when one fold is held out.
    folds : int, default 10
        The number of folds for consistency and for choosing ``top``.
    rng : int or numpy.random.Generator, default 0
        The seed. The same seed gives the same result.
    executor : concurrent.futures.Executor, optional
        Where to run the work, such as a Dask client's executor. By default, local threads.

    Returns
    -------
    xarray.Dataset
        The subnetworks, the ``selected`` ones first, each part by rising entropy.

        - ``entropy(subnetwork)``, ``margin(subnetwork)``: the score, and the tie-break, up to 1.
        - ``p_value(subnetwork)``, ``supported(subnetwork)``: whether it separates the classes. The
          p is family-wise, of ``tested_entropy`` against each permutation's lowest,
          ``null_entropy``.
        - ``network_p_value(subnetwork)``, ``network_matters(subnetwork)``: the family-wise p
          against shuffled gene names, and whether both tests pass at 0.05.
        - ``frequency(subnetwork)``: the share of folds with it in the top.
        - ``representative(subnetwork, slot)``, ``cluster(subnetwork, sample)``: its five probes,
          and the clusters that they give.
        - ``subnetwork_size``, ``member_of``, ``member_name``: its genes. Read them with
          ``members``.
        - ``log_fold_change(gene)``, ``mean_expression(gene)``, ``gene_score(gene)``: each probe's
          change and mean on the log₂ scale, and its test score.
        - ``sample_class(sample)``: each sample's class.
        - ``center``, ``ballot``, ``scale_mean``, ``scale_deviation``, ``scale_reference``: the
          classifier that ``predict`` uses.

    Notes
    -----
    With more than 100 samples, each permutation clusters a few landmark samples, and gives the
    others to the nearest cluster. The real classes are treated alike, so the p-values stay valid,
    and ``tested_entropy`` differs from ``entropy``. With more than 400, the folds do the same.

    References
    ----------
    Saha A, Tan AC, Kang J (2014). Automatic context-specific subnetwork discovery from large
    interaction networks. PLoS ONE 9:e84227.

    Saha A, Jeon M, Tan AC, Kang J (2015). iCOSSY: an online tool for context-specific subnetwork
    discovery from gene expression data. PLoS ONE, doi:10.1371/journal.pone.0131656.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> expr, network = dnk.simulate.subnetworks()
    >>> dnk.subnetworks.cossy(expr, network, permutations=99).p_value.values[:3].tolist()
    [0.01, 0.01, 0.01]
    """
    recipe, options = Recipe.of(method, normalization, test, consistency), top_options(top)
    check_number("folds", folds, 2, whole=True)
    matched = prepare(find_classes(expr, phenotype, classes), as_sets(network))
    return describe(gather(matched, recipe, permutations, folds, seed_of(rng), executor), options)


@dataclass(frozen=True)
class Evidence:
    """The rankings and permutations, which do not depend on how many subnetworks are selected."""

    matched: MatchedSubnetworks
    recipe: Recipe
    scaler: Scaler
    fit: Fit
    tested_entropy: np.ndarray  # of the real classes, clustered as the permutations are
    gene_scores: np.ndarray
    null: np.ndarray
    network_null: np.ndarray
    folds: int
    seed: int


def gather(
    matched: MatchedSubnetworks,
    recipe: Recipe,
    permutations: int,
    folds: int = FOLDS,
    seed: int = 0,
    executor: Executor | None = None,
) -> Evidence:
    """Normalise, then rank on all samples, in folds and in permutations."""
    labels, ranker = matched.classes.labels, matched.ranker(recipe)
    scaler, scaled = Scaler.learn(matched.classes.expr.values, recipe.normalization)
    values = scaled[matched.rows]
    scores = probe_scores(scaled, labels, recipe.test)
    trial = partial(ranker.with_labels_shuffled, values, labels, matched.classes.blocks)
    size = ranker.permutations_per_block(values)
    null = permutation_null(
        trial, permutations, seed, "Shuffling the classes", executor, per_block=size
    )
    trial = partial(ranker.with_names_shuffled, scores[matched.rows], matched.genes)
    network_null = permutation_null(trial, permutations, seed, "Shuffling the gene names", executor)
    fit = Fit.of(ranker, values, labels, folds, seed)
    tested = fit.whole
    if len(labels) > MOST_EXACT_IN_PERMUTATIONS:
        tested = ranker.rank(values, labels, MOST_EXACT_IN_PERMUTATIONS)
    return Evidence(
        matched, recipe, scaler, fit, tested.entropy, scores, null, network_null, folds, seed
    )


def describe(evidence: Evidence, options: Sequence[int]) -> xr.Dataset:
    """The result of ``cossy``, with one of ``options`` as the number of subnetworks."""
    matched, fit, scaler, null = evidence.matched, evidence.fit, evidence.scaler, evidence.null
    top, ranking = fit.choose_top(options), fit.whole
    selected = fit.select(top, evidence.recipe.consistency)
    order = np.concatenate([selected, ranking.order[~np.isin(ranking.order, selected)]])
    entropy, voters = ranking.entropy[order], ranking.voters(fit.values, fit.labels, selected)
    tested_entropy = evidence.tested_entropy[order]
    p_value = permutation_p_value(-tested_entropy, -null)
    differential = strength(evidence.gene_scores[matched.rows], ranking.probes[order])
    network_p_value = permutation_p_value(differential, evidence.network_null)
    ids = matched.classes.expr["gene"].values.astype(str)[matched.rows]
    result = matched.classes.dataset().merge(
        membership(_merged_sets(matched, ranking.owner, order))
    )
    result = result.assign(
        entropy=("subnetwork", entropy),
        margin=("subnetwork", ranking.margin[order]),
        **verdicts(p_value, network_p_value),
        tested_entropy=("subnetwork", tested_entropy),
        frequency=("subnetwork", fit.in_top(top).mean(axis=0)[order]),
        selected=("subnetwork", np.arange(len(order)) < len(selected)),
        representative=(("subnetwork", "slot"), ids[ranking.probes[order]]),
        cluster=(("subnetwork", "sample"), ranking.cluster[order]),
        null_entropy=("permutation", null),
        gene_score=("gene", evidence.gene_scores),
        center=(("voter", "voting_cluster", "slot"), voters.centers),
        ballot=(("voter", "voting_cluster", "class_name"), voters.ballots),
        scale_mean=("gene", scaler.mean),
        scale_deviation=("gene", scaler.deviation),
        scale_reference=("quantile", scaler.reference),
    ).assign_coords(voter=result["subnetwork"].values[: len(selected)])

    cautions = matched.cautions + matched.fold_cautions(evidence.folds)
    if len(null) and (null == 0).mean() > LEVEL:
        cautions.append(
            "With so few samples, shuffled labels are often separated perfectly too, so no "
            "subnetwork can be significant."
        )
    genes = representative_names(result.isel(subnetwork=[0]))[0]
    best = f"{result['subnetwork'].values[0]} ({genes}), with entropy {entropy[0]:.2f}"
    return finish(
        result,
        "subnetworks.cossy",
        data=matched.classes.expr,
        parameters={
            "phenotype": matched.classes.phenotype,
            "classes": matched.classes.names,
            "top": top,
            "permutations": len(null),
            "folds": evidence.folds,
            **asdict(evidence.recipe),
        },
        finding=verdict(result, len(null), f"separate {matched.classes.in_words}", best),
        cautions=cautions,
        seed=evidence.seed,
    )


def _merged_sets(
    matched: MatchedSubnetworks, owner: np.ndarray, order: np.ndarray
) -> dict[str, list[str]]:
    names, genes = list(matched.sets), list(matched.sets.values())
    parts: dict[int, list[int]] = {index: [] for index in order.tolist()}
    for part, index in enumerate(owner.tolist()):
        parts[index].append(part)
    return {
        " + ".join(names[i] for i in group): list(dict.fromkeys(g for i in group for g in genes[i]))
        for group in parts.values()
    }
