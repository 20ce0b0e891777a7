"""The look that all figures share."""

import sys
import threading
from typing import Any, TypeAlias

import holoviews as hv
import numpy as np
import panel as pn


def load_backend() -> None:
    """Load Bokeh for HoloViews and, in a notebook, the scripts that the kit's pages need."""
    if "ipykernel" in sys.modules:
        import panel_material_ui  # noqa: F401 - its script loads only if it is imported first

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
DIVERGING, SEQUENTIAL = "RdBu_r", "YlOrRd"
# HoloViews keeps all figures' options in one global store, so threads must take turns.
holoviews_turn = threading.RLock()


def styled(figure: Figure, title: str, **options: Any) -> Figure:
    """Give ``figure`` its title and the shared look; ``options`` are HoloViews' for Bokeh.

    The figure fills the space that it is given, and its axes follow its data when redrawn.
    """
    shared = {
        # HoloViews formats titles, and a user's name may hold braces.
        "title": title.replace("{", "{{").replace("}", "}}"),
        "responsive": True,
        "min_height": 260,
        "toolbar": "right",
        "autohide_toolbar": True,
        "active_tools": ["pan"],
        "fontsize": {"title": "10pt", "labels": "9pt", "ticks": "8pt", "legend": "8pt"},
        "hooks": [_polish],
    }
    for element in figure.traverse(specs=[hv.Element]):
        element.opts(framewise=True, backend="bokeh")
    return figure.opts(**shared | options, backend="bokeh")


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


def shorten(name: object, length: int = 22) -> str:
    """A name short enough for an axis."""
    text = str(name)
    return text if len(text) <= length else f"{text[: length - 1]}…"
