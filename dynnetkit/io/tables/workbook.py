"""Spreadsheets become tab-separated text, and then take the same path as any table."""

import csv
import re
import zipfile
from dataclasses import replace

from dynnetkit.core.data import label
from dynnetkit.core.errors import InputError, some
from dynnetkit.core.memory import require_memory
from dynnetkit.io.source import Source

_OLD_EXCEL = b"\xd0\xcf\x11\xe0"
_BYTES_PER_CELL = 80


def as_text(source: Source, sheet: str | None = None) -> Source:
    """A workbook's ``sheet``, by default the first with cells. Other files pass through."""
    if not source.is_workbook and not source.start().startswith(_OLD_EXCEL):
        return source
    from python_calamine import CalamineError, CalamineWorkbook

    _check_extent(source)
    try:
        with source.file.open("rb") as stream:
            book = CalamineWorkbook.from_filelike(stream)
        if sheet is not None and sheet not in book.sheet_names:
            raise InputError(f"{source.name} has no sheet {sheet!r}: {some(book.sheet_names)}.")
        names = book.sheet_names if sheet is None else [sheet]
        pages = (book.get_sheet_by_name(name, load_merged_cells=False) for name in names)
        filled = [page for page in pages if page.height]
        rows = filled[0].to_python(skip_empty_area=False) if filled else []
    except CalamineError as error:
        raise InputError(f"{source.name} is a damaged workbook: {error}.") from error
    if len(filled) > 1:
        source.cautions.append(
            f"{source.name} has the sheets {some(page.name for page in filled)}. "
            "The first was read; choose another with name=."
        )
    file = source.scratch()
    with file.open("w", encoding="utf-8", newline="") as stream:
        csv.writer(stream, delimiter="\t").writerows(map(label, row) for row in rows)
    return replace(source, file=file, is_workbook=False)


def _check_extent(source: Source) -> None:
    """One stray cell in a far corner makes a sheet of billions of empty cells."""
    if not source.is_workbook:
        return
    with zipfile.ZipFile(source.file) as archive:
        for name in archive.namelist():
            with archive.open(name) as stream:
                corner = re.search(rb'<dimension ref="\w+:([A-Z]+)(\d+)"', stream.read(4096))
            if corner:
                columns = sum((c - 64) * 26**i for i, c in enumerate(reversed(corner[1])))
                require_memory(
                    _BYTES_PER_CELL * columns * int(corner[2]),
                    f"{source.name}, which reaches to cell {(corner[1] + corner[2]).decode()},",
                    "Save the table as CSV.",
                )
