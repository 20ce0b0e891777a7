"""The home page: which question each explorer answers, and a saved result opened again."""

from collections.abc import Callable
from typing import Any

import panel as pn
import panel_material_ui as pmui
import param
import xarray as xr

import dynnetkit as dnk
from dynnetkit.core.errors import InputError
from dynnetkit.explore._engine.cache import Cache
from dynnetkit.explore._engine.calls import Call
from dynnetkit.explore._engine.explorer import Explorer, Tab
from dynnetkit.explore._engine.stages import Stage
from dynnetkit.explore._engine.views import FigureView, TextView
from dynnetkit.explore._widgets.controls import LOOK, heading
from dynnetkit.explore._widgets.text import headline, markup, text_pane
from dynnetkit.explore._workbench.routes import ROUTES
from dynnetkit.explore._workbench.uploads import Upload
from dynnetkit.export._catalogue import entry_for
from dynnetkit.plot._style import LIGHT

_CARD = {"border": f"1px solid {LIGHT}", "border-radius": "8px", "padding": "10px 8px 16px"}
_FIGURES_IN_A_ROW = 2


def home(go: Callable[[str], None], result_slot: Any) -> pn.Column:
    """``go(route)`` opens a page."""

    def card(title: str, text: str, *below: Any) -> pn.Column:
        words = text_pane(markup("heading", title) + markup("question", text), min_height=74)
        return pn.Column(
            words, *below, styles=_CARD, margin=8, min_height=165, sizing_mode="stretch_width"
        )

    def button(label: str, route: str) -> Any:
        return pmui.Button(label=label, on_click=lambda _: go(route), **LOOK)

    cards = [
        card(about.explorer.title, about.explorer.question, button(f"{about.label} →", route))
        for route, about in ROUTES.items()
    ]
    cards += [
        card("Your data", "Upload files, or pick a published study.", button("Data →", "data")),
        card("Earlier work", "See a result's finding and figures again.", result_slot),
    ]
    welcome = markup("headline", "See how gene networks are wired, rewire and tip.") + markup(
        "label", "Each explorer opens on simulated data until you choose other data."
    )
    return pn.Column(
        text_pane(welcome, margin=(28, 8, 12, 8)),
        *(pn.Row(*cards[i : i + 2], sizing_mode="stretch_width") for i in range(0, len(cards), 2)),
        sizing_mode="stretch_width",
        max_width=1000,
        margin=(0, 20),
        styles={"margin-inline": "auto"},
    )


class ResultFile(param.Parameterized):
    """The slot on the home page."""

    saved = param.ClassSelector(
        class_=Upload, label="Open a saved result", doc="A .nc file from Download or dnk.save."
    )


class SavedResult(Explorer):
    """The finding, cautions, parameters and figures of the result in ``upload``."""

    title = "Saved result"
    question = "What did I find earlier?"
    data_code = ""

    def __init__(self, upload: Upload, cache: Cache) -> None:
        super().__init__(upload.path.name, cache)
        self._upload, result = upload, dnk.load(upload)
        if not isinstance(result, xr.Dataset) or "method" not in result.attrs:
            raise InputError(f"{upload.path.name} holds data, not the result of an analysis.")
        entry, stage = entry_for(result), Stage("saved", lambda: result)
        figures: list[Any] = [FigureView(*figure, stage) for figure in entry.figures.items()]
        rows = [
            figures[i : i + _FIGURES_IN_A_ROW] for i in range(0, len(figures), _FIGURES_IN_A_ROW)
        ]
        settings = (f"{name}: {value}" for name, value in dnk.parameters(result).items())
        self.arrange(
            result=stage,
            controls=[
                heading("Data"),
                text_pane(
                    markup("note", result.attrs.get("source"), *dnk.preprocess.steps(result))
                ),
                heading(entry.title),
                text_pane(markup("note", *settings)),
            ],
            header=[TextView("Finding", headline, stage)],
            tabs=[Tab("Figures", rows)],
        )

    def calls(self) -> dict[str, Call]:
        return {"result": Call("load", [(repr(self._upload), self._upload)])}
