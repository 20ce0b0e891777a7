"""Places for a network's nodes, in about [-1, 1]²."""

import math
from collections.abc import Hashable, Mapping

import networkx as nx
import numpy as np
from scipy import sparse

from dynnetkit.core.matching import graph_matrix

Layout = Mapping[Hashable, tuple[float, float]]
GOLDEN_ANGLE = 2.39996
_ROUNDS, _MOST_SEATED = 40, 400
_SEATS_PER_GENE, _ROWS_PER_COLUMN = 1.8, 2
_MOST_CLEARED, _CLEARANCE = 40, 0.08
PIXELS = 400
_EDGE_OF_FIGURE = 1.3


def seat(graph: nx.Graph) -> dict[Hashable, tuple[float, float]]:
    """Places that follow the graph's distances, each moved to a seat of its own.

    Springs would pull a protein complex into a knot in which no name can be read. The genes of one
    ``subnetwork``, if the nodes have that attribute, are kept together.
    """
    from scipy.optimize import linear_sum_assignment  # slow to import

    if len(graph) < 2:
        return dict.fromkeys(graph, (0.0, 0.0))
    if len(graph) > _MOST_SEATED:
        return _sunflower(graph)
    # Genes without an edge go along the foot, where they do not squeeze the rest.
    is_linked = np.array(
        [degree > 0 or "subnetwork" in graph.nodes[n] for n, degree in graph.degree]
    )
    loose = np.count_nonzero(~is_linked)
    wanted = np.zeros((len(graph), 2))
    wanted[~is_linked] = np.c_[np.linspace(-1, 1, loose), np.full(loose, -1.2)]
    if is_linked.sum() > 1:
        shape = _shape(graph, [node for node, yes in zip(graph, is_linked, strict=True) if yes])
        share = 0.7 * loose / len(graph)
        wanted[is_linked] = shape * (1, 1 - share) + (0, share)

    # Names are wide, so there are fewer columns than rows. Uneven seats keep edges apart.
    columns = int(np.ceil(np.sqrt(_SEATS_PER_GENE * len(graph) / _ROWS_PER_COLUMN)))
    rows = int(np.ceil(_SEATS_PER_GENE * len(graph) / columns))
    row, column = np.divmod(np.arange(rows * columns), columns)
    nudge = np.random.default_rng(0).uniform(-0.12, 0.12, (2, len(row)))
    x = (2 * (column + 0.5 * (row % 2) + nudge[0]) + 0.5) / columns - 1
    seats = np.column_stack([1.12 * x, 1.08 * ((2 * (row + nudge[1]) + 1) / rows - 1)])
    _, taken = linear_sum_assignment(((wanted[:, None] - seats) ** 2).sum(axis=2))
    points = seats[taken] @ [1, 1j]
    if len(graph) <= _MOST_CLEARED:
        points = _off_edges(
            points, np.nonzero(np.triu(nx.to_numpy_array(graph.to_undirected(), weight=None), 1))
        )
    return {node: (at.real, at.imag) for node, at in zip(graph, points.tolist(), strict=True)}


def _off_edges(seats: np.ndarray, ends: tuple[np.ndarray, ...]) -> np.ndarray:
    """Move genes a little, off the edges of other genes, which would seem to end at them."""
    points = seats
    for _ in range(_ROUNDS):
        start, along = points[ends[0]], points[ends[1]] - points[ends[0]]
        seen = (points[:, None] - start) / along  # each edge runs from 0 to 1
        gap = seen.imag * np.abs(along)
        push = (_CLEARANCE - np.abs(gap)).clip(0) * (np.abs(seen.real - 0.5) < 0.49)
        steps = 0.5j * np.copysign(push, gap) * along / np.abs(along)
        moved = points + steps.sum(axis=1) - seats
        points = seats + moved / np.maximum(np.abs(moved) / _CLEARANCE, 1)
    return points


def _shape(graph: nx.Graph, nodes: list[Hashable]) -> np.ndarray:
    """Where ``nodes`` would stand if their names needed no room."""
    steps = sparse.csgraph.shortest_path(
        graph_matrix(graph, nodes), directed=False, unweighted=True
    )
    # The root keeps long chains from taking up the room that dense parts need.
    distances = np.sqrt(np.minimum(steps, steps[np.isfinite(steps)].max() + 1))
    parts = np.array([graph.nodes[node].get("subnetwork") or "" for node in nodes], str)
    points = _least_stress(distances) if len(set(parts) - {""}) < 2 else _apart(distances, parts)
    low, high = points.min(axis=0), points.max(axis=0)
    return (2 * points - low - high) / np.maximum(high - low, 1e-6)


def _apart(distances: np.ndarray, parts: np.ndarray) -> np.ndarray:
    """Places in a disc for each part, with near parts side by side. A gene of no part is alone."""
    keys = [name or row for row, name in enumerate(parts.tolist())]
    members = [np.flatnonzero([key == own for key in keys]) for own in dict.fromkeys(keys)]
    radius = np.sqrt([len(rows) for rows in members])
    reach = radius[:, None] + radius + 0.6
    between = np.array([[distances[np.ix_(a, b)].min() for b in members] for a in members])
    centres = _least_stress(reach * np.sqrt(between)) @ [1, 1j]
    for pull in np.linspace(0.1, 0, 4 * _ROUNDS):  # draw the discs together, but not over another
        centres *= 1 - pull
        apart = centres[:, None] - centres
        centres += (0.5 * (reach - np.abs(apart)).clip(0) * np.sign(apart)).sum(axis=1)
    points = np.zeros(len(parts), complex)
    for rows, centre, size in zip(members, centres, radius, strict=True):
        own = _least_stress(distances[np.ix_(rows, rows)]) @ [1, 1j] if len(rows) > 1 else 0j
        own -= np.mean(own)
        points[rows] = centre + 0.7 * size * own / (np.abs(own).max() or 1)
    return np.column_stack([points.real, points.imag])


def _sunflower(graph: nx.Graph) -> dict[Hashable, tuple[float, float]]:
    """Even places with the hubs in the middle, for a graph too large for its shape to show."""
    rank = np.arange(len(graph))
    points = 1.08 * np.sqrt(rank / len(graph)) * np.exp(1j * GOLDEN_ANGLE * rank)
    hubs_first = sorted(graph, key=graph.degree, reverse=True)
    place = dict(zip(hubs_first, points.tolist(), strict=True))
    return {node: (place[node].real, place[node].imag) for node in graph}


def _least_stress(distances: np.ndarray) -> np.ndarray:
    """Classical scaling, then rounds in which each point goes where the others would have it."""
    centring = np.eye(len(distances)) - 1 / len(distances)
    axes = np.linalg.eigh(-centring @ distances**2 @ centring)[1]
    points = (axes[:, -1] + 1j * axes[:, -2]) * np.sqrt(len(distances))
    points += 0.01 * np.exp(1j * np.arange(len(points)))  # parts genes with the same neighbours
    weights = np.divide(1, distances**2, where=distances > 0, out=np.zeros_like(distances))
    for _ in range(_ROUNDS):
        apart = points[:, None] - points
        votes = points + distances * apart / (np.abs(apart) + 1e-9)
        points = (weights * votes).sum(axis=1) / weights.sum(axis=1)
    return np.column_stack([points.real, points.imag])


def node_at(places: Layout, x: float, y: float, reach: float = 0.1) -> Hashable | None:
    """The node nearest to a click, if any is within ``reach``."""
    gaps = {node: math.dist(place, (x, y)) for node, place in places.items()}
    return min((node for node in gaps if gaps[node] < reach), key=gaps.__getitem__, default=None)


def places_of(graph: nx.Graph) -> dict[Hashable, tuple[float, float]]:
    """The nodes' own places, shrunk to fit if need be; new ones unless all have one."""
    own = [(data.get("x"), data.get("y")) for _, data in graph.nodes(data=True)]
    if not own or not all(isinstance(value, int | float) for pair in own for value in pair):
        return seat(graph)
    places = np.nan_to_num(own, posinf=0, neginf=0) * (1, -1) / PIXELS
    if np.abs(places).max() > _EDGE_OF_FIGURE:
        places -= (places.max(axis=0) + places.min(axis=0)) / 2
        places /= np.abs(places).max() or 1
    return dict(zip(graph, map(tuple, places.tolist()), strict=True))


def set_places(graph: nx.Graph, places: Layout) -> None:
    """Give the nodes in ``places`` their ``x`` and ``y``."""
    pixels = {n: {"x": round(x * PIXELS), "y": round(-y * PIXELS)} for n, (x, y) in places.items()}
    nx.set_node_attributes(graph, pixels)
