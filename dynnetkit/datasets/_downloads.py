"""Find a data file: in ``DYNNETKIT_DATA``, in the cache, or by downloading it."""

import os
import re
import shutil
import time
import tomllib
from collections.abc import Callable
from importlib.resources import files
from pathlib import Path
from typing import TypeVar

import pooch
import xarray as xr
from xopen import xopen

from dynnetkit.core.errors import InputError, check_choice
from dynnetkit.core.results import warn
from dynnetkit.core.work import steps
from dynnetkit.io.safe_writing import PathLike, replacing

PINNED = tomllib.loads((files("dynnetkit.datasets") / "pinned.toml").read_text())
_PAUSES = (1, 3)  # seconds before each further try
_PATIENCE = (4, 30)  # seconds to connect, which a firewall may never allow; and between bytes
_BUSY = (429, 500, 502, 503, 504)
Data = TypeVar("Data")


class NotDownloaded(InputError):
    """A file is not on this machine, and could not be fetched."""


class NotOnServer(NotDownloaded):
    """The server answered that it has no such file."""


def cache_folder() -> Path:
    """Where downloads are kept: ``DYNNETKIT_CACHE``, or the user's usual place for caches."""
    return Path(os.environ.get("DYNNETKIT_CACHE") or pooch.os_cache("dynnetkit")).expanduser()


def local(name: str) -> Path | None:
    """The file's place in ``DYNNETKIT_DATA``, if it is there."""
    folder = os.environ.get("DYNNETKIT_DATA")
    return file if folder and (file := Path(folder).expanduser() / name).is_file() else None


def fetch(name: str, url: str | None = None, *, start: bytes = b"") -> Path:
    """The pinned file ``name``, checked against its hash; or the file from ``url``.

    That is kept only if it unpacks to its end, is no web page, and begins with ``start``.
    """
    url, sha256 = (url, None) if url else (PINNED[name]["url"], PINNED[name]["sha256"])
    if file := local(name):
        if sha256 and pooch.file_hash(str(file)) != sha256:
            warn(f"{file} is not the published file, so results may differ from published ones.")
        return file
    file = cache_folder() / name
    try:
        if sha256 or not _kept_if_sound(file, start):
            download(url, file, sha256)
            if not sha256 and not _kept_if_sound(file, start):
                raise ValueError("a bad download")
    except (OSError, ValueError) as error:  # every error of requests is an OSError
        cause = getattr(error, "strerror", None) or "no answer"  # such as a full disk
        cause = "what came is not the published file" if type(error) is ValueError else cause
        status = status_of(error)
        raise (NotOnServer if status == 404 else NotDownloaded)(
            f"{file.name} could not be downloaded ({f'HTTP {status}' if status else cause}). Get "
            f"{url} and save it as {file}, or as {name} in a folder named by DYNNETKIT_DATA."
        ) from error
    return file


def download(url: str, file: Path, sha256: str | None = None) -> None:
    """Download a file unless it is there; try again if the server is busy or breaks off."""
    from requests.exceptions import ChunkedEncodingError, ReadTimeout

    downloader = pooch.HTTPDownloader(timeout=_PATIENCE)
    for pause in (*_PAUSES, None):
        try:
            pooch.retrieve(url, sha256, file.name, file.parent, _share, downloader)
        except OSError as error:
            is_broken_off = isinstance(error, ChunkedEncodingError | ReadTimeout)
            if pause is None or not (is_broken_off or status_of(error) in _BUSY):
                raise
            time.sleep(pause)
        else:
            return


def status_of(error: Exception) -> int | None:
    """The HTTP status that a download failed with, if any."""
    return getattr(getattr(error, "response", None), "status_code", None)


def _kept_if_sound(file: Path, start: bytes) -> bool:
    """Whether the file is there and sound. If it is not sound, it is deleted."""
    if not file.is_file():
        return False
    # By its descriptor, since a server may have unpacked what is still called .gz.
    with file.open("rb") as packed, os.fdopen(os.dup(packed.fileno()), "rb") as unnamed:
        try:
            with xopen(unnamed, "rb", threads=0) as stream:
                first = stream.read(4096).lstrip()
                while stream.read(1 << 20):
                    pass
        except Exception:  # each decompressor has errors of its own
            first = b""
    if first and first.startswith(start) and not re.match(rb"(?i)<(!doctype|html|\?xml)", first):
        return True
    file.unlink()
    return False


def _share(path: str, action: str, _: object) -> None:
    """pooch leaves a download to its owner alone; let it be as readable as its folder."""
    if action != "fetch":
        Path(path).chmod(Path(path).parent.stat().st_mode & 0o666)


def fetch_all(folder: PathLike | None = None) -> Path:
    """Download every example data set, as before a class.

    Copy the folder to machines without a network, and name it there in ``DYNNETKIT_DATA``.

    Parameters
    ----------
    folder : str or path, optional
        Where to put them. By default, the cache.

    Returns
    -------
    Path
        The folder that holds them.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> (dnk.datasets.fetch_all("data") / "liver").is_dir()
    True
    """
    folder = cache_folder() if folder is None else Path(folder).expanduser()
    for name in steps(list(PINNED), "Fetching data"):
        if (file := fetch(name)).resolve() != (folder / name).resolve():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            with replacing(folder / name) as draft:
                shutil.copyfile(file, draft)
    return folder


def raw_file(name: str) -> Path:
    """Download one file of the example data, as its authors published it.

    Parameters
    ----------
    name : str
        The file's name, such as ``"pasilla_gene_counts.tsv"``.

    Returns
    -------
    pathlib.Path
        Where it is kept, for the readers.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> dnk.read_expression(dnk.datasets.raw_file("pasilla_gene_counts.tsv")).sizes["sample"]
    7
    """
    by_name = {Path(pinned).name: pinned for pinned in PINNED}
    check_choice("name", name, by_name)
    return fetch(by_name[name])


def or_simulated(load: Callable[[], Data], simulated: Data) -> Data:
    """Load published data or, if they cannot be downloaded, go on with a simulation.

    This is for lessons, which must run in a room without a network. A caution says when the
    simulation stands in. Any other error is raised as usual.

    Parameters
    ----------
    load : callable
        A function without arguments that loads the real data, such as ``dnk.datasets.liver``.
    simulated : object
        What to use in their place.

    Returns
    -------
    object
        What ``load`` returns, or else ``simulated`` itself.

    Examples
    --------
    >>> import dynnetkit as dnk
    >>> simulated = dnk.simulate.coexpression()
    >>> dnk.datasets.or_simulated(dnk.datasets.liver, simulated) is simulated
    False
    """
    try:
        return load()
    except NotDownloaded as error:
        warn(
            "The real data are not available, so simulated data stand in. What is said about the "
            f"real study does not apply to these results. {error}"
        )
        return simulated


def cited(data: xr.DataArray, source: str, citation: str) -> xr.DataArray:
    """``data`` under its name and citation, without the notes on how its file was read."""
    kept = {
        name: value for name, value in data.attrs.items() if name in ("preprocessing", "design")
    }
    return data.drop_attrs(deep=False).assign_attrs(kept, source=source, citation=citation)
