"""Save data and results as NetCDF, and load them back unchanged."""

import json
from pathlib import Path
from urllib.parse import quote, unquote

import xarray as xr

from dynnetkit.core.errors import InputError
from dynnetkit.core.memory import require_memory
from dynnetkit.io.safe_writing import PathLike, replacing

FORMAT_VERSION = 1
_ARRAY = "__array__"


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
    dataset = dataset.rename({old: new for old, new in names.items() if old != new})
    with replacing(path) as draft:
        try:
            dataset.drop_encoding().assign_attrs(header).to_netcdf(draft, engine="h5netcdf")
        except (TypeError, ValueError) as error:
            raise InputError(f"This cannot be saved as NetCDF: {error}") from error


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
        check_self_contained(file, file.name)
        dataset = xr.load_dataset(file, engine="h5netcdf").drop_encoding()
    except InputError:
        raise
    except (OSError, ValueError, KeyError, RuntimeError) as error:
        raise InputError(f"{file.name} is damaged, or was not written by dnk.save.") from error
    version = dataset.attrs.pop("dynnetkit_format", None)
    if version is None:
        raise InputError(f"{file.name} was not written by dnk.save. Try xarray.open_dataset.")
    if version > FORMAT_VERSION:
        raise InputError(f"{file.name} was saved by a newer dynnetkit. Upgrade to open it.")

    array_name = dataset.attrs.pop("dynnetkit_array_name")
    names = {name: unquote(str(name)) for name in (*dataset.variables, *dataset.dims)}
    dataset = dataset.rename({old: new for old, new in names.items() if old != new})
    if not array_name:
        return dataset
    array = dataset[_ARRAY]
    array.name = json.loads(array_name)
    return array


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
