"""One browser tab's stay: the bar, the page below it, and the visitor's own files.

Pages change within the one connection, so uploads need no id that another visitor could use.
"""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import replace
from typing import Any

import panel as pn
import panel_material_ui as pmui

from dynnetkit.core.errors import count
from dynnetkit.explore._engine.background import run_aside
from dynnetkit.explore._engine.cache import Shelf
from dynnetkit.explore._engine.explorer import Explorer
from dynnetkit.explore._engine.stages import Failure, attempt
from dynnetkit.explore._widgets.browser import AddressBar
from dynnetkit.explore._widgets.controls import LOOK, THEME
from dynnetkit.explore._widgets.page import beside, title_bar
from dynnetkit.explore._widgets.text import markup, text_pane
from dynnetkit.explore._workbench.data_page import DataPage
from dynnetkit.explore._workbench.home import ResultFile, SavedResult, home
from dynnetkit.explore._workbench.place import Place
from dynnetkit.explore._workbench.preparation import Choices
from dynnetkit.explore._workbench.routes import ROUTES
from dynnetkit.explore._workbench.site import Site, checked
from dynnetkit.explore._workbench.uploads import Locker, slot

PAGES = {"": "Home", "data": "Data"} | {route: about.label for route, about in ROUTES.items()}
_ON_BLUE = {
    "&, & .MuiTab-root, & .MuiTab-root.Mui-selected": {"color": "white", "textTransform": "none"},
    "& .MuiTabs-indicator": {"backgroundColor": "white", "height": "3px"},
    "&.Mui-disabled": {"opacity": 0},
}
Opened = tuple[Explorer, list[str]]  # with notes on its data


class Visit:
    """Opens at ``place``. Each explorer keeps its settings and genes until the data change."""

    def __init__(self, site: Site, place: Place) -> None:
        self.site, self.place = site, place
        self.explorer: Explorer | None = None
        self.locker = Locker(site.limits.upload_megabytes * 10**6)
        self._own = Shelf(site.private, object())
        self._left: dict[str, Place] = {}
        self._turn = object()  # a page that is ready after the visitor moved on is dropped

        self._menu = pmui.TabMenu(items=list(PAGES.values()), theme_config=THEME, sx=_ON_BLUE)
        self._menu.on_click(lambda _: self.go(list(PAGES)[self._menu.active]))
        self._send: Any = pmui.MenuButton(
            label="Send chosen genes to",
            items=[{"label": about.label} for about in ROUTES.values()],
            on_click=lambda _: self.send(list(ROUTES)[self._send.active]),
            **LOOK | {"variant": "text", "sx": _ON_BLUE, "sizing_mode": None, "margin": (2, 10)},
        )
        self._address = AddressBar(margin=0)
        self._body = pn.Column(sizing_mode="stretch_both")
        bar = title_bar("dynnetkit", self._menu, pn.HSpacer(), self._send, self._address)
        self.page = pn.Column(bar, self._body, sizing_mode="stretch_both")
        self.open(place)

    def go(self, route: str) -> None:
        """Open a page on the present data, as it was last left."""
        self.open(self._left.get(route) or Place(route, self.place.choices))

    def send(self, route: str) -> None:
        """Open an explorer on the genes that are chosen in this one."""
        explorer, choices = self.explorer, self.site.choices_behind(self.place)

        def then(genes: list[str] | Failure) -> None:
            if explorer is None or explorer is not self.explorer:
                return
            if isinstance(genes, Failure) or not genes:
                explorer.status.update(False, genes or Failure("No genes are chosen."))  # type: ignore[arg-type]
            else:
                self.open(Place(route, choices, tuple(map(str, genes))))

        if explorer is not None:
            run_aside(explorer.selection, then, explorer.values.cache)

    def open(self, place: Place) -> None:
        """Show ``place``."""
        self._leave()
        self._move(place)
        self._menu.active, self._send.disabled = list(PAGES).index(place.route), True
        if place.route == "":
            result = ResultFile()
            result.param.watch(lambda event: self._reopen(event.new), "saved")
            self._body.objects = [home(self.go, slot(result.param["saved"], self.locker))]
        elif place.route == "data":
            self._show(attempt(self._data_page))
        elif self.site.is_ready(place):
            self._show(attempt(lambda: self.site.explorer(place, self._own)))
        else:
            self._show_when_made(lambda: self.site.explorer(place, self._own), place.is_private)

    def close(self) -> None:
        """Stop the visitor's jobs, and forget their files and all that was computed from them.

        The page is gone by now, so no widget may be touched.
        """
        self._leave()
        self._own.close()
        self.locker.close()

    def _leave(self) -> None:
        if self.explorer is not None:
            self.explorer.close()
        self.explorer, self._turn = None, object()

    def _move(self, place: Place) -> None:
        if place.choices != self.place.choices:
            self._left.clear()
        self.place = self._left[place.route] = place
        self._address.address = place.address()

    def _data_page(self) -> Opened:
        checked(self.place.choices)
        return DataPage(self.site, self.locker, self.go, self._own, **self.place.choices), []

    def _reopen(self, upload: Any) -> None:
        self._leave()
        self._menu.active = None
        self._show_when_made(lambda: (SavedResult(upload, Shelf(self._own, upload)), []), True)

    def _show_when_made(self, make: Callable[[], Opened], is_private: bool) -> None:
        turn = self._turn

        def then(opened: Opened | Failure) -> None:
            pn.state.onload(lambda: self._show(opened) if turn is self._turn else None)

        self._body.objects = [text_pane(markup("label", "Opening…"), margin=20)]
        run_aside(make, then, self._own if is_private else self.site.shared)

    def _show(self, opened: Opened | Failure) -> None:
        if isinstance(opened, Failure):
            self._refuse(opened.message)
            return
        self.explorer, notes = explorer, _ = opened
        if names := list(explorer.settings):
            explorer.param.watch(self._remember, names)
        self._send.disabled = self.place.route not in ROUTES
        above = [text_pane(markup("note", *notes), margin=(8, 10, 0, 10))] if notes else []
        if genes := self.place.genes:
            everything = Place(self.place.route, self.place.choices)
            above += [
                text_pane(markup("caution", f"Only the {count(len(genes), 'gene')} sent here.")),
                pmui.Button(
                    label="Use all genes", on_click=lambda _: self.open(everything), **LOOK
                ),
            ]
        sidebar = [*above, *explorer.controls]
        self._body.objects = [beside(sidebar, explorer.main(), sizing_mode="stretch_both")]

    def _refuse(self, message: str) -> None:
        """Say what is wrong. Going to the page again drops its settings, which may be the cause."""
        self._left.pop(self.place.route, None)
        if isinstance(attempt(lambda: checked(self.place.choices)), Failure):
            self.place = Place(self.place.route)
        button = pmui.Button(label="Data →", on_click=lambda _: self.go("data"), **LOOK)
        words = text_pane(markup("error", message))
        self._body.objects = [pn.Column(words, pn.Row(button, width=200), margin=20, width=800)]

    def _remember(self, *events: Any) -> None:
        if (explorer := self.explorer) is None or events[0].obj is not explorer:
            return
        now: Mapping[str, Hashable] = explorer.settings
        if self.place.route == "data":
            choices = {name: v for name, v in now.items() if v != Choices.param[name].default}
            self._move(Place("data", choices))
        else:
            changed = {event.name: now[event.name] for event in events}
            self._move(replace(self.place, settings={**self.place.settings, **changed}))
