"""XGMML, Cytoscape's own XML format."""

from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, ElementTree, SubElement, indent

from dynnetkit.core.errors import InputError
from dynnetkit.io.networks.parts import Attributes, Parts, position

_OWN_DIRECTION = "{http://www.cytoscape.org}directed"
_TYPE_NAMES = {bool: "boolean", int: "integer", float: "real", str: "string", list: "list"}
_READERS: dict[str, Any] = {
    "integer": int,
    "real": float,
    "boolean": lambda text: text.lower() in ("1", "true"),
}


def read(root: Element, name: str) -> Parts:
    """Nodes go by their labels, or else by their ids."""
    nodes = [node for node in root.iter("node") if "id" in node.attrib]
    try:
        parts = Parts(
            {node.attrib["id"]: _attributes(node) for node in nodes},
            [(e.attrib["source"], e.attrib["target"], _attributes(e)) for e in root.iter("edge")],
            _is_directed(root),
            _attributes(root),
        )
    except (KeyError, ValueError, RecursionError) as error:
        raise InputError(f"{name} lacks an edge's end, or has a bad value: {error}.") from error
    labels = {node.attrib["id"]: node.get("label") or node.attrib["id"] for node in nodes}
    return parts.checked(name).named(labels, name)


def _is_directed(root: Element) -> bool:
    """Cytoscape marks each edge, whatever the graph says. One edge without direction settles it."""
    marks = {edge.get(_OWN_DIRECTION, root.get("directed")) for edge in root.iter("edge")}
    return (marks or {root.get("directed")}) <= {"1", "true"}


def _attributes(element: Element) -> Attributes:
    drawn = element.find("graphics[@x][@y]")
    values: dict = {} if drawn is None else {axis: float(drawn.attrib[axis]) for axis in "xy"}
    values |= {att.get("name"): _value(att) for att in element.findall("att")}
    return {name: value for name, value in values.items() if name is not None and value is not None}


def _value(att: Element) -> Any:
    if att.get("type") == "list":
        return [value for value in map(_value, att.findall("att")) if value is not None]
    text = att.get("value")
    return None if text is None else _READERS.get(att.get("type", ""), str)(text)


def write(parts: Parts, file: Path) -> None:
    """Write every attribute with its type; ``x`` and ``y`` also place a node in Cytoscape."""
    root = Element(
        "graph",
        label=str(parts.attributes.get("name", "network")),
        directed=str(int(parts.directed)),
        xmlns="http://www.cs.rpi.edu/XGMML",
    )
    _add(root, parts.attributes)
    ids = {node: str(number) for number, node in enumerate(parts.nodes, start=1)}
    for node, data in parts.nodes.items():
        _add(element := SubElement(root, "node", id=ids[node], label=node), data)
        if place := position(data):
            SubElement(element, "graphics", {axis: str(value) for axis, value in place.items()})
    for a, b, data in parts.edges:
        label = f"{a} ({data.get('interaction', 'interacts')}) {b}"
        _add(SubElement(root, "edge", source=ids[a], target=ids[b], label=label), data)
    indent(root)
    ElementTree(root).write(file, "utf-8", xml_declaration=True)


def _add(element: Element, attributes: Attributes) -> None:
    for name, value in attributes.items():
        att = SubElement(element, "att", name=name, type=_TYPE_NAMES[type(value)])
        if isinstance(value, list):
            for item in value:
                _add(att, {name: item})
        else:
            att.set("value", str(int(value) if isinstance(value, bool) else value))
