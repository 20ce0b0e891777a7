"""Views: parts of a page that follow stages and settings. Each is built once, then updated."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd
import panel as pn
from bokeh.models import Plot
from holoviews.core.data import disable_pipeline

from dynnetkit.core.errors import count
from dynnetkit.core.main_table import table
from dynnetkit.explore._engine.cache import ABSENT, Cache
from dynnetkit.explore._engine.frames import Canvas, Frame, Renderer
from dynnetkit.explore._engine.stages import Failure, Input, Settings, Stage, keys_of
from dynnetkit.explore._widgets.browser import DownloadMenu
from dynnetkit.explore._widgets.controls import prompt
from dynnetkit.explore._widgets.text import markup, text_pane
from dynnetkit.plot._style import holoviews_turn

# The delay keeps a quick update from flickering.
_STALE = {"transition": "opacity 0s 0.4s", "opacity": "0.3"}
_CURRENT = {"transition": "none", "opacity": "1"}
_OVER_THE_TITLE = {"position": "absolute", "top": "0", "left": "0", "right": "0", "z-index": "3"}
COMPACT = """
.tabulator, .tabulator * { font-size: 12px !important; }
.tabulator-cell, .tabulator-col-content { padding-inline: 4px !important; }
"""
_LOOK = {
    "disabled": True,
    "show_index": False,
    "pagination": "local",
    "page_size": 12,
    "layout": "fit_data_stretch",
    "theme": "simple",
    "sizing_mode": "stretch_width",
    "stylesheets": [COMPACT],
}


_MOST_ROWS_SHOWN = 5000
FORMATS = {
    "Figure": ("svg", "pdf", "png"),
    "Table": ("csv", "xlsx"),
    "Network": ("graphml", "sif", "xgmml", "cyjs"),
}
_FORMAT_NAMES = {"xlsx": "Excel", "graphml": "GraphML", "cyjs": "Cytoscape JSON"}


@dataclass(frozen=True)
class Output:
    """A "Figure", "Table" or "Network" to download: ``make`` of the values of ``inputs``."""

    kind: str
    title: str
    make: Callable[..., Any]
    inputs: Sequence[Input]

    @property
    def full_title(self) -> str:
        return f"{self.kind}: {self.title}"


def table_of(title: str, make: Callable[..., pd.DataFrame], *inputs: Input) -> Output:
    """A table that is offered beside a view."""
    return Output("Table", title, make, inputs)


def main_table(title: str, result: Input) -> Output:
    """``dnk.table`` of a result, offered beside a view."""
    return table_of(title, table, result)


def network_of(title: str, make: Callable[..., Any], *inputs: Input) -> Output:
    """A network that is offered beside a view. Make it from the stage that the view draws."""
    return Output("Network", title, make, inputs)


class View:
    """Calls ``make`` with the values of ``inputs`` whenever they change.

    This plain view shows nothing; it suits side effects, such as filling a menu.
    """

    pane: Any = None
    draft: "Draft | None" = None
    on_download: Callable[[str, str], None]  # set by the explorer when the view's tab opens

    def __init__(self, title: str, make: Callable[..., Any], *inputs: Input) -> None:
        self.title, self.make, self.inputs = title, make, inputs
        self.shown: tuple[Hashable, ...] | None = None  # the keys of the inputs on screen
        self.failed: tuple[tuple[Hashable, ...], Failure] | None = None  # at which keys, and why
        self.applies: Callable[[], bool] = lambda: True
        self.outputs: Sequence[Output] = ()
        self.sweep: Mapping[str, Sequence[float]] = {}
        self._is_faded = False

    def follows_directly(self, settings: Settings) -> bool:
        """Whether ``settings`` change the view but none of its stages, so that it is cheap."""
        if self.shown is None:
            return False
        keys = zip(self.inputs, self.shown, keys_of(self.inputs, settings), strict=True)
        changed = [item for item, old, new in keys if old != new]
        return bool(changed) and all(isinstance(item, str) for item in changed)

    def prepare(self, arguments: list[Any], keys: Hashable, cache: Cache) -> Any:
        """What ``show`` takes, from the inputs' values and their keys."""
        return self.make(*arguments)

    def show(self, content: Any) -> None:
        """Put the prepared content on the page."""

    def leave(self) -> None:
        """The view's tab was closed."""

    def fade(self, is_stale: bool) -> None:
        """Mark the view as showing an older setting, or as current."""
        if self.pane is not None and is_stale != self._is_faded:
            self._is_faded = is_stale
            self.pane.styles = self.pane.styles | (_STALE if is_stale else _CURRENT)

    def _offer(self, *outputs: Output, **look: Any) -> DownloadMenu:
        """The menu from which these are downloaded."""
        self.outputs = outputs
        choices = [
            [output.full_title, ending, _FORMAT_NAMES.get(ending, ending.upper())]
            for output in outputs
            for ending in FORMATS[output.kind]
        ]
        menu = DownloadMenu(choices=choices, width=24, height=22, margin=0, **look)
        menu.on_choice(lambda *choice: self.on_download(*choice))
        return menu

    def __panel__(self) -> Any:
        return self.pane


class TextView(View):
    """``make`` returns HTML from ``_widgets.text``."""

    def __init__(
        self, title: str, make: Callable[..., str], *inputs: Input, **options: Any
    ) -> None:
        super().__init__(title, make, *inputs)
        self.pane = text_pane(**options)

    def show(self, content: str) -> None:
        self.pane.object = content


class _Drawn(View):
    """A view whose content is a figure's frame, which is drawn off the page and cached."""

    def is_cached(self, keys: Hashable, cache: Cache) -> bool:
        return cache.get(("frame", self.title, keys)) is not ABSENT

    def prepare(self, arguments: list[Any], keys: Hashable, cache: Cache) -> Frame:
        def draw() -> Frame:
            renderer = cache.compute(("renderer", self.title), Renderer)
            with holoviews_turn, disable_pipeline():  # its record of each step takes time
                return renderer.draw(self.make(*arguments))

        return cache.compute(("frame", self.title, keys), draw)


class Draft(_Drawn):
    """A rough figure that stands in for a ``FigureView`` until the stage ``awaits`` is known.

    It lies under a banner with its ``note``. It cannot be clicked, and is in no download.
    """

    of: "FigureView"

    def __init__(self, note: str, make: Callable[..., Any], *inputs: Input, awaits: Stage) -> None:
        super().__init__("", make, *inputs)
        self.awaits = awaits
        self.banner = text_pane(markup("caution", f"Draft: {note}"), visible=False)

    def show(self, content: Frame) -> None:
        self.of.paint(content)
        self.of.shown, self.banner.visible = None, True

    def leave(self) -> None:
        self.shown, self.banner.visible = None, False


class FigureView(_Drawn):
    """``make`` returns one HoloViews element or overlay, from its inputs alone.

    It is fastest if the elements stay the same, so that only their data change. Options other
    than titles, labels, limits, ticks and colour ranges must not depend on the inputs.
    ``on_tap(x, y)`` hears clicks; for other events, ``on_build`` is given the Bokeh figure.
    ``share`` is the figure's part of its row's width. ``title`` must be unique in the explorer.
    ``sweep`` lists values of settings for which the figure is drawn in idle time.
    ``also`` lists the tables and networks to download beside the figure.
    ``draft`` is shown while a slow stage is computed.
    """

    def __init__(
        self,
        title: str,
        make: Callable[..., Any],
        *inputs: Input,
        on_tap: Callable[[float, float], None] | None = None,
        on_build: Callable[[Plot], None] | None = None,
        share: float = 1,
        sweep: Mapping[str, Sequence[float]] | None = None,
        also: Sequence[Output] = (),
        draft: Draft | None = None,
    ) -> None:
        super().__init__(title, make, *inputs)
        self.on_tap, self.on_build, self.sweep = on_tap, on_build, sweep or {}
        self._canvas: Canvas | None = None
        self._plot = pn.pane.Bokeh(sizing_mode="stretch_both", margin=0)
        corner = {"position": "absolute", "right": "2px", "bottom": "0", "z-index": "2"}
        self.pane = pn.Column(
            self._plot,
            self._offer(Output("Figure", title, make, inputs), *also, styles=corner),
            sizing_mode="stretch_both",
            margin=(4, 0, 0, 4),
            styles={"flex": f"{share} 1 0", "min-width": "200px", "min-height": "240px"},
        )
        if draft:
            self.draft, draft.of, draft.title = draft, self, f"Draft of {title}"
            draft.banner.styles = _OVER_THE_TITLE
            self.pane.append(draft.banner)

    def leave(self) -> None:
        # Bokeh cannot show a figure again once its tab has been torn down.
        self.shown = self._canvas = self._plot.object = None
        if self.draft:
            self.draft.leave()

    def show(self, content: Frame) -> None:
        self.paint(content)
        if self.draft:
            self.draft.leave()

    def paint(self, content: Frame) -> None:
        if self._canvas and self._canvas.fits(content):
            self._canvas.show(content)
            pn.io.push_notebook(self._plot)
            return
        self._canvas = Canvas(content)
        self._canvas.figure.min_height = None  # Panel would add up those of all the tabs
        if self.on_tap:
            self._canvas.figure.on_event("tap", self._tapped)
        if self.on_build:
            self.on_build(self._canvas.figure)
        self._plot.object = self._canvas.figure

    def _tapped(self, event: Any) -> None:
        if self.on_tap and not (self.draft and self.draft.shown):
            self.on_tap(event.x, event.y)


def in_words(name: str) -> str:
    """A variable's name as a column's title."""
    return name.replace("_", " ").capitalize()


class TableView(View):
    """``make`` returns a DataFrame whose column names are the kit's own, never the user's.

    ``on_click(row)`` hears clicks, and ``also`` lists more to download. ``options`` are those of
    Panel's Tabulator.
    """

    def __init__(
        self,
        title: str,
        make: Callable[..., pd.DataFrame],
        *inputs: Input,
        on_click: Callable[[pd.Series], None] | None = None,
        also: Sequence[Output] = (),
        **options: Any,
    ) -> None:
        super().__init__(title, make, *inputs)
        self._on_click, self._options = on_click, _LOOK | options
        self.table: Any = None
        self._caption = text_pane(margin=(3, 4, 0, 10), css_classes=["table-caption"])
        menu = self._offer(Output("Table", title, make, inputs), *also)
        self._top = pn.Row(self._caption, menu, sizing_mode="stretch_width", margin=(4, 6, 0, 0))
        self.pane = pn.Column(self._top, sizing_mode=self._options["sizing_mode"])

    def leave(self) -> None:
        # Or the old rows would come back with the tab, and be replaced while still being built.
        self.shown = self.table = None
        self.pane.objects = [self._top]

    def show(self, content: pd.DataFrame) -> None:
        size = count(len(content), "row")
        if len(content) > _MOST_ROWS_SHOWN:
            size = f"the first {_MOST_ROWS_SHOWN:,} of {size}; the download has all"
        self._caption.object = markup("note", f"{self.title}: {size}")
        rounded = content.head(_MOST_ROWS_SHOWN).reset_index(drop=True)
        for name in rounded.select_dtypes("float"):
            rounded[name] = [float(f"{value:.3g}") for value in rounded[name]]
        # A Tabulator breaks if its columns change while the browser is still building it.
        if self.table is not None and self.table.value.columns.equals(rounded.columns):
            self.table.param.update(value=rounded, page=1)
        else:
            self.table = self._build(rounded)
            self.pane.objects = [self._top, self.table]

    def _build(self, content: pd.DataFrame) -> Any:
        # Tabulator's default for numbers has fixed decimals, which would show a small p as 0.
        plain = dict.fromkeys(content.columns, "plaintext")
        widget = prompt(pn.widgets.Tabulator(content, formatters=plain, **self._options))
        if on_click := self._on_click:
            widget.on_click(lambda event: on_click(widget.value.iloc[event.row]))
        return widget
