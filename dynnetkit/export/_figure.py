"""The kit's figures as SVG, PDF and PNG, drawn by matplotlib so that no browser is needed."""

import io
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import holoviews as hv
import matplotlib as mpl
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure as Sheet
from matplotlib.transforms import Bbox

from dynnetkit.core.errors import InputError, check_choice, check_number
from dynnetkit.export._panel import Panel, natural_height, natural_width
from dynnetkit.io.safe_writing import PathLike, replacing
from dynnetkit.plot._style import GREY, Figure, holoviews_turn

FORMATS = ("svg", "pdf", "png")
_PAGE_WIDTH = 7.0
_LETTERS = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
_SETTINGS: dict[Any, Any] = {
    "svg.fonttype": "none",  # text stays text
    "pdf.fonttype": 42,
    "text.parse_math": False,  # a name may hold dollar signs
    "text.usetex": False,
    "text.hinting": "no_hinting",  # so that text is as wide in print as when it was measured
    # Journals ask for Arial or Helvetica. DejaVu Sans comes with matplotlib, and fills their gaps.
    "font.family": ["sans-serif", "DejaVu Sans"],
    "font.sans-serif": ["Arial", "Liberation Sans", "Helvetica", "DejaVu Sans"],
    "font.size": 7,
    "axes.labelsize": 8,
    "axes.edgecolor": GREY,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    **{f"{axis}tick.major.{name}": 2 for axis in "xy" for name in ("size", "pad")},
    **{f"{axis}tick.major.width": 0.6 for axis in "xy"},
    # Their labels would be formulas, which are switched off.
    "axes.formatter.use_mathtext": False,
    "axes.formatter.useoffset": False,
    "savefig.bbox": "standard",
    "figure.autolayout": False,
    "figure.constrained_layout.use": False,
}
_matplotlib_turn = threading.Lock()  # it reads those settings only from a global


def figure(
    plot: Figure,
    path: PathLike,
    *,
    width: float | None = None,
    height: float | None = None,
    dpi: int = 300,
) -> None:
    """Write a figure from ``dnk.plot`` as SVG, PDF or PNG. No browser is needed.

    Text is fitted to the size: titles wrap, names move apart, and a heatmap shows as many digits
    as its cells have room for. In SVG and PDF it stays editable in a drawing program.

    Parameters
    ----------
    plot : holoviews.Element or holoviews.Overlay or holoviews.Layout
        The figure. Several, as in ``a + b + c``, become panels A, B and C, two in a row;
        ``(a + b + c).cols(3)`` puts three in a row.
    path : str or path
        The file. Its ending chooses the format.
    width : float, optional
        The width in inches. A journal's column is about 3.5, and its page 7. By default 6.4, or
        more for panels and for a heatmap with many numbers.
    height : float, optional
        The height in inches. By default, what suits the figure at that width.
    dpi : int, default 300
        The resolution of a PNG.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> expr = dnk.simulate.coexpression(genes=400, modules=3)
    >>> result = dnk.coexpression.modules(expr, power=4)
    >>> traits = dnk.coexpression.module_traits(result)
    >>> dnk.export.figure(dnk.plot.tree(result) + dnk.plot.module_traits(traits), "figure1.pdf")
    """
    kind = Path(path).suffix.lower().lstrip(".")
    check_choice("The file's ending", kind, FORMATS)
    for name, inches in (("width", width), ("height", height)):
        if inches is not None:
            check_number(name, inches, 2, 50)
    check_number("dpi", dpi, 30, 1200)
    content = figure_bytes(plot, kind, width=width, height=height, dpi=dpi)
    with replacing(path) as draft:
        draft.write_bytes(content)


def figure_bytes(
    plot: Figure,
    kind: str,
    *,
    width: float | None = None,
    height: float | None = None,
    dpi: int = 300,
) -> bytes:
    """The contents of the file that ``figure`` writes."""
    file = io.BytesIO()
    with drawn(plot, width, height) as sheet:
        sheet.savefig(file, format=kind, dpi=dpi)
    return file.getvalue()


@contextmanager
def drawn(plot: Figure, width: float | None, height: float | None) -> Iterator[Sheet]:
    """The finished matplotlib figure, for as long as the kit's settings hold."""
    with holoviews_turn:
        rows = [[hv.render(part, backend="bokeh") for part in row] for row in _rows(plot)]
    is_lettered = isinstance(plot, hv.Layout) and len(plot) > 1
    if width is None:
        width = max(_PAGE_WIDTH, 3 * len(rows[0])) if is_lettered else natural_width(rows[0][0])
    heights = [max(natural_height(model, width / len(row)) for model in row) for row in rows]
    height = height or sum(heights)
    with _matplotlib_turn, mpl.rc_context(_SETTINGS):
        sheet = Sheet((width, height), dpi=72)  # so that a pixel is a point
        FigureCanvasAgg(sheet)
        letters, top = iter(_LETTERS), 72 * height
        for row, share in zip(rows, heights, strict=True):
            wide, tall = 72 * width / len(row), 72 * height * share / sum(heights)
            for place, model in enumerate(row):
                room = Bbox.from_bounds(place * wide, top - tall, wide, tall)
                Panel(sheet, model, room, next(letters) if is_lettered else "")
            top -= tall
        yield sheet


def _rows(plot: Figure) -> list[list[Figure]]:
    parts = list(plot) if isinstance(plot, hv.Layout) else [plot]
    for part in parts or [plot]:
        if not isinstance(part, hv.Element | hv.core.CompositeOverlay):
            raise InputError(f"Give figures from dnk.plot, not a {type(part).__name__}.")
    if len(parts) > len(_LETTERS):
        raise InputError(f"A figure can have {len(_LETTERS)} panels, not {len(parts)}.")
    columns = plot.shape[1] if isinstance(plot, hv.Layout) else 1
    # HoloViews puts up to four in a row unless told otherwise, which a page has no room for.
    if len(parts) > 2 and _has_usual_columns(plot):
        columns = 2
    return [parts[first : first + columns] for first in range(0, len(parts), columns)]


def _has_usual_columns(layout: hv.Layout) -> bool:
    """Whether ``cols`` was left alone. Its setting shows only in the shape of a longer layout."""
    return layout.clone([*layout] * 5).shape[1] == 4
