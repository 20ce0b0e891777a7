"""How results and expression read in a notebook, and as plain text."""

import json
import textwrap
from collections.abc import Iterable
from html import escape

import pandas as pd
import xarray as xr

from dynnetkit.core import notebook
from dynnetkit.core.design.facts import design
from dynnetkit.core.errors import count
from dynnetkit.core.main_table import table

_ROWS, _COLUMNS, _LETTERS = 10, 14, 60


class Dataset(xr.Dataset):
    """An ``xarray.Dataset`` in all but its display, which leads with the finding."""

    __slots__ = ()

    def __repr__(self) -> str:
        lines = [self.attrs.get("finding", ""), *(f"Caution: {c}" for c in _cautions(self))]
        lead = "\n".join(textwrap.fill(line, 100) for line in lines if line)
        return f"{lead}\n\n{super().__repr__()}".lstrip()

    def _repr_html_(self) -> str:
        if "finding" not in self.attrs or not self.data_vars:
            return super()._repr_html_()
        return "".join(
            [
                _lead(self.attrs["finding"]),
                notebook.notes(_cautions(self)),
                table_preview(table(self)),
                _folded("All variables (xarray)", super()._repr_html_()),
            ]
        )


def as_result(dataset: xr.Dataset) -> xr.Dataset:
    """``dataset`` itself, shown as a result from now on."""
    dataset.__class__ = Dataset
    return dataset


def table_preview(frame: pd.DataFrame, rows: int = _ROWS) -> str:
    """The start of a main table as HTML, with a line that says how much is left out."""
    part = frame.iloc[:rows, :_COLUMNS].map(_cell)
    part = part.loc[:, (part != "").any().to_numpy() | part.empty]
    sizes = f"{count(len(frame), 'row')} and {count(frame.shape[1], 'column')}"
    is_whole = len(frame) <= rows and frame.shape[1] <= _COLUMNS
    return (
        f'<div class="{notebook.NO_FORMULAS}" style="overflow-x: auto">'
        f"{part.to_html(index=False, border=0)}</div>"
        f'<p style="opacity: 0.7; font-size: 90%">{"All" if is_whole else "The start of"} {sizes}. '
        "<code>dnk.table(result)</code> gives the whole table.</p>"
    )


def expression_html(data: xr.DataArray) -> str:
    """Expression's size and design over xarray's view. Other arrays get only that view."""
    if not _is_expression(data):
        return data._repr_html_()
    facts = design(data)
    rows = [(fact, getattr(facts, fact) or "none", why) for fact, why in facts.origin.items()]
    frame = pd.DataFrame(rows, columns=["Design", "Value", "How it was settled"])
    return "".join(
        [
            _lead(_size(data)),
            notebook.notes(_cautions(data)),
            f'<div class="{notebook.NO_FORMULAS}">{frame.to_html(index=False, border=0)}</div>',
            _folded("Values and annotations (xarray)", data._repr_html_()),
        ]
    )


def expression_text(data: xr.DataArray) -> str:
    """The same as plain text."""
    return f"{_size(data)}\n{design(data)!r}\n\n{data!r}" if _is_expression(data) else repr(data)


def _is_expression(data: xr.DataArray) -> bool:
    has_dims = data.dims in (("gene", "sample"), ("gene", "sample", "time"))
    return has_dims and data.dtype.kind in "fiu" and data.size > 0


def _size(data: xr.DataArray) -> str:
    size = f"{count(data.sizes['gene'], 'gene')} in {count(data.sizes['sample'], 'sample')}"
    return f"{size} at {count(data.sizes['time'], 'time')}" if "time" in data.dims else size


def _cautions(data: xr.Dataset | xr.DataArray) -> Iterable[str]:
    return json.loads(data.attrs.get("cautions", "[]"))


def _cell(value: object) -> str:
    if isinstance(value, float):
        digits = ".0f" if 100 <= abs(value) < 1e9 else ".3g"
        return "" if pd.isna(value) else format(value, digits)
    text = str(value)  # only lists of genes are cut short
    return textwrap.shorten(text, _LETTERS, placeholder=" …") if ", " in text else text


def _lead(text: str) -> str:
    style = "font-size: 115%; font-weight: 600; margin: 4px 0 8px"
    return f'<p class="{notebook.NO_FORMULAS}" style="{style}">{escape(text)}</p>'


def _folded(title: str, html: str) -> str:
    return f'<details><summary style="cursor: pointer">{title}</summary>{html}</details>'
