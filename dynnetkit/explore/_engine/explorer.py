"""The base of every explorer: settings in, the open tab's views kept current."""

import json
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from concurrent.futures import Executor
from contextlib import suppress
from typing import Any, ClassVar

import panel as pn
import panel_material_ui as pmui
import xarray as xr

from dynnetkit.core.errors import InputError
from dynnetkit.explore._engine.background import run_aside
from dynnetkit.explore._engine.cache import Cache
from dynnetkit.explore._engine.calls import Call
from dynnetkit.explore._engine.downloads import Downloads
from dynnetkit.explore._engine.files import Files
from dynnetkit.explore._engine.scheduler import Scheduler, Status
from dynnetkit.explore._engine.stages import Failure, Input, Settings, Stage, Values, attempt
from dynnetkit.explore._engine.tabs import Tab
from dynnetkit.explore._engine.views import View
from dynnetkit.explore._widgets.browser import CatchUp, FileSaver, KernelLink
from dynnetkit.explore._widgets.controls import THEME
from dynnetkit.explore._widgets.page import NOTEBOOK_SIDEBAR_WIDTH, beside, page

_HIDE_DISABLED_TABS = {"& .MuiTab-root.Mui-disabled": {"display": "none"}}


class Explorer(pn.viewable.Viewer):
    """A subclass declares its settings as parameters, then calls ``arrange`` with its views.

    Settings must be hashable. In a notebook they can be set from Python too.
    """

    title: ClassVar[str]
    question: ClassVar[str]  # what a biologist would ask of it
    function: ClassVar[str]  # its name in dnk.explore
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
        self._conditions: list[tuple[Any, Callable[[], bool]]] = []
        self._variables: set[Hashable] | None = None

    def arrange(
        self,
        *,
        result: Stage,
        controls: Sequence[Any],
        header: Sequence[View],
        tabs: Sequence[Tab],
        arguments: Mapping[str, Any] | None = None,
    ) -> None:
        """Lay out ``controls`` on the left, and the ``header`` views over the ``tabs``.

        ``arguments`` are the data that ``dnk.explore.<function>`` was given, by name. With them,
        the downloaded Python also makes the tables and networks.
        """
        self.result_stage, self.controls = result, controls
        self.header = [View("Variables", self._note_variables, result), *header]
        self.arguments = {name: one for name, one in (arguments or {}).items() if one is not None}
        downloads = Downloads(self.script, result, *self.settings)
        self.tabs = tabs = [*tabs, Tab("Download", [[downloads]])]
        tabs[0].was_opened = True
        self.status, self._saver = Status(self.source), FileSaver(margin=0)
        self.tab_bar = pmui.Tabs(
            *((tab.title, tab.layout()) for tab in tabs),
            dynamic=True,
            theme_config=THEME,
            sx=_HIDE_DISABLED_TABS,
            sizing_mode="stretch_both",
        )
        self._scheduler = Scheduler(
            self.values, self.status, lambda: self.settings, self._open_views, self.ahead
        )
        self._hide_what_does_not_apply()
        self.param.watch(self._hide_what_does_not_apply, list(self.settings))
        self.param.watch(self._scheduler.changed, list(self.settings))
        self.tab_bar.param.watch(self._switched, "active")

    def only_if(self, applies: Callable[[], bool], part: Any) -> Any:
        """A control or view that is hidden, and not computed, unless ``applies()``."""
        pane = pn.panel(part.__panel__() if isinstance(part, View) else part)
        pane.visible = applies()
        self._conditions.append((pane, applies))
        if isinstance(part, View):
            part.applies = applies
            return part
        return pane

    def has(self, variable: str) -> bool:
        """Whether the result on screen has this variable; true while there is none on screen."""
        return self._variables is None or variable in self._variables

    @classmethod
    def example(cls) -> dict[str, Any]:
        """The arguments that open the explorer on simulated data."""
        raise NotImplementedError

    def selection(self) -> list[str]:
        """The ids of the genes now chosen: a module, a biomarker or a subnetwork."""
        raise NotImplementedError

    def name_parts(self, settings: Settings, value: Callable[[Input], Any]) -> dict[str, str]:
        """By setting, a word for the names of the files that depend on it, such as a module's."""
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
        for place, tab in enumerate(self.tabs):
            if tab.title == state.get("tab") and tab.applies():
                self.tab_bar.active = place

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
        """A whole script that makes the result, and the tables and networks as on screen."""
        return Files(self).script()

    def download(self, title: str, ending: str) -> bytes:
        """A file, such as ``download("Figure: Gene tree", "svg")`` or ``("Everything", "zip")``."""
        return Files(self).file(title, ending)[1]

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

    def content(self, title: str) -> Any:
        """A figure, table or network as on screen, such as ``content("Table: Module genes")``."""
        return Files(self).content(title)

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
        return pn.Column(*top, self.status, self.tab_bar, self._saver, sizing_mode="stretch_both")

    def close(self) -> None:
        """Stop computing, and free the memory that is not in the cache."""
        self._scheduler.stop()
        self.values.release()

    def __panel__(self) -> pn.Row:
        # A saved notebook then holds the figures. And an update would be lost if it were sent
        # before the browser has drawn the cell.
        self._scheduler.settle()
        controls = [*self.controls, KernelLink(margin=0), CatchUp(margin=0)]
        return beside(
            controls, self.main(), NOTEBOOK_SIDEBAR_WIDTH, sizing_mode="stretch_width", height=720
        )

    def _send_file(self, title: str, ending: str) -> None:
        """Make a file aside, for the settings at this click, and hand it to the browser."""

        def deliver(file: tuple[str, bytes] | Failure) -> None:
            if isinstance(file, Failure):
                self._saver.refuse(file.message)
            else:
                self._saver.save(*file)

        files = Files(self)
        attempt(lambda: files.code)
        self._saver.announce()
        run_aside(lambda: files.file(title, ending), deliver, self.values.cache)

    def _note_variables(self, result: xr.Dataset) -> None:
        if (variables := set(result.variables)) != self._variables:
            self._variables = variables
            self._hide_what_does_not_apply()

    def _hide_what_does_not_apply(self, *_: object) -> None:
        for pane, applies in self._conditions:
            pane.visible = applies()
        hidden = [place for place, tab in enumerate(self.tabs) if not tab.applies()]
        if self.tab_bar.active in hidden:
            self.tab_bar.active = 0
        self.tab_bar.disabled = hidden

    def _switched(self, event: Any) -> None:
        self.tabs[event.new].was_opened = True
        self.tabs[event.old].leave()
        self._scheduler.changed()

    def _open_views(self) -> list[View]:
        """The open tab's views come first: they include the ones that need least."""
        views = [*self.tabs[self.tab_bar.active].views, *self.header]
        for view in views:
            view.on_download = self._send_file
        return views


def _hashable(value: Any) -> Hashable:
    """``value`` with tuples for lists, or a ``TypeError``."""
    hash(value := tuple(map(_hashable, value)) if isinstance(value, list) else value)
    return value
