"""Draw the marks of a Bokeh figure on matplotlib axes.

HoloViews has by then turned every option into a property of a glyph, so the translation is one
short function for each kind of glyph.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from bokeh import models
from bokeh.core.property.vectorization import Field, Value
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colors import ListedColormap, LogNorm, Normalize, to_rgba_array

from dynnetkit.core.errors import InputError
from dynnetkit.plot._style import NO_BREAK

POINTS_PER_PIXEL = 0.75
_MOST_SHAPES = 4000  # more points or cells than this become a picture inside an SVG or PDF
MARKERS = {
    **{"square": "s", "triangle": "^", "inverted_triangle": "v", "diamond": "d", "hex": "H"},
    **{"star": "*", "plus": "P", "cross": "P", "x": "X", "asterisk": "*", "dash": "_"},
}
_BASELINES = {"middle": "center", "alphabetic": "baseline", "top": "top", "bottom": "bottom"}


class Marks:
    """A Bokeh glyph or annotation whose properties read as one value for each mark."""

    def __init__(self, model: Any, data: dict[str, Any] | None = None) -> None:
        self.model, self.data = model, data or {}
        self.count = len(next(iter(self.data.values()), [None]))
        self._properties = model.properties_with_values()

    def __getitem__(self, name: str) -> Any:
        spec = self._properties[name]
        if not isinstance(spec, Field):
            return [spec.value if isinstance(spec, Value) else spec] * self.count
        column, transform = self.data[spec.field], spec.transform
        if isinstance(transform, models.CategoricalColorMapper):
            palette = dict(zip(transform.factors, transform.palette, strict=False))
            return [palette.get(level, transform.nan_color) for level in column]
        if isinstance(transform, models.ColorMapper):
            return color_scale(transform).to_rgba(np.asarray(column, float))
        if isinstance(transform, models.Dodge):
            return np.asarray(column, float) + transform.value
        return column

    def numbers(self, *names: str) -> np.ndarray:
        return np.array([self[name] for name in names], float)

    def colors(self, part: str) -> np.ndarray:
        """The colours of the "line", "fill" or "text", with its transparency."""
        colors = _rgba(self[f"{part}_color"])
        colors[:, 3] *= self.numbers(f"{part}_alpha")[0]
        return colors

    def outline(self) -> dict[str, Any]:
        """How lines are drawn, in the words of a matplotlib collection."""
        widths = POINTS_PER_PIXEL * self.numbers("line_width")[0]
        dashes = ["dashed" if len(d) and d != "solid" else "solid" for d in self["line_dash"]]
        style = dashes if len(set(dashes)) > 1 and widths.all() else dashes[0]
        return {"edgecolors": self.colors("line"), "linewidths": widths, "linestyles": style}


def _rgba(colors: Any) -> np.ndarray:
    if isinstance(colors, np.ndarray) and colors.ndim == 2:
        return colors
    return to_rgba_array([_css(color) for color in colors])


def _css(color: str | None) -> Any:
    if color is None or color in ("", "transparent"):
        return "none"
    if color.startswith("rgb"):
        red, green, blue, *alpha = map(float, color.strip("rgba()").split(","))
        return red / 255, green / 255, blue / 255, *alpha
    return color


def color_scale(mapper: models.ContinuousColorMapper) -> ScalarMappable:
    """The same map from numbers to colours."""
    colors = ListedColormap(_rgba(mapper.palette)).with_extremes(bad=_css(mapper.nan_color))
    norm = LogNorm if isinstance(mapper, models.LogColorMapper) else Normalize
    return ScalarMappable(norm(mapper.low, mapper.high), colors)


def plain(text: object) -> str:
    """Text without what kept Bokeh from reading it as a formula."""
    return str(getattr(text, "text", text) or "").replace(NO_BREAK, "")


def points(font_size: str) -> float:
    """A CSS font size in points."""
    return float(font_size[:-2]) * (POINTS_PER_PIXEL if font_size.endswith("px") else 1)


def _lines(axes: Axes, marks: Marks, lines: Any, **options: Any) -> None:
    axes.add_collection(LineCollection(lines, **marks.outline(), **options), autolim=False)


def _shapes(axes: Axes, marks: Marks, shapes: Any, **options: Any) -> None:
    looks: dict[str, Any] = marks.outline() | {"facecolors": marks.colors("fill")}
    axes.add_collection(PolyCollection(shapes, **looks, **options), autolim=False)


def _line(axes: Axes, marks: Marks) -> None:
    x, y = marks.numbers("x", "y")
    if isinstance(marks.model, models.Step):
        turn = {"before": x[:-1], "center": (x[:-1] + x[1:]) / 2, "after": x[1:]}[marks.model.mode]
        x, y = np.concatenate([x[:1], turn.repeat(2), x[-1:]]), y.repeat(2)
    _lines(axes, Marks(marks.model), [np.column_stack([x, y])])


def _many_lines(axes: Axes, marks: Marks) -> None:
    _lines(axes, marks, [np.column_stack(xy) for xy in zip(marks["xs"], marks["ys"], strict=True)])


def _segments(axes: Axes, marks: Marks) -> None:
    _lines(axes, marks, marks.numbers("x0", "y0", "x1", "y1").T.reshape(-1, 2, 2))


def _span(axes: Axes, marks: Marks) -> None:
    at = marks.model.location
    if marks.model.dimension == "width":
        _lines(axes, marks, [[(0, at), (1, at)]], transform=axes.get_yaxis_transform())
    else:
        _lines(axes, marks, [[(at, 0), (at, 1)]], transform=axes.get_xaxis_transform())


def _patch(axes: Axes, marks: Marks) -> None:
    corners = marks.numbers("x", "y").T
    pieces = np.split(corners, np.flatnonzero(np.isnan(corners).any(axis=1)))
    _shapes(axes, Marks(marks.model), [piece[~np.isnan(piece).any(axis=1)] for piece in pieces])


def _patches(axes: Axes, marks: Marks) -> None:
    _shapes(axes, marks, [np.column_stack(xy) for xy in zip(marks["xs"], marks["ys"], strict=True)])


def _polygons(axes: Axes, marks: Marks) -> None:
    """Each mark's first polygon, without holes."""
    rings = zip(marks["xs"], marks["ys"], strict=True)
    _shapes(axes, marks, [np.column_stack([xs[0][0], ys[0][0]]) for xs, ys in rings])


def _quads(axes: Axes, marks: Marks) -> None:
    corners = marks.numbers("left", "bottom", "right", "bottom", "right", "top", "left", "top")
    _shapes(axes, marks, corners.T.reshape(-1, 4, 2))


def _box(axes: Axes, marks: Marks) -> None:
    sides = (marks.model.left, marks.model.right, marks.model.bottom, marks.model.top)
    left, right, bottom, top = (
        side if isinstance(side, int | float | np.number) else edge
        for side, edge in zip(sides, (*axes.get_xlim(), *axes.get_ylim()), strict=True)
    )
    _shapes(axes, marks, [[(left, bottom), (right, bottom), (right, top), (left, top)]])


def _scatter(axes: Axes, marks: Marks) -> None:
    x, y, size, width = marks.numbers("x", "y", "size", "line_width")
    fill, line, markers = marks.colors("fill"), marks.colors("line"), np.array(marks["marker"])
    is_seen = (fill[:, 3] > 0) | (line[:, 3] > 0)  # others are only there to be hovered over
    is_seen &= np.isfinite(x + y)  # and these only for the legend
    for marker in np.unique(markers[is_seen]):
        these = is_seen & (markers == marker)
        axes.scatter(
            x[these],
            y[these],
            (POINTS_PER_PIXEL * size[these]) ** 2,
            marker=MARKERS.get(marker, "o"),
            facecolors=fill[these],
            edgecolors=line[these],
            linewidths=POINTS_PER_PIXEL * width[these],
            rasterized=these.sum() > _MOST_SHAPES,
        )


def _image(axes: Axes, marks: Marks) -> None:
    for pixels, (x, y, width, height) in zip(
        marks["image"], marks.numbers("x", "y", "dw", "dh").T, strict=True
    ):
        if isinstance(marks.model, models.Image):
            colors = color_scale(marks.model.color_mapper).to_rgba(pixels, bytes=True)
        else:
            colors = np.ascontiguousarray(pixels).view(np.uint8).reshape(*pixels.shape, 4)
        rows, columns = pixels.shape[:2]
        if rows * columns <= _MOST_SHAPES and columns <= 100:  # viewers would blur so few pixels
            edges = np.linspace(x, x + width, columns + 1), np.linspace(y, y + height, rows + 1)
            axes.pcolormesh(*edges, colors, edgecolors="face", linewidth=0.1)
        else:
            extent = (x, x + width, y, y + height)
            axes.imshow(colors, origin="lower", extent=extent, aspect="auto", interpolation="none")


def _text(axes: Axes, marks: Marks) -> None:
    names = ("text", "text_font_size", "text_align", "text_baseline", "text_font_style")
    for (x, y, angle), color, text, size, align, baseline, style in zip(
        marks.numbers("x", "y", "angle").T,
        marks.colors("text"),
        *(marks[name] for name in names),
        strict=True,
    ):
        is_inside = all(
            min(ends) <= at <= max(ends)
            for at, ends in ((x, axes.get_xlim()), (y, axes.get_ylim()))
        )
        if str(text) and is_inside:
            axes.text(
                x,
                y,
                plain(text),
                color=color,
                size=points(size),
                ha=align,
                va=_BASELINES.get(baseline, "baseline"),
                weight="bold" if "bold" in style else "normal",
                style="italic" if "italic" in style else "normal",
                rotation=np.degrees(angle),
                rotation_mode="anchor",
                linespacing=1.05,
            )


_DRAWERS: dict[type, Callable[[Axes, Marks], None]] = {
    models.BoxAnnotation: _box,
    models.Image: _image,
    models.ImageRGBA: _image,
    models.Line: _line,
    models.MultiLine: _many_lines,
    models.MultiPolygons: _polygons,
    models.Patch: _patch,
    models.Patches: _patches,
    models.Quad: _quads,
    models.Scatter: _scatter,
    models.Segment: _segments,
    models.Span: _span,
    models.Step: _line,
    models.Text: _text,
}


def draw(axes: Axes, marks: Marks) -> None:
    """Add ``marks`` to ``axes``."""
    if (kind := type(marks.model)) not in _DRAWERS:
        raise InputError(
            f"A figure with {kind.__name__} marks cannot be exported. Try holoviews.save."
        )
    if marks.count:
        _DRAWERS[kind](axes, marks)
