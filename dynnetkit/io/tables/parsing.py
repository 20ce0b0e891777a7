"""pandas' C parser, given a large regular file on threads, and any other as checked rows."""

import io
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice, pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from dynnetkit.core.errors import InputError
from dynnetkit.core.memory import require_memory
from dynnetkit.core.work import run_blocks
from dynnetkit.io.source import Source
from dynnetkit.io.tables.numerals import Numerals
from dynnetkit.io.tables.rows import Row, clean

_BATCH_CELLS, _LARGE_FILE, _TAIL = 1 << 21, 1 << 22, 1 << 12
# pandas 2 can miss a float's last digit unless asked not to, which is several times slower.
_EXACTLY = {"float_precision": "round_trip"} if pd.__version__.startswith("2.") else {}
_MOST_EXACT_CELLS = 1 << 18
_PARSER_ERRORS = (ValueError, IndexError, OverflowError)
Batch = tuple[np.ndarray, pd.DataFrame]


@dataclass(frozen=True)
class Parser:
    """Parses rows of ``width`` cells, keeping the columns ``kept`` as they were written."""

    source: Source
    width: int
    kept: set[int]
    numerals: Numerals

    def frames(self, head: list[Row], rest: Iterator[Row], is_whole_file: bool) -> list[Batch]:
        """The rows' line numbers and cells, in one piece or several."""
        size, name = self.source.file.stat().st_size, self.source.name
        row_bytes = sum(len(row.text) for row in head) / len(head)
        needed = 20 * self.width * size / row_bytes
        require_memory(needed, f"Reading {name}", "Give it fewer genes or samples.")
        is_large = is_whole_file and size > _LARGE_FILE and len(self.kept) < self.width
        if is_large and (pieces := self._unchecked(head[0], row_bytes)):
            return pieces
        rows = chain(head, rest)
        batches = iter(lambda: list(islice(rows, self._batch_rows)), [])
        return [(np.array([row.line for row in batch]), self._batch(batch)) for batch in batches]

    @property
    def _batch_rows(self) -> int:
        return min(max(_BATCH_CELLS // self.width, 256), 100_000)

    def _read(self, content: bytes, separator: str, **options: Any) -> pd.DataFrame:
        if len(self.kept) == self.width:
            options["dtype"] = object
        else:
            # Types and marks for each column apart are slow. So the marks hold for all, and a
            # space, which is stripped later, hides the kept cells from them.
            options["converters"] = dict.fromkeys(self.kept, " {}".format)
            options["na_values"] = self.numerals.missing
        return pd.read_csv(
            io.BytesIO(content),
            sep=separator,
            header=None,
            low_memory=False,
            keep_default_na=False,
            decimal=self.numerals.decimal,
            skipinitialspace=b" " in content,  # it slows pandas down
            skip_blank_lines=False,
            **options,
        )

    def _batch(self, batch: list[Row]) -> pd.DataFrame:
        name = self.source.name
        try:
            frame = self._read(
                "".join(row.text for row in batch).encode(),
                batch[0].separator,
                **(_EXACTLY if len(batch) * self.width <= _MOST_EXACT_CELLS else {}),
            )
        except _PARSER_ERRORS as error:
            raise InputError(f"{name} cannot be read as a table: {error}") from error
        if frame.shape != (len(batch), self.width):
            raise InputError(f"{name} has misplaced quotation marks after row {batch[0].line}.")
        return frame

    def _unchecked(self, first: Row, row_bytes: float) -> list[Batch]:
        """The file from row ``first`` on; nothing if it is irregular, as the rows will show."""
        if self.source.encoding.startswith(
            ("utf-16", "utf-32")
        ):  # its lines cannot be found among its bytes
            return []
        parts = _whole_lines(self.source.file, first.line, round(row_bytes * self._batch_rows))
        try:
            parse = partial(self._regular, first.separator)
            pieces = run_blocks(parse, parts, f"Reading {self.source.name}")
        except _PARSER_ERRORS:
            return []
        if not pieces or clean(pieces[0].iloc[0, 0]) != first.cells()[0]:
            return []
        ends = first.line + np.cumsum([len(piece) for piece in pieces])
        return [(np.arange(end - len(p), end), p) for end, p in zip(ends, pieces, strict=True)]

    def _regular(self, separator: str, part: tuple[int, int]) -> pd.DataFrame:
        """The rows between two places in the file; a ``ValueError`` unless all are whole."""
        with self.source.file.open("rb") as stream:
            stream.seek(part[0])
            content = stream.read(part[1] - part[0])
        frame = self._read(content, separator, encoding=self.source.encoding)
        text = frame.reindex(columns=sorted(self.kept)).to_numpy(object, na_value="")
        # pandas fills up short rows in silence, so the separators are counted.
        expected = len(frame) * (self.width - 1) + "".join(text.ravel()).count(separator)
        found = np.count_nonzero(np.frombuffer(content, np.uint8) == ord(separator))
        if frame.shape[1] != self.width or not all(map(str.strip, text[:, 0])) or found != expected:
            raise ValueError("irregular rows")
        return frame


def _whole_lines(file: Path, first_line: int, size: int) -> list[tuple[int, int]]:
    """Cut the bytes from ``first_line`` to the last that is not blank, at line ends."""
    with file.open("rb") as stream:
        cuts = [sum(map(len, islice(stream, first_line - 1)))]
        end = stream.seek(max(file.stat().st_size - _TAIL, 0)) + len(stream.read().rstrip(b"\r\n"))
        while cuts[-1] < end:
            cuts.append(min(stream.seek(cuts[-1] + size) + len(stream.readline()), end))
    return list(pairwise(cuts))
