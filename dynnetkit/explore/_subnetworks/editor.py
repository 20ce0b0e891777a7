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
from dynnetkit.explore._engine.views import FigureView, View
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
_HINT = (
    "Large: representative. Diamond: connector. Square: added. Drag genes, or click one to edit."
)


class Editor:
    """Every action reads the graph that is on screen, so none waits for a computation."""

    def __init__(self, explorer: Explorer, stages: SubnetworkStages) -> None:
        self._explorer = explorer
        self._context: tuple = ()
        self._graph = nx.Graph()
        self.figure = FigureView(
            "Subnetworks",
            subnetwork_graph,
            stages.graph,
            on_tap=self.click,
            on_build=lambda figure: make_draggable(figure, self.drop),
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
        self.tools = [self.gene, *buttons, self._button("Undo edits", self.undo), self.message]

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
        explorer = self._explorer
        explorer.param.update(
            added=tuple(dict.fromkeys([*explorer.added, *genes])),
            removed=tuple(gene for gene in explorer.removed if gene not in genes),
        )

    def remove(self) -> None:
        if (gene := self._named()) not in self._graph:
            raise InputError(f"{gene} is not in the figure.")
        self._explorer.removed += (gene,)

    def undo(self) -> None:
        self._explorer.param.update(added=(), removed=(), moved=(), min_change=0, opened=None)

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
        self._explorer.moved = tuple(moves.values())

    def open(self, graph: nx.Graph) -> None:
        """Show ``graph`` in place of the ticked subnetworks, without any earlier edits."""
        self._explorer.param.update(
            opened=freeze(graph), added=(), removed=(), moved=(), min_change=0
        )

    def open_file(self, name: str, contents: bytes) -> None:
        """Show an uploaded network in place of the ticked subnetworks."""
        with tempfile.TemporaryDirectory() as folder, quietly():
            path = Path(folder, f"network{Path(name).suffix[:9]}")
            path.write_bytes(contents)
            self.open(dnk.read_network(path))
