"""R's saved values as arrays and data frames.

rdata parses the file. Only what is asked for is converted, so the functions and unevaluated code
that Bioconductor's objects carry do no harm.
"""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from dynnetkit.core.errors import Cancelled, InputError
from dynnetkit.core.memory import require_memory
from dynnetkit.io.source import Source

_LATIN_1 = 4  # a flag of R's strings
_VECTORS = ("LGL", "INT", "REAL", "STR")
_BYTES_PER_CELL = 32


class RValue:
    """One value. Whatever is absent is NULL, as in R, so ``value["a"]["b"]`` never fails."""

    def __init__(self, parsed: Any = None) -> None:
        self._parsed = parsed and (parsed.referenced_object or parsed)
        self.kind = self._parsed.info.type.name if parsed else "NILVALUE"

    def __bool__(self) -> bool:
        return self.kind not in ("NILVALUE", "SYM")  # a slot that is NULL holds a symbol

    def __getitem__(self, name: str) -> "RValue":
        """An attribute or S4 slot, or else an element of a list or environment."""
        if name in self._attributes:
            return self._attributes[name]
        return next((part for key, part in self.parts() if key == name), RValue())

    @cached_property
    def _attributes(self) -> dict[str, "RValue"]:
        return dict(RValue(self._parsed and self._parsed.attributes).parts())

    @cached_property
    def classes(self) -> set[str]:
        """The names of its class."""
        return set(self._attributes.get("class", RValue()).names())

    def parts(self) -> list[tuple[str, "RValue"]]:
        """The elements of a list or an environment, or the slots of an S4 object, by name."""
        if self.kind == "S4":
            return list(self._attributes.items())
        if self.kind == "VEC":
            names = self._attributes.get("names", RValue()).names()
            values = self._parsed.value
            return list(zip(names or [""] * len(values), map(RValue, values), strict=True))
        if self.kind == "ENV":
            table = RValue(self._parsed.value.hash_table).parts()
            chains = [RValue(self._parsed.value.frame), *(chain for _, chain in table)]
            return [part for chain in chains for part in chain.parts()]
        pairs, link = [], self
        while link.kind == "LIST":
            tag = RValue(link._parsed.tag)._parsed
            value, link = map(RValue, link._parsed.value)
            pairs.append(((_text(tag.value) or "") if tag else "", value))
        return pairs

    def names(self) -> list[str]:
        """A vector as text; nothing if it is not a vector."""
        cells = self.vector()
        return [] if cells is None else ["NA" if c is None else str(c) for c in cells.tolist()]

    def vector(self) -> np.ndarray | None:
        """Numbers, with NaN for NA; or text, a factor's labels or truth values, with None."""
        if self.kind == "S4" and "Rle" in self.classes:
            return np.repeat(self["values"].vector(), self["lengths"].vector())  # type: ignore[arg-type]
        if self.kind not in _VECTORS:
            return None
        values = self._parsed.value
        if self.kind == "STR":
            return np.array([_text(cell) for cell in values], object)
        if self["levels"]:
            return np.array([None, *self["levels"].names()], object)[np.ma.filled(values, 0)]
        if not np.ma.is_masked(values):
            return np.asarray(values)
        if self.kind == "LGL":
            return np.where(values.mask, np.array(None), values.data)
        return values.astype(float).filled(np.nan)

    @property
    def is_matrix(self) -> bool:
        """Whether it is one of R's own matrices, or a matrix of numbers of the package Matrix."""
        is_own = self.kind in _VECTORS and len(self["dim"].names()) == 2
        return is_own or bool(self.classes & {"dgCMatrix", "dgRMatrix", "dgTMatrix", "dgeMatrix"})

    @property
    def dimnames(self) -> list[list[str]]:
        """A matrix's names of rows and of columns; either list may be empty."""
        saved = self["dimnames"] or self["Dimnames"]
        return [part.names() for _, part in saved.parts()] or [[], []]

    def matrix(self) -> pd.DataFrame:
        """A matrix under its names; rows or columns without any are numbered from 1, as in R."""
        shape = tuple(map(int, (self["dim"] or self["Dim"]).names()))
        needed = _BYTES_PER_CELL * shape[0] * shape[1]
        require_memory(needed, "The matrix", "In R, keep fewer genes, or sum cells into samples.")
        cells: Any = (self["x"] if self.kind == "S4" else self).vector()
        row, column, starts = (self[slot].vector() for slot in "ijp")
        if row is None and column is None:
            values = cells.reshape(shape, order="F")
        elif starts is None:
            values = sparse.coo_array((cells, (row, column)), shape).toarray()
        else:
            layout = sparse.csr_array if row is None else sparse.csc_array
            packed = layout((cells, column if row is None else row, starts), shape)
            packed.check_format()  # scipy would follow a damaged index out of its memory
            values = packed.toarray()
        rows, columns = map(named_or_numbered, self.dimnames, shape)
        return pd.DataFrame(values, rows, columns)

    def frame(self) -> pd.DataFrame | None:
        """A data frame of R or Bioconductor, without its columns of lists or matrices."""
        if self.classes & {"DFrame", "DataFrame", "DESeqResults"}:
            parts, rows = self["listData"].parts(), self["rownames"].names()
            size = int(self["nrows"].names()[0])
        elif "data.frame" in self.classes:
            parts, rows = self.parts(), self["row.names"].names()
            is_numbered = self["row.names"].kind == "INT" and rows[:1] == ["nan"]  # as c(NA, -n)
            size, rows = (abs(int(float(rows[1]))), []) if is_numbered else (len(rows), rows)
        else:
            return None
        vectors = ((name, part.vector()) for name, part in parts)
        kept = [
            (name, cells) for name, cells in vectors if cells is not None and len(cells) == size
        ]
        frame = pd.DataFrame(dict(enumerate(c for _, c in kept)), named_or_numbered(rows, size))
        frame.columns = [name for name, _ in kept]
        frame.attrs["has_row_names"] = "STR" in (self["row.names"].kind, self["rownames"].kind)
        return frame


def named_or_numbered(names: list[str], size: int) -> list[str]:
    """``names``, or else the numbers from 1."""
    return names or [str(number) for number in range(1, size + 1)]


@contextmanager
def saved_value(source: Source) -> Iterator[RValue]:
    """What the file holds: one value, or a workspace's list of them."""
    from rdata.parser import parse_file

    try:
        suffix = ".rda" if source.start().startswith(b"RD") else ".rds"
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            parsed = parse_file(source.file, extension=suffix)
        yield RValue(parsed.object)
    except (InputError, Cancelled):
        raise
    except Exception as error:  # the parser raises whatever it stumbles on
        raise InputError(
            f"{source.name} is damaged, or holds an R object that cannot be read outside R. "
            "In R, save its matrix with write.csv or saveRDS."
        ) from error


def _text(string: Any) -> str | None:
    if string.value is None:
        return None
    return string.value.decode("latin-1" if string.info.gp & _LATIN_1 else "utf-8", "replace")
