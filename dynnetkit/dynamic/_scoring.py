"""Score a network against one that is known."""

import networkx as nx
import numpy as np
import xarray as xr

from dynnetkit.core.errors import InputError
from dynnetkit.core.results import finish, parameters, quietly
from dynnetkit.dynamic._shared.candidates import Edges, edge_matrix
from dynnetkit.dynamic._shared.edges import (
    EDGE,
    check_network,
    genes_of,
    pairs_of,
    regulator_positions,
)


def score(result: xr.Dataset, truth: Edges) -> xr.Dataset:
    """Score an inferred network against a known one, by AUROC and average precision.

    The area under the ROC curve (AUROC) is the chance that a true edge outranks a false one;
    guessing gives 0.5. Average precision is the mean, over true edges, of the share of true edges
    among those that score at least as high. Loops are not scored, and direction counts only if both
    networks have it.

    Parameters
    ----------
    result : xarray.Dataset
        A network from any model of ``dnk.dynamic``.
    truth : networkx.Graph or table
        The known network: a graph, or a table with regulators in rows that is 0 where there is no
        edge.

    Returns
    -------
    xarray.Dataset
        The accuracy. Further dims of ``edge_score``, such as ``changepoint_prior``, are kept.

        - ``auroc``, ``average_precision``: the two areas.
        - ``chance_precision``: about what guessing gives for the second.
        - ``recall(rank)``, ``false_positive_rate(rank)``, ``precision(rank)``: the curves.
        - ``is_true(regulator, target)``: the known edges.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> course, truth = dnk.simulate.gene_circuit()
    >>> result = dnk.dynamic.dbn(course)
    >>> bool(dnk.dynamic.score(result, truth).auroc > 0.6)
    True
    """
    check_network(result, single=False)
    regulators = regulator_positions(result)
    weights, cautions = edge_matrix(
        truth, genes_of(result), regulators, "the known network", absent=0.0, unweighted=1.0
    )
    scores = result["edge_score"].transpose(..., *EDGE)
    is_true, values = weights != 0, scores.values.copy()
    directed = result["directed"].item() and (
        not isinstance(truth, nx.Graph) or truth.is_directed()
    )
    if not directed:
        is_true[:, regulators] |= is_true[:, regulators].T
        square = values[..., regulators]
        values[..., regulators] = np.maximum(square, square.swapaxes(-1, -2))
    pairs = pairs_of(result, directed=directed)
    labels = is_true[pairs]
    if labels.all() or not labels.any():
        raise InputError(
            f"{'All' if labels.any() else 'None'} of the {len(labels):,} possible edges are in the "
            "known network, so there is nothing to rank."
        )

    curves = np.apply_along_axis(_curves, -1, values[..., pairs], labels)
    recall, false_rate, precision = np.moveaxis(curves, -2, 0)
    auroc = np.trapezoid(recall, false_rate)
    average_precision = (np.diff(recall) * precision[..., 1:]).sum(axis=-1)
    stacked = scores.dims[:-2]
    table = xr.Dataset(
        {
            "auroc": (stacked, auroc),
            "average_precision": (stacked, average_precision),
            "chance_precision": labels.mean(),
            "recall": ((*stacked, "rank"), recall),
            "false_positive_rate": ((*stacked, "rank"), false_rate),
            "precision": ((*stacked, "rank"), precision),
            "is_true": (EDGE, is_true),
        },
        coords=scores.coords,
    )
    best, start = np.argmax(auroc), "At best, " if stacked else ""
    return finish(
        table,
        "dynamic.score",
        data=result,
        parameters={"model": result.attrs.get("method")} | parameters(result),
        finding=f"{start}AUROC {auroc.flat[best]:.2f} and average precision "
        f"{average_precision.flat[best]:.2f} (chance: 0.50 and {labels.mean():.2f}).",
        cautions=cautions,
    )


def _curves(scores: np.ndarray, is_true: np.ndarray) -> np.ndarray:
    """Recall, false-positive rate and precision at each rank. Tied edges enter together."""
    order = np.argsort(-scores)
    called = np.searchsorted(-scores[order], -scores[order], side="right")
    hits = np.cumsum(is_true[order])[called - 1]
    curves = np.array([hits / is_true.sum(), (called - hits) / (~is_true).sum(), hits / called])
    return np.column_stack([(0, 0, curves[2, 0]), curves])


def score_in_time(result: xr.Dataset, truth: nx.Graph) -> xr.Dataset:
    """Score a changing network against the true network of each time.

    A network that does not change is scored against each epoch.

    Parameters
    ----------
    result : xarray.Dataset
        A network from any model of ``dnk.dynamic``.
    truth : networkx.Graph
        A network from ``dnk.simulate.rewiring``. Its edges list their ``epochs``, which begin at
        ``truth.graph["starts"]``.

    Returns
    -------
    xarray.Dataset
        The ``auroc(time)`` and ``average_precision(time)``, as in ``score``.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> course, truth = dnk.simulate.rewiring(genes=5, times=600, epochs=2)
    >>> result = dnk.dynamic.nsdbn(course)
    >>> bool(dnk.dynamic.score_in_time(result, truth).average_precision.mean() > 0.95)
    True
    """
    check_network(result)
    if "starts" not in getattr(truth, "graph", {}):
        raise InputError("This needs a network with epochs, as from dnk.simulate.rewiring.")
    starts = truth.graph["starts"]
    scores = result.get("edge_score_at", result["edge_score"])
    scores = scores if "time" in scores.dims else scores.expand_dims(time=starts)
    epoch, parts = np.searchsorted(starts, scores["time"].values, side="right"), []
    for number in np.unique(epoch):
        graph = nx.create_empty_copy(truth)
        graph.add_edges_from(
            (a, b) for a, b, within in truth.edges(data="epochs") if number in within
        )
        with quietly():
            scored = score(scores[epoch == number].to_dataset(name="edge_score"), graph)
        parts.append(scored[["auroc", "average_precision"]])
    table = xr.concat(parts, "time", coords="minimal", compat="override")
    return finish(
        table,
        "dynamic.score_in_time",
        data=result,
        parameters={"model": result.attrs.get("method")},
        finding=f"Over time, AUROC averages {table['auroc'].mean():.2f} and average precision "
        f"{table['average_precision'].mean():.2f}.",
    )
