"""Read and write interaction networks in the format that the file shows."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

import networkx as nx

from dynnetkit.core.errors import InputError, check_choice, check_number
from dynnetkit.core.results import warn
from dynnetkit.io.formats import r_data, string_db
from dynnetkit.io.networks import cx, cytoscape_json, edge_list, graphml, sif, xgmml
from dynnetkit.io.networks.parts import Parts, parts_of, xml_root
from dynnetkit.io.safe_writing import PathLike, replacing
from dynnetkit.io.source import opened
from dynnetkit.io.tables.numerals import Numerals, with_marks

WRITERS = {
    ".sif": sif.write,
    ".graphml": graphml.write,
    ".xgmml": xgmml.write,
    ".cyjs": cytoscape_json.write,
    ".json": cytoscape_json.write,
    ".tsv": edge_list.write,
    ".csv": edge_list.write,
}


def read_network(
    path: PathLike | Sequence[PathLike],
    *,
    info: PathLike | None = None,
    min_score: float | None = None,
    directed: bool | None = None,
    header: bool | None = None,
    missing: Collection[str] = (),
    name: str | None = None,
) -> nx.Graph:
    r"""Read a network: SIF, GraphML, XGMML, Cytoscape JSON, CX2, an edge list, a matrix, or STRING.

    A table of regulators and targets with signs, such as CollecTRI, gives a directed graph whose
    edges have the ``weight`` +1 or -1. A table or matrix may also be in an R file.

    Parameters
    ----------
    path : str or path or list of str or path
        The file. A list of files is merged into one network, whose edges name their files in
        ``found_in``.
    info : str or path, optional
        STRING's protein info or aliases. Without it, nodes are STRING's ids without the taxon.
    min_score : float, optional
        Keep only the rows of a table whose score or weight reaches this. For STRING, 700 and
        0.7 mean the same.
    directed : bool, optional
        Whether edges have a direction. By default, as the file says.
    header : bool, optional
        Whether an edge list has a header, if its columns' names do not show that.
    missing : list of str, optional
        Further marks for a missing value in a table.
    name : str, optional
        Which table of an R file, sheet of a workbook or file of a zip to read.

    Returns
    -------
    networkx.Graph
        The network. It is a multigraph only if different edges join one pair of nodes.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> from pathlib import Path
    >>> _ = Path("network.sif").write_text("FOS\tpp\tJUN\n")
    >>> list(dnk.read_network("network.sif").edges)
    [('FOS', 'JUN')]
    """
    if min_score is not None:
        check_number("min_score", min_score, -float("inf"))
    paths: list = list(path) if isinstance(path, list | tuple) else [path]
    infos = [one for one in paths if len(paths) > 1 and ".protein.info." in Path(one).name]
    names: dict[str, str] = {}
    for one in [*infos, *filter(None, [info])]:
        names |= string_db.read_names(one)
    numerals = Numerals(missing=with_marks(missing))
    files = [
        _read(one, name, header, numerals, min_score, names) for one in paths if one not in infos
    ]
    if not files:
        raise InputError("No file of edges was given.")
    if directed is None:
        directed = all(parts.directed for _, parts in files)
    parts = files[0][1] if len(files) == 1 else _merged(files, directed)
    return replace(parts, directed=directed).graph()


def write_network(graph: nx.Graph, path: PathLike) -> None:
    """Write a network as .graphml, .xgmml, .cyjs (or .json), .sif, .tsv or .csv.

    The first three keep all attributes of nodes and edges. Tables keep those of the edges, and SIF
    only their ``interaction``. An earlier file stays whole unless the writing succeeds.

    Parameters
    ----------
    graph : networkx.Graph
        The network.
    path : str or path
        The file. Its ending chooses the format.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> import networkx as nx
    >>> dnk.write_network(nx.Graph([("FOS", "JUN")]), "network.graphml")
    """
    if not isinstance(graph, nx.Graph):
        raise InputError(f"write_network takes a networkx graph, not a {type(graph).__name__}.")
    suffix = Path(path).suffix.lower()
    check_choice("The file's suffix", suffix, WRITERS)
    with replacing(path) as draft:
        WRITERS[suffix](parts_of(graph), draft)


def _read(
    path: PathLike,
    name: str | None,
    header: bool | None,
    numerals: Numerals,
    min_score: float | None,
    names: dict[str, str],
) -> tuple[str, Parts]:
    with opened(path, name) as source:
        start = source.start(256).replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n")
        is_xml = source.suffix in (".graphml", ".xgmml", ".xml") or start.startswith(b"<?xml")
        is_cx = source.suffix in (".cx", ".cx2") or bool(re.match(rb'\[\s*{\s*"', start))
        is_json = is_cx or source.suffix in (".cyjs", ".json")
        if min_score is not None and (is_xml or is_json or source.suffix == ".sif"):
            raise InputError(f"min_score is for tables of edges, and {source.name} is not one.")
        if is_xml:
            next(source.lines())  # says so if the file is empty or a web page
            root = xml_root(source)
            if root.tag not in ("graphml", "graph"):
                raise InputError(f"{source.name} is XML, but neither GraphML nor XGMML.")
            return source.name, (xgmml if root.tag == "graph" else graphml).read(root, source.name)
        if is_json or source.suffix == ".sif":
            return source.name, (cx if is_cx else cytoscape_json if is_json else sif).read(source)
        if r_data.is_r_data(source):
            table = r_data.r_table(r_data.only_frame(source, name), source.name, numerals)
        else:
            table = edge_list.edge_table(source, header, numerals, name)
        parts = edge_list.read(table, min_score)
    for caution in source.cautions:
        warn(caution)
    return source.name, _without_string_ids(parts, names, source.name)


def _without_string_ids(parts: Parts, names: dict[str, str], file: str) -> Parts:
    """STRING's proteins under their ``names``, or else their ids without the taxon."""
    if names and parts.nodes and not names.keys() & parts.nodes.keys():
        raise InputError(f"The info file names none of the proteins in {file}.")
    is_string = bool(parts.edges) and "combined_score" in parts.edges[0][2]
    plain = {node: string_db.without_taxon(node) for node in parts.nodes if is_string}
    if not names:
        return parts.renamed(plain)
    owners: dict[str, str] = {}  # where two proteins share a name, the second keeps its id
    for node, data in parts.nodes.items():
        data["string_id"], name = node, names.get(node, plain.get(node, node))
        plain[node] = name if owners.setdefault(name, node) == node else node
    return parts.renamed(plain)


def _merged(files: list[tuple[str, Parts]], directed: bool) -> Parts:
    """One edge for each pair; where files differ on an attribute, the first has its way."""
    merged = Parts()
    edges: dict[tuple[str, str], tuple[dict, dict]] = {}
    for name, parts in files:
        for node, data in parts.nodes.items():
            merged.nodes[node] = data | merged.nodes.get(node, {})
        for a, b, data in parts.edges:
            pair = (a, b) if directed else (min(a, b), max(a, b))
            known, sources = edges.get(pair, ({}, {}))
            edges[pair] = data | known, sources | {name: None}
    merged.edges = [(a, b, d | {"found_in": "; ".join(s)}) for (a, b), (d, s) in edges.items()]
    return merged
