"""Save data and results as NetCDF, and load them back unchanged."""

import json
import zlib
from mmap import ACCESS_READ, mmap
from pathlib import Path
from urllib.parse import quote, unquote

import numpy as np
import pandas as pd
import xarray as xr

from dynnetkit.core.display import as_result
from dynnetkit.core.errors import InputError
from dynnetkit.core.memory import require_memory
from dynnetkit.io.safe_writing import PathLike, replacing

FORMAT_VERSION = 1
_CHECKSUM_MARK = b"dynnetkit CRC-32"
_ARRAY, _PANDAS_TYPE = "__array__", "dynnetkit_pandas_type"


def save(result: xr.Dataset | xr.DataArray, path: PathLike) -> None:
    """Save a result, or data, as a NetCDF file that ``load`` and any NetCDF reader can open.

    An earlier file of that name stays whole unless the save succeeds.

    Parameters
    ----------
    result : xarray.Dataset or xarray.DataArray
        A result, expression or a time course.
    path : str or path
        The file to write, by custom ending in .nc.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> expr = dnk.simulate.coexpression(genes=400, modules=3)
    >>> result = dnk.coexpression.modules(expr, power=4)
    >>> dnk.save(result, "modules.nc")
    """
    if not isinstance(result, xr.Dataset | xr.DataArray):
        raise InputError(f"save takes a result or expression data, not a {type(result).__name__}.")
    dataset = result.to_dataset(name=_ARRAY) if isinstance(result, xr.DataArray) else result
    header = {
        "dynnetkit_format": FORMAT_VERSION,
        "dynnetkit_array_name": json.dumps(result.name) if isinstance(result, xr.DataArray) else "",
    }
    # NetCDF names cannot hold "/", and a coordinate's name cannot hold a space.
    names = {name: quote(str(name), safe="") for name in (*dataset.variables, *dataset.dims)}
    try:
        dataset = _plain(dataset).rename({old: new for old, new in names.items() if old != new})
        dataset = dataset.drop_encoding().assign_attrs(header)
        # In memory, because HDF5 crashes the process if it meets a full disk.
        content = dataset.to_netcdf(engine="h5netcdf")
    except (TypeError, ValueError) as error:
        raise InputError(f"This cannot be saved as NetCDF: {error}") from error
    try:
        with replacing(path) as draft, draft.open("wb") as file:
            file.writelines([content, _checksum(content)])
    except OSError as error:
        raise InputError(f"Cannot write {Path(path).name}: {error.strerror}.") from error


def load(path: PathLike) -> xr.Dataset | xr.DataArray:
    """Read back a result, or data, that ``save`` wrote with this or an earlier release.

    Parameters
    ----------
    path : str or path
        The file.

    Returns
    -------
    xarray.Dataset or xarray.DataArray
        What was saved, unchanged.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> expr = dnk.simulate.coexpression(genes=400, modules=3)
    >>> result = dnk.coexpression.modules(expr, power=4)
    >>> dnk.save(result, "modules.nc")
    >>> dnk.load("modules.nc").identical(result)
    True
    """
    file = Path(path).expanduser()
    if not file.is_file():
        raise InputError(f"There is no file {file}.")
    try:
        _check_whole(file)
        check_self_contained(file, file.name)
        dataset = xr.load_dataset(file, engine="h5netcdf").drop_encoding()
    except InputError:
        raise
    except Exception as error:  # damage can raise almost anything, even SystemError
        raise InputError(f"{file.name} is damaged, or was not written by dnk.save.") from error
    version = dataset.attrs.pop("dynnetkit_format", None)
    if version is None:
        raise InputError(f"{file.name} was not written by dnk.save. Try xarray.open_dataset.")
    if version > FORMAT_VERSION:
        raise InputError(f"{file.name} was saved by a newer dynnetkit. Upgrade to open it.")

    array_name = dataset.attrs.pop("dynnetkit_array_name", "")
    names = {name: unquote(str(name)) for name in (*dataset.variables, *dataset.dims)}
    dataset = _typed(dataset.rename({old: new for old, new in names.items() if old != new}))
    if not array_name:
        return as_result(dataset) if "method" in dataset.attrs else dataset
    array = dataset[_ARRAY]
    array.name = json.loads(array_name)
    return array


def _checksum(content: bytes | memoryview) -> bytes:
    """The file's last bytes, which NetCDF readers ignore.

    HDF5 would read damaged numbers as other numbers, and can take gigabytes over a damaged length.
    """
    return _CHECKSUM_MARK + zlib.crc32(content).to_bytes(4)


def _check_whole(file: Path) -> None:
    """Files of earlier releases have no checksum."""
    with file.open("rb") as stream, mmap(stream.fileno(), 0, access=ACCESS_READ) as content:
        end = content[-len(_checksum(b"")) :]
        if end.startswith(_CHECKSUM_MARK) and end != _checksum(memoryview(content)[: -len(end)]):
            raise ValueError("The checksum differs.")


def _plain(dataset: xr.Dataset) -> xr.Dataset:
    """With pandas' own types, such as category and Int64, as text or numbers and a note."""
    for name, variable in dataset.variables.items():
        if isinstance(variable.dtype, np.dtype) or variable.ndim != 1:
            continue
        column, note = pd.Series(variable.data), {"type": str(variable.dtype)}
        if isinstance(kind := column.dtype, pd.CategoricalDtype):
            note = {"categories": kind.categories.tolist(), "ordered": kind.ordered}  # type: ignore[dict-item]
        if pd.api.types.is_numeric_dtype(kind):
            values = column.to_numpy(float, na_value=np.nan) if column.hasnans else column.tolist()
        else:
            values = column.astype(object).fillna("").to_numpy(str)
        attributes = variable.attrs | {_PANDAS_TYPE: json.dumps(note)}
        dataset = _replaced(dataset, name, (variable.dims, np.asarray(values), attributes))
    return dataset


def _typed(dataset: xr.Dataset) -> xr.Dataset:
    """The reverse of ``_plain``."""
    for name, variable in dataset.variables.items():
        if (text := variable.attrs.pop(_PANDAS_TYPE, None)) is None:
            continue
        note, column = json.loads(text), pd.Series(variable.values)
        if "categories" in note:
            codes = pd.Index(note["categories"], dtype=object).astype(str).get_indexer(column)
            values = pd.Categorical.from_codes(codes, **note)
        else:
            values = column.mask(column == "").astype(note["type"]).array
        dataset = _replaced(dataset, name, (variable.dims, values, variable.attrs))
    return dataset


def _replaced(dataset: xr.Dataset, name: object, variable: tuple) -> xr.Dataset:
    return (dataset.assign_coords if name in dataset.coords else dataset.assign)({name: variable})


def check_self_contained(file: Path, name: str) -> None:
    """Refuse an HDF5 file that links to other files, or whose arrays would not fit in memory."""
    import h5py

    with h5py.File(file) as root:
        sizes = []

        def is_outside(path: str, link: object) -> bool | None:  # None lets the visit go on
            if isinstance(link, h5py.ExternalLink):
                return True
            if isinstance(link, h5py.HardLink) and isinstance(item := root[path], h5py.Dataset):
                sizes.append((item.size or 0) * item.dtype.itemsize)
                return bool(item.external or item.is_virtual) or None
            return None

        if root.visititems_links(is_outside):
            raise InputError(f"{name} keeps its data in other files. Save it as one file.")
    require_memory(sum(sizes), f"Reading {name}", "Save a smaller part of it.")
