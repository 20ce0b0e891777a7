"""A saved result opened again: in its explorer if its data are at hand, or else as figures."""

from functools import partial
from typing import Any

import xarray as xr

import dynnetkit as dnk
from dynnetkit.core.errors import InputError
from dynnetkit.explore._engine.cache import Cache
from dynnetkit.explore._engine.calls import Call
from dynnetkit.explore._engine.explorer import Explorer
from dynnetkit.explore._engine.stages import Stage, attempt
from dynnetkit.explore._engine.tabs import Tab
from dynnetkit.explore._engine.views import FigureView, TextView
from dynnetkit.explore._widgets.controls import heading
from dynnetkit.explore._widgets.text import headline, markup, text_pane
from dynnetkit.explore._workbench.choices import OWN_FILES, Upload
from dynnetkit.explore._workbench.place import Place, frozen
from dynnetkit.explore._workbench.routes import ROUTES
from dynnetkit.explore._workbench.site import Site
from dynnetkit.explore._workbench.storage import KeptStudy
from dynnetkit.export._catalogue import entry_for

RESULT = "saved"  # the page's route, and the file's slot
_FIGURES_IN_A_ROW = 2
_TO_EXPLORE = (
    "A result does not hold its data. Upload them on the Data page, and its explorer opens with "
    "these settings."
)


def study_of_result(upload: Upload, site: Site, owner: str) -> KeptStudy:
    """A new study whose explorer has the result's settings.

    A result does not hold its data. They are taken from the first of the owner's studies, or the
    explorer's example, that gives the very same result.
    """
    result = _loaded(upload)
    route, _, method = result.attrs["method"].partition(".")
    study = site.studies.new(owner)
    if route in ROUTES:
        stated = dnk.parameters(result) | {"method": method, "model": method}
        stated = {name: frozen(value) for name, value in stated.items() if value is not None}
        names = set(stated) & set(ROUTES[route].explorer.param)
        page = Place(route, settings={name: stated[name] for name in sorted(names)})
        for earlier in [*site.studies.of(owner), study]:
            found = attempt(partial(_giving, result, page, earlier, site))
            if isinstance(found, Place):
                study = site.studies.copy(owner, earlier)
                study.title = str(upload)
                study.keep(found)
                return study
        study.keep(page)
    study.choose({"dataset": OWN_FILES, RESULT: study.adopt(upload)})
    study.keep(Place(RESULT))
    return study


def _giving(result: xr.Dataset, page: Place, study: KeptStudy, site: Site) -> Place | None:
    """The place in ``study`` that gives ``result``, if there is one."""
    left = study.place(page.route)
    place = Place(page.route, study.choices, left.genes, page.settings, left.control)
    source = result.attrs.get("source", "")
    if (table := study.choices.get("table")) and table.names[0] not in source:
        return None  # without reading it
    explorer, _ = site.explorer(place, site.cache_of(study))
    is_same = explorer.source.startswith(source) and explorer.result.equals(result)
    explorer.close()
    return place if is_same else None


def _loaded(upload: Upload) -> xr.Dataset:
    result = dnk.load(upload)
    if not isinstance(result, xr.Dataset) or "method" not in result.attrs:
        raise InputError(f"{upload} holds data, not the result of an analysis.")
    return result


class SavedResult(Explorer):
    """The finding, cautions, parameters and figures of the result in ``upload``."""

    title = "Saved result"
    question = "What did I find earlier?"
    data_code = ""

    def __init__(self, upload: Upload, cache: Cache) -> None:
        super().__init__(upload.path.name, cache)
        self._upload, result = upload, _loaded(upload)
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
                text_pane(markup("caution", _TO_EXPLORE)),
                heading(entry.title),
                text_pane(markup("note", *settings)),
            ],
            header=[TextView("Finding", headline, stage)],
            tabs=[Tab("Figures", rows)],
        )

    def calls(self) -> dict[str, Call]:
        return {"result": Call("load", [(repr(self._upload), self._upload)])}
