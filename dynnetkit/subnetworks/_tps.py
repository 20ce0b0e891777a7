"""The Temporal Pathway Synthesizer (TPS): directions and signs of edges from a time course."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from itertools import islice, product

import networkx as nx
import numpy as np
import pandas as pd
import xarray as xr

from dynnetkit.core.data import check_timecourse
from dynnetkit.core.errors import InputError, check_number, count, some
from dynnetkit.core.matching import SYMBOL_SEPARATOR, check_graph, match_genes
from dynnetkit.core.normalize import on_log_scale
from dynnetkit.core.results import finish
from dynnetkit.core.work import spans, steps
from dynnetkit.subnetworks._responses import change_fdr, time_means

KINDS = {"A": {1}, "I": {-1}, "N": {1, -1}}
SIGNS = (1, -1)
Node = tuple[str, int]  # a protein, and one of its profiles
Event = tuple[int, int]  # a sign, and the position of a time
Arc = tuple[Node, Node, int]


def temporal_pathway(
    course: xr.DataArray,
    network: nx.Graph,
    sources: str | Iterable[str],
    *,
    p_first: pd.DataFrame | None = None,
    p_previous: pd.DataFrame | None = None,
    proteins: Mapping[str, str] | pd.Series | None = None,
    known: nx.DiGraph | None = None,
    threshold: float = 0.01,
    monotonic: bool = True,
) -> xr.Dataset:
    """Direct and sign a network's edges by timing, as the Temporal Pathway Synthesizer does.

    The result summarises all signalling pathways that agree with the time course. In such a
    pathway, each node fires once, up or down, at a time when it changed significantly. It is
    reached from a source, and never fires before its cause. Activation keeps the sign and
    inhibition flips it. A protein has one node for each significant profile (peptide); a protein
    with none may fire in any way.

    Parameters
    ----------
    course : xarray.DataArray
        A time course with dims ``(gene, sample, time)``.
    network : networkx.Graph
        An interaction network.
    sources : str or list of str
        The nodes where the signal starts, such as the receptor.
    p_first : pandas.DataFrame, optional
        The p-values of each later time (columns) against the first, for each profile (rows). By
        default the replicates are tested.
    p_previous : pandas.DataFrame, optional
        The same against the previous time.
    proteins : dict or pandas.Series, optional
        Each profile's node, or "A|B" for two. By default they match by id or symbol.
    known : networkx.DiGraph, optional
        Known directions, with the sign in their ``interaction``: "A", "I" or "N" (either).
    threshold : float, default 0.01
        The p-value for a significant change; or the FDR, if the replicates are tested here.
    monotonic : bool, default True
        Whether a rise from the first time must also pass every time in between.

    Returns
    -------
    xarray.Dataset
        The edges that some pathway uses.

        - ``source(edge)``, ``target(edge)``, ``kind(edge)``: "A" activates, "I" inhibits, "N" has a
          direction but either sign, and "U" may run both ways.
        - ``can_fire(node, direction, time)``, ``is_measured(node)``, ``is_source(node)``: the
          proteins.

    References
    ----------
    Köksal AS, Beck K, Cronin DR, et al. (2018). Synthesizing signaling pathways from temporal
    phosphoproteomic data. Cell Rep 24:3607–3618.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> course, network = dnk.simulate.signal_cascade()
    >>> result = dnk.subnetworks.temporal_pathway(course, network, "R")
    >>> bool(result.is_source.sel(node="R"))
    True
    """
    check_number("threshold", threshold, 0, 1)
    course = check_timecourse(course)
    if p_first is None:  # with p-values given, only the direction of each change is read
        course = on_log_scale(course, keep_genes=True)
    graph = nx.relabel_nodes(nx.Graph(check_graph(network)), str)
    sources = [sources] if isinstance(sources, str) else [str(source) for source in sources]
    if not sources or any(source not in graph for source in sources):
        raise InputError(
            f"The sources must be nodes of the network, such as {some(graph, 3)}, not {sources}."
        )
    means, times = time_means(course), course["time"].values
    masks = [p < threshold for p in _p_values(course, p_first, p_previous)]
    masks = [mask & ~np.isnan(means[:, 1:]) for mask in masks]
    allowed = allowed_events(means, masks[0], masks[1], monotonic)
    is_significant = np.max(masks, axis=(0, 2))
    found, cautions = _profiles(course, graph, proteins)

    # A node is a protein with one of its significant profiles, or with -1 if it has none.
    anything = list(product(SIGNS, range(1, len(times))))
    copies, events = {}, {}
    for protein in graph:
        rows = [row for row in found.get(protein, ()) if is_significant[row]] or [-1]
        copies[protein] = [(protein, row) for row in rows]
        for row in rows:
            seen = [(SIGNS[sign], time) for sign, time in np.argwhere(allowed[row]).tolist()]
            events[protein, row] = anything if row < 0 else seen
    arcs: dict[Node, list[tuple[Node, int]]] = defaultdict(list)
    for (a, b), signs in _permitted(graph, known).items():
        for tail, head, sign in product(copies[a], copies[b], signs):
            arcs[tail].append((head, sign))
    feasible, reached = feasible_arcs(arcs, events, [n for s in sources for n in copies[s]])

    nodes = sorted({protein for protein, _ in reached})
    can_fire = np.zeros((len(nodes), len(SIGNS), len(times)), bool)
    place = {protein: position for position, protein in enumerate(nodes)}
    for (protein, _), possible in reached.items():
        for sign, time in possible:
            can_fire[place[protein], SIGNS.index(sign), time] = True
    is_measured = np.array([copies[node][0][1] >= 0 for node in nodes], bool)
    if not is_measured.any():
        cautions.append(
            "No protein that the sources reach changes significantly, so any directions follow "
            "from the network's shape and the known arcs alone."
        )
    edges = np.array(_labelled_edges(feasible), str).reshape(-1, 3)
    result = xr.Dataset(
        {
            **{name: ("edge", edges[:, i]) for i, name in enumerate(("source", "target", "kind"))},
            "can_fire": (("node", "direction", "time"), can_fire),
            "is_measured": ("node", is_measured),
            "is_source": ("node", np.isin(nodes, sources)),
        },
        {
            "node": np.array(nodes, str),
            "direction": ["up", "down"],
            "time": course["time"].variable,
        },
    )
    kinds = Counter(edges[:, 2].tolist())
    return finish(
        result,
        "subnetworks.temporal_pathway",
        data=course,
        parameters={"sources": sources, "threshold": threshold, "monotonic": monotonic},
        finding=f"{len(edges):,} of {count(len(graph.edges), 'edge')} can carry the signal from "
        f"{some(sources)}; {len(edges) - kinds['U']:,} have one direction, of which {kinds['A']} "
        f"activate and {kinds['I']} inhibit.",
        cautions=cautions,
    )


def _p_values(
    course: xr.DataArray, first: pd.DataFrame | None, previous: pd.DataFrame | None
) -> list[np.ndarray]:
    later = course.sizes["time"] - 1
    if later < 1:
        raise InputError("A pathway needs at least two times.")
    if first is None and previous is None:
        if course.sizes["sample"] < 2:
            raise InputError("Without replicates to test, give p_first and p_previous.")
        return [change_fdr(course, earlier) for earlier in (np.zeros(later, int), np.arange(later))]
    tables = []
    for name, table in (("p_first", first), ("p_previous", previous)):
        if table is None:
            tables.append(np.ones((course.sizes["gene"], later)))
            continue
        if not isinstance(table, pd.DataFrame) or table.shape[1] != later:
            raise InputError(
                f"{name} must be a DataFrame with {later} columns, one per later time."
            )
        if table.index.has_duplicates or not table.index.isin(course["gene"].values).any():
            raise InputError(
                f"The rows of {name} must be distinct profiles of the time course, such as "
                f"{some(course['gene'].values, 3)}; they are {some(table.index, 3)}."
            )
        values = table.reindex(course["gene"].values).to_numpy()
        if values.dtype.kind not in "fiu" or ((values < 0) | (values > 1)).any():
            raise InputError(f"{name} must hold p-values from 0 to 1.")
        tables.append(values)
    return tables


def _profiles(
    course: xr.DataArray, graph: nx.Graph, proteins: Mapping[str, str] | pd.Series | None
) -> tuple[dict, list[str]]:
    """The rows of each protein's profiles, and cautions."""
    if proteins is not None:
        listed: dict[object, list[str]] = defaultdict(list)
        for profile, names in proteins.items():
            listed[profile] += str(names).split("|")
        symbols = [SYMBOL_SEPARATOR.join(listed[profile]) for profile in course["gene"].values]
        course = course.assign_coords(symbol=("gene", symbols))
    return match_genes(course, graph, "the network")


def _permitted(graph: nx.Graph, known: nx.DiGraph | None) -> dict[tuple[str, str], set[int]]:
    """The signs that each direction of each edge may have."""
    if known is not None and not isinstance(known, nx.DiGraph):
        raise InputError("known must be a directed graph: dnk.read_network(path, directed=True).")
    listed: dict[tuple[str, str], set[int]] = defaultdict(set)
    for a, b, kind in known.edges(data="interaction", default="N") if known else ():
        if kind not in KINDS:
            raise InputError(f"The known arc {a} → {b} is {kind!r}; it must be 'A', 'I' or 'N'.")
        listed[str(a), str(b)] |= KINDS[kind]
    return {
        (a, b): listed.get((a, b), set()) if {(a, b), (b, a)} & listed.keys() else KINDS["N"]
        for a, b in graph.to_directed(as_view=True).edges
        if a != b
    }


def _labelled_edges(feasible: set) -> list[tuple[str, str, str]]:
    signs = defaultdict(set)
    for (a, _), (b, _), sign in feasible:
        signs[a, b].add(sign)
    return sorted(
        (a, b, "U" if (b, a) in signs else next(k for k in KINDS if KINDS[k] == possible))
        for (a, b), possible in signs.items()
        if (b, a) not in signs or a < b
    )


def allowed_events(
    values: np.ndarray, since_first: np.ndarray, since_previous: np.ndarray, monotonic: bool
) -> np.ndarray:
    """When each profile may have been activated or inhibited, as (profile, sign, time).

    The masks say where it differs significantly from the first and from the previous time. A rise
    must pass the previous value, or else every earlier one (only the first, unless ``monotonic``).
    """
    allowed = np.zeros((len(values), len(SIGNS), values.shape[1]), bool)
    for place, sign in enumerate(SIGNS):
        signed = sign * values
        to_beat = np.fmax.accumulate(signed, axis=1)[:, :-1] if monotonic else signed[:, :1]
        allowed[:, place, 1:] = (since_first & (signed[:, 1:] > to_beat)) | (
            since_previous & (signed[:, 1:] > signed[:, :-1])
        )
    return allowed


def feasible_arcs(
    arcs: Mapping[Node, list[tuple[Node, int]]],
    events: Mapping[Node, list[Event]],
    sources: Iterable[Node],
) -> tuple[set[Arc], dict[Node, list[Event]]]:
    """The (tail, head, sign) that some valid model uses, and the events that each node can have.

    ``arcs`` lists each node's (head, sign). A path may not repeat a node. So for each event the
    nodes on *every* way found to it are kept, as the bits of an integer, and an arc may not lead
    back to one of them. These sets only shrink, so repeating reaches a fixed point.
    """
    bit = {node: 1 << place for place, node in enumerate(events)}
    unavoidable: dict[Node, dict[Event, int]] = {node: {} for node in events}
    waiting, feasible = dict.fromkeys(sources), set()
    for source in waiting:
        unavoidable[source] = dict.fromkeys(events[source], bit[source])

    def follow(tail: Node) -> None:
        for head, arc_sign in arcs.get(tail, ()):
            causes = [item for item in unavoidable[tail].items() if not item[1] & bit[head]]
            for event in events[head] if causes else ():
                ways = -1  # every bit
                for (sign, time), nodes in causes:
                    if sign * arc_sign == event[0] and time <= event[1]:
                        ways &= nodes
                if ways == -1:
                    continue
                feasible.add((tail, head, arc_sign))
                before = unavoidable[head].get(event, -1)
                unavoidable[head][event] = after = before & (ways | bit[head])
                if after != before:
                    waiting[head] = None

    rounds = 0
    while waiting:  # a round is as many visits as there are nodes; few rounds are needed
        rounds += 1
        for visits in steps(spans(len(events), 10), f"Following the signal, round {rounds}"):
            for tail in list(islice(waiting, visits.stop - visits.start)):
                del waiting[tail]
                follow(tail)
    return feasible, {node: list(found) for node, found in unavoidable.items() if found}
