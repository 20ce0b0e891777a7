"""One Bokeh figure drawn into its part of a matplotlib sheet. Lengths are in points."""

from typing import Any

import matplotlib as mpl
import numpy as np
from bokeh import models
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.collections import PathCollection
from matplotlib.figure import Figure as Sheet
from matplotlib.lines import Line2D
from matplotlib.text import Text
from matplotlib.transforms import Bbox

from dynnetkit.core.errors import InputError
from dynnetkit.export import _glyphs, _lettering
from dynnetkit.export._glyphs import MARKERS, POINTS_PER_PIXEL, Marks, plain
from dynnetkit.export._lettering import SIZES, height_of, width_of, wrapped
from dynnetkit.plot._fitting import CELL_TEXT, POINT_NAME, SECOND_LINE_KEY, SQUARE, text_column
from dynnetkit.plot._style import GREY, INK, LIGHT, NOTE

_USUAL_WIDTH, _CELL_WIDTH, _NAME_WIDTH = 6.4, 0.32, 0.08  # in inches
_EDGE, _LETTER_ROOM, _BAR_WIDTH, _BAR_ROOM, _LONGEST_BAR = 4, 13, 6, 42, 130
_TITLE, _LABEL, _SMALL = 9, 8, 7  # font sizes
_SOME_NAMES = " Names that have no room are left out."


def natural_width(model: models.Plot) -> float:
    """The usual width in inches, or what a heatmap's numbers or the names along x need."""
    needed = 1.5 + _NAME_WIDTH * max((len(a.major_label_overrides) for a in model.xaxis), default=0)
    if any(text_column(getattr(part, "glyph", None)) == CELL_TEXT for part in model.renderers):
        needed = 2 + _CELL_WIDTH * (model.x_range.end - model.x_range.start)
    return float(np.clip(needed, _USUAL_WIDTH, 16))


def natural_height(model: models.Plot, width: float) -> float:
    """The height in inches that suits ``width``. A narrow figure has smaller text."""
    if SQUARE in model.tags:
        return 0.9 * width + 0.2
    asked = (model.min_height or 0) / 96 * min(width / _USUAL_WIDTH, 1) ** 0.3
    names = max((len(axis.major_label_overrides) for axis in model.yaxis), default=0)
    return max(min(1.1 + 0.5 * width, 4.4), asked, min(1.1 + 1.15 * _NAME_WIDTH * names, 9))


class Panel:
    """Draws ``model`` within ``room``: title and note on top, the key below, the axes between."""

    def __init__(self, sheet: Sheet, model: models.Plot, room: Bbox, letter: str) -> None:
        self._sheet, self._model, self._room = sheet, model, room.padded(-_EDGE)
        self._axes = sheet.add_axes(self._fraction(self._room))
        self._bars: list[tuple[Axes, str]] = []
        self._named_axes: list[tuple[Axis, np.ndarray, list[str], bool]] = []
        self._texts: dict[str, list[Text]] = {CELL_TEXT: [], POINT_NAME: [], "": []}
        self._keys: dict[str, Line2D] = {}
        self._about = ""
        self._translate()
        self._labels = self._axes.get_xlabel(), self._axes.get_ylabel()
        self._key_height = self._legend()
        self._indent = _LETTER_ROOM if letter else 0
        self._title = wrapped(plain(model.title), _TITLE, self._room.width - self._indent, "bold")
        self._write(letter, 0, -1, size=11, weight="bold")
        self._write(self._title, self._indent, 0, size=_TITLE, weight="bold", color=INK)
        below_title = height_of(self._title, _TITLE) + 1.5
        self._note = self._write("", self._indent, below_title, size=_SMALL, color=NOTE)
        if self._arrange():
            self._admit_gaps()
        self._fit_marks()

    def _fraction(self, box: Bbox) -> tuple[float, float, float, float]:
        return box.transformed(self._sheet.transFigure.inverted()).bounds

    def _write(self, text: str, right: float, down: float, **look: Any) -> Text:
        x, y = self._room.x0 + right, self._room.y1 - down
        x, y = self._sheet.transFigure.inverted().transform((x, y))
        return self._sheet.text(x, y, text, va="top", linespacing=1.05, **look)

    def _translate(self) -> None:
        model, axes = self._model, self._axes
        self._axis(axes.xaxis, model.xaxis, model.x_scale, model.x_range)
        self._axis(axes.yaxis, model.yaxis, model.y_scale, model.y_range)
        sides = [*model.center, *model.right, *model.left, *model.above, *model.below]
        for layer, part in enumerate(part for part in [*model.renderers, *sides] if part.visible):
            before = set(axes.get_children())
            if isinstance(part, models.GlyphRenderer):
                _glyphs.draw(axes, _marks(part))
            elif isinstance(part, models.ColorBar):
                self._color_bar(part)
            elif isinstance(part, models.Legend):
                self._keys |= _keys(part)
            elif isinstance(part, models.Title):
                self._about = plain(part)
            elif isinstance(part, models.Grid):
                if part.grid_line_color:
                    (axes.xaxis, axes.yaxis)[part.dimension].grid(color=LIGHT, linewidth=0.5)
            elif not isinstance(part, models.Axis):
                _glyphs.draw(axes, Marks(part))
            column = text_column(getattr(part, "glyph", None))
            for artist in (each for each in axes.get_children() if each not in before):
                artist.set_zorder(3 + layer)  # matplotlib would stack by kind, not by order
                if isinstance(artist, Text):
                    self._texts.get(column, self._texts[""]).append(artist)
        scale = np.clip(self._room.width / (72 * _USUAL_WIDTH), 0.3, 1) ** 0.6
        for marks in axes.collections:  # marks shrink with the figure, but text does not
            marks.set_linewidth(scale**0.5 * np.asarray(marks.get_linewidth()))
            if isinstance(marks, PathCollection):
                marks.set_sizes(scale**2 * marks.get_sizes())

    def _axis(self, axis: Axis, shown: list[models.Axis], scale: Any, limits: Any) -> None:
        if isinstance(limits, models.FactorRange):
            raise InputError(
                "A figure with a categorical axis cannot be exported. Try holoviews.save."
            )
        axes = self._axes
        name, side = ("x", "bottom") if axis is axes.xaxis else ("y", "left")
        if isinstance(scale, models.LogScale):
            axes.set(**{f"{name}scale": "log"})
            axis.set_major_formatter("{x:g}")
            axis.set_minor_formatter(mpl.ticker.LogFormatter(minor_thresholds=(1, 0.4)))
        else:
            axis.set_major_locator(mpl.ticker.MaxNLocator("auto", steps=[1, 2, 5, 10]))
        ends = limits.start, limits.end
        ends = ends if np.isfinite(ends).all() and ends[0] != ends[1] else (0.1, 1)
        axes.set(**{f"{name}lim": ends})
        if not shown or not shown[0].visible:
            axis.set_visible(False)
            axes.spines[side].set_visible(False)
            return
        axis.set_label_text(plain(shown[0].axis_label))
        axis.set_tick_params(which="both", color=GREY)
        if isinstance(shown[0].ticker, models.FixedTicker):
            places, names = _fixed_ticks(shown[0], ends)
            turn = shown[0].major_label_orientation
            axis.set_ticks([], minor=True)
            axis.set_ticks([])
            if names:
                self._named_axes.append((axis, places, names, turn not in (0, "horizontal")))

    def _color_bar(self, model: models.ColorBar) -> None:
        axes = self._sheet.add_axes(self._fraction(self._room))
        bar = self._sheet.colorbar(_glyphs.color_scale(model.color_mapper), cax=axes)
        bar.outline.set_visible(False)
        if isinstance(model.ticker, models.FixedTicker):
            places, names = _fixed_ticks(model, axes.get_ylim())
            bar.set_ticks(places.tolist(), labels=names)
        elif not isinstance(model.color_mapper, models.LogColorMapper):
            bar.set_ticks(mpl.ticker.MaxNLocator(4, steps=[1, 2, 5, 10]))
        axes.tick_params(color=GREY)
        self._bars.append((axes, plain(model.title)))

    def _legend(self) -> float:
        """Put the key at the foot, in as many columns as fit, and give its height."""
        if not self._keys:
            return 0
        size = _SMALL if self._room.width > 300 else 6
        names = [wrapped(name, size, self._room.width - 3 * size) for name in self._keys]
        widths = np.array([width_of(name, size) + 3.1 * size for name in names])
        columns = max(
            number
            for number in range(1, len(names) + 1)
            if number == 1
            or sum(part.max() for part in np.array_split(widths, number)) <= self._room.width
        )
        legend = self._sheet.legend(
            self._keys.values(),
            names,
            loc="lower center",
            bbox_to_anchor=self._fraction(self._room),
            ncols=columns,
            frameon=False,
            fontsize=size,
            **{"handlelength": 1.6, "handletextpad": 0.4, "columnspacing": 1},
            **{"borderpad": 0, "borderaxespad": 0, "labelspacing": 0.3},
        )
        return legend.get_window_extent().height + 4

    def _admit_gaps(self) -> None:
        if _SOME_NAMES not in self._about:
            self._about += _SOME_NAMES
            self._arrange()

    def _arrange(self) -> bool:
        """Give the axes what the text leaves, and say whether they lack room for some names.

        Each depends on the other, so it takes several rounds.
        """
        room, axes = self._room, self._axes
        note = wrapped(self._about, _SMALL, room.width - self._indent)
        self._note.set_text(note)
        top = room.y1 - height_of(self._title, _TITLE) - height_of(note, _SMALL) - 6
        right = room.x1 - (_BAR_ROOM if self._bars else 0)
        free = frame = _at_least(room.x0, room.y0 + self._key_height, right, top)
        for is_last in (False, False, False, True):
            if SQUARE in self._model.tags:
                frame = frame.shrunk_to_aspect(1).anchored("N", frame)
            axes.set_position(self._fraction(frame))
            has_gaps = False
            for axis, places, names, may_turn in self._named_axes:
                depth = 0.42 * room.width if axis is axes.yaxis else 0.3 * room.height
                has_gaps |= _lettering.fit_ticks(axis, places, names, depth, may_turn)
            axes.set_xlabel(wrapped(self._labels[0], _LABEL, max(frame.width, 90)))
            axes.set_ylabel(wrapped(self._labels[1], _LABEL, max(frame.height, 70)))
            around = [axis.get_tightbbox() for axis in (axes.xaxis, axes.yaxis)]
            used = Bbox.union([frame, *filter(None, around)])
            if is_last or np.allclose(used.extents, free.extents, atol=0.5):
                break
            frame = _at_least(*(np.add(free.extents, frame.extents) - used.extents))
        step = max(frame.height, 0.6 * free.height) / max(len(self._bars), 1)
        for place, (bar, title) in enumerate(self._bars):
            tall = min(step - (10 if len(self._bars) > 1 else 4), _LONGEST_BAR)
            foot = frame.y1 - place * step - tall - 2
            bar.set_position(self._fraction(Bbox.from_bounds(used.x1 + 4, foot, _BAR_WIDTH, tall)))
            size = _SMALL if width_of(title, _SMALL) <= tall else 6
            bar.set_ylabel(wrapped(title, size, max(tall, 60)), size=size, labelpad=2)
            bar.tick_params(labelsize=size)
        return has_gaps

    def _fit_marks(self) -> None:
        axes, cells = self._axes, self._texts[CELL_TEXT]
        if not _lettering.fit_cells(axes, cells, [cell.get_text() for cell in cells]):
            self._about = self._about.replace(SECOND_LINE_KEY, "")
            self._note.set_text(wrapped(self._about, _SMALL, self._room.width - self._indent))
        if names := self._texts[POINT_NAME]:
            for name in names:
                name.remove()
            if not any(_lettering.place_names(axes, names, size) for size in SIZES[::2]):
                self._admit_gaps()
                _lettering.place_names(axes, names, SIZES[-1], partly=True)
        _lettering.fit_in_place(axes, self._texts[""])


def _at_least(left: float, bottom: float, right: float, top: float) -> Bbox:
    """A box that stays the right way out, however little room there is."""
    return Bbox.from_extents(min(left, right - 20), min(bottom, top - 20), right, top)


def _marks(renderer: models.GlyphRenderer) -> Marks:
    return Marks(renderer.glyph, dict(renderer.data_source.data))


def _fixed_ticks(model: Any, ends: tuple[float, float]) -> tuple[np.ndarray, list[str]]:
    places = [at for at in model.ticker.ticks if min(ends) <= at <= max(ends)]
    names = [plain(model.major_label_overrides.get(at, f"{at:g}")) for at in places]
    return np.array(places, float), names


def _keys(legend: models.Legend) -> dict[str, Line2D]:
    """Each entry's mark, by its label."""
    keys: dict[str, Line2D] = {}
    for item in legend.items:
        for marks in (marks for marks in map(_marks, item.renderers[:1]) if marks.count):
            field = getattr(item.label, "field", None)
            rows = enumerate(marks.data[field]) if field else [(item.index or 0, item.label.value)]
            for row, label in rows:
                if plain(label) not in keys:
                    keys[plain(label)] = _key(marks, row)
    return keys


def _key(marks: Marks, row: int) -> Line2D:
    line, width = tuple(marks.colors("line")[row]), POINTS_PER_PIXEL * marks["line_width"][row]
    if not hasattr(marks.model, "fill_color"):
        dash = marks["line_dash"][row]
        style: Any = (0, (2.5, 1.5)) if len(dash) and dash != "solid" else "solid"
        return Line2D([], [], color=line, linewidth=width, linestyle=style, solid_capstyle="butt")
    is_point = isinstance(marks.model, models.Scatter)
    return Line2D(
        [],
        [],
        linestyle="none",
        marker=MARKERS.get(marks["marker"][row], "o") if is_point else "s",
        markersize=np.clip(0.6 * marks["size"][row], 3, 7.5) if is_point else 6,
        markerfacecolor=tuple(marks.colors("fill")[row]),
        markeredgecolor=line,
        markeredgewidth=min(width, 1),
    )
