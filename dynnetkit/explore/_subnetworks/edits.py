"""The graph on screen, as a function of settings, so that every edit can be shared and undone."""

import cmath

import networkx as nx
import xarray as xr

from dynnetkit.core.errors import InputError
from dynnetkit.core.matching import match_key
from dynnetkit.plot._layout import GOLDEN_ANGLE, places_of, seat, set_places
from dynnetkit.subnetworks._stitch import MAX_LENGTH, WholeNetwork

MOST_GENES = 500
Moves = tuple[tuple[str, float, float], ...]
# Nodes as (name, x, y, subnetwork, connector, representative); edges as (place, place, stitched).
Frozen = tuple[tuple[tuple, ...], tuple[tuple, ...]]
FROZEN = [(str, float, float, str, bool, bool)], [(int, int, bool)]


def ticked(result: xr.Dataset, chosen: tuple[str, ...] | None) -> list[str]:
    """Those of ``chosen`` that are in the table; if it is None or none is, the first."""
    listed = result["subnetwork"].values[result["selected"].values].tolist()
    return [] if chosen == () else [name for name in listed if name in (chosen or ())] or listed[:1]


def shown_ticks(
    result: xr.Dataset, chosen: tuple[str, ...] | None, opened: Frozen | None
) -> list[str]:
    """As ``ticked``, but an opened network needs no subnetwork beside it."""
    return ticked(result, (chosen or ()) if opened else chosen)


def starting_graph(
    whole: WholeNetwork,
    result: xr.Dataset,
    chosen: tuple[str, ...] | None,
    stitch: bool,
    opened: Frozen | None,
) -> nx.Graph:
    """The ticked subnetworks, laid out, with the opened network in its own places."""
    graph = whole.stitch(result, shown_ticks(result, chosen, opened), MAX_LENGTH if stitch else 0)
    if not opened:
        set_places(graph, seat(graph))
        return graph
    saved = _thaw(opened)
    both = nx.compose(saved, graph)
    whole.add_genes(both, result, saved)
    whole.link(both, set(graph) - set(saved), saved, stitched=True)
    set_places(both, (seat(both) if graph else {}) | places_of(saved))
    return both


def edited_graph(
    whole: WholeNetwork,
    result: xr.Dataset,
    start: nx.Graph,
    added: tuple[str, ...],
    added_to: tuple[tuple[str, str], ...],
    removed: tuple[str, ...],
    min_change: float,
    moved: Moves,
) -> nx.Graph:
    """``start`` after the edits. Genes that stay keep their places.

    A gene that was added to a subnetwork shows only with that subnetwork.
    """
    present = {name for _, name in start.nodes(data="subnetwork")}
    away = {gene for gene, name in added_to if name not in present}
    added = tuple(gene for gene in added if gene not in away)
    graph, places = start.copy(), places_of(start)
    places |= {gene: (x, y) for gene, x, y in moved}
    new = [gene for gene in added[:MOST_GENES] if gene in whole.network and gene not in start]
    whole.add_genes(graph, result, new)
    whole.link(graph, new, graph, stitched=False)
    for number, gene in enumerate(new):
        if gene not in places:
            near = [complex(*places[other]) for other in graph[gene] if other in places] or [0j]
            spot = sum(near) / len(near) + cmath.rect(0.25 + 0.01 * number, GOLDEN_ANGLE * number)
            places[gene] = max(-1.2, min(spot.real, 1.2)), max(-1.05, min(spot.imag, 1.05))
    set_places(graph, places)
    weak = [
        gene
        for gene, data in start.nodes(data=True)
        if abs(data.get("log_fold_change", 0)) < min_change and not data["connector"]
    ]
    graph.remove_nodes_from([*removed, *weak])
    return graph


def find_node(whole: WholeNetwork, result: xr.Dataset, shown: nx.Graph, query: str) -> str:
    """The node, on screen or in the whole network, that has this name, id or symbol."""
    key = match_key(query)
    for node, name in (*shown.nodes(data="name"), *((node, node) for node in whole.network)):
        if key in (match_key(node), match_key(name)):
            return node
    symbols = result["symbol" if "symbol" in result.coords else "gene"].values
    for node, rows in whole.rows(result).items():
        if key and any(match_key(symbols[row]) == key for row in rows):
            return node
    raise InputError(f"The network has no gene {query}." if key else "Click or name a gene first.")


def freeze(graph: nx.Graph) -> Frozen:
    """A graph as nested tuples, which a setting can hold."""
    if not isinstance(graph, nx.Graph) or not 0 < len(graph) <= MOST_GENES:
        raise InputError(f"A network to edit must be a graph of 1 to {MOST_GENES} genes.")
    places, number = places_of(graph), {node: place for place, node in enumerate(graph)}
    nodes = tuple(
        (
            str(node),
            *(round(value, 4) for value in places[node]),
            str(data.get("subnetwork", "")),
            *(bool(data.get(name)) for name in ("connector", "representative")),
        )
        for node, data in graph.nodes(data=True)
    )
    edges = graph.edges(data="stitched")
    return nodes, tuple((number[a], number[b], bool(stitched)) for a, b, stitched in edges)


def _thaw(frozen: Frozen) -> nx.Graph:
    graph, (nodes, edges) = nx.Graph(), frozen
    if len(nodes) > MOST_GENES or any(not 0 <= end < len(nodes) for e in edges for end in e[:2]):
        raise InputError("The saved network in this address is damaged. Open its file again.")
    for name, x, y, subnetwork, connector, representative in nodes:
        graph.add_node(
            name, subnetwork=subnetwork, connector=connector, representative=representative
        )
        set_places(graph, {name: (x, y)})
    graph.add_edges_from((nodes[a][0], nodes[b][0], {"stitched": kind}) for a, b, kind in edges)
    return graph
