"""A study as one file: a zip of ``study.json`` and, under each slot's name, the uploaded files."""

import json
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import IO, Any

from dynnetkit.core.errors import InputError, check_choice
from dynnetkit.explore._engine.explorer import Explorer
from dynnetkit.explore._workbench.choices import FILES, Upload, file_name
from dynnetkit.explore._workbench.routes import ROUTES
from dynnetkit.explore._workbench.site import Limits, Site
from dynnetkit.explore._workbench.storage import RECORD, KeptStudy, Studies
from dynnetkit.io.safe_writing import PathLike

ENDING = ".study.zip"
_LONGEST_RECORD = 20_000_000
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, LookupError, ValueError)


def pack(study: KeptStudy, file: IO[bytes], instead: Mapping[str, Any] | None = None) -> None:
    """Write the study to ``file``, with some choices replaced by those ``instead``."""
    choices = study.choices | dict(instead or {})
    uploads = {slot: choices.pop(slot) for slot in FILES if slot in choices}
    record = study.record() | {"title": study.name, "choices": choices}
    record["files"] = {slot: upload.names for slot, upload in uploads.items()}
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr(RECORD, json.dumps(record, indent=1))
        for slot, upload in uploads.items():
            for part in upload.parts:
                archive.write(part, f"{slot}/{part.names[0]}")


def unpack(file: Path, studies: Studies, owner: str, most_bytes: float) -> KeptStudy:
    """A new study of ``owner``'s from a study file. No slot may hold over ``most_bytes``."""
    study = studies.new(owner)
    try:
        with zipfile.ZipFile(file) as archive:
            with archive.open(RECORD) as text:
                record = json.loads(text.read(_LONGEST_RECORD))
            study.restore(record, {})  # refuses a newer format before anything is unpacked
            slots = {slot: record["files"][slot] for slot in FILES if slot in record["files"]}
            uploads = {
                slot: _unpacked(archive, slot, names, study, most_bytes)
                for slot, names in slots.items()
            }
    except InputError:
        study.delete()
        raise
    except (*_DAMAGE, TypeError, AttributeError, OSError) as error:
        study.delete()
        raise InputError(f"{file.name} is damaged, or is not a downloaded study.") from error
    study.choose(study.choices | uploads)
    return study


def _unpacked(
    archive: zipfile.ZipFile, slot: str, names: list[str], study: KeptStudy, most_bytes: float
) -> Upload:
    members = [archive.getinfo(f"{slot}/{name}") for name in names]
    if (size := sum(member.file_size for member in members)) > most_bytes:
        raise InputError(f"{names[0]} in this study is over the limit for an upload.")
    study.studies.check_room(home := study.folder.parent, size)
    upload = study.take(Upload(study.studies.incoming(home), tuple(map(file_name, names))))
    for member, part in zip(members, upload.parts, strict=True):
        with archive.open(member) as source, part.path.open("wb") as target:
            shutil.copyfileobj(source, target)
    return upload


def open_study(path: PathLike, explorer: str | None = None) -> Explorer:
    """Open a study that was downloaded from a server's Home page, with its settings and edits.

    Parameters
    ----------
    path : str or path
        The file, which ends in .study.zip.
    explorer : str, optional
        Which explorer to open, such as "coexpression" or "tipping". By default the last one used.

    Returns
    -------
    Explorer
        Show it as the last line of a cell. Its ``result`` is the Dataset on screen, and
        ``script()`` gives the Python that leads from the files to it.

    Examples
    --------
    >>> import json, zipfile
    >>> import dynnetkit as dnk
    >>> page = {"genes": [], "control": None, "settings": {"power": 5}, "tab": ""}
    >>> record = {"format": 1, "title": "", "route": "coexpression", "choices": {}, "files": {}}
    >>> with zipfile.ZipFile("tuned.study.zip", "w") as file:  # as a server would write it
    ...     file.writestr("study.json", json.dumps(record | {"pages": {"coexpression": page}}))
    >>> dnk.explore.open_study("tuned.study.zip").power
    5
    """
    check_choice("explorer", explorer, (None, *ROUTES))
    if not (file := Path(path).expanduser()).is_file():
        raise InputError(f"There is no file {file}.")
    with tempfile.TemporaryDirectory() as folder:
        site = Site(Studies(Path(folder)), Limits(genes=10**9))
        study = unpack(file, site.studies, "", float("inf"))
        site.studies.writer.shutdown()
        used = [route for route in (study.route, *reversed(study.pages)) if route in ROUTES]
        place = study.place(explorer or next(iter(used), "coexpression"))
        return site.explorer(place, site.shared)[0]
