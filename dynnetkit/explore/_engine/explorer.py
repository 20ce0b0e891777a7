"""The base of every explorer: settings in, the open tab's views kept current."""

import json
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from concurrent.futures import Executor
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, ClassVar

import networkx as nx
import panel as pn
import panel_material_ui as pmui
import xarray as xr

import dynnetkit as dnk
from dynnetkit.core.errors import InputError, check_choice
from dynnetkit.explore._engine.cache import ABSENT, Cache
from dynnetkit.explore._engine.calls import Call
from dynnetkit.explore._engine.downloads import Downloads, Offer
from dynnetkit.explore._engine.scheduler import Scheduler, Status
from dynnetkit.explore._engine.stages import Failure, Input, Settings, Stage, Values
from dynnetkit.explore._engine.views import FigureView, TableView, View
from dynnetkit.explore._widgets.controls import THEME
from dynnetkit.explore._widgets.page import beside, page
from dynnetkit.plot._style import Figure, holoviews_turn

Rows = Sequence[Sequence[Any]]


@dataclass
class Tab:
    """Rows of views and of plain Panel objects. Its stages run only once it is opened."""

    title: str
    rows: Sequence[Sequence[Any]]

    @property
    def views(self) -> list[View]:
        return [item for row in self.rows for item in row if isinstance(item, View)]

    def layout(self) -> pn.Column:
        rows = [pn.Row(*row, sizing_mode="stretch_width") for row in self.rows]
        for row in rows:
            if any(item.sizing_mode == "stretch_both" for item in row):
                row.sizing_mode = "stretch_both"
        return pn.Column(*rows, sizing_mode="stretch_both")


class Explorer(pn.viewable.Viewer):
    """A subclass declares its settings as parameters, then calls ``arrange`` with its views.

    Settings must be hashable. In a notebook they can be set from Python too.
    """

    title: ClassVar[str]
    question: ClassVar[str]  # what a biologist would ask of it
    executor: Executor | None = None  # where stages send independent blocks; threads by default
    data_code = "# Define the data here, under the names that the explorer's arguments have.\n"

    def __init__(self, source: str = "", cache: Cache | None = None, **settings: Any) -> None:
        if unknown := sorted(set(settings) - set(self.param)):
            raise InputError(f"This explorer has no setting {unknown[0]!r}.")
        try:
            super().__init__(**settings)
        except ValueError as error:
            raise InputError(str(error)) from error
        self.source = source
        self.values = Values(cache or Cache())

    def arrange(
        self, *, result: Stage, controls: Sequence[Any], header: Sequence[View], tabs: Sequence[Tab]
    ) -> None:
        """Lay out ``controls`` on the left, and the ``header`` views over the ``tabs``."""
        self.result_stage, self.controls, self.header = result, controls, header
        cache = self.values.cache
        downloads = Downloads(result, lambda: self.settings, self.script, self.offers, cache)
        self.tabs = tabs = [*tabs, Tab("Download", [[downloads]])]
        self.status = Status(self.source)
        self.tab_bar = pmui.Tabs(
            *((tab.title, tab.layout()) for tab in tabs),
            dynamic=True,
            theme_config=THEME,
            sizing_mode="stretch_both",
        )
        self._scheduler = Scheduler(
            self.values, self.status, lambda: self.settings, self._open_views, self.ahead
        )
        self.param.watch(self._scheduler.changed, list(self.settings))
        self.tab_bar.param.watch(self._switched, "active")

    @classmethod
    def example(cls) -> dict[str, Any]:
        """The arguments that open the explorer on simulated data."""
        raise NotImplementedError

    def selection(self) -> list[str]:
        """The ids of the genes now chosen: a module, a biomarker or a subnetwork."""
        raise NotImplementedError

    def networks(self) -> dict[str, Callable[[], nx.Graph]]:
        """The networks to offer for download, by title, for the present settings."""
        return {}

    def ahead(self, settings: Settings) -> Iterable[Settings]:
        """Changes to ``settings`` that are worth computing while the user looks."""
        return ()

    def fits(self, name: str, value: Any) -> bool:
        """Whether a saved value of a setting makes sense for these data."""
        return True

    def state(self) -> dict[str, Any]:
        """The settings, edits and open tab, as plain values that JSON can hold."""
        state = {"settings": self.settings, "tab": self.tabs[self.tab_bar.active].title}
        return json.loads(json.dumps(state, default=lambda number: number.item()))

    def restore(self, state: Mapping[str, Any]) -> None:
        """Go back to a ``state()``. Settings that do not fit these data stay as they are."""
        saved = state.get("settings", {})
        # In the order of declaration, in which a setting comes after those that reset it.
        for name in self.settings:
            with suppress(ValueError, TypeError):
                if name in saved and self.fits(name, value := _hashable(saved[name])):
                    setattr(self, name, value)
        if state.get("tab") in (titles := [tab.title for tab in self.tabs]):
            self.tab_bar.active = titles.index(state["tab"])

    def on_state_change(self, callback: Callable[[], object]) -> None:
        """Call ``callback()`` whenever ``state()`` has changed, as at each step of a drag."""
        self.param.watch(lambda *_: callback(), list(self.settings))
        self.tab_bar.param.watch(lambda _: callback(), "active")

    def calls(self) -> dict[str, Call]:
        """The calls that make ``result`` from the data, by the name that the script gives each."""
        raise NotImplementedError

    def code(self) -> str:
        """Python that makes ``result`` from the data, as the explorer's arguments name them."""
        return "".join(call.code(name) for name, call in self.calls().items())

    def script(self) -> str:
        """``code`` as a whole script."""
        return f"import dynnetkit as dnk\n\n{self.data_code}\n{self.code()}"

    def download(self, title: str, ending: str) -> bytes:
        """A file of the Download tab, such as ``download("Figure: Gene tree", "svg")``."""
        check_choice("title", title, listed := self.offers())
        return listed[title].file(ending)[1]

    def offers(self) -> dict[str, Offer]:
        """The report, the result, the Python, and each figure, table and network, by title."""

        def result(path: Path) -> None:
            (dnk.save if path.suffix == ".nc" else dnk.export.table)(self.result, path)

        def figure(view: View, path: Path) -> None:
            dnk.export.figure(self._figure(view), path)

        def table(view: View, path: Path) -> None:
            dnk.export.table(self.content(view), path)

        def network(title: str, path: Path) -> None:
            dnk.write_network(self.networks()[title](), path)

        listed = [
            Offer("Report", ["html"], self._report),
            Offer("Result", ["nc", "xlsx"], result),
            Offer("Python", ["py"], lambda path: path.write_text(self.script(), "utf-8")),
        ]
        for kind, name, formats, write in (
            (FigureView, "Figure", ["svg", "pdf", "png"], figure),
            (TableView, "Table", ["csv", "xlsx"], table),
        ):
            views = [view for view in self.views if isinstance(view, kind)]
            listed += [Offer(f"{name}: {v.title}", formats, partial(write, v)) for v in views]
        formats = ["graphml", "sif", "xgmml", "cyjs"]
        listed += [Offer(f"Network: {t}", formats, partial(network, t)) for t in self.networks()]
        return {offer.title: offer for offer in listed}

    @property
    def settings(self) -> dict[str, Hashable]:
        """The present value of every control."""
        return {name: value for name, value in self.param.values().items() if name != "name"}

    @property
    def result(self) -> xr.Dataset:
        """The Dataset for the present settings. Waits if it is still being computed."""
        return self.value(self.result_stage).copy(deep=True)

    @property
    def views(self) -> list[View]:
        """The views of every tab."""
        return [*self.header, *(view for tab in self.tabs for view in tab.views)]

    def value(self, item: Input) -> Any:
        """A stage's value for the present settings, computed now if need be."""
        value = self.values.compute(item, self.settings)
        if isinstance(value, Failure):
            raise InputError(value.message)
        return value

    def content(self, view: View) -> Any:
        """A view's figure, table or text for the present settings, whether it is open or not."""
        return view.make(*map(self.value, view.inputs))

    def compute(self) -> None:
        """Compute all that the open tab needs, on this thread, and show nothing."""
        self._scheduler.compute()

    def page(self) -> pn.Column:
        """The explorer as a whole page, for ``panel serve``."""
        return page(self.title, self.controls, self.main())

    def main(self) -> pn.Column:
        """All but the controls. From now on the views follow the settings."""
        self._scheduler.start()
        top = [view.pane for view in self.header if view.pane is not None]
        return pn.Column(*top, self.status, self.tab_bar, sizing_mode="stretch_both")

    def close(self) -> None:
        """Stop computing, and free the memory that is not in the cache."""
        self._scheduler.stop()
        self.values.release()

    def __panel__(self) -> pn.Row:
        self.compute()  # so that a saved notebook holds the figures
        return beside(self.controls, self.main(), sizing_mode="stretch_width", height=720)

    def _figure(self, view: View) -> Figure:
        inputs = [self.value(item) for item in view.inputs]  # may be slow, so before the lock
        with holoviews_turn:
            return view.make(*inputs)

    def _report(self, path: Path) -> None:
        """With the first tab's figures, and those of the others that take no further work."""
        results = [self.result]
        for view in (*self.header, *self.tabs[0].views):
            for item in view.inputs:
                self.values.compute(item, self.settings)
        figures = {}
        for view in self.views:
            inputs = [self.values.known(item, self.settings) for item in view.inputs]
            if any(value is ABSENT or isinstance(value, Failure) for value in inputs):
                continue
            if isinstance(view, FigureView):
                figures[view.title] = self._figure(view)
            results += [
                one for one in inputs if isinstance(one, xr.Dataset) and "finding" in one.attrs
            ]
        distinct = {(each.attrs["method"], each.attrs["finding"]): each for each in results}
        dnk.report(distinct.values(), path, title=self.title, figures=figures, code=self.script())

    def _switched(self, event: Any) -> None:
        for view in self.tabs[event.old].views:
            view.leave()
        self._scheduler.changed()

    def _open_views(self) -> list[View]:
        """The open tab's views come first: they include the ones that need least."""
        return [*self.tabs[self.tab_bar.active].views, *self.header]


def _hashable(value: Any) -> Hashable:
    """``value`` with tuples for lists, or a ``TypeError``."""
    hash(value := tuple(map(_hashable, value)) if isinstance(value, list) else value)
    return value


class LateTab(Tab):
    """``build()`` gives the rows."""

    def __init__(self, title: str, build: Callable[[], Rows]) -> None:
        super().__init__(title, [])
        self._build, self._column = build, pn.Column(sizing_mode="stretch_both")

    @property
    def views(self) -> list[View]:
        if not self.rows:
            self.rows = self._build()
            self._column.objects = super().layout().objects
        return super().views

    def layout(self) -> pn.Column:
        return self._column
