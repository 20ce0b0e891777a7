"""What all network formats share: the parts of a graph, and attributes that a file can hold."""

import math
import re
import sys
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any
from xml.etree.ElementTree import Element, ParseError

import networkx as nx
import numpy as np
from defusedxml import DefusedXmlException, ElementTree

from dynnetkit.core.errors import InputError, some
from dynnetkit.core.results import warn
from dynnetkit.io.source import Source

Attributes = dict[str, Any]
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]")


@dataclass
class Parts:
    """Nodes, edges and the graph's own attributes."""

    nodes: dict[str, Attributes] = field(default_factory=dict)
    edges: list[tuple[str, str, Attributes]] = field(default_factory=list)
    directed: bool = False
    attributes: Attributes = field(default_factory=dict)

    def graph(self) -> nx.Graph:
        """The graph. It is a multigraph only if two edges of one pair of nodes differ."""
        kinds = (nx.DiGraph, nx.MultiDiGraph) if self.directed else (nx.Graph, nx.MultiGraph)
        distinct: dict[tuple[str, str], list[Attributes]] = {}
        for a, b, attributes in self.edges:
            pair = (b, a) if not self.directed and (b, a) in distinct else (a, b)
            if attributes not in distinct.setdefault(pair, []):
                distinct[pair].append(attributes)
        graph = kinds[any(len(parallel) > 1 for parallel in distinct.values())]()
        graph.graph.update(self.attributes)
        graph.add_nodes_from(self.nodes.items())
        graph.add_edges_from((*pair, one) for pair, edges in distinct.items() for one in edges)
        return graph

    def renamed(self, names: Mapping[str, str]) -> "Parts":
        """The parts with other names for the nodes, where the new names are all different."""
        new = {node: names.get(node, node) for node in self.nodes}
        if len(set(new.values())) < len(new):
            return self
        nodes = {new[node]: attributes for node, attributes in self.nodes.items()}
        edges = [(new.get(a, a), new.get(b, b), attributes) for a, b, attributes in self.edges]
        return Parts(nodes, edges, self.directed, self.attributes)

    def named(self, names: Mapping[str, str], file: str) -> "Parts":
        """Numbered nodes under their names. Nodes that share a name become one, with a caution."""
        new = {node: names.get(node) or node for node in self.nodes}
        nodes: dict[str, Attributes] = {}
        for node, attributes in self.nodes.items():
            nodes[new[node]] = attributes | nodes.get(new[node], {})
        if shared := [name for name, uses in Counter(new.values()).items() if uses > 1]:
            warn(f"Several nodes in {file} have one name, and were merged: {some(shared)}.")
        edges = [(new[a], new[b], attributes) for a, b, attributes in self.edges]
        return Parts(nodes, edges, self.directed, self.attributes)

    def checked(self, name: str) -> "Parts":
        """Refuse edges to nodes that the file does not list."""
        if unknown := {end for a, b, _ in self.edges for end in (a, b)} - self.nodes.keys():
            raise InputError(f"{name} has edges to nodes that it lacks: {some(sorted(unknown))}.")
        return self


def parts_of(graph: nx.Graph) -> Parts:
    """A graph with names as text, and attributes as plain values. Missing values are left out."""
    names = {node: _text(node) for node in graph}
    if len(set(names.values())) < len(names) or "" in names.values():
        raise InputError("As text, the nodes' names must all be different, and none empty.")
    nodes = _uniform(attributes for _, attributes in graph.nodes(data=True))
    ends = [(names[a], names[b]) for a, b in graph.edges()]
    edges = _uniform(attributes for *_, attributes in graph.edges(data=True))
    return Parts(
        dict(zip(names.values(), nodes, strict=True)),
        [(a, b, attributes) for (a, b), attributes in zip(ends, edges, strict=True)],
        graph.is_directed(),
        _uniform([graph.graph])[0],
    )


def position(node: Attributes) -> dict[str, float]:
    """A node's ``x`` and ``y``, if it has both."""
    place = {axis: node[axis] for axis in "xy" if type(node.get(axis)) in (int, float)}
    return place if len(place) == 2 else {}


def _uniform(items: Iterable[Attributes]) -> list[Attributes]:
    """Cytoscape gives each attribute one type, so whole numbers among fractions become floats."""
    rows = [
        {_text(key): plain for key, value in item.items() if (plain := _plain(value)) is not None}
        for item in items
    ]
    fractional = {key for row in rows for key, value in row.items() if isinstance(value, float)}
    return [
        {k: float(v) if k in fractional and type(v) is int else v for k, v in row.items()}
        for row in rows
    ]


def _plain(value: Any) -> Any:
    value = value.tolist() if isinstance(value, np.generic | np.ndarray) else value
    if isinstance(value, list | tuple | set):
        return [plain for item in value if (plain := _plain(item)) is not None]
    if isinstance(value, float):  # neither JSON nor Java spells infinity as Python does
        largest = sys.float_info.max
        return None if math.isnan(value) else min(max(value, -largest), largest)
    return value if value is None or isinstance(value, int) else _text(value)


def _text(value: object) -> str:
    if _CONTROL.search(text := str(value)):
        raise InputError(f"A network file cannot hold the control character in {text!r}.")
    return text


def xml_root(source: Source) -> Element:
    """The file's XML, without namespaces. Entities, which can expand without bound, are refused."""
    try:
        root = ElementTree.parse(source.file).getroot()
    except DefusedXmlException as error:
        raise InputError(f"{source.name} declares XML entities, which are not read.") from error
    except (ParseError, LookupError, ValueError) as error:
        raise InputError(f"{source.name} is damaged or cut off: {error}.") from error
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    return root
