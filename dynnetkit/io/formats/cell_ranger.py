"""10x Genomics' count matrices from Cell Ranger: a folder with matrix.mtx, or an HDF5 file."""

import re
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import pandas as pd
from scipy import sparse

from dynnetkit.core.errors import InputError, some
from dynnetkit.io.formats.h5ad import anndata_module, read_anndata
from dynnetkit.io.netcdf import check_self_contained
from dynnetkit.io.source import Source, opened

_MATRIX = re.compile(r"(.*)matrix\.mtx(\.gz)?")
_PARTS = ("data", "indices", "indptr", "shape", "barcodes")


def matrix_file(path: object) -> Path | None:
    """The matrix.mtx that ``path`` is, or that it holds if it is a 10x folder."""
    if not isinstance(path, str | Path):
        return None
    path = Path(path).expanduser()
    files = [path]
    if path.is_dir():
        inner = ("outs/filtered_feature_bc_matrix", "filtered_feature_bc_matrix", ".")
        files = sorted(next(path / name for name in inner if (path / name).is_dir()).iterdir())
    found = [file for file in files if _MATRIX.fullmatch(file.name)]
    if len(found) > 1:
        raise InputError(
            f"{path.name} holds several 10x matrices: {some(file.name for file in found)}. "
            "Give dnk.cells.read the one that you want, or a list of them."
        )
    return found[0] if found else None


def library_name(path: Path) -> str:
    """What to call the cells of one file or folder: GEO's prefix, or the folder's own name."""
    match = _MATRIX.fullmatch(path.name)
    parts = [match[1] if match else path.name.split(".h5")[0], *path.resolve().parent.parts[::-1]]
    names = (re.sub(r"(filtered|raw)_\w+_bc_matri\w+|^outs$", "", part) for part in parts)
    return next(filter(None, (name.strip("_.-") for name in names)))


def read_folder(matrix: Path) -> Any:
    """The ``AnnData`` of a matrix.mtx with the barcodes and features beside it."""
    from scipy.io import mmread  # slow to import

    with opened(matrix) as source:
        try:
            counts = mmread(source.file, spmatrix=False).T
        except (ValueError, OverflowError) as error:
            raise InputError(f"{matrix.name} is damaged or cut off: {error}") from error
    genes, cells = _beside(matrix, "features", "genes"), _beside(matrix, "barcodes")
    return _annotated(counts, cells[0], genes, matrix.name)


def _beside(matrix: Path, *kinds: str) -> pd.DataFrame:
    prefix = matrix.name.rpartition("matrix.mtx")[0]
    names = [f"{prefix}{kind}.tsv{end}" for kind in kinds for end in (".gz", "")]
    for file in filter(Path.is_file, map(matrix.with_name, names)):
        with opened(file) as source:
            return pd.DataFrame(line.rstrip("\n").split("\t") for _, line in source.lines())
    raise InputError(f"{matrix.name} needs {names[0]} in the same folder.")


def read_hdf5(source: Source) -> Any:
    """The ``AnnData`` of an HDF5 file: Cell Ranger's, or else .h5ad."""
    try:
        check_self_contained(source.file, source.name)
        with h5py.File(source.file) as file:
            # Version 3 has one group "matrix", and version 2 one for each genome.
            groups = [g for g in file.values() if isinstance(g, h5py.Group) and "barcodes" in g]
            if groups and "obs" not in file:
                return _from_group(groups, source.name)
    except InputError:
        raise
    except Exception as error:  # h5py raises a dozen kinds
        raise InputError(f"{source.name} is damaged, or is not an AnnData or 10x file.") from error
    return read_anndata(source)


def _from_group(groups: list[h5py.Group], name: str) -> Any:
    if len(groups) > 1:
        raise InputError(f"{name} holds several genomes. Read one with scanpy.read_10x_h5.")
    group = groups[0]
    notes = ["features/id", "features/name", "features/feature_type"]
    notes = ["genes", "gene_names"] if "genes" in group else notes
    if lacking := [part for part in (*_PARTS, *notes[:2]) if part not in group]:
        raise InputError(
            f"{name} is a 10x HDF5 file, but an incomplete one: it lacks {some(lacking)}."
        )
    parts = tuple(group[part][:] for part in _PARTS[:3])
    counts = sparse.csr_matrix(parts, shape=tuple(group["shape"][:][::-1]))
    counts.check_format()
    genes = pd.DataFrame(
        {i: group[part].asstr()[:] for i, part in enumerate(notes) if part in group}
    )
    return _annotated(counts, group["barcodes"].asstr()[:], genes, name)


def _annotated(counts: Any, barcodes: Any, genes: pd.DataFrame, name: str) -> Any:
    """``genes`` has the ids, then perhaps the symbols, then perhaps the kinds of feature."""
    if counts.shape != (len(barcodes), len(genes)):
        raise InputError(
            f"{name} has {counts.shape[1]:,} genes and {counts.shape[0]:,} cells, but "
            f"{len(genes):,} features and {len(barcodes):,} barcodes are listed."
        )
    counts = sparse.csr_matrix(counts, dtype=np.float32)
    if 2 in genes and not (is_gene := (genes[2] == "Gene Expression").to_numpy()).all():
        counts, genes = counts[:, is_gene], genes[is_gene]  # no antibodies or guides
    var = pd.DataFrame(
        {"symbol": genes.get(1, genes[0]).to_numpy(object)}, genes[0].to_numpy(object)
    )
    obs = pd.DataFrame(index=np.asarray(barcodes, object))
    return anndata_module(f"Reading {name}").AnnData(counts, obs, var)
