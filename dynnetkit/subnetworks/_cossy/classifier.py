"""Classify samples by the votes of the selected subnetworks, and measure how well that works."""

from collections.abc import Iterable, Sequence
from concurrent.futures import Executor
from dataclasses import asdict
from functools import partial

import networkx as nx
import numpy as np
import pandas as pd
import xarray as xr

from dynnetkit.core.errors import InputError, check_number, count, some
from dynnetkit.core.matching import GeneSets
from dynnetkit.core.results import check_result, finish, parameters
from dynnetkit.core.work import Seed, run_blocks, seed_of, steps
from dynnetkit.subnetworks._classes import as_cossy_takes, find_classes, stratified_folds
from dynnetkit.subnetworks._cossy.cossy import FOLDS
from dynnetkit.subnetworks._cossy.preparation import (
    MatchedSubnetworks,
    Recipe,
    Scaler,
    prepare,
    top_options,
)
from dynnetkit.subnetworks._cossy.ranking import Fit, Voters
from dynnetkit.subnetworks._partition import as_sets


def predict(result: xr.Dataset, expr: xr.DataArray) -> xr.Dataset:
    """Classify new samples with the subnetworks that ``cossy`` selected.

    Each subnetwork finds its cluster whose centre is nearest to the sample, and votes with that
    cluster's mix of classes.

    Parameters
    ----------
    result : xarray.Dataset
        A result of ``cossy``.
    expr : xarray.DataArray
        The new samples, with the same gene ids and units as the training data.

    Returns
    -------
    xarray.Dataset
        Each sample's ``predicted`` class, and the mean ``vote(sample, class_name)``.

    References
    ----------
    Saha A, Tan AC, Kang J (2014). Automatic context-specific subnetwork discovery from large
    interaction networks. PLoS ONE 9:e84227.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> expr, network = dnk.simulate.subnetworks(samples=80)
    >>> model = dnk.subnetworks.cossy(expr[:, ::2], network, top=3, permutations=0)
    >>> calls = dnk.subnetworks.predict(model, expr[:, 1::2])
    >>> bool((calls.predicted == expr.phenotype).mean() > 0.9)
    True
    """
    check_result(result, "subnetworks.cossy")
    expr = as_cossy_takes(expr)
    values = expr.reindex(gene=result["gene"].values).values
    was_measured = result["scale_mean"].notnull().values
    if (is_sparse := np.isnan(values[was_measured]).mean(axis=0) > 0.5).any():
        raise InputError(
            f"The samples {some(expr['sample'].values[is_sparse], 3)} lack most of the genes that "
            f"the classifier was normalised on, such as {some(result['gene'].values, 3)}; "
            f"they have {some(expr['gene'].values, 3)}."
        )
    learnt = (result[f"scale_{name}"].values for name in ("reference", "mean", "deviation"))
    scaler = Scaler(parameters(result)["normalization"], *learnt)
    ids = result["representative"].sel(subnetwork=result["voter"]).values
    probes = result.indexes["gene"].astype(str).get_indexer(ids.ravel()).reshape(ids.shape)
    voters = Voters(probes, result["center"].values, result["ballot"].values)
    calls = _calls(expr, result["class_name"].values, *voters.vote(scaler.scale(values)))
    lacking = np.unique(ids[np.isnan(values[probes]).any(axis=-1)])
    cautions = []
    if len(lacking):
        cautions.append(f"Missing representatives were given their training mean: {some(lacking)}.")
    tally = pd.Series(calls["predicted"].values).value_counts()
    return finish(
        calls,
        "subnetworks.predict",
        data=expr,
        parameters=parameters(result),
        finding=f"Predicted {', '.join(f'{n} {name}' for name, n in tally.items())}.",
        cautions=cautions,
    )


def cross_validate(
    expr: xr.DataArray,
    network: nx.Graph | GeneSets,
    phenotype: str = "phenotype",
    top: int | Iterable[int] = 15,
    *,
    classes: Sequence[object] | None = None,
    method: str = "icossy",
    normalization: str | None = None,
    test: str | None = None,
    consistency: bool | None = None,
    folds: int | str = FOLDS,
    rng: Seed = 0,
    executor: Executor | None = None,
) -> xr.Dataset:
    """Measure the accuracy of COSSY's classifier on samples that it has not seen.

    Each fold is held out while everything is learnt from the others: the normalisation, the
    representatives and, in folds of their own, the consistent subnetworks and the choice of
    ``top``.

    Parameters
    ----------
    expr : xarray.DataArray
        Expression with dims ``(gene, sample)``.
    network : networkx.Graph or dict
        An interaction network, which ``partition`` splits, or gene sets to use as subnetworks.
    phenotype : str, default "phenotype"
        The sample annotation that gives the classes.
    top : int or list of int, default 15
        How many subnetworks vote, or several numbers to choose from.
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
    folds : int or str, default 10
        A number of stratified folds, or the sample annotation that gives them, such as the batch.
    rng : int or numpy.random.Generator, default 0
        The seed. The same seed gives the same result.
    executor : concurrent.futures.Executor, optional
        Where to run the work, such as a Dask client's executor. By default, local threads.

    Returns
    -------
    xarray.Dataset
        The held-out predictions.

        - ``accuracy``, ``balanced_accuracy``: the share that is right, overall and as the mean over
          classes.
        - ``sample_class``, ``predicted``, ``vote``, ``fold``: for each sample.

    References
    ----------
    Saha A, Tan AC, Kang J (2014). Automatic context-specific subnetwork discovery from large
    interaction networks. PLoS ONE 9:e84227.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> expr, network = dnk.simulate.subnetworks()
    >>> bool(dnk.subnetworks.cross_validate(expr, network, top=3).accuracy > 0.9)
    True
    """
    recipe, options = Recipe.of(method, normalization, test, consistency), top_options(top)
    matched = prepare(find_classes(expr, phenotype, classes), as_sets(network))
    return validate(matched, recipe, options, folds, seed_of(rng), executor)


def validate(
    matched: MatchedSubnetworks,
    recipe: Recipe,
    options: Sequence[int],
    folds: int | str = FOLDS,
    seed: int = 0,
    executor: Executor | None = None,
) -> xr.Dataset:
    """``cross_validate`` on input that is already checked."""
    classes, fold = matched.classes, _outer_folds(matched, folds, seed)
    held_out = [fold == number for number in range(fold.max() + 1)]
    work = partial(_classify_held_out, matched, recipe, options, seed)
    if executor is None:  # a fold is too long a block to interrupt, so the threads work within it
        answers = [work(samples) for samples in steps(held_out, "Cross-validating")]
    else:
        answers = run_blocks(work, held_out, "Cross-validating", executor)
    back = np.argsort(np.argsort(fold, kind="stable"))
    called, votes = (np.concatenate(part)[back] for part in zip(*answers, strict=True))
    is_right, sizes = called == classes.labels, np.bincount(classes.labels)
    result = _calls(classes.expr, np.array(classes.names), called, votes).assign(
        sample_class=("sample", np.array(classes.names)[classes.labels]),
        fold=("sample", fold),
        accuracy=is_right.mean(),
        balanced_accuracy=(np.bincount(classes.labels, is_right) / sizes).mean(),
    )
    return finish(
        result,
        "subnetworks.cross_validate",
        data=classes.expr,
        parameters={"phenotype": classes.phenotype, "classes": classes.names, "folds": folds}
        | {"top": options, **asdict(recipe)},
        finding=f"{is_right.sum()} of {count(len(fold), 'held-out sample')} are classified right "
        f"({is_right.mean():.0%}); always guessing the largest class gets {sizes.max()}.",
        cautions=matched.cautions
        + ([] if isinstance(folds, str) else matched.fold_cautions(folds)),
        seed=seed,
    )


def _outer_folds(matched: MatchedSubnetworks, folds: int | str, seed: int) -> np.ndarray:
    expr, labels = matched.classes.expr, matched.classes.labels
    if not isinstance(folds, str):
        check_number("folds", folds, 2, whole=True)
        fold = stratified_folds(labels, folds, seed)
    elif folds in expr.coords and expr[folds].dims == ("sample",):
        fold = pd.factorize(expr[folds].values, use_na_sentinel=False)[0]
    else:
        raise InputError(f"The samples have no annotation {folds!r} to give their folds.")
    counts = pd.crosstab(fold, labels).to_numpy()
    if (is_short := (counts.sum(axis=0) - counts < 2).any(axis=0)).any():
        raise InputError(
            f"One fold leaves fewer than two samples of {matched.classes.names[is_short.argmax()]} "
            "to learn from. Use more folds, or spread the class over them."
        )
    return fold


def _classify_held_out(
    matched: MatchedSubnetworks,
    recipe: Recipe,
    options: Sequence[int],
    seed: int,
    held_out: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    raw, labels = matched.classes.expr.values, matched.classes.labels[~held_out]
    scaler, scaled = Scaler.learn(raw[:, ~held_out], recipe.normalization)
    inner_folds = FOLDS if recipe.consistency or len(options) > 1 else 0
    fit = Fit.of(matched.ranker(recipe), scaled[matched.rows], labels, inner_folds, seed)
    selected = fit.select(fit.choose_top(options), recipe.consistency)
    voters = fit.whole.voters(fit.values, labels, selected)
    return voters.vote(scaler.scale(raw[:, held_out])[matched.rows])


def _calls(
    expr: xr.DataArray, names: np.ndarray, called: np.ndarray, votes: np.ndarray
) -> xr.Dataset:
    return xr.Dataset(
        {"predicted": ("sample", names[called]), "vote": (("sample", "class_name"), votes)},
        coords={"sample": expr["sample"].values, "class_name": names},
    )
