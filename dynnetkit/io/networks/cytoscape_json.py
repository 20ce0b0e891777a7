"""Cytoscape's JSON (.cyjs), which Cytoscape.js reads too."""

import json
from pathlib import Path

from dynnetkit.core.errors import InputError
from dynnetkit.io.networks.parts import Attributes, Parts, position
from dynnetkit.io.source import Source

# The format uses these keys itself, so attributes of those names are written with a "_" after.
_RESERVED = ("id", "source", "target", "parent")


def read(source: Source) -> Parts:
    """Cytoscape numbers its nodes, so those go by their attribute ``name``."""
    text = "".join(line for _, line in source.lines())
    try:
        saved = json.loads(text)
        elements = saved["elements"]
        if isinstance(elements, list):  # Cytoscape.js also takes nodes and edges in one list
            listed, elements = elements, {"nodes": [], "edges": []}
            for each in listed:
                is_edge = {"source", "target"} <= set(each["data"])
                elements["edges" if is_edge else "nodes"].append(each)
        nodes = [node.get("position", {}) | node["data"] for node in elements.get("nodes", [])]
        edges = [edge["data"] for edge in elements.get("edges", [])]
        parts = Parts(
            {str(data["id"]): _read(data) for data in nodes},
            [(str(data["source"]), str(data["target"]), _read(data)) for data in edges],
            bool(saved.get("directed")),
            dict(saved.get("data", {})),
        )
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        raise InputError(
            f"{source.name} is damaged, or is not Cytoscape's JSON: {error}."
        ) from error
    names = {}
    for node, data in parts.nodes.items():
        if "name" in data and node in (data["name"], str(data.get("SUID"))):
            names[node] = str(data.pop("name"))
    return parts.checked(source.name).named(names, source.name)


def _read(data: Attributes) -> Attributes:
    own = {key: value for key, value in data.items() if key not in _RESERVED}
    return {k[:-1] if k.rstrip("_") in _RESERVED else k: value for k, value in own.items()}


def _written(data: Attributes) -> Attributes:
    return {f"{k}_" if k.rstrip("_") in _RESERVED else k: value for k, value in data.items()}


def write(parts: Parts, file: Path) -> None:
    """Write every attribute. Cytoscape shows ``name``, which is the node itself unless given."""
    nodes = [{"id": node, "name": node, **_written(data)} for node, data in parts.nodes.items()]
    edges = [{"source": a, "target": b, **_written(data)} for a, b, data in parts.edges]
    placed = [{"data": d} | ({"position": position(d)} if position(d) else {}) for d in nodes]
    elements = {"nodes": placed, "edges": [{"data": d} for d in edges]}
    saved = {"data": parts.attributes, "directed": parts.directed, "elements": elements}
    file.write_text(json.dumps(saved, indent=1, ensure_ascii=False), encoding="utf-8")
