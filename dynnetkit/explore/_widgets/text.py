"""The one way that text reaches a page. Names from users' files must stay text."""

from collections.abc import Callable, Iterable
from html import escape

import pandas as pd
import panel as pn
import xarray as xr

from dynnetkit.core.errors import count
from dynnetkit.core.results import cautions

_STYLE = """
p { margin: 0; font-family: system-ui, Helvetica, Arial, sans-serif; }
.title { font-size: 17px; font-weight: 600; color: white; }
.finding { font-size: 15px; font-weight: 500; line-height: 1.35; }
.note { font-size: 12px; line-height: 1.3; color: #546E7A; overflow-wrap: anywhere; }
.label { font-size: 14px; color: rgba(0, 0, 0, .6); }
.caution, .error { font-size: 12px; padding: 2px 8px; margin-top: 3px; border-left: 3px solid; }
.caution { background: #FFF8E1; border-color: #E69F00; color: #4E3B00; }
.error { background: #FDECEA; border-color: #D55E00; color: #5F2120; font-size: 14px; }
.heading { font-size: 11px; font-weight: 600; letter-spacing: .06em; color: #0072B2;
           text-transform: uppercase; }
.headline { font-size: 26px; font-weight: 600; margin-bottom: 6px; }
.question { font-size: 17px; line-height: 1.35; margin-top: 6px; }
.file { font-size: 12px; font-weight: 600; overflow-wrap: anywhere; }
table { border-collapse: collapse; font: 12px system-ui, Helvetica, Arial, sans-serif;
        margin: 4px 0 12px; }
th, td { text-align: left; padding: 3px 16px 3px 0; border-bottom: 1px solid #ECEFF1;
         overflow-wrap: break-word; max-width: 460px; }
summary { font: 12px system-ui, sans-serif; color: #4E3B00; cursor: pointer; margin-top: 3px; }
pre { font-size: 12px; background: #F5F7F8; padding: 12px; margin: 0; overflow-x: auto; }
"""
_CAUTIONS_IN_VIEW = 2
# A server replaces this, since advice that names Python is of no use to its visitors.
reword_advice: Callable[[str], str] = str


def markup(kind: str, *texts: object) -> str:
    """Each text escaped into a paragraph: a "finding", "note", "caution", "error" or "heading"."""
    reword = reword_advice if kind in ("caution", "error") else str
    return "".join(f'<p class="{kind}">{escape(reword(str(text)))}</p>' for text in texts if text)


def summary(findings: Iterable[str], doubts: Iterable[str] = (), kind: str = "finding") -> str:
    """Findings on one line, over their distinct cautions. Beyond the first few, these fold away."""
    distinct = list(dict.fromkeys(doubts))
    shown = markup(kind, " ".join(findings)) + markup("caution", *distinct[:_CAUTIONS_IN_VIEW])
    if not (rest := distinct[_CAUTIONS_IN_VIEW:]):
        return shown
    more = f"<summary>{count(len(rest), 'more caution')}</summary>"
    return f"{shown}<details>{more}{markup('caution', *rest)}</details>"


def headline(*results: xr.Dataset | None, kind: str = "finding") -> str:
    """The ``summary`` of those ``results`` that there are."""
    known = [result for result in results if result is not None]
    doubts = [caution for result in known for caution in cautions(result)]
    return summary([result.attrs["finding"] for result in known], doubts, kind)


def caption(data: xr.DataArray) -> str:
    """The data's source and size, as plain text."""
    size = " × ".join(count(length, str(dim)) for dim, length in data.sizes.items())
    return " · ".join(filter(None, [data.attrs.get("source"), size]))


def code_block(code: str) -> str:
    """Source code, escaped."""
    return f"<pre>{escape(code)}</pre>"


def grid(table: pd.DataFrame, *, header: bool = True) -> str:
    """A small table whose cells and column names are escaped."""

    def row(tag: str, cells: Iterable[object]) -> str:
        return f"<tr>{''.join(f'<{tag}>{escape(str(cell))}</{tag}>' for cell in cells)}</tr>"

    rows = [row("td", cells) for cells in table.to_numpy()]
    if header:
        rows.insert(0, row("th", table.columns))
    return f"<table>{''.join(rows)}</table>"


def text_pane(html: str = "", **options: object) -> pn.pane.HTML:
    """A pane for what the functions above return, and for nothing else."""
    defaults = {"sizing_mode": "stretch_width", "margin": (2, 10), "disable_math": True}
    return pn.pane.HTML(html, stylesheets=[_STYLE], **defaults | options)
