"""R's .RData, .rda and .rds files: the matrix in one, and the objects that annotate it."""

import re
import warnings
from collections.abc import Iterator, Mapping
from types import SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from dynnetkit.core.errors import InputError, some
from dynnetkit.io.source import Source
from dynnetkit.io.tables.table import Contents, frame_table

_DEEPEST = 5


def is_r_data(source: Source) -> bool:
    """Whether the file starts as R's saved objects do."""
    return bool(re.match(rb"RD[XAB][23]\n|X\n\0\0\0", source.start()))


def r_objects(source: Source) -> dict[str, pd.DataFrame | pd.Series]:
    """Every matrix, data frame and vector, by a name such as ``study$counts``."""
    import rdata

    known = {**rdata.conversion.DEFAULT_CLASS_MAP, "longitudinal": _longitudinal}
    try:
        # The library warns of each R class that it returns as a plain list, which suits us.
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            suffix = ".rda" if source.start().startswith(b"RD") else ".rds"
            parsed = rdata.parser.parse_file(source.file, extension=suffix)
            saved = rdata.conversion.convert(parsed, known, default_encoding="utf-8")
        return dict(_flattened(saved, "", _DEEPEST))
    except Exception as error:  # the library raises whatever its parser stumbles on
        raise InputError(
            f"{source.name} is damaged, or holds an R object that cannot be read outside R. "
            "In R, save its matrix with write.csv or saveRDS."
        ) from error


def only_frame(source: Source) -> pd.DataFrame:
    """The one table in a file that is to be a sample sheet."""
    frames = {k: v for k, v in r_objects(source).items() if isinstance(v, pd.DataFrame)}
    if len(frames) != 1:
        raise InputError(f"{source.name} must hold one table, not: {some(frames) or 'none'}.")
    return next(iter(frames.values()))


def read_r_data(source: Source, name: str | None) -> Contents:
    """The matrix called ``name``, or else the only one that does not annotate another."""
    objects = r_objects(source)
    tables = {k: v for k, v in objects.items() if isinstance(v, pd.DataFrame)}
    matrices = {k: v for k, v in tables.items() if not v.select_dtypes("number").empty}
    candidates = [
        key
        for key, frame in matrices.items()
        if key == name or not (name or any(_annotates(frame, other) for other in matrices.values()))
    ]
    if len(candidates) != 1:
        listed = some((f"{k} ({v.shape[0]:,} × {v.shape[1]:,})" for k, v in matrices.items()), 10)
        advice = f"these matrices: {listed}. Choose one with name=" if listed else "no matrix"
        raise InputError(f"{source.name} holds {advice}.")

    frame = matrices[candidates[0]]
    samples = min(frame.axes[::-1], key=len)
    sheets = [sheet for sheet in tables.values() if _annotates(sheet, frame)]
    vectors = {
        key.rpartition("$")[2]: vector.set_axis(samples)
        for key, vector in objects.items()
        if isinstance(vector, pd.Series) and len(vector) == len(samples)
    }
    # A sheet for the longer axis describes genes, so only the others say where the samples are.
    of_samples = [sheet for sheet in sheets if samples.isin(sheet.index).all()]
    if vectors:
        of_samples.append(pd.DataFrame(vectors))
    genes = None if not of_samples else "rows" if samples is frame.columns else "columns"
    of_genes = [sheet for sheet in sheets if sheet.index.equals(frame.index) and genes != "columns"]
    frame = pd.concat([*of_genes, frame], axis=1)
    declared = [*range(1, 1 + sum(sheet.shape[1] for sheet in of_genes))] or None
    described = [frame_table(sheet, source.name) for sheet in of_samples]
    return Contents(frame_table(frame, source.name), genes, declared, described)


def _annotates(sheet: pd.DataFrame, matrix: pd.DataFrame) -> bool:
    """Whether a smaller table has a row for each row or column, and columns of its own."""
    is_own = not any(sheet.columns.isin(axis).any() for axis in matrix.axes)
    covers = any(axis.isin(sheet.index).all() for axis in matrix.axes)
    return is_own and covers and sheet.size < matrix.size


def _flattened(item: Any, name: str, depth: int) -> Iterator[tuple[str, pd.DataFrame | pd.Series]]:
    if isinstance(item, SimpleNamespace):  # an S4 object, such as an ExpressionSet
        item = vars(item)
    if isinstance(item, Mapping) and depth:
        for key, part in item.items():
            yield from _flattened(part, f"{name}${key}".lstrip("$"), depth - 1)
    elif isinstance(item, pd.DataFrame):
        yield name, item.rename(index=str, columns=str)
    elif isinstance(item, np.ndarray | xr.DataArray) and item.ndim == 2:
        yield name, _frame(item)
    elif isinstance(item, np.ndarray | pd.Categorical) and item.ndim == 1:
        yield name, pd.Series(item)


def _frame(matrix: np.ndarray | xr.DataArray) -> pd.DataFrame:
    """A matrix under its names; rows or columns without any are numbered from 1, as in R."""
    named = xr.DataArray(matrix)
    rows, columns = (
        named[dim].values.astype(str)
        if dim in named.coords
        else (named[dim].values + 1).astype(str)
        for dim in named.dims
    )
    return pd.DataFrame(named.values, rows, columns)


def _longitudinal(matrix: Any, attributes: Mapping[str, Any]) -> pd.DataFrame:
    """The class of R's package longitudinal, whose rows are the repeats of each time in turn."""
    repeats = np.asarray(attributes["repeats"], int)
    frame = _frame(matrix)
    frame.insert(0, "replicate", np.concatenate([np.arange(n) + 1 for n in repeats]))
    frame.insert(0, "time", np.repeat(attributes["time"], repeats))
    return frame
