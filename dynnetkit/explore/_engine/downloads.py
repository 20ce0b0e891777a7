"""The last tab of every explorer: choose a file and get it, and read the Python."""

from typing import TYPE_CHECKING

import panel as pn
import panel_material_ui as pmui

from dynnetkit.explore._engine.background import run_aside
from dynnetkit.explore._engine.stages import Failure, Input
from dynnetkit.explore._engine.views import View
from dynnetkit.explore._widgets.browser import FileSaver
from dynnetkit.explore._widgets.controls import LOOK, heading
from dynnetkit.explore._widgets.text import code_block, markup, text_pane

if TYPE_CHECKING:
    from dynnetkit.explore._engine.explorer import Explorer
import re
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import xarray as xr

import dynnetkit as dnk
from dynnetkit.core.errors import check_choice
from dynnetkit.explore._engine.cache import ABSENT
from dynnetkit.explore._engine.views import FigureView, TableView
from dynnetkit.plot._style import Figure, holoviews_turn

_FORMAT_NAMES = {"nc": "NetCDF", "xlsx": "Excel", "py": "Script", "cyjs": "Cytoscape JSON"}


class Downloads(View):
    """Its widgets are made when the tab is first opened, which keeps the first page quick."""

    def __init__(self, explorer: "Explorer") -> None:
        inputs: list[Input] = [explorer.result_stage, *explorer.settings]
        super().__init__("Downloads", lambda *_: explorer.script(), *inputs)
        self._explorer = explorer
        self._offers: dict[str, Offer] = {}
        self.pane = pn.Row(sizing_mode="stretch_both")

    def show(self, content: str) -> None:
        if not self._offers:
            self._build()
        self._offers = offers(self._explorer)
        self._what.options = list(self._offers)
        self._code.object = code_block(content)

    def _build(self) -> None:
        self._what = pmui.RadioBoxGroup(
            options=["Report"],
            value="Report",
            sx={
                "& .MuiRadio-root": {"padding": "1px 9px"},
                "& .MuiTypography-root": {"fontSize": 13},
            },
            **{name: LOOK[name] for name in ("theme_config", "margin")},
        )
        self._format = pmui.Select(
            label="Format", options={"HTML": "html"}, css_classes=["control-format"], **LOOK
        )
        self._button = pmui.Button(label="Download", on_click=self._start, **LOOK)
        self._message, self._code = text_pane(css_classes=["download-message"]), text_pane()
        self._saver = FileSaver(margin=0)
        self._what.param.watch(self._list_formats, "value")
        self.pane.objects = [
            pn.Column(self._what, width=330, sizing_mode="stretch_height", scroll="y-auto"),
            pn.Column(
                pn.Row(self._format, self._button, width=420, margin=(10, 0)),
                self._message,
                heading("Python for the present settings"),
                self._code,
                self._saver,
                sizing_mode="stretch_both",
                scroll="y-auto",
            ),
        ]

    def _list_formats(self, *_: object) -> None:
        endings = self._offers[self._what.value].formats
        options = {_FORMAT_NAMES.get(ending, ending.upper()): ending for ending in endings}
        self._format.param.update(options=options, value=endings[0])

    def _start(self, *_: object) -> None:
        offer, ending = self._offers[self._what.value], self._format.value
        settings = self._explorer.settings

        def deliver(file: tuple[str, bytes] | Failure) -> None:
            if settings != self._explorer.settings:  # a control moved while the file was made
                self._start()
                return
            self._button.disabled = False
            self._message.object = (
                markup("error", file.message) if isinstance(file, Failure) else ""
            )
            if not isinstance(file, Failure):
                self._saver.save(*file)

        self._button.disabled = True
        self._message.object = markup("note", "Making the file…")
        run_aside(lambda: offer.file(ending), deliver, self._explorer.values.cache)


@dataclass(frozen=True)
class Offer:
    """Something to download. ``write(path)`` follows the path's ending, one of ``formats``."""

    title: str
    formats: Sequence[str]
    write: Callable[[Path], object]

    def file(self, ending: str) -> tuple[str, bytes]:
        """The file's name and contents."""
        check_choice("The file's ending", ending, self.formats)
        stem = re.sub(r"\W+", "-", self.title.split(": ")[-1].lower()).strip("-")
        with tempfile.TemporaryDirectory() as folder:
            self.write(path := Path(folder, f"{stem}.{ending}"))
            return path.name, path.read_bytes()


def offers(explorer: "Explorer") -> dict[str, Offer]:
    """The report, the result, the Python, and each figure, table and network, by title."""

    def result(path: Path) -> None:
        (dnk.save if path.suffix == ".nc" else dnk.export.table)(explorer.result, path)

    def figure(view: View, path: Path) -> None:
        dnk.export.figure(_figure(explorer, view), path)

    def table(view: View, path: Path) -> None:
        dnk.export.table(explorer.content(view), path)

    def network(title: str, path: Path) -> None:
        dnk.write_network(explorer.networks()[title](), path)

    listed = [
        Offer("Report", ["html"], partial(_report, explorer)),
        Offer("Result", ["nc", "xlsx"], result),
        Offer("Python", ["py"], lambda path: path.write_text(explorer.script(), "utf-8")),
    ]
    for kind, name, formats, write in (
        (FigureView, "Figure", ["svg", "pdf", "png"], figure),
        (TableView, "Table", ["csv", "xlsx"], table),
    ):
        views = [view for view in explorer.views if isinstance(view, kind)]
        listed += [Offer(f"{name}: {view.title}", formats, partial(write, view)) for view in views]
    formats = ["graphml", "sif", "xgmml", "cyjs"]
    listed += [Offer(f"Network: {t}", formats, partial(network, t)) for t in explorer.networks()]
    return {offer.title: offer for offer in listed}


def _figure(explorer: "Explorer", view: View) -> Figure:
    inputs = [explorer.value(item) for item in view.inputs]  # may be slow, so not in the turn
    with holoviews_turn:
        return view.make(*inputs)


def _report(explorer: "Explorer", path: Path) -> None:
    """With the first tab's figures, and those of the others that take no further work."""
    results = [explorer.result]
    for view in (*explorer.header, *explorer.tabs[0].views):
        for item in view.inputs:
            explorer.values.compute(item, explorer.settings)
    figures = {}
    for view in explorer.views:
        inputs = [explorer.values.known(item, explorer.settings) for item in view.inputs]
        if any(value is ABSENT or isinstance(value, Failure) for value in inputs):
            continue
        if isinstance(view, FigureView):
            figures[view.title] = _figure(explorer, view)
        results += filter(_is_result, inputs)
    distinct = {(each.attrs["method"], each.attrs["finding"]): each for each in results}
    dnk.report(
        distinct.values(), path, title=explorer.title, figures=figures, code=explorer.script()
    )


def _is_result(value: object) -> bool:
    return isinstance(value, xr.Dataset) and {"method", "finding"} <= set(value.attrs)
