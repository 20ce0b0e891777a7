"""R's .RData, .rda and .rds files: the object that is wanted, and those that annotate it."""

import re
from collections.abc import Iterator, Mapping
from typing import TypeAlias, TypeVar

import numpy as np
import pandas as pd

from dynnetkit.core.errors import InputError, some
from dynnetkit.io.formats.bioconductor import Experiment, experiment_in
from dynnetkit.io.formats.r_values import RValue, saved_value
from dynnetkit.io.source import Source
from dynnetkit.io.tables.numerals import Numerals
from dynnetkit.io.tables.table import Contents, Table, frame_table

_DEEPEST = 5
RObject: TypeAlias = pd.DataFrame | pd.Series | Experiment
Kind = TypeVar("Kind")


def is_r_data(source: Source) -> bool:
    """Whether the file starts as R's saved objects do."""
    return bool(re.match(rb"RD[XAB][23]\n|X\n\0\0\0", source.start()))


def r_objects(source: Source) -> dict[str, RObject]:
    """Every experiment, matrix, data frame and vector, by a name such as ``study$counts``."""
    with saved_value(source) as saved:
        return dict(_flattened(saved, "", _DEEPEST))


def of_kind(objects: Mapping[str, RObject], kind: type[Kind]) -> dict[str, Kind]:
    """The objects of one type."""
    return {key: item for key, item in objects.items() if isinstance(item, kind)}


def only_frame(source: Source, name: str | None = None) -> pd.DataFrame:
    """The table called ``name``, or else the only one in the file."""
    frames = of_kind(r_objects(source), pd.DataFrame)
    if not frames:
        raise InputError(f"{source.name} holds no data frame or matrix.")
    if name not in frames and (name is not None or len(frames) > 1):
        raise InputError(
            f"{source.name} holds the tables {some(frames, 10)}. Choose one with name=."
        )
    return frames[name] if name else next(iter(frames.values()))


def r_table(frame: pd.DataFrame, file: str, numerals: Numerals | None = None) -> Table:
    """A data frame as a text file would have it: without row names that only number the rows."""
    if not frame.attrs.get("has_row_names", True) and frame.shape[1] > 1:
        frame = frame.iloc[:, 1:].set_axis(pd.Index(frame.iloc[:, 0], object))
    return frame_table(frame, file, numerals or Numerals())


def read_r_data(source: Source, name: str | None, measure: str | None = None) -> Contents:
    """The object called ``name``, or else the only experiment or matrix that annotates no other.

    ``measure`` chooses among an experiment's assays. So does ``name``, if no object has it.
    """
    with saved_value(source) as saved:
        objects = dict(_flattened(saved, "", _DEEPEST))
        experiments, tables = of_kind(objects, Experiment), of_kind(objects, pd.DataFrame)
        if name and name not in objects:
            owners = [k for k, e in experiments.items() if name.rpartition("$")[2] in e.assays]
            owners = [key for key in owners if "$" not in name or name.startswith(key)]
            if len(owners) == 1:
                name, measure = owners[0], name.rpartition("$")[2]
        matrices = {k: v for k, v in tables.items() if not v.select_dtypes("number").empty}
        sheets = [e.samples.index for e in experiments.values() if e.samples is not None]
        candidates = [*experiments] + [
            key
            for key, frame in matrices.items()
            if not any(_as_notes(frame, other) is not None for other in matrices.values())
            and not any(_keyed_by(frame, samples) is not None for samples in sheets)
        ]
        if name is not None:
            candidates = [name] if name in experiments | matrices else []
        if len(candidates) != 1:
            sizes = (f"{k} ({v.shape[0]:,} × {v.shape[1]:,})" for k, v in matrices.items())
            assays = (f"{k} (assays {some(e.assays)})".strip() for k, e in experiments.items())
            listed = some([*assays, *sizes], 10)
            advice = f"these matrices: {listed}. Choose one with name=" if listed else "no matrix"
            raise InputError(f"{source.name} holds {advice}.")
        if candidates[0] in experiments:
            return experiments[candidates[0]].contents(source.name, measure)
    return _with_neighbours(matrices[candidates[0]], objects, source.name)


def _with_neighbours(frame: pd.DataFrame, objects: Mapping[str, RObject], file: str) -> Contents:
    """A matrix, annotated by the tables and vectors that were saved beside it."""
    samples = min(frame.axes[::-1], key=len)
    others = (_as_notes(table, frame) for table in of_kind(objects, pd.DataFrame).values())
    sheets = [sheet for sheet in others if sheet is not None]
    vectors = {
        key.rpartition("$")[2]: vector.set_axis(samples)
        for key, vector in of_kind(objects, pd.Series).items()
        if len(vector) == len(samples)
    }
    # A sheet for the longer axis describes genes, so only the others say where the samples are.
    of_samples = [sheet for sheet in sheets if samples.isin(sheet.index).all()]
    if vectors:
        of_samples.append(pd.DataFrame(vectors))
    genes = None if not of_samples else "rows" if samples is frame.columns else "columns"
    of_genes = [sheet for sheet in sheets if sheet.index.equals(frame.index) and genes != "columns"]
    frame = pd.concat([*of_genes, frame], axis=1)
    declared = [*range(1, 1 + sum(sheet.shape[1] for sheet in of_genes))] or None
    described = [frame_table(sheet, file) for sheet in of_samples]
    has_id_column = not of_genes and not pd.api.types.is_numeric_dtype(frame.iloc[:, 0])
    table = r_table(frame, file) if has_id_column and genes else frame_table(frame, file)
    return Contents(table, genes, declared, described)


def _as_notes(sheet: pd.DataFrame, matrix: pd.DataFrame) -> pd.DataFrame | None:
    """A smaller table with a row for each row or column of ``matrix``, and columns of its own."""
    is_own = not any(sheet.columns.isin(axis).any() for axis in matrix.axes)
    if not is_own or sheet.size >= matrix.size:
        return None
    # A data frame with a column of ids has its samples among its other columns.
    axes = matrix.index, matrix.columns, matrix.select_dtypes("number").columns
    keyed = (_keyed_by(sheet, axis) for axis in axes if len(axis))
    return next((notes for notes in keyed if notes is not None), None)


def _keyed_by(sheet: pd.DataFrame, ids: pd.Index) -> pd.DataFrame | None:
    """``sheet`` indexed by its row names or its column of text that has all of ``ids``."""
    if ids.isin(sheet.index).all():
        return sheet
    for name, column in sheet.select_dtypes(exclude="number").items():
        if ids.isin(column).all():
            return sheet.drop(columns=name).set_axis(column.tolist())
    return None


def _flattened(value: RValue, name: str, depth: int) -> Iterator[tuple[str, RObject]]:
    if experiment := experiment_in(value):
        yield name, experiment
    elif (frame := value.frame()) is not None:
        yield name, frame
    elif value.is_matrix:
        yield name, _longitudinal(value) if "longitudinal" in value.classes else value.matrix()
    elif (vector := value.vector()) is not None:
        if not (value["names"] or value["dim"]):  # those may be in an order of their own
            yield name, pd.Series(vector)
    elif depth:
        for number, (key, part) in enumerate(value.parts(), start=1):
            if key != "class" or value.kind != "S4":
                yield from _flattened(part, f"{name}${key or number}".lstrip("$"), depth - 1)


def _longitudinal(value: RValue) -> pd.DataFrame:
    """The class of R's package longitudinal, whose rows are the repeats of each time in turn."""
    repeats, frame = np.asarray(value["repeats"].vector(), int), value.matrix()
    frame.insert(0, "replicate", np.concatenate([np.arange(n) + 1 for n in repeats]))
    frame.insert(0, "time", np.repeat(np.asarray(value["time"].vector()), repeats))
    return frame
