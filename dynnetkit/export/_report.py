"""One HTML file that holds findings, figures, tables, methods and citations."""

import re
from base64 import b64encode
from collections.abc import Iterable, Iterator, Mapping
from html import escape
from typing import Any

import xarray as xr

from dynnetkit.core.display import table_preview
from dynnetkit.core.errors import InputError
from dynnetkit.core.main_table import table
from dynnetkit.core.results import cautions, parameters
from dynnetkit.export._catalogue import entry_for
from dynnetkit.export._figure import figure_bytes
from dynnetkit.export._methods import methods_paragraph
from dynnetkit.io.safe_writing import PathLike, replacing
from dynnetkit.plot._style import Figure, holoviews_turn

_WIDEST_HALF = 480  # in points; a wider figure gets a row to itself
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
.figures .wide { grid-column: 1 / -1; } .figures .wide img { max-height: 90vh; }
table { border-collapse: collapse; font-size: 13px; margin-top: 1em; }
th, td { padding: 2px 10px; text-align: right; border-bottom: 1px solid #ECEFF1; }
summary { cursor: pointer; color: #546E7A; } li { margin: .3em 0; }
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

    It opens with the findings. Each result then has its cautions, usual figures and the start of
    its main table, with its parameters folded away. A methods paragraph and the references end it.

    Parameters
    ----------
    results : xarray.Dataset or list of xarray.Dataset
        One result, or several.
    path : str or path
        The file.
    title : str, default "dynnetkit report"
        The report's title.
    figures : dict, optional
        Figures by caption, to show in place of the usual ones. One whose title is that of a
        result's usual figure stands beside that result.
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
    references += [result.attrs["citation"] for result in listed if result.attrs.get("citation")]
    with holoviews_turn:
        usual = [_usual_figures(result, figures) for result in listed]
    placed = {caption for own in usual for caption in own}
    others = {caption: each for caption, each in (figures or {}).items() if caption not in placed}
    findings = [result.attrs["finding"] for result in listed if "finding" in result.attrs]
    parts = [
        _HEAD,
        _tag("title", title) + _tag("h1", title),
        f'<div class="finding">{_list("ol", findings)}</div>' if len(listed) > 1 else "",
        *_sections(listed, usual),
        _tag("h2", "More figures" if placed else "Figures") + _gallery(others) if others else "",
        _tag("h2", "Methods") + _tag("p", methods_paragraph(listed)),
        _tag("h2", "Python") + _folded("Code", _tag("pre", code)) if code else "",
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


def _usual_figures(result: xr.Dataset, given: Mapping[str, Figure] | None) -> dict[str, Figure]:
    """The result's own figures; or, of those ``given``, the ones that are titled as they are."""
    own = {caption: draw(result) for caption, draw in entry_for(result).figures.items()}
    if given is None:
        return own
    titles = {_title(figure) for figure in own.values()} - {None}
    return {caption: figure for caption, figure in given.items() if _title(figure) in titles}


def _title(figure: Figure) -> str | None:
    return (
        figure.opts.get("plot", backend="bokeh").kwargs.get("title")
        if hasattr(figure, "opts")
        else None
    )


def _sections(results: list[xr.Dataset], figures: list[dict[str, Figure]]) -> Iterator[str]:
    """Each result's part of the report. A caution that several share stands with the first."""
    told: set[str] = set()
    for result, own in zip(results, figures, strict=True):
        settings = {"function": f"dnk.{result.attrs['method']}", **parameters(result)}
        settings |= {"seed": result.attrs["seed"]} if "seed" in result.attrs else {}
        rows = (f"<div>{_tag('dt', k)}{_tag('dd', value)}</div>" for k, value in settings.items())
        yield _tag("h2", entry_for(result).title)
        yield _tag("p", result.attrs.get("finding", ""), "finding")
        yield from (_tag("p", text, "caution") for text in cautions(result) if text not in told)
        yield _gallery(own)
        yield table_preview(table(result)) if result.data_vars else ""
        yield _folded("Parameters", f"<dl>{''.join(rows)}</dl>")
        told.update(cautions(result))


def _gallery(figures: Mapping[str, Figure]) -> str:
    images = []
    for caption, figure in figures.items():
        svg = figure_bytes(figure, "svg", dpi=150)
        points = float(re.findall(rb'width="([\d.]+)pt"', svg[:2000])[0])
        kind = ' class="wide"' if points > _WIDEST_HALF else ""
        source = f"data:image/svg+xml;base64,{b64encode(svg).decode()}"
        images.append(f'<div{kind}><img alt="{escape(caption)}" src="{source}"></div>')
    return f'<div class="figures">{"".join(images)}</div>'


def _folded(title: str, html: str) -> str:
    return f"<details><summary>{title}</summary>{html}</details>"


def _list(tag: str, items: Iterable[str]) -> str:
    inside = "".join(_tag("li", item) for item in items)
    return f"<{tag}>{inside}</{tag}>" if inside else ""


def _tag(name: str, text: object, kind: str = "") -> str:
    """All text enters the report here, escaped."""
    attribute = f' class="{kind}"' if kind else ""
    return f"<{name}{attribute}>{escape(str(text))}</{name}>"
