"""The kit's figures as SVG, PDF and PNG, drawn by matplotlib so that no browser is needed."""

import io
import threading
from pathlib import Path
from typing import Any

import holoviews as hv
import matplotlib as mpl
import numpy as np
from bokeh import models
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure as Sheet
from matplotlib.lines import Line2D

from dynnetkit.core.errors import InputError, check_choice, check_number
from dynnetkit.export import _glyphs
from dynnetkit.export._glyphs import Marks
from dynnetkit.io.safe_writing import PathLike, replacing
from dynnetkit.plot._style import GREY, INK, LIGHT, Figure, holoviews_turn

FORMATS = ("svg", "pdf", "png")
_SETTINGS: dict[Any, Any] = {
    "svg.fonttype": "none",  # text stays text
    "pdf.fonttype": 42,
    "text.parse_math": False,  # a name may hold dollar signs
    "text.usetex": False,
    "font.size": 8,
    "axes.labelsize": 9,
    "axes.edgecolor": GREY,
    "axes.spines.top": False,
    "axes.spines.right": False,
    # Their labels would be formulas, which are switched off.
    "axes.formatter.use_mathtext": False,
}
_matplotlib_turn = threading.Lock()  # it reads those settings only from a global


def figure(
    plot: Figure, path: PathLike, *, width: float = 6.4, height: float = 4.4, dpi: int = 300
) -> None:
    """Write a figure from ``dnk.plot`` as SVG, PDF or PNG. No browser is needed.

    Text in SVG and PDF stays editable in a drawing program.

    Parameters
    ----------
    plot : holoviews.Element or holoviews.Overlay
        The figure.
    path : str or path
        The file. Its ending chooses the format.
    width : float, default 6.4
        The width in inches.
    height : float, default 4.4
        The height in inches.
    dpi : int, default 300
        The resolution of a PNG.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> expr = dnk.simulate.coexpression(genes=400, modules=3)
    >>> result = dnk.coexpression.modules(expr, power=4)
    >>> dnk.export.figure(dnk.plot.tree(result), "tree.svg")
    """
    kind = Path(path).suffix.lower().lstrip(".")
    check_choice("The file's ending", kind, FORMATS)
    check_number("width", width, 2, 50)
    check_number("height", height, 2, 50)
    check_number("dpi", dpi, 30, 1200)
    content = figure_bytes(plot, kind, width=width, height=height, dpi=dpi)
    with replacing(path) as draft:
        draft.write_bytes(content)


def figure_bytes(
    plot: Figure, kind: str, *, width: float = 6.4, height: float = 4.4, dpi: int = 300
) -> bytes:
    """The contents of the file that ``figure`` writes."""
    if not isinstance(plot, hv.Element | hv.core.CompositeOverlay):
        raise InputError(f"Give one figure from dnk.plot, not a {type(plot).__name__}.")
    with holoviews_turn:
        model = hv.render(plot, backend="bokeh")
    file = io.BytesIO()
    with _matplotlib_turn, mpl.rc_context(_SETTINGS):
        sheet = Sheet((width, height), layout="constrained")
        _translate(model, sheet.add_subplot())
        sheet.savefig(file, format=kind, dpi=dpi)
    return file.getvalue()


def _translate(model: models.Plot, axes: Axes) -> None:
    axes.set_title(model.title.text, loc="left", size=10, weight="bold", color=INK, wrap=True)
    _axis(axes, axes.xaxis, model.xaxis, model.x_scale, model.x_range)
    _axis(axes, axes.yaxis, model.yaxis, model.y_scale, model.y_range)
    sides = [*model.center, *model.right, *model.left, *model.above, *model.below]
    for layer, part in enumerate(part for part in [*model.renderers, *sides] if part.visible):
        before = set(axes.get_children())
        if isinstance(part, models.GlyphRenderer):
            _glyphs.draw(axes, _marks(part))
        elif isinstance(part, models.ColorBar):
            scale = _glyphs.color_scale(part.color_mapper)
            bar = axes.figure.colorbar(scale, ax=axes, label=part.title, aspect=35, pad=0.02)
            bar.outline.set_visible(False)
        elif isinstance(part, models.Legend):
            _legend(axes, part)
        elif isinstance(part, models.Grid):
            if part.grid_line_color:
                (axes.xaxis, axes.yaxis)[part.dimension].grid(color=LIGHT, linewidth=0.5)
        elif not isinstance(part, models.Axis):
            _glyphs.draw(axes, Marks(part))
        for artist in set(axes.get_children()) - before:
            artist.set_zorder(3 + layer)  # matplotlib would stack by kind, not by order


def _marks(renderer: models.GlyphRenderer) -> Marks:
    return Marks(renderer.glyph, dict(renderer.data_source.data))


def _axis(axes: Axes, axis: Axis, shown: list[models.Axis], scale: Any, limits: Any) -> None:
    if isinstance(limits, models.FactorRange):
        raise InputError("A figure with a categorical axis cannot be exported. Try holoviews.save.")
    name, side = ("x", "bottom") if axis is axes.xaxis else ("y", "left")
    if isinstance(scale, models.LogScale):
        axes.set(**{f"{name}scale": "log"})
        axis.set_major_formatter("{x:g}")
        axis.set_minor_formatter(mpl.ticker.LogFormatter(minor_thresholds=(1, 0.4)))
    if not shown or not shown[0].visible:
        axis.set_visible(False)
        axes.spines[side].set_visible(False)
    else:
        _ticks(axis, shown[0])
    has_limits = np.isfinite([limits.start, limits.end]).all() and limits.start != limits.end
    axes.set(**{f"{name}lim": (limits.start, limits.end) if has_limits else (0.1, 1)})


def _ticks(axis: Axis, model: models.Axis) -> None:
    axis.set_label_text(model.axis_label or "")
    axis.set_tick_params(which="both", color=GREY)
    if isinstance(model.ticker, models.FixedTicker):
        places = list(model.ticker.ticks)
        labels = [str(model.major_label_overrides.get(at, f"{at:g}")) for at in places]
        turn = model.major_label_orientation
        slant: dict[str, Any] = {}
        if not isinstance(turn, str) and turn:
            slant = {"rotation": np.degrees(turn), "ha": "right", "rotation_mode": "anchor"}
        axis.set_ticks(places, labels, size=7 if len(places) > 25 else 8, **slant)
        axis.set_ticks([], minor=True)


def _legend(axes: Axes, legend: models.Legend) -> None:
    keys: dict[str, Line2D] = {}
    for item in legend.items:
        for marks in (marks for marks in map(_marks, item.renderers[:1]) if marks.count):
            field = getattr(item.label, "field", None)
            labels = marks.data[field] if field else [item.label.value]
            is_filled = hasattr(marks.model, "fill_color")
            for label, color in zip(
                labels, marks.colors("fill" if is_filled else "line"), strict=False
            ):
                if is_filled:
                    shape = "o" if isinstance(marks.model, models.Scatter) else "s"
                    looks = {"marker": shape, "linestyle": "none", "markeredgewidth": 0}
                else:
                    looks = {"linestyle": "dashed" if marks["line_dash"][0] else "solid"}
                if str(label) not in keys:
                    keys[str(label)] = Line2D([], [], color=color, **looks)  # type: ignore[arg-type]
    if keys:
        axes.figure.legend(
            keys.values(), keys, loc="outside lower center", ncols=min(len(keys), 4), frameon=False
        )
