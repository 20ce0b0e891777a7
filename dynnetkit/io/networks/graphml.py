"""GraphML, through networkx, with what Cytoscape and igraph do differently."""

import re
from pathlib import Path
from xml.etree.ElementTree import Element, ElementTree, indent, tostring

import networkx as nx

from dynnetkit.core.errors import InputError
from dynnetkit.io.networks.parts import Parts


def read(root: Element, name: str) -> Parts:
    """Cytoscape and igraph number their nodes, so those go by their attribute ``name``."""
    root.set("xmlns", "http://graphml.graphdrawing.org/xmlns")
    for key in root.iter("key"):
        key.attrib = {"attr.name": key.get("id", ""), "attr.type": "string"} | key.attrib
    _separate_keys(root)
    try:
        graph = nx.parse_graphml(tostring(root, "unicode"), force_multigraph=True)
    except (
        nx.NetworkXError,
        ValueError,
        LookupError,
        TypeError,
        AttributeError,
        RuntimeError,
    ) as e:
        raise InputError(f"{name} is not valid GraphML: {e}.") from e
    own = {k: v for k, v in graph.graph.items() if k not in ("node_default", "edge_default")}
    nodes = {n: graph.graph["node_default"] | data for n, data in graph.nodes(data=True)}
    edges = [(a, b, graph.graph["edge_default"] | data) for a, b, data in graph.edges(data=True)]
    parts = Parts(nodes, edges, graph.is_directed(), own)
    is_numbered = all(
        "name" in data and (node == str(data.get("SUID")) or re.fullmatch(r"n\d+", node))
        for node, data in nodes.items()
    )
    if not is_numbered:
        return parts
    return parts.named({node: str(data["name"]) for node, data in nodes.items()}, name)


def _separate_keys(root: Element) -> None:
    """Cytoscape gives a column of nodes and one of edges the same id, though their types differ."""
    declared = {(key.get("for"), key.get("id")) for key in root.iter("key")}
    for key in root.iter("key"):
        key.set("id", f"{key.get('for')} {key.get('id')}")
    owners = {key_id: owner for owner, key_id in declared}
    for element in root.iter():
        for data in element.findall("data"):
            key_id = data.get("key")
            owner = element.tag if (element.tag, key_id) in declared else owners.get(key_id)
            data.set("key", f"{owner} {key_id}")


def write(parts: Parts, file: Path) -> None:
    """GraphML has no lists, so a list is written as its items between semicolons."""
    for data in (parts.attributes, *parts.nodes.values(), *(data for *_, data in parts.edges)):
        data.update({k: "; ".join(map(str, v)) for k, v in data.items() if isinstance(v, list)})
    writer = nx.GraphMLWriter(parts.graph())
    # networkx writes the graph's attributes last, where Cytoscape gives them to the last edge.
    for graph in writer.xml.iter("graph"):
        graph[:] = sorted(graph, key=lambda child: child.tag != "data")
    indent(writer.xml)
    ElementTree(writer.xml).write(file, "utf-8", xml_declaration=True)
