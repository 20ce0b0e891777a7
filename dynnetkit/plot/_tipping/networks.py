"""The differential network of the top genes, and one gene's local network."""

from collections.abc import Hashable

import networkx as nx
import numpy as np
import xarray as xr

from dynnetkit.core.data import find_gene, gene_names
from dynnetkit.core.errors import InputError, check_choice
from dynnetkit.core.results import check_result
from dynnetkit.plot._graph import draw
from dynnetkit.plot._key import Mark
from dynnetkit.plot._layout import Layout, seat
from dynnetkit.plot._style import BLUE, GREY, LIGHT, ORANGE, VERMILION, Figure, shorten
from dynnetkit.tipping._arms import place_name
from dynnetkit.tipping._moments import means, quotient
from dynnetkit.tipping._top_genes import (
    WITH_NETWORK,
    among,
    differential_network,
    edge_ends,
    ranked_genes,
    time_position,
)

PERIODS = ("before", "at", "after")
_PEAK_GENES, _MOST_GENES, _COMPANIONS, _MOST_NEIGHBOURS = 50, 110, 7, 16
_MOST_NAMED = 40
_LOOKS = {"gained": (ORANGE, 1.6), "lost": (BLUE, 1.6), "unchanged": (LIGHT, 0.8)}
_CHANGE_KEY = (
    Mark("Variance rose", ORANGE),
    Mark("Variance fell", BLUE),
    Mark("Unchanged", LIGHT),
    Mark("|r| rose", ORANGE, "solid"),
    Mark("|r| fell", BLUE, "solid"),
    Mark("|r| unchanged", LIGHT, "solid"),
)
_LOCAL_KEY = (
    Mark("Above its mean", VERMILION),
    Mark("Below it", BLUE),
    Mark("Near it", LIGHT),
    Mark("r > 0.5", ORANGE, "solid"),
    Mark("r < −0.5", BLUE, "solid"),
    Mark("Weaker", GREY, "solid"),
)


def network_layout(result: xr.Dataset, ranking: xr.Dataset | None = None) -> Layout:
    """Places for the peak's top genes, and for each other time's best gene and its neighbours.

    The genes are ranked by ``ranking``, if that is another result for the same genes.
    """
    ranking, ends = result if ranking is None else ranking, edge_ends(result)
    chosen = []
    for order, t in enumerate(np.argsort(-ranking["score"].values)):
        ranked = ranked_genes(ranking, t)
        if order == 0:
            chosen += ranked[:_PEAK_GENES].tolist()
        for centre in ranked[:1]:
            chosen += [centre, *_neighbours(result, ends, centre, t)[:_COMPANIONS]]
    part = among(result, result["gene"].values[list(dict.fromkeys(chosen))[:_MOST_GENES]].tolist())
    edges = zip(*(part[end].values.tolist() for end in ("source", "target")), strict=True)
    return seat(nx.Graph(edges))


def tipping_network(
    result: xr.Dataset, *, time: float | str | None = None, places: Layout | None = None
) -> Figure:
    """Draw the differential network of the top genes at one time.

    Orange genes gained variance and orange edges gained correlation; blue ones lost it. Larger
    nodes have higher local scores. The layout is the same at all times.

    Parameters
    ----------
    result : xarray.Dataset
        A result of ``iscore`` or ``landscape``.
    time : float or str, optional
        A time, or the name of a stage. By default, the peak.
    places : dict, optional
        The genes to show, each with its (x, y).

    Returns
    -------
    holoviews.Element or holoviews.Overlay
        The figure.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> course, network = dnk.simulate.tipping_course(genes=500, module=40)
    >>> result = dnk.tipping.iscore(course, network)
    >>> figure = dnk.plot.tipping_network(result)
    """
    check_result(result, *WITH_NETWORK)
    places = network_layout(result) if places is None else places
    part, t = among(result, list(places)), time_position(result, time)
    graph = differential_network(part, time=time, unchanged=True)
    highest = np.nanmax(part["local_score"].values, initial=0) or 1
    for _, node in graph.nodes(data=True):
        node["color"], node["size"] = (
            _LOOKS[node["change"]][0],
            6 + 9 * node["local_score"] / highest,
        )
        node["note"] = f"variance {node['change']}, local score {node['local_score']:.2g}"
    for *_, edge in graph.edges(data=True):
        edge["color"], edge["width"] = _LOOKS[edge["change"]]
    gained, lost = (np.count_nonzero(part["edge_change"].values[:, t] == sign) for sign in (1, -1))
    return draw(
        graph,
        places,
        f"Edges at {place_name(result, t)}: {gained} gained, {lost} lost",
        most_named=_MOST_NAMED,
        note=f"{len(graph):,} top genes and neighbours; larger ones score higher.",
        key=_CHANGE_KEY,
    )


def neighbourhood(result: xr.Dataset, gene: Hashable) -> xr.Dataset:
    """``result`` cut to ``gene``, which comes first, and its neighbours that score highest."""
    if (centre := find_gene(result, str(gene))) is None:
        raise InputError(f"No gene is called {gene}.")
    near = _neighbours(result, edge_ends(result), centre, time_position(result, None))
    return among(result, result["gene"].values[[centre, *near[:_MOST_NEIGHBOURS]]].tolist())


def tipping_local_network(
    result: xr.Dataset, gene: Hashable, *, time: float | str | None = None, period: str = "at"
) -> Figure:
    """Draw one gene's local network before, at or after a tipping point.

    A gene is red above its own mean over all times and blue below it, if by more than its usual SD,
    and it grows with its SD. An edge is orange for r > 0.5 and blue for r < −0.5.

    Parameters
    ----------
    result : xarray.Dataset
        A result of ``iscore`` or ``landscape``.
    gene : str
        The centre gene's id or symbol.
    time : float or str, optional
        A time, or the name of a stage. By default, the peak.
    period : {"before", "at", "after"}, default "at"
        The times to average, relative to ``time``.

    Returns
    -------
    holoviews.Element or holoviews.Overlay
        The figure.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> course, network = dnk.simulate.tipping_course(genes=500, module=40)
    >>> result = dnk.tipping.iscore(course, network)
    >>> figure = dnk.plot.tipping_local_network(result, dnk.tipping.top_genes(result)[0])
    """
    check_result(result, *WITH_NETWORK)
    check_choice("period", period, PERIODS)
    part, t = neighbourhood(result, gene), time_position(result, time)
    times = dict(zip(PERIODS, (slice(t), slice(t, t + 1), slice(t + 1, None)), strict=True))[period]
    level, deviation, correlation = (
        part[name].values.T for name in ("mean_expression", "deviation", "correlation")
    )
    usual = np.ma.median(np.ma.masked_invalid(deviation), axis=0).filled(0)
    rise = np.nan_to_num(quotient(means(level[times]) - means(level), usual))
    swing = np.nan_to_num(quotient(means(deviation[times]), usual))

    graph, genes, names = nx.Graph(), part["gene"].values.tolist(), gene_names(part)
    for i, each in enumerate(genes):
        graph.add_node(
            each,
            name=names[i],
            color=VERMILION if rise[i] > 1 else BLUE if rise[i] < -1 else LIGHT,
            size=float(5 + 4 * min(swing[i], 4)),
            note=f"mean {rise[i]:+.1f} SD, SD × {swing[i]:.1f}",
        )
    for (a, b), r in zip(edge_ends(part).T, np.nan_to_num(means(correlation[times])), strict=True):
        color = ORANGE if r > 0.5 else BLUE if r < -0.5 else GREY
        graph.add_edge(genes[a], genes[b], color=color, width=float(0.3 + 2.5 * r**2))
    # An odd number of seats, so that no edge between neighbours runs through the centre.
    seats = nx.circular_layout(range(max((len(genes) - 1) | 1, 3)), scale=0.95)
    ring = dict(zip(genes[1:], seats.values(), strict=False))
    title = f"{shorten(names[0])} {period} {place_name(result, t)}"
    is_empty = len(level[times]) == 0
    return draw(
        nx.Graph() if is_empty else graph,
        {**ring, genes[0]: (0, 0)},
        f"{title}: no data" if is_empty else title,
        note="Larger genes have a larger SD.",
        key=_LOCAL_KEY,
    )


def _neighbours(result: xr.Dataset, ends: np.ndarray, centre: int, t: int) -> list[int]:
    """The positions of a gene's neighbours, by falling local score at the ``t``-th time."""
    near = np.concatenate([ends[1, ends[0] == centre], ends[0, ends[1] == centre]])
    near = near[near >= 0]
    return near[np.argsort(-result["local_score"].values[near, t], kind="stable")].tolist()
