"""A study in several files: one for each sample, or one for each series of a time course."""

from collections.abc import Collection, Sequence
from glob import glob
from pathlib import Path

import pandas as pd
import xarray as xr

from dynnetkit.core.data import label
from dynnetkit.core.errors import InputError, count, some
from dynnetkit.io.formats.cell_ranger import matrix_file
from dynnetkit.io.formats.quantifiers import ENDINGS, sample_name
from dynnetkit.io.labelling import Layout, labelled
from dynnetkit.io.safe_writing import PathLike
from dynnetkit.io.source import checked_path
from dynnetkit.io.tables.table import Contents, frame_table
from dynnetkit.io.times import times_in


def files_in(path: PathLike | Sequence[PathLike]) -> list[Path]:
    """The files that a path, a folder, a pattern such as "*/quant.sf" or a list of them means."""
    if isinstance(path, Collection) and not isinstance(path, str | bytes | pd.DataFrame):
        if not len(path):
            raise InputError("The list of files is empty.")
        return [file for one in path for file in files_in(checked_path(one))]
    file = checked_path(path)
    if file.is_dir() and not matrix_file(file):
        return _quantified_in(file)
    if "*" in str(file) and not file.exists():
        return sorted(map(Path, glob(str(file)))) or [file]  # noqa: PTH207, as it may be absolute
    return [file]


def _quantified_in(folder: Path) -> list[Path]:
    """A quantifier's files, in the folder or else in a folder for each sample."""
    for layouts in (("*{}", "*/{}"), ("*/*{}",), ("*/*/*{}",)):
        found: dict[str, tuple[str, list[Path]]] = {}
        for tool, endings in ENDINGS.items():
            for pattern in (layout.format(e) for e in endings for layout in layouts):
                files = [*folder.glob(pattern), *folder.glob(f"{pattern}.gz")]
                if files := sorted(file for file in files if not file.name.startswith(".")):
                    found.setdefault(tool, (pattern, files))
        if len(found) > 1:
            patterns = some(f'"{folder / pattern}"' for pattern, _ in found.values())
            raise InputError(f"{folder} has files from {some(found)}. Read one of: {patterns}.")
        for _, files in found.values():
            return files
    raise InputError(
        f"{folder} is a folder without files from {some(ENDINGS)} or Cell Ranger. Give a file, a "
        f'list of files, or a pattern such as "{folder / "*.txt"}".'
    )


def joined(files: list[Path], read: list[Contents], layout: Layout) -> Contents:
    """The files' samples as one table, aligned by gene."""
    name = some((contents.table.name for contents in read), 2)
    measures = {contents.measures[0] for contents in read if contents.measures}
    if len(measures) > 1:
        raise InputError(
            f"The files give different measures: {some(sorted(measures))}. If they have one in "
            "common, choose it with measure=."
        )
    apart, notes = zip(*(labelled(contents, None, layout) for contents in read), strict=True)
    cautions = list(dict.fromkeys(caution for each in notes for caution in each))
    parts = _told_apart(apart, _names_of(files))
    values = pd.concat([part.to_pandas() for part in parts], axis=1)
    if lacking := len(values) - min(len(part) for part in parts):
        cautions.append(f"Up to {count(lacking, 'gene')} are absent from a file, and so missing.")
    genes = _annotations(parts[0], "gene").reindex(values.index)
    sheet = pd.concat([_annotations(part, "sample") for part in parts])
    return Contents(
        frame_table(pd.concat([genes, values], axis=1), name),
        "rows",
        [*range(1, genes.shape[1] + 1)],
        [] if sheet.empty else [frame_table(sheet, name)],
        cautions,
        scale=read[0].scale if len({contents.scale for contents in read}) == 1 else None,
        measures=read[0].measures,
        steps=list(dict.fromkeys(step for contents in read for step in contents.steps)),
    )


def _names_of(files: list[Path]) -> list[str]:
    """What tells the files apart: their names, or else the nearest folders that differ."""
    names = [sample_name(file) for file in files]
    folders = zip(*(file.absolute().parts[-2::-1] for file in files), strict=False)
    return next((list(each) for each in (names, *folders) if len(set(each)) == len(files)), names)


def _told_apart(parts: Sequence[xr.DataArray], names: list[str]) -> Sequence[xr.DataArray]:
    """Where the files' own ids do not tell their samples apart, the files' names do."""
    ids = [part["sample"].values.tolist() for part in parts]
    if len({each for listed in ids for each in listed}) == sum(map(len, ids)):
        return parts
    if all(len(listed) == 1 for listed in ids):
        return [p.assign_coords(sample=[name]) for p, name in zip(parts, names, strict=True)]
    series = []
    for part, name, listed in zip(parts, names, ids, strict=True):
        if times_in(listed) == listed:
            part = part.assign_coords(time=("sample", listed))
        elif not listed[0].startswith("row "):  # as ``labelled`` calls samples without ids
            return parts
        own = part["series"].values if "series" in part.coords else None  # several in one file
        labels = [name] * len(listed) if own is None else [f"{name} {label(s)}" for s in own]
        renamed = [f"{name} {each}" for each in listed]
        series.append(part.assign_coords(sample=renamed, series=("sample", labels)))
    return series


def _annotations(part: xr.DataArray, dim: str) -> pd.DataFrame:
    notes = {k: v.values for k, v in part.coords.items() if v.dims == (dim,) and k != dim}
    return pd.DataFrame(notes, part.indexes[dim])
