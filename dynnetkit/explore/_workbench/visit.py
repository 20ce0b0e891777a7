"""One browser tab's stay: the bar, the page below it, and the study that keeps what is done."""

import secrets
import shutil
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import panel as pn
import panel_material_ui as pmui

from dynnetkit.core.errors import InputError, count
from dynnetkit.explore._engine.background import run_aside
from dynnetkit.explore._engine.explorer import Explorer
from dynnetkit.explore._engine.stages import Failure, attempt
from dynnetkit.explore._widgets.controls import LOOK, THEME, explained
from dynnetkit.explore._widgets.page import beside, title_bar
from dynnetkit.explore._widgets.text import markup, text_pane
from dynnetkit.explore._workbench import study_file
from dynnetkit.explore._workbench.advice import in_page_words
from dynnetkit.explore._workbench.choices import (
    DEFAULTS,
    OWN_FILES,
    SLOTS,
    Choices,
    Upload,
    checked,
)
from dynnetkit.explore._workbench.connection import Connection
from dynnetkit.explore._workbench.data_page import DataPage
from dynnetkit.explore._workbench.examples import needs_download, simulated_name
from dynnetkit.explore._workbench.home import home, keeping, study_row
from dynnetkit.explore._workbench.place import EXAMPLE, Place, frozen
from dynnetkit.explore._workbench.routes import ROUTES
from dynnetkit.explore._workbench.sample_files import sample_files
from dynnetkit.explore._workbench.saved_result import RESULT, SavedResult, study_of_result
from dynnetkit.explore._workbench.site import Site
from dynnetkit.explore._workbench.storage import KeptStudy
from dynnetkit.explore._workbench.uploads import Arrival, Slot

PAGES = {"": "Home", "data": "Data"} | {route: about.label for route, about in ROUTES.items()}
_SMALL = ("tipping", "dynamic")  # the pages that take modules or regulators as their genes
_ON_BLUE = {
    "&, & .MuiTab-root, & .MuiTab-root.Mui-selected": {"color": "white", "textTransform": "none"},
    "& .MuiTabs-indicator": {"backgroundColor": "white", "height": "3px"},
    "&.Mui-disabled": {"opacity": 0},
}
_IN_THE_BAR = LOOK | {"variant": "text", "sx": _ON_BLUE, "sizing_mode": None, "margin": (2, 10)}
_GONE = (
    "This study is not here. It was deleted, has expired, or belongs to another browser or user."
)
Opened = tuple[Explorer, list[str]]  # with notes on its data


class Visit:
    """Opens at ``link``. ``identify()`` says whose visit it is, or ``None`` after signing out."""

    def __init__(
        self,
        site: Site,
        link: Place,
        identify: Callable[[], str | None],
        can_sign_out: bool = False,
    ) -> None:
        self.site, self._identify, self._identity = site, identify, identify()
        self.owner = self._identity or secrets.token_hex()  # without cookies, this visit alone
        self.explorer: Explorer | None = None
        self.slots: dict[str, Slot] = {}
        self._arrivals: list[Arrival] = []
        self._turn = object()  # a page that is ready after the visitor moved on is dropped
        self._step = 0

        self._menu = pmui.TabMenu(items=list(PAGES.values()), theme_config=THEME, sx=_ON_BLUE)
        self._menu.on_click(lambda _: self.go(list(PAGES)[self._menu.active]))
        self._send: Any = pmui.MenuButton(
            label="Send chosen genes to",
            items=[{"label": about.label} for about in ROUTES.values()],
            on_click=lambda _: self.send(list(ROUTES)[self._send.active]),
            **_IN_THE_BAR,
        )
        self.connection = Connection(margin=0)
        self.connection.on_msg(self._beat)
        self._body = pn.Column(sizing_mode="stretch_both")
        ends = [pmui.Button(label="Sign out", href="logout", **_IN_THE_BAR)] if can_sign_out else []
        bar = title_bar("dynnetkit", self._menu, pn.HSpacer(), self._send, *ends, self.connection)
        self.page = pn.Column(bar, self._body, sizing_mode="stretch_both")

        found = attempt(lambda: self._study_at(link))
        if isinstance(found, Failure):
            self.study, self.place = self._usual_study(), link
            self._menu.active, self._send.disabled = None, True
            self.connection.where = {"address": "", "own_address": None, "step": 0}
            self._refuse(found.message, "Home →", lambda: self.go(""))
        else:
            self.study, place = found, found.place(link.route)
            self._open(replace(place, tab=link.tab or place.tab))

    def go(self, route: str, study: KeptStudy | None = None) -> None:
        """Open a page as it was last left, in this study or another. Back undoes it."""
        if not self.study.is_deleted:
            self.study.save()
        self.study, self._step = study or self.study, self._step + 1
        self._open(self.study.place(route))
        self.study.keep(self.place)

    def send(self, route: str) -> None:
        """Open an explorer on the genes that are chosen in this one."""
        explorer, sender = self.explorer, self.place

        def then(genes: list[str] | Failure) -> None:
            if explorer is None or explorer is not self.explorer:
                return
            if isinstance(genes, Failure) or not genes:
                explorer.status.update(False, genes or Failure("No genes are chosen."))  # type: ignore[arg-type]
                return
            study = self.study
            if (choices := self.site.choices_behind(sender)) != study.choices:
                study = self.site.studies.new(self.owner, choices)
                study.keep(sender)
            control = explorer.settings.get("control", sender.control)
            sent = {"genes": tuple(map(str, genes)), "control": control, "summary": sender.summary}
            if sender.route == "response" and explorer.settings["summary"] and route in _SMALL:
                sent |= {"genes": (), "summary": tuple(explorer.settings.items())}
            study.keep(replace(study.place(route), **sent))  # type: ignore[arg-type]
            self.go(route, study)

        if explorer is not None:
            run_aside(explorer.selection, then, explorer.values.cache)

    def choose_example(self, name: str) -> None:
        """Go to the example as the visitor left it. The present study stays as it is."""
        examples = (one for one in self._studies() if not one.is_private)
        study = next((one for one in examples if one.choices.get("dataset") == name), None)
        self.go("data", study or self.site.studies.new(self.owner, {"dataset": name}))

    def delete(self, study: KeptStudy) -> None:
        self.site.delete(study)
        if study is self.study:
            self.study = self._usual_study()
        self._open(self.study.place(""))

    def close(self) -> None:
        """Stop the visitor's jobs, and drop uploads that never finished.

        The page may be gone by now, so no widget may be touched.
        """
        if self.explorer is not None:
            self.explorer.close()
        self.explorer, self._turn = None, object()
        while self._arrivals:
            self._arrivals.pop().discard()

    def _studies(self) -> list[KeptStudy]:
        return self.site.studies.of(self.owner)

    def _usual_study(self) -> KeptStudy:
        """The command line's file, or else the visitor's own data, or else the examples."""
        first, studies = self.site.first_choices, self._studies()
        own = [] if first else [study for study in studies if study.is_private]
        like = [one for one in studies if one.choices.get("dataset") == first.get("dataset")]
        return next(iter(own + like), None) or self.site.studies.new(self.owner, first)

    def _study_at(self, link: Place) -> KeptStudy:
        """A link to an example resumes a study that shows just that, or else starts one."""
        if link.study not in ("", EXAMPLE):
            if (study := self.site.studies.find(self.owner, link.study)) is None:
                raise InputError(_GONE)
            return study
        if not link.study and link == Place(link.route):
            return self._usual_study()
        checked(link.choices)
        for study in self._studies():
            if study.place(link.route) == link:
                return study
        study = self.site.studies.new(self.owner, link.choices)
        study.pages = {link.route: link}
        return study

    def _open(self, place: Place) -> None:
        self.close()
        self._move(place)
        self._menu.active = list(PAGES).index(place.route) if place.route in PAGES else None
        self._send.disabled, own = True, self.site.cache_of(self.study)
        if place.is_private:
            self.study.save()  # which puts off its expiry
        if place.route == "":
            self._body.objects = [self._home()]
        elif place.route == "data":
            self._show(attempt(self._data_page))
        elif place.route == RESULT:
            self._show_when_made(partial(_saved_result, place, own), True)
        elif self.site.is_ready(place):
            self._show(attempt(lambda: self.site.explorer(place, own)))
        else:
            self._show_when_made(lambda: self.site.explorer(place, own), place.is_private)

    def _move(self, place: Place) -> None:
        self.place = place
        self.connection.where = {
            "address": place.address(),
            "own_address": place.own_address(),
            "step": self._step,
        }

    def _beat(self, _: object) -> None:
        """Answer the page. It must start anew if its visitor or study was ended in another tab."""
        study = self.study
        if is_over := study.is_deleted or self._identify() != self._identity:
            self.close()
        elif study.trouble or (study.expires and self.place.is_private):
            study.save()
        self.connection.trouble = study.trouble
        self.connection._send_msg("reload" if is_over else "beat")

    def _slot(self, name: str, receive: Callable[[Any], None], **look: Any) -> Slot:
        def begin(files: list[tuple[str, int]]) -> Arrival:
            studies, most = self.site.studies, self.site.limits.upload_megabytes * 10**6
            most *= len(SLOTS) if name == "study" else 1
            self._arrivals.append(
                arrival := Arrival(studies, studies.home(self.owner), files, most)
            )
            return arrival

        if name in DEFAULTS:
            look |= {"caption": Choices.param[name].label, "note": Choices.param[name].doc}
        self.slots[name] = Slot(name, begin, receive, **look)
        return self.slots[name]

    def _home(self) -> pn.Column:
        studies, most = self.site.studies, self.site.limits.upload_megabytes * 10**6
        rows = [
            study_row(study, lambda one: self.go(_last_page(one), one), self.delete)
            for study in self._studies()
            if study.holds_work
        ]
        unpack = partial(study_file.unpack, studies=studies, owner=self.owner, most_bytes=most)
        reopen = partial(study_of_result, site=self.site, owner=self.owner)
        slots = [
            self._slot(
                "study",
                partial(self._open_file, "study", lambda upload: unpack(upload.path)),
                caption="Open a study file",
                note="One that was downloaded from this list.",
            ),
            self._slot(RESULT, partial(self._open_file, RESULT, reopen)),
        ]
        start = pmui.Button(
            label="New study",
            on_click=lambda _: self.go("data", studies.new(self.owner, {"dataset": OWN_FILES})),
            **LOOK,
        )
        welcome = "Each explorer opens on simulated data until you choose other data."
        welcome = f"The explorers open on {self.study.name}." if self.study.choices else welcome
        listing = [text_pane(markup("note", keeping(studies)), margin=(2, 10, 8, 10)), *rows]
        return home(self.go, welcome, listing, [start, *(slot.control() for slot in slots)])

    def _open_file(self, name: str, make: Callable[[Upload], KeptStudy], upload: Upload) -> None:
        slot, turn = self.slots[name], self._turn
        self._arrivals = [one for one in self._arrivals if one.upload != upload]

        def work() -> KeptStudy:
            try:
                return make(upload)
            finally:
                shutil.rmtree(upload.folder, ignore_errors=True)

        def then(study: KeptStudy | Failure) -> None:
            if isinstance(study, Failure):
                slot.param.update(file="", error=study.message.replace("dnk.save", "dynnetkit"))
            elif turn is self._turn:
                self.go(_last_page(study), study)

        slot.file = f"Opening {upload}…"
        run_aside(work, then, self.site.cache_of(self.study, is_brief=name == "study"))

    def _data_page(self) -> Opened:
        slots = {
            name: self._slot(
                name,
                partial(self._take, name),
                sample=sample_files()[name],
                multiple=name == "table",
            )
            for name in SLOTS
        }
        self._sources = pmui.Select(label="Data set", **LOOK)
        self._list_sources()
        self._sources.param.watch(self._source_chosen, "value")
        source = explained(self._sources, Choices.param["dataset"].doc, "dataset")
        note = (
            f"Files of up to {self.site.limits.upload_megabytes:,} MB. {keeping(self.site.studies)}"
        )
        cache = self.site.cache_of(self.study, is_brief=True)
        page = DataPage(
            self.site.preparation, source, slots, self.go, note, cache, **self.place.choices
        )
        page.restore({"tab": self.place.tab})
        return page, []

    def _list_sources(self) -> None:
        """The visitor's own studies, by id, and then the examples."""
        study = self.study
        options: dict[str, str] = {}
        for own in self._studies():
            if own.is_private:
                label = f"Your study: {own.name}"
                options[f"{label} ({len(options) + 1})" if label in options else label] = own.id
        for name in self.site.examples:
            options[name + (" (needs a download)" if needs_download(name) else "")] = name
        example = study.choices.get("dataset") or simulated_name("coexpression")
        self._source = study.id if study.is_private else example
        self._sources.param.update(options=options, value=self._source)

    def _source_chosen(self, event: Any) -> None:
        if event.new == self._source:
            return
        if event.new in self.site.examples:
            self.choose_example(event.new)
        elif study := self.site.studies.find(self.owner, event.new):
            self.go("data", study)

    def _take(self, slot: str, upload: Upload | None) -> None:
        """A file makes the study the visitor's own. Their work on an example is set aside."""
        study, page = self.study, self.explorer
        if not isinstance(page, DataPage):
            return
        was_example = page.dataset != OWN_FILES
        if study.holds_work and was_example and (slot in SLOTS[:3] or not study.is_private):
            self.site.studies.copy(self.owner, study)
            study.title = ""
        page.take(slot, upload and study.take(upload))
        if was_example and page.dataset == OWN_FILES:
            study.pages = {"data": self.place}
            study.save()
        self._list_sources()

    def _show_when_made(self, make: Callable[[], Opened], is_private: bool) -> None:
        turn = self._turn

        def then(opened: Opened | Failure) -> None:
            pn.state.onload(lambda: self._show(opened) if turn is self._turn else None)

        self._body.objects = [text_pane(markup("label", "Opening…"), margin=20)]
        run_aside(make, then, self.site.cache_of(self.study) if is_private else self.site.shared)

    def _show(self, opened: Opened | Failure) -> None:
        place = self.place
        if isinstance(opened, Failure):
            if place.genes or place.summary:
                self._refuse(opened.message, "Use all genes", self._use_all_genes)
            elif place.route == "data":
                self._refuse(opened.message, "Home →", lambda: self.go(""))
            else:
                self._refuse(opened.message, "Data →", lambda: self.go("data"))
            return
        self.explorer, notes = explorer, _ = opened
        self._seen = explorer.state()["settings"]
        if self._seen:
            explorer.on_state_change(partial(self._remember, explorer))
        self._send.disabled = place.route not in ROUTES
        above = [text_pane(markup("note", *notes), margin=(8, 10, 0, 10))] if notes else []
        labels = [
            explorer.param[name].label if name in self._seen else name
            for name, value in place.settings.items()
            if name not in self._seen or frozen(self._seen[name]) != value
        ]
        if labels:
            above.append(
                text_pane(markup("caution", f"Could not be restored: {', '.join(labels)}."))
            )
        if place.genes or place.summary:
            above += [
                text_pane(markup("caution", _about_sent(place))),
                pmui.Button(
                    label="Use all genes", on_click=lambda _: self._use_all_genes(), **LOOK
                ),
            ]
        sidebar = [*above, *explorer.controls]
        self._body.objects = [beside(sidebar, explorer.main(), sizing_mode="stretch_both")]

    def _use_all_genes(self) -> None:
        self.study.keep(replace(self.place, genes=(), control=None, summary=()))
        self.go(self.place.route)

    def _refuse(self, message: str, label: str, way_out: Callable[[], None]) -> None:
        button = pmui.Button(label=label, on_click=lambda _: way_out(), **LOOK)
        words = text_pane(markup("error", in_page_words(message)))
        self._body.objects = [pn.Column(words, pn.Row(button, width=200), margin=20, width=800)]

    def _remember(self, explorer: Explorer) -> None:
        """Keep what changed, and only that, so that two tabs on one study undo nothing."""
        if explorer is not self.explorer:
            return
        state, study, seen = explorer.state(), self.study, self._seen
        self._seen = state["settings"]
        changed = {name: frozen(now) for name, now in self._seen.items() if now != seen[name]}
        tab = "" if state["tab"] == explorer.tabs[0].title else state["tab"]
        if isinstance(explorer, DataPage):
            choices = study.choices | {name: explorer.settings[name] for name in changed}
            study.choose({name: one for name, one in choices.items() if one != DEFAULTS[name]})
            self._move(replace(self.place, choices=study.choices, tab=tab))
        else:
            settings = {**study.place(self.place.route).settings, **changed}
            self._move(replace(self.place, settings=settings, tab=tab))
        study.keep(self.place)


def _last_page(study: KeptStudy) -> str:
    return study.route if study.route in (*PAGES, RESULT) else "data"


def _saved_result(place: Place, cache: Any) -> Opened:
    if not isinstance(upload := place.choices.get(RESULT), Upload):
        raise InputError("This study has no saved result. Open one on the Home page.")
    return SavedResult(upload, cache), []


def _about_sent(place: Place) -> str:
    genes, route = len(place.genes), place.route
    if not genes:
        return "The genes here are the modules or regulators that Response sent."
    if genes > (most := ROUTES[route].most_genes if route in ROUTES else genes):
        return f"Only the {most} most variable of the {count(genes, 'gene')} sent here."
    return f"Only the {count(genes, 'gene')} sent here."
