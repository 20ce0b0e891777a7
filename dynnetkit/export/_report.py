"""One HTML file that holds findings, figures, cautions, parameters and citations."""

import json
from base64 import b64encode
from collections.abc import Iterable, Mapping
from html import escape
from typing import Any

import xarray as xr

from dynnetkit.core.errors import InputError
from dynnetkit.core.results import cautions, parameters
from dynnetkit.export._catalogue import entry_for
from dynnetkit.export._figure import figure_bytes
from dynnetkit.io.safe_writing import PathLike, replacing
from dynnetkit.plot._style import Figure, holoviews_turn

_HEAD = """<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
      content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<style>
body { font: 15px/1.45 system-ui, Helvetica, Arial, sans-serif; color: #263238;
       max-width: 1100px; margin: 2em auto; padding: 0 1em; }
h2 { color: #0072B2; border-bottom: 1px solid #CFD8DC; margin-top: 1.6em; }
.finding { font-size: 18px; font-weight: 500; }
.caution { background: #FFF8E1; border-left: 3px solid #E69F00; padding: 4px 10px; margin: 4px 0; }
.figures { display: grid; grid-template-columns: repeat(auto-fill, minmax(440px, 1fr)); gap: 20px; }
.figures img { width: 100%; break-inside: avoid; }
dl { display: grid; grid-template-columns: repeat(auto-fill, minmax(250px, 1fr)); font-size: 13px; }
dl div { overflow-wrap: anywhere; padding-right: 1em; }
dt, dd { display: inline; margin: 0 .4em 0 0; } dt, footer { color: #546E7A; }
pre { background: #F5F7F8; padding: 12px; overflow-x: auto; font-size: 13px; }
</style>
"""


def report(
    results: xr.Dataset | Iterable[xr.Dataset],
    path: PathLike,
    *,
    title: str = "dynnetkit report",
    figures: Mapping[str, Figure] | None = None,
    code: str = "",
) -> None:
    """Write results as one HTML report, which needs no other file and no network.

    Each result brings its finding, cautions, usual figures, parameters and citations.

    Parameters
    ----------
    results : xarray.Dataset or list of xarray.Dataset
        One result, or several.
    path : str or path
        The file.
    title : str, default "dynnetkit report"
        The report's title.
    figures : dict, optional
        Figures by caption, to show in place of the usual ones.
    code : str, optional
        Python to include.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> expr = dnk.simulate.coexpression(genes=400, modules=3)
    >>> result = dnk.coexpression.modules(expr, power=4)
    >>> dnk.report([result, dnk.coexpression.module_traits(result)], "report.html")
    """
    listed = _checked(results)
    references = [text for result in listed for text in entry_for(result).references]
    parts = [
        _HEAD,
        _tag("title", title) + _tag("h1", title),
        *dict.fromkeys(_data(result) for result in listed),
        *(_section(result, with_figures=figures is None) for result in listed),
        _tag("h2", "Figures") + _gallery(figures) if figures else "",
        _tag("h2", "Python") + _tag("pre", code) if code else "",
        _tag("h2", "References") + _list("ul", dict.fromkeys(references)) if references else "",
        _tag("footer", f"Made with dynnetkit {listed[0].attrs.get('dynnetkit_version', '')}."),
        "</html>\n",
    ]
    with replacing(path) as draft:
        draft.write_text("\n".join(parts), "utf-8")


def _checked(results: Any) -> list[xr.Dataset]:
    is_many = isinstance(results, Iterable) and not isinstance(results, xr.Dataset | xr.DataArray)
    listed = list(results) if is_many else [results]
    if not listed or not all(isinstance(r, xr.Dataset) and "method" in r.attrs for r in listed):
        raise InputError("report takes the result of an analysis, or a list of results.")
    return listed


def _data(result: xr.Dataset) -> str:
    about = [result.attrs.get(name) for name in ("source", "citation")]
    steps = json.loads(result.attrs.get("preprocessing", "[]"))
    return "".join(_tag("p", text) for text in about if text) + _list("ol", steps)


def _section(result: xr.Dataset, with_figures: bool) -> str:
    entry = entry_for(result)
    with holoviews_turn:
        figures = {name: draw(result) for name, draw in entry.figures.items() if with_figures}
    settings = {"function": f"dnk.{result.attrs['method']}", **parameters(result)}
    settings |= {"seed": result.attrs["seed"]} if "seed" in result.attrs else {}
    rows = (f"<div>{_tag('dt', name)}{_tag('dd', value)}</div>" for name, value in settings.items())
    return "\n".join(
        [
            _tag("h2", entry.title),
            _tag("p", result.attrs.get("finding", ""), "finding"),
            *(_tag("p", caution, "caution") for caution in cautions(result)),
            _gallery(figures),
            f"<dl>{''.join(rows)}</dl>",
        ]
    )


def _gallery(figures: Mapping[str, Figure]) -> str:
    images = (
        f'<img alt="{escape(caption)}" src="data:image/svg+xml;base64,'
        f'{b64encode(figure_bytes(figure, "svg")).decode()}">'
        for caption, figure in figures.items()
    )
    return f'<div class="figures">{"".join(images)}</div>'


def _list(tag: str, items: Iterable[str]) -> str:
    inside = "".join(_tag("li", item) for item in items)
    return f"<{tag}>{inside}</{tag}>" if inside else ""


def _tag(name: str, text: object, kind: str = "") -> str:
    """All text enters the report here, escaped."""
    attribute = f' class="{kind}"' if kind else ""
    return f"<{name}{attribute}>{escape(str(text))}</{name}>"
