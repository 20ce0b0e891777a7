"""Text that fits the room it has in the browser, where a figure's size is not known beforehand.

Titles wrap, a heatmap's numbers get shorter as its cells do, and names that would collide appear
as the user zooms in. ``export`` does the same for a printed size. Both know the two kinds of text
by the name of their column.
"""

from typing import Any

from bokeh import models
from bokeh.core.property.vectorization import Field

CELL_TEXT = "cell_text"  # "0.59*\n(5e-14)" may shrink to "0.59*", ".59\n*" and "*"
POINT_NAME = "point_name"  # stands beside its point; the first rows have the right of way
SECOND_LINE_KEY = "Under each number, if it fits, is p. "
SQUARE = "square"

_IS_UNSIZED = "plot.properties.inner_width.is_unset || plot.properties.inner_height.is_unset"
_ONCE_SIZED = f"if ({_IS_UNSIZED}) return"
_SCALES = f"""
if ({_IS_UNSIZED}) return Array.from(xs, () => "")
const wide = plot.inner_width / Math.abs(plot.x_range.end - plot.x_range.start)
const tall = plot.inner_height / Math.abs(plot.y_range.end - plot.y_range.start)
const pen = document.createElement("canvas").getContext("2d")
"""
_CELLS = r"""
pen.font = "7pt helvetica"
const fits = (text) => text.split("\n").every(
    (line, row) => pen.measureText(line).width < wide - 1 && 10.5 * (row + 1) <= tall + 1)
const whole = Array.from(xs), brief = whole.map((text) => text.split("\n")[0])
const short = brief.map((text) => text.replace(/^(-?)0\./, "$1."))
const stacked = short.map((text) => text.replace(" ", "\n").replace(/^([^\n]*)\*$/, "$1\n*"))
return [whole, brief, short, stacked].find((texts) => texts.every(fits))
    ?? brief.map((text) => text.endsWith("*") ? "*" : "")
"""
_NAMES = """
pen.font = "8pt helvetica"
const taken = [], sides = source.data.text_baseline
return Array.from(xs, (text, i) => {
    const x = (source.data[glyph.x.field][i] - plot.x_range.start) * wide
    const y = source.data[glyph.y.field][i] * tall + (sides?.[i] === "top" ? -12 : 12)
    const half = pen.measureText(text).width / 2 + 1
    if (taken.some((t) => Math.abs(t.x - x) < t.half + half && Math.abs(t.y - y) < 11)) return ""
    taken.push({x, y, half})
    return text
})
"""
_WRAP = r"""
const pen = document.createElement("canvas").getContext("2d")
for (const title of titles) {
    pen.font = `${title.text_font_style} ${title.text_font_size} helvetica`
    const lines = []
    for (const word of title.text.match(/\S+(\s[=≤≥<>]\s\S+)*/g) ?? []) {
        const longer = `${lines.at(-1)} ${word}`
        if (lines.length && pen.measureText(longer).width < Math.max(plot.inner_width + 20, 160))
            lines[lines.length - 1] = longer
        else
            lines.push(word)
    }
    if (plot.inner_width) title.setv({text: lines.join("\n")}, {sync: false})
}
"""
_KEEP_SQUARE = """
const {x_range: x, y_range: y, inner_width: wide, inner_height: tall} = plot
if (!wide || !tall) return
const side = Math.min(x.end - x.start, y.end - y.start), unit = side / Math.min(wide, tall)
x.setv({end: x.start + unit * wide}, {sync: false})
y.setv({start: y.end - unit * tall}, {sync: false})
"""


def text_column(glyph: Any) -> str:
    """The column that a text glyph shows; "" for any other glyph."""
    text = glyph.text if isinstance(glyph, models.Text) else ""
    return str(getattr(text, "field", text))


def wrap_titles(figure: models.Plot, titles: list[models.Title]) -> None:
    """Break ``titles`` into lines as wide as the figure."""
    wrap = models.CustomJS(args={"plot": figure, "titles": titles}, code=_ONCE_SIZED + _WRAP)
    figure.js_on_change("inner_width", wrap)
    for title in titles:
        title.js_on_change("text", wrap)


def keep_square(figure: models.Plot) -> None:
    """Give x and y one scale, by leaving room at the right or the foot."""
    figure.tags = [SQUARE]
    _on_resize(figure, models.CustomJS(args={"plot": figure}, code=_ONCE_SIZED + _KEEP_SQUARE))


def fit_labels(figure: models.Plot, made: dict[str, models.CustomJSTransform]) -> None:
    """Fit the cell texts and point names. ``made`` keeps the scripts from one frame to the next."""
    for renderer in figure.renderers:
        glyph, source = getattr(renderer, "glyph", None), getattr(renderer, "data_source", None)
        if (column := text_column(glyph)) not in (CELL_TEXT, POINT_NAME):
            continue
        if renderer.id not in made:
            made[renderer.id] = models.CustomJSTransform(
                args={"plot": figure, "source": source, "glyph": glyph},
                v_func=_SCALES + (_CELLS if column == CELL_TEXT else _NAMES),
            )
            again = models.CustomJS(args={"source": source}, code="source.change.emit()")
            _on_resize(figure, again)
            figure.x_range.js_on_change("end", again)
        glyph.update(  # type: ignore[union-attr]
            text=Field(column, made[renderer.id]),
            padding=8 if column == POINT_NAME else 0,
            text_line_height=1.05,
        )


def _on_resize(figure: models.Plot, callback: models.CustomJS) -> None:
    figure.js_on_change("inner_width", callback)
    figure.js_on_change("inner_height", callback)
