"""Single cells on the data page: recognise their files, and pool them as the visitor chose."""

import re
from types import SimpleNamespace

import h5py
import xarray as xr

import dynnetkit as dnk
from dynnetkit.cells._matrix import cells_of
from dynnetkit.core.data import labels
from dynnetkit.core.errors import InputError
from dynnetkit.explore._engine.calls import Call
from dynnetkit.explore._workbench.choices import GUESS, Upload, listed
from dynnetkit.explore._workbench.study import Study

_ROLES = ("subject", "group", "control", "batch")
CHOICES = ("cell_types", "cell_type", "aggregate", "bins", "time", "stages", *_ROLES)
_MATRIX = re.compile(r".*\.(mtx(\.gz)?|h5)", re.IGNORECASE)


def are_in(table: Upload) -> bool:
    """Whether these are 10x files, or an .h5ad with a sparse matrix."""
    if any(map(_MATRIX.fullmatch, table.names)):
        return True
    try:
        with h5py.File(table.path) as file:
            return file.get("X", getclass=True) is h5py.Group
    except (OSError, KeyError, RuntimeError):
        return False


def read(table: Upload, sheet: Upload | None) -> Study:
    """The cells as ``adata``. A 10x matrix finds its barcodes and features beside it."""
    files = [part for part in table.parts if _MATRIX.fullmatch(part.names[0])] or table.parts
    paths = [file.path for file in files]
    given = (repr(files), paths) if files[1:] else (repr(files[0]), paths[0])
    call = Call("cells.read", [given], {"cells": sheet})
    return Study({"adata": call.run()}, call.code("adata"))


def described(study: Study) -> tuple[xr.Dataset, str | None]:
    """The annotations of the cells, and the one that seems to name their types."""
    cells = cells_of(study.data["adata"], None)
    return cells.sheet, next((name for name in cells.names(None) if name not in cells.roles), None)


def pooled(study: Study, chosen: SimpleNamespace) -> Study:
    """With metacells, pseudobulk samples or a time course, if the study is one of cells."""
    if "adata" not in study.data:
        return study
    sheet, guess = described(study)
    column = guess if chosen.cell_types is GUESS else chosen.cell_types
    if column and chosen.cell_type and column in sheet.coords:
        adata = study.data["adata"]
        if not (is_kept := labels(sheet[column].values) == chosen.cell_type).any():
            raise InputError(f"No cell is a {chosen.cell_type}. Choose another “Cell type”.")
        code = f"adata[adata.obs[{column!r}].astype(str) == {chosen.cell_type!r}]"
        study = study.given("adata", adata[is_kept].copy(), code)
    stated = {role: getattr(chosen, role) for role in _ROLES}
    roles = {role: value or False for role, value in stated.items() if value is not GUESS}
    if chosen.aggregate == "timecourse":
        options = {"time": chosen.time or None, "bins": chosen.bins or None}
        options["stages"] = listed(chosen.stages)
        return study.apply("course", "cells.timecourse", "adata", **options, **roles)
    by = [column] if column else []
    if chosen.aggregate == "pseudobulk":
        facts = dnk.design(dnk.set_design(sheet, **roles))  # type: ignore[arg-type]
        by = [*filter(None, (facts.subject, facts.group, facts.batch)), *by]
    return study.apply("expr", f"cells.{chosen.aggregate}", "adata", by=by, **roles)
