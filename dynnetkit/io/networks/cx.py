"""CX2 and the older CX, the formats of NDEx and Cytoscape Web: a list of named aspects."""

import json
from collections import defaultdict

from dynnetkit.core.errors import InputError
from dynnetkit.io.networks.parts import Attributes, Parts, position
from dynnetkit.io.source import Source

Aspects = dict[str, list[dict]]
_NUMBERS = {"double": float, "float": float, "integer": int, "long": int}


def read(source: Source) -> Parts:
    """Nodes go by their ``name``. The format does not say whether edges have a direction."""
    aspects: Aspects = defaultdict(list)
    try:
        for fragment in json.loads("".join(line for _, line in source.lines())):
            for name, elements in fragment.items():
                aspects[name] += elements if isinstance(elements, list) else [elements]
        parts = _version_2(aspects) if "CXVersion" in aspects else _version_1(aspects)
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        raise InputError(f"{source.name} is damaged, or is not CX or CX2: {error}.") from error
    names = {node: str(data.pop("name")) for node, data in parts.nodes.items() if "name" in data}
    return parts.checked(source.name).named(names, source.name)


def _version_2(aspects: Aspects) -> Parts:
    """Declarations give attributes a default ``v``, and a short name ``a``."""

    def attributes(kind: str) -> list[Attributes]:
        declared = {
            k: v for d in aspects["attributeDeclarations"] for k, v in d.get(kind, {}).items()
        }
        full = {said["a"]: name for name, said in declared.items() if "a" in said}
        defaults = {name: said["v"] for name, said in declared.items() if "v" in said}
        return [
            position(each) | defaults | {full.get(k, k): v for k, v in each.get("v", {}).items()}
            for each in aspects[kind]
        ]

    nodes = zip(aspects["nodes"], attributes("nodes"), strict=True)
    edges = zip(aspects["edges"], attributes("edges"), strict=True)
    return Parts(
        {str(node["id"]): data for node, data in nodes},
        [(str(edge["s"]), str(edge["t"]), data) for edge, data in edges],
        attributes={k: v for each in aspects["networkAttributes"] for k, v in each.items()},
    )


def _version_1(aspects: Aspects) -> Parts:
    """Attributes are aspects of their own, and their values are text."""
    nodes = {n["@id"]: {"name": n["n"]} if "n" in n else {} for n in aspects["nodes"]}
    edges = {e["@id"]: {"interaction": e["i"]} if "i" in e else {} for e in aspects["edges"]}
    for owners, kind in ((nodes, "nodeAttributes"), (edges, "edgeAttributes")):
        for said in aspects[kind]:
            if "v" in said:
                owners[said["po"]][said["n"]] = _NUMBERS.get(said.get("d", ""), lambda v: v)(
                    said["v"]
                )
    return Parts(
        {str(node): data for node, data in nodes.items()},
        [(str(edge["s"]), str(edge["t"]), edges[edge["@id"]]) for edge in aspects["edges"]],
    )
