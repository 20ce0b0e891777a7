"""The last tab of every explorer: choose a file to download, and read the Python."""

import re
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import panel as pn
import panel_material_ui as pmui

from dynnetkit.core.errors import check_choice
from dynnetkit.explore._engine.background import run_aside
from dynnetkit.explore._engine.cache import Cache
from dynnetkit.explore._engine.stages import Failure, Settings, Stage
from dynnetkit.explore._engine.views import View
from dynnetkit.explore._widgets.browser import FileSaver
from dynnetkit.explore._widgets.controls import LOOK, heading
from dynnetkit.explore._widgets.text import code_block, markup, text_pane

_FORMAT_NAMES = {"nc": "NetCDF", "xlsx": "Excel", "py": "Script", "cyjs": "Cytoscape JSON"}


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


class Downloads(View):
    """Its widgets are made when the tab is first opened, which keeps the first page quick."""

    def __init__(
        self,
        result: Stage,
        settings: Callable[[], Settings],
        script: Callable[[], str],
        offers: Callable[[], dict[str, Offer]],
        cache: Cache,
    ) -> None:
        super().__init__("Downloads", lambda *_: script(), result, *settings())
        self._settings, self._list_offers, self._cache = settings, offers, cache
        self._offers: dict[str, Offer] = {}
        self.pane = pn.Row(sizing_mode="stretch_both")

    def show(self, content: str) -> None:
        if not self._offers:
            self._build()
        self._offers = self._list_offers()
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
        settings = self._settings()

        def deliver(file: tuple[str, bytes] | Failure) -> None:
            if settings != self._settings():  # a control moved while the file was made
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
        run_aside(lambda: offer.file(ending), deliver, self._cache)
