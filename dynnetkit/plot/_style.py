"""The look that all figures share."""

import re
import sys
import threading
from collections.abc import Sequence
from functools import partial
from typing import Any, TypeAlias

import holoviews as hv
import numpy as np
import panel as pn
import xarray as xr
from bokeh import models

from dynnetkit.plot._fitting import POINT_NAME, fit_labels, keep_square, wrap_titles
from dynnetkit.plot._key import Key, Mark


def load_backend() -> None:
    """Load Bokeh for HoloViews and, in a notebook, the scripts that the kit's pages need."""
    if "ipykernel" in sys.modules:
        import panel_material_ui  # noqa: F401 - its script loads only if it is imported first
        from IPython.display import Javascript, display

        # Or the material widgets would restyle every figure, and make its notes large and bold.
        display(Javascript('document.documentElement.dataset.themeManaged ??= "true"'))
        # Newer Panels have Jupyter serve the scripts; older ones would fetch them from the web.
        if not hasattr(pn.io.resources, "notebook_extension_url"):
            pn.config.inline = True
    pn.extension("tabulator")
    if "ipykernel" in sys.modules or "bokeh" not in hv.Store.renderers:
        hv.extension("bokeh", logo=False, inline=pn.config.inline)


load_backend()


Figure: TypeAlias = hv.core.Dimensioned
# From the palette of Okabe and Ito, which colour-blind readers can tell apart.
BLUE, ORANGE, GREEN, VERMILION = "#0072B2", "#E69F00", "#009E73", "#D55E00"
INK, GREY, LIGHT = "#263238", "#78909C", "#CFD8DC"
NOTE = "#546E7A"
GROUP_COLORS = (BLUE, ORANGE, GREEN, "#CC79A7", "#56B4E9", VERMILION, "#F0E442", INK, GREY)
NO_BREAK = "\u200b"  # has no width
_MOST_NAMES_FORCED = 32
_NUMBER = re.compile(r"-?[\d.]+( \w{1,3})?")  # perhaps with a unit
_FORMULA_MARK = re.compile(r"(\$(?=\$)|\\(?=[\[(]))")
DIVERGING, SEQUENTIAL = "RdBu_r", "YlOrRd"
# HoloViews keeps all figures' options in one global store, so threads must take turns.
holoviews_turn = threading.RLock()


def styled(figure: Figure, title: str, **options: Any) -> Figure:
    """Give ``figure`` its title and the shared look; ``options`` are HoloViews' for Bokeh.

    The figure fills the space that it is given, and its axes follow its data when redrawn.
    Three options are the kit's own. ``note`` stands under the title, and says what an FDR covers or
    which part is shown. ``key`` is a list of ``Mark``, and stands under the figure. ``square``
    gives x and y one scale. ``min_height`` also sets the height of an exported figure.
    """
    note, key, square = (
        options.pop("note", ""),
        options.pop("key", ()),
        options.pop("square", False),
    )
    shared = {
        "title": escaped_title(title),
        "responsive": True,
        "shared_axes": False,
        "min_height": 260,
        "toolbar": "right",
        "autohide_toolbar": True,
        "active_tools": ["pan"],
        "fontsize": {"title": "10pt", "labels": "9pt", "ticks": "8pt", "legend": "8pt"},
        "hooks": [_polish, partial(_explain, note, key, square), _as_typed],
    }
    for element in figure.traverse(specs=[hv.Element]):
        element.opts(framewise=True, backend="bokeh")
    return figure.opts(**shared | options, backend="bokeh")


def escaped_title(title: str) -> str:
    """HoloViews formats titles, and a user's name may hold braces."""
    return title.replace("{", "{{").replace("}", "}}")


def _polish(plot: Any, _: object) -> None:
    figure = plot.state
    if figure.toolbar.logo is None:
        return
    figure.toolbar.logo = None
    figure.output_backend = "canvas"  # WebGL is several times slower without a GPU
    figure.outline_line_color = None
    figure.title.text_color = INK
    for axis in figure.axis:
        axis.update(
            axis_label_text_font_style="normal",
            axis_line_color=GREY,
            major_tick_line_color=GREY,
            major_tick_in=0,
            major_tick_out=3,
            major_label_standoff=3,
            axis_label_standoff=4,
            minor_tick_line_color=None,
        )


def _explain(note: str, key: Sequence[Mark], square: bool, plot: Any, _: object) -> None:
    """Runs for every frame, so the models that it makes are kept among the plot's handles."""
    figure, kept = plot.state, plot.handles
    if "dnk_note" not in kept:
        kept["dnk_note"] = models.Title(
            name="note", text_font_size="8pt", text_font_style="normal", text_color=NOTE, standoff=4
        )
        figure.add_layout(kept["dnk_note"], "above")
        figure.title.standoff = 4
        wrap_titles(figure, [figure.title, kept["dnk_note"]])
        if square:
            keep_square(figure)
    kept["dnk_note"].update(text=note, visible=bool(note))
    if key and "dnk_key" not in kept:
        kept["dnk_key"] = Key(figure)
    if "dnk_key" in kept:
        kept["dnk_key"].show(key)
    for axis in figure.axis:  # of many names, those that have room; more appear on zooming in
        if isinstance(axis.ticker, models.FixedTicker):  # Bokeh finds gaps only in rising order
            axis.ticker.ticks = sorted(axis.ticker.ticks)
        names = axis.major_label_overrides.values()
        is_times = bool(names) and all(_NUMBER.fullmatch(str(name)) for name in names)
        is_rows = bool(names) and axis in figure.left
        is_crowded = is_times or is_rows or len(names) > _MOST_NAMES_FORCED
        if is_crowded != isinstance(axis.major_label_policy, models.NoOverlap):
            gap = -4 if is_rows else 3 if is_times else 0  # a line's box is taller than its letters
            policy = models.NoOverlap(min_distance=gap) if is_crowded else models.AllLabels()
            axis.major_label_policy = policy
    fit_labels(figure, kept.setdefault("dnk_scripts", {}))


def _as_typed(plot: Any, _: object) -> None:
    """Keep Bokeh from reading a name between $$ signs, or in \\( \\), as a formula."""

    def typed(text: Any) -> Any:
        return _FORMULA_MARK.sub(rf"\1{NO_BREAK}", text) if isinstance(text, str) else text

    figure = plot.state
    for part in (figure.title, *figure.above, *figure.below, *figure.left, *figure.right):
        if isinstance(part, models.Title):
            part.text = typed(part.text)
        elif isinstance(part, models.ColorBar):
            part.title = typed(part.title)
        elif isinstance(part, models.Axis):
            part.axis_label = typed(part.axis_label)
            names = {place: typed(name) for place, name in part.major_label_overrides.items()}
            if names != part.major_label_overrides:
                part.major_label_overrides = names


def point_names(
    x: np.ndarray,
    y: np.ndarray,
    names: Sequence[object] | np.ndarray,
    *,
    dims: Sequence[str] = ("x", "y"),
    color: str = INK,
    below: np.ndarray | bool = False,
) -> hv.Labels:
    """Names for the points at ``x`` and ``y``, which keep out of each other's way.

    The first have the right of way. On a screen they stand above their points, or ``below``.
    """
    text = np.array([shorten(name) for name in names], str)
    side = np.where(np.broadcast_to(below, len(text)), "top", "bottom")
    return hv.Labels((x, y, text, side), list(dims), [POINT_NAME, "side"]).opts(
        text_font_size="8pt", text_color=color, text_baseline="side", apply_ranges=False
    )


def polyline(x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Join many short lines, one per row, with NaN: one long line draws far faster."""
    gaps = np.full((len(x), 1), np.nan)
    xs, ys = (np.hstack([part, gaps]).ravel().astype(np.float32) for part in (x, y))
    return xs, ys


def rgb(colors: np.ndarray) -> np.ndarray:
    """An array of "#RRGGBB" as bytes, with one more axis for the three channels."""
    distinct, places = np.unique(colors, return_inverse=True)
    channels = np.array([list(bytes.fromhex(color[1:])) for color in distinct], np.uint8)
    return channels.reshape(-1, 3)[places.reshape(colors.shape)]


def shorten(name: object, length: int = 60) -> str:
    """A name as text, cut short only if it would leave no room for the figure."""
    text = str(name)
    return text if len(text) <= length else f"{text[: length - 1]}…"


def time_with_unit(data: xr.DataArray | xr.Dataset) -> str:
    """The title of an axis of times, with their unit if it is known."""
    unit = data["time"].attrs.get("units") if "time" in data.coords else None
    return f"Time ({unit})" if unit else "Time"


def p_text(p: float, digits: int = 2) -> str:
    """A p-value for a figure: 0.031, 5.2e-14."""
    return f"{p:.{digits}g}" if p >= 0.001 else f"{p:.{digits - 1}e}".replace("e-0", "e-")
