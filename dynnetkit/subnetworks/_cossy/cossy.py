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
from dynnetkit.subnetworks._cossy.ranking import Fit
from dynnetkit.subnetworks._cossy.representatives import probe_scores
from dynnetkit.subnetworks._partition import as_sets
from dynnetkit.subnetworks._results import (
    family_wise,
    membership,
    representative_names,
    shuffled_bests,
    verdict,
)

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
    """Rank subnetworks by how well they separate the classes in the coordinate ``phenotype``.

    ``network`` is a graph, which ``partition`` splits, or gene sets. A subnetwork's five most
    differential probes represent it. The samples are clustered on those, and its score is the
    entropy of the classes within clusters: E = Σ (u + v)/2 · H(u / (u + v)), where a cluster holds
    the shares u and v of the two classes. 0 is a perfect separation, and 1 is none.

    ``method="icossy"`` means ``normalization="fuzzy"``, ``test="welch"`` and ``consistency``: the
    ``top`` subnetworks are those that most often lead with one of ``folds`` held out.
    ``method="cossy"`` means "quantile" (then z-scores), "iqr", no consistency, and merging of
    subnetworks that share three representatives. Given several ``top`` values, held-out accuracy
    chooses. ``classes`` picks and orders the classes; the last is the case in fold changes.

    Noise too has a best subnetwork. So each of the ``permutations`` shuffles the labels and repeats
    all of this, and the family-wise ``p_value`` compares an entropy with those runs' lowest.

    Returns, along ``subnetwork`` (the ``selected`` first, each part by rising entropy):
    ``entropy``, ``p_value``, ``frequency`` (the share of folds with it in the top),
    ``representative`` and the samples' ``cluster``; ``log_fold_change`` and ``gene_score`` along
    ``gene``; ``null_entropy``; and what ``members`` and ``predict`` need.

    >>> import dynnetkit as dnk
    >>> expr, network = dnk.simulate.subnetworks(planted=3)
    >>> result = cossy(expr, network, permutations=99)
    >>> result.p_value.values[:3].tolist()
    [0.01, 0.01, 0.01]

    COSSY is that of Saha et al. (2014), and iCOSSY of Saha et al. (2015).
    """
    recipe, options = Recipe.of(method, normalization, test, consistency), top_options(top)
    check_number("folds", folds, 2, whole=True)
    study = prepare(find_classes(expr, phenotype, classes), as_sets(network))
    return describe(gather(study, recipe, permutations, folds, seed_of(rng), executor), options)


@dataclass(frozen=True)
class Evidence:
    """All that does not depend on the number of subnetworks to select."""

    study: MatchedSubnetworks
    recipe: Recipe
    scaler: Scaler
    fit: Fit
    gene_scores: np.ndarray
    null: np.ndarray
    folds: int
    seed: int


def gather(
    study: MatchedSubnetworks,
    recipe: Recipe,
    permutations: int,
    folds: int = FOLDS,
    seed: int = 0,
    executor: Executor | None = None,
) -> Evidence:
    """Normalise, then rank on all samples, in folds and on shuffled labels."""
    labels, ranker = study.classes.labels, study.ranker(recipe)
    scaler, scaled = Scaler.learn(study.classes.expr.values, recipe.normalization)
    values = scaled[study.rows]
    trial = partial(ranker.best_by_chance, values, labels)
    null = shuffled_bests(trial, permutations, seed, executor)
    fit = Fit.of(ranker, values, labels, folds, seed)
    scores = probe_scores(scaled, labels, recipe.test)
    return Evidence(study, recipe, scaler, fit, scores, null, folds, seed)


def describe(evidence: Evidence, options: Sequence[int]) -> xr.Dataset:
    """The result of ``cossy``, with one of ``options`` as the number of subnetworks."""
    study, fit, scaler, null = evidence.study, evidence.fit, evidence.scaler, evidence.null
    top, ranking = fit.choose_top(options), fit.whole
    selected = fit.select(top, evidence.recipe.consistency)
    order = np.concatenate([selected, ranking.order[~np.isin(ranking.order, selected)]])
    entropy, voters = ranking.entropy[order], ranking.voters(fit.values, fit.labels, selected)
    p_value = family_wise(-entropy, -null)
    ids = study.classes.expr["gene"].values.astype(str)[study.rows]
    result = study.classes.dataset().merge(membership(_merged_sets(study, ranking.owner, order)))
    result = result.assign(
        entropy=("subnetwork", entropy),
        p_value=("subnetwork", p_value),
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

    cautions = study.cautions + study.fold_cautions(evidence.folds)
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
        data=study.classes.expr,
        parameters={
            "phenotype": study.classes.phenotype,
            "classes": study.classes.names,
            "top": top,
            "permutations": len(null),
            "folds": evidence.folds,
            **asdict(evidence.recipe),
        },
        finding=verdict(p_value, len(null), f"separate {study.classes.in_words}", best),
        cautions=cautions,
        seed=evidence.seed,
    )


def _merged_sets(
    study: MatchedSubnetworks, owner: np.ndarray, order: np.ndarray
) -> dict[str, list[str]]:
    names, genes = list(study.sets), list(study.sets.values())
    parts: dict[int, list[int]] = {index: [] for index in order.tolist()}
    for part, index in enumerate(owner.tolist()):
        parts[index].append(part)
    return {
        " + ".join(names[i] for i in group): list(dict.fromkeys(g for i in group for g in genes[i]))
        for group in parts.values()
    }
