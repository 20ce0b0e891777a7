"""Show subnetworks as one graph, joined through the network that they came from."""

import heapq
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import combinations, pairwise, product

import networkx as nx
import numpy as np
import xarray as xr

from dynnetkit.core.data import gene_names
from dynnetkit.core.errors import check_number
from dynnetkit.core.matching import check_graph, match_genes
from dynnetkit.subnetworks._results import members, subnetwork_names

MAX_LENGTH, PATHS = 4, 3


def stitch(
    result: xr.Dataset,
    network: nx.Graph,
    subnetworks: str | Iterable[str] | None = None,
    *,
    max_length: int = MAX_LENGTH,
    paths: int = PATHS,
) -> nx.Graph:
    """Join subnetworks into one graph, through the network that they came from.

    All direct edges between them are added. Those still apart are joined by short paths, nearest
    first. Among equally short paths, those whose inner genes have the highest mean |log fold
    change| win, and then those with the highest PageRank.

    Parameters
    ----------
    result : xarray.Dataset
        A result of ``cossy`` or ``active``.
    network : networkx.Graph
        An interaction network.
    subnetworks : str or list of str, optional
        Their names. By default, the selected ones.
    max_length : int, default 4
        The most edges in a path, up to 4. With 0 the subnetworks stand side by side.
    paths : int, default 3
        How many paths join each pair.

    Returns
    -------
    networkx.Graph
        Nodes have ``name``, ``subnetwork``, ``connector`` (an inner gene of a path),
        ``representative`` and, if measured, ``log_fold_change`` and ``score``. The change is the
        mean over the gene's probes, weighted by their expression; the score is its best probe's.
        Edges have ``stitched``. The graph's ``parts`` counts the groups that stay apart.

    References
    ----------
    Saha A, Jeon M, Tan AC, Kang J (2015). iCOSSY: an online tool for context-specific subnetwork
    discovery from gene expression data. PLoS ONE, doi:10.1371/journal.pone.0131656.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> expr, network = dnk.simulate.subnetworks()
    >>> result = dnk.subnetworks.cossy(expr, network, top=3, permutations=19)
    >>> dnk.subnetworks.stitch(result, network).graph["parts"]
    1
    """
    check_number("max_length", max_length, 0, MAX_LENGTH, whole=True)
    check_number("paths", paths, 1, whole=True)
    names = subnetwork_names(result, subnetworks)
    return WholeNetwork(check_graph(network)).stitch(result, names, max_length, paths)


class WholeNetwork:
    """The whole network, with what is slow to work out kept for the next stitch."""

    def __init__(self, network: nx.Graph) -> None:
        is_named = all(isinstance(node, str) for node in network)
        self.network = network if is_named else nx.relabel_nodes(network, str)
        self._rows: dict | None = None
        self._symbols: dict | None = None

    @cached_property
    def page_rank(self) -> dict[str, float]:
        network = self.network
        is_plain = not (network.is_directed() or network.is_multigraph())
        return nx.pagerank(network if is_plain else nx.Graph(network), weight=None)

    def around(self, genes: Iterable[str]) -> set[str]:
        """The neighbours of ``genes``, in either direction."""
        known = (gene for gene in genes if gene in self.network)
        return {other for gene in known for other in nx.all_neighbors(self.network, gene)}

    def rows(self, result: xr.Dataset) -> dict:
        """Each node's probes. All results that one backdrop serves have the same genes."""
        if self._rows is None:
            names = [*self.network, *result["member_name"].values.tolist()]
            self._rows = match_genes(result, names, "the network")[0]
        return self._rows

    def measurements(self, result: xr.Dataset, genes: Iterable[str]) -> dict[str, dict]:
        """For each gene that was measured, its best probe's score and its fold change."""
        rows, score = self.rows(result), result["gene_score"].values
        change, found = result["log_fold_change"].values, {}
        # A probe counts by its level in the higher class, so one that sees nothing counts little.
        level = np.zeros(len(change))
        if "mean_expression" in result:
            level = result["mean_expression"].values + np.abs(change) / 2
        for gene in filter(rows.__contains__, genes):
            values = {"score": float(score[rows[gene]].max())}
            if known := [row for row in rows[gene] if np.isfinite(change[row] + level[row])]:
                weight = np.exp2(level[known] - level[known].max())
                values["log_fold_change"] = float(change[known] @ weight / weight.sum())
            found[gene] = {key: value for key, value in values.items() if not np.isnan(value)}
        return found

    def add_genes(self, graph: nx.Graph, result: xr.Dataset, genes: Iterable[str]) -> None:
        """Put ``genes`` into ``graph``, with their names and measurements."""
        genes = list(genes)
        measured = self.measurements(result, genes)
        if self._symbols is None:  # a network of locus ids reads better with the data's symbols
            self._symbols = dict(
                zip(result["gene"].values.tolist(), gene_names(result), strict=True)
            )
        for gene in genes:
            plain = {"subnetwork": "", "connector": False, "representative": False}
            known = plain | graph.nodes.get(gene, {}) | measured.get(gene, {})
            graph.add_node(gene, **known | {"name": str(self._symbols.get(gene, gene))})

    def stitch(
        self, result: xr.Dataset, names: list[str], max_length: int, paths: int = PATHS
    ) -> nx.Graph:
        sets = members(result, names)
        graph = nx.Graph(contrast=result["log_fold_change"].attrs["contrast"])
        self.add_genes(graph, result, dict.fromkeys(g for genes in sets.values() for g in genes))
        rows, ids = self.rows(result), result["gene"].values
        for name, genes in reversed(sets.items()):
            leading = set(result["representative"].sel(subnetwork=name).values.tolist())
            for gene in genes:
                graph.nodes[gene]["subnetwork"] = name
                if any(str(ids[row]) in leading for row in rows.get(gene, ())):
                    graph.nodes[gene]["representative"] = True
            self.link(graph, genes, genes, stitched=False)
        inside, groups = set(graph), nx.utils.UnionFind(names)
        if max_length:
            self.link(graph, inside, inside, stitched=True)

        reach = {name: self.around(genes) for name, genes in sets.items()}
        for length, (a, b) in product(range(1, max_length + 1), combinations(names, 2)):
            if groups[a] == groups[b]:
                continue
            if length == 1:
                if not (reach[a] | set(sets[a])).isdisjoint(sets[b]):
                    groups.union(a, b)
                continue
            near = reach[a] - inside, reach[b] - inside
            best = self._best_paths(result, near, inside, range(length, max_length + 1), paths)
            for inner in best:
                self.add_genes(graph, result, inner)
                nx.set_node_attributes(graph, dict.fromkeys(inner, True), "connector")
                graph.add_edges_from(pairwise(inner), stitched=True)
                self.link(graph, inner[:1], sets[a], stitched=True)
                self.link(graph, inner[-1:], sets[b], stitched=True)
                groups.union(a, b)
        graph.graph["parts"] = len(list(groups.to_sets()))
        return graph

    def link(
        self, graph: nx.Graph, genes: Iterable[str], others: Iterable[str], *, stitched: bool
    ) -> None:
        """Add to ``graph`` the edges that it lacks between ``genes`` and ``others``."""
        others = set(others)
        for gene in sorted(genes):
            new = self.around([gene]) & others - {gene, *graph[gene]}
            graph.add_edges_from(((gene, other) for other in sorted(new)), stitched=stitched)

    def _best_paths(
        self,
        result: xr.Dataset,
        near: tuple[set[str], set[str]],
        inside: set[str],
        lengths: range,
        wanted: int,
    ) -> list[tuple[str, ...]]:
        """The inner genes of the best paths; none unless one has the first of ``lengths``."""
        best: list[tuple[str, ...]] = []
        for length in lengths:
            found = list(self._paths(*near, inside, length))
            measured = self.measurements(result, {gene for inner in found for gene in inner})
            change = {g: abs(shown.get("log_fold_change", 0)) for g, shown in measured.items()}
            ranked = (
                (-sum(change.get(g, 0) for g in way), -sum(self.page_rank[g] for g in way), way)
                for way in found
            )
            best += [inner for *_, inner in heapq.nsmallest(wanted - len(best), ranked)]
            if len(best) in (0, wanted):
                break
        return best

    def _paths(
        self, near_a: set[str], near_b: set[str], inside: set[str], length: int
    ) -> Iterator[tuple[str, ...]]:
        """The inner genes of the paths of ``length`` edges that have no shortcut."""
        only_a, only_b = near_a - near_b, near_b - near_a
        if length == 2:
            yield from ((gene,) for gene in near_a & near_b)
        elif length == 3:
            yield from ((a, b) for a in only_a for b in self.around([a]) & only_b)
        else:
            beyond = {a: self.around([a]) for a in only_a}
            middles = self.around(only_a) & self.around(only_b) - near_a - near_b - inside
            for middle in middles:
                ends = self.around([middle])
                for a, b in product(ends & only_a, ends & only_b):
                    if b not in beyond[a]:
                        yield a, middle, b
