"""The network figure, and the tools under it that turn clicks and drags into settings."""

import math
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import networkx as nx
import panel as pn
import panel_material_ui as pmui

import dynnetkit as dnk
from dynnetkit.core.errors import InputError
from dynnetkit.core.results import quietly
from dynnetkit.explore._engine.explorer import Explorer
from dynnetkit.explore._engine.views import FigureView, View, network_of
from dynnetkit.explore._subnetworks.edits import find_node, freeze
from dynnetkit.explore._subnetworks.stages import SubnetworkStages
from dynnetkit.explore._subnetworks.widgets import make_draggable
from dynnetkit.explore._widgets.browser import LimitedInput
from dynnetkit.explore._widgets.controls import LOOK, THEME, control, explained, heading
from dynnetkit.explore._widgets.text import markup, text_pane
from dynnetkit.plot._layout import node_at, places_of
from dynnetkit.plot._subnetworks.stitched import subnetwork_graph

_NEIGHBORS = 10
_SMALLEST_DRAG = 0.005
_LARGEST_FILE = 2_000_000
_NO_EDITS = {"added": (), "added_to": (), "removed": (), "moved": ()}
_HINT = (
    "Large: representative. Diamond: connector. Square: added. Drag genes, or click one to edit."
)


class Editor:
    """Every action reads the graph that is on screen, so none waits for a computation."""

    def __init__(self, explorer: Explorer, stages: SubnetworkStages) -> None:
        self._explorer = explorer
        self._context: tuple = ()
        self._graph = nx.Graph()
        self._history: list[dict[str, Any]] = []
        self.figure = FigureView(
            "Subnetworks",
            subnetwork_graph,
            stages.graph,
            on_tap=self.click,
            on_build=lambda figure: make_draggable(figure, self.drop),
            also=[network_of("Edited network", lambda graph: graph, stages.graph)],
        )
        self.follower = View("Editor", self._follow, stages.whole, stages.result, stages.graph)
        self.message = text_pane(css_classes=["edit-message"], align="center")
        self.gene = pmui.TextInput(
            label="Gene",
            css_classes=["control-gene"],
            **LOOK | {"sizing_mode": None, "width": 130, "margin": (4, 4, 6, 10)},
        )
        actions = {"Add": self.add, "Add neighbours": self.add_neighbors, "Remove": self.remove}
        buttons = [self._button(label, action) for label, action in actions.items()]
        self.tools = [self.gene, *buttons, self._button("Undo", self.undo), self.message]

    def controls(self) -> list[Any]:
        """For the sidebar."""
        upload = LimitedInput(
            lambda name, contents: self._attempt(lambda: self.open_file(name, contents)),
            label="Open an edited network",
            max_file_size=_LARGEST_FILE,
            variant="outlined",
            **LOOK,
        )
        return [
            heading("Network"),
            *(control(self._explorer.param[name]) for name in ("stitch", "min_change")),
            explained(upload, "GraphML, XGMML or SIF, as downloaded.", "open"),
            self._explorer.only_if(
                lambda: bool(self._explorer.opened), self._button("Close the file", self.close)
            ),
        ]

    def _button(self, label: str, action: Callable[[], None]) -> pn.viewable.Viewable:
        return pmui.Button(
            label=label,
            on_click=lambda _: self._attempt(action),
            variant="text",
            size="small",
            theme_config=THEME,
            align="center",
            margin=(0, 2),
        )

    def _attempt(self, action: Callable[[], None]) -> None:
        try:
            action()
        except InputError as error:
            self.message.object = markup("caution", error)

    def _follow(self, whole: Any, result: Any, graph: nx.Graph) -> None:
        self._context, self._graph = (whole, result), graph
        is_apart = self._explorer.stitch and graph.graph.get("parts", 1) > 1
        apart = "No path of up to four edges joins all of these subnetworks."
        self.message.object = markup("caution", apart) if is_apart else markup("note", _HINT)

    def _named(self) -> str:
        if not self._context:
            raise InputError("There is no network to edit yet.")
        return find_node(*self._context, self._graph, self.gene.value)  # type: ignore[call-arg]

    def add(self) -> None:
        """Add the named gene from the whole network, with its edges to those shown."""
        self._add([self._named()])

    def add_neighbors(self) -> None:
        """Add the named gene's highest-scoring neighbours."""
        gene, (whole, result) = self._named(), self._context
        if not (outside := sorted(whole.around([gene]) - set(self._graph))):
            raise InputError(f"{gene} has no other neighbours.")
        measured = whole.measurements(result, outside)
        outside.sort(key=lambda other: -measured.get(other, {}).get("score", -math.inf))
        self._add([gene, *outside[:_NEIGHBORS]])

    def _add(self, genes: list[str]) -> None:
        """New genes belong to the subnetwork that the first of ``genes`` is in or next to."""
        explorer, shown = self._explorer, self._graph
        near = [genes[0], *sorted(self._context[0].around(genes[:1])), *shown]
        homes = (shown.nodes[gene]["subnetwork"] for gene in near if gene in shown)
        home = next(filter(None, homes), "")
        new = [gene for gene in genes if gene not in shown]
        added_to = [(gene, name) for gene, name in explorer.added_to if gene not in new]
        self.change(
            added=tuple(dict.fromkeys([*explorer.added, *new])),
            added_to=added_to + [(gene, home) for gene in new if home],
            removed=tuple(gene for gene in explorer.removed if gene not in genes),
        )

    def remove(self) -> None:
        if (gene := self._named()) not in self._graph:
            raise InputError(f"{gene} is not in the figure.")
        self.change(removed=(*self._explorer.removed, gene))

    def change(self, **edits: Any) -> None:
        """Change these settings, as one step that ``undo`` takes back."""
        before = {name: getattr(self._explorer, name) for name in edits}
        self._explorer.param.update(**edits)
        if before != {name: getattr(self._explorer, name) for name in edits}:
            self._history.append(before)

    def undo(self) -> None:
        """Take back the last tick, drag, addition, removal or opening."""
        if not self._history:
            raise InputError("There is nothing to undo.")
        self._explorer.param.update(**self._history.pop())

    def click(self, x: float, y: float) -> None:
        """Name the gene under the pointer."""
        if (gene := node_at(places_of(self._graph), x, y)) is not None:
            self.gene.value = self._graph.nodes[gene]["name"]

    def drop(self, xs: list[float], ys: list[float]) -> None:
        """Keep the places of the genes that are no longer where they were drawn."""
        if len(xs) != len(self._graph):
            return
        moves = {move[0]: move for move in self._explorer.moved}
        for (gene, place), x, y in zip(places_of(self._graph).items(), xs, ys, strict=True):
            if math.dist(place, (x, y)) > _SMALLEST_DRAG:
                moves[gene] = (
                    gene,
                    round(max(-1.2, min(x, 1.2)), 3),
                    round(max(-1.1, min(y, 1.1)), 3),
                )
        self.change(moved=tuple(moves.values()))

    def open(self, graph: nx.Graph) -> None:
        """Show ``graph`` in place of the ticked subnetworks, without any earlier edits."""
        self.change(opened=freeze(graph), chosen=(), min_change=0, **_NO_EDITS)

    def close(self) -> None:
        """Go back from an opened network to the subnetworks."""
        self.change(opened=None, chosen=self._explorer.chosen or None, **_NO_EDITS)

    def open_file(self, name: str, contents: bytes) -> None:
        """Show an uploaded network in place of the ticked subnetworks."""
        with tempfile.TemporaryDirectory() as folder, quietly():
            path = Path(folder, f"network{Path(name).suffix[:9]}")
            path.write_bytes(contents)
            self.open(dnk.read_network(path))
