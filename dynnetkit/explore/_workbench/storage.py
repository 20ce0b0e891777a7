"""Keep each visitor's studies on disk: their files, choices and settings.

The layout is ``<owner's hash>/<study's id>/study.json``, with a folder for each upload beside it.
"""

import getpass
import hashlib
import json
import logging
import os
import re
import secrets
import shutil
import tempfile
import threading
import time
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

import platformdirs

from dynnetkit.core.errors import InputError
from dynnetkit.core.results import warn
from dynnetkit.explore._workbench.choices import FILES, Upload, checked, is_private
from dynnetkit.explore._workbench.place import Place, frozen, pairs
from dynnetkit.io.safe_writing import replacing

FORMAT_VERSION = 1
RECORD = "study.json"
# Only folders with such names are ever deleted, whatever else the operator keeps here.
_OWNER, _ID = "[0-9a-f]" * 32, "s" + "[0-9a-f]" * 16
_SECONDS_TO_FINISH_AN_UPLOAD = 3600
_BYTES_LEFT_FREE = 100_000_000
_DAY = 86_400


class KeptStudy:
    """One study: the data page's ``choices``, and each page as it was left.

    It reaches the disk at the first ``save``. All of its owner's tabs share the one object.
    """

    def __init__(self, studies: "Studies", folder: Path) -> None:
        self.studies, self.folder, self.id = studies, folder, folder.name
        self.title, self.route = "", "data"  # the name that its owner gave, and the last page
        self.choices: dict[str, Any] = {}
        self.pages: dict[str, Place] = {}
        self.used, self.expires = time.time(), 0.0
        self.is_deleted, self.trouble = False, ""
        self._is_waiting, self._lock = False, threading.Lock()
        self._dropped: list[Upload] = []

    @property
    def name(self) -> str:
        data = (self.choices.get(name) for name in ("table", "saved", "dataset"))
        return self.title or str(next(filter(None, data), "Simulated data"))

    @property
    def files(self) -> dict[str, Upload]:
        return {name: self.choices[name] for name in FILES if name in self.choices}

    @property
    def is_private(self) -> bool:
        return is_private(self.choices)

    @property
    def holds_work(self) -> bool:
        """Whether it is more than an example as everyone sees it."""
        is_tuned = any(page.settings or page.genes for page in self.pages.values())
        return bool(is_tuned or self.title or self.is_private or set(self.choices) - {"dataset"})

    def place(self, route: str) -> Place:
        """A page as it was left, on the present data."""
        return replace(self.pages.get(route, Place(route)), choices=self.choices, study=self.id)

    def keep(self, place: Place) -> None:
        """Remember a page's genes, settings and tab."""
        self.pages = self.pages | {place.route: place}
        self.route = place.route or self.route
        self.save()

    def choose(self, choices: Mapping[str, Any]) -> None:
        """Take new choices. Uploads that they no longer name are deleted."""
        before, self.choices = self.files, dict(choices)
        kept = self.files.values()
        self._dropped += [
            old for old in before.values() if old not in kept and old.folder.parent == self.folder
        ]
        self.save()

    def adopt(self, upload: Upload) -> Upload:
        """A copy of ``upload`` in this study's folder; a second link to it, where that works."""
        copy = Upload(self.studies.incoming(self.folder.parent), upload.names)
        for old, new in zip(upload.parts, copy.parts, strict=True):
            try:
                os.link(old, new)
            except OSError:
                shutil.copyfile(old, new)
        return self.take(copy)

    def take(self, upload: Upload) -> Upload:
        """Move a finished upload into this study's folder."""
        self.folder.mkdir(exist_ok=True)
        return Upload(upload.folder.rename(self.folder / upload.folder.name), upload.names)

    def save(self) -> None:
        """Write the record soon, off the page's thread. The steps of a drag share one write."""
        self.used = time.time()
        self.expires = self.used + self.studies.lifetime if self.studies.lifetime else 0.0
        if not self._is_waiting:
            self._is_waiting = True
            self.studies.writer.submit(self._write)

    def delete(self) -> None:
        with self._lock:
            self.is_deleted = True
            shutil.rmtree(self.folder, ignore_errors=True)

    def record(self) -> dict[str, Any]:
        """All but the files' contents, for JSON."""
        kept = ("genes", "control", "summary", "settings", "tab")
        return {
            "format": FORMAT_VERSION,
            "title": self.title,
            "route": self.route,
            "choices": {name: one for name, one in self.choices.items() if name not in FILES},
            "files": {
                slot: {"folder": upload.folder.name, "names": upload.names}
                for slot, upload in self.files.items()
            },
            "pages": {
                route: {name: getattr(page, name) for name in kept}
                for route, page in self.pages.items()
            },
        }

    def restore(self, record: Mapping[str, Any], files: Mapping[str, Upload]) -> None:
        """Become what a ``record()`` describes."""
        if record["format"] > FORMAT_VERSION:
            raise InputError("This study was saved by a newer dynnetkit. Upgrade to open it.")
        self.title, self.route = str(record["title"]), str(record["route"])
        self.choices = {name: frozen(one) for name, one in record["choices"].items()} | dict(files)
        checked(self.choices)
        self.pages = {
            route: Place(
                route,
                genes=tuple(map(str, page["genes"])),
                settings={name: frozen(value) for name, value in page["settings"].items()},
                control=frozen(page["control"]),
                summary=pairs(page.get("summary")),
                tab=str(page["tab"]),
            )
            for route, page in record["pages"].items()
        }

    def _write(self) -> None:
        self._is_waiting, dropped = False, list(self._dropped)
        record = self.record() | {"used": self.used, "expires": self.expires}
        with self._lock:
            if self.is_deleted:
                return
            try:
                self.folder.parent.mkdir(mode=0o700, exist_ok=True)
                self.folder.mkdir(exist_ok=True)
                with replacing(self.folder / RECORD) as draft:
                    draft.write_text(json.dumps(record), "utf-8")
                self.trouble = ""
            except OSError as error:
                self.trouble = f"Your changes cannot be kept on the server: {error.strerror}."
                logging.getLogger(__name__).error("A study could not be saved: %s", error)
                return
            # Only now, so that the record on disk never names a file that is gone.
            for upload in dropped:
                self._dropped.remove(upload)
                shutil.rmtree(upload.folder, ignore_errors=True)


class Studies:
    """All studies under ``folder``. They last ``days`` after their last use, or for ever if 0.

    ``quota`` bounds the bytes of each owner.
    """

    def __init__(self, folder: Path, days: float = 0, quota: int | None = None) -> None:
        self.folder, self.days, self.quota = folder.expanduser().resolve(), days, quota
        self.lifetime = days * _DAY
        if trouble := _unusable(self.folder):
            raise InputError(f"Cannot keep studies in {folder}: {trouble}. Choose with --studies.")
        self.writer = ThreadPoolExecutor(1, "dynnetkit-studies")
        self._open: WeakValueDictionary[Path, KeptStudy] = WeakValueDictionary()
        self._lock = threading.RLock()

    def new(self, owner: str, choices: Mapping[str, Any] | None = None) -> KeptStudy:
        study = KeptStudy(self, self.home(owner) / f"s{secrets.token_hex(8)}")
        study.choices = dict(choices or {})
        with self._lock:
            self._open[study.folder] = study
        return study

    def copy(self, owner: str, study: KeptStudy) -> KeptStudy:
        copy = self.new(owner, study.choices)
        copy.title, copy.route, copy.pages = study.title, study.route, study.pages
        copy.choose(study.choices | {name: copy.adopt(one) for name, one in study.files.items()})
        return copy

    def find(self, owner: str, name: str) -> KeptStudy | None:
        """The study with this id, if it is this owner's."""
        study = self._loaded(self.home(owner) / name) if re.fullmatch(_ID, name) else None
        return None if study is None or study.is_deleted or _has_expired(study) else study

    def of(self, owner: str) -> list[KeptStudy]:
        """The owner's studies, the last used first."""
        home = self.home(owner)
        with self._lock:  # some may be on their way to the disk
            folders = {folder for folder in self._open if folder.parent == home}
        found = (self.find(owner, folder.name) for folder in {*folders, *home.glob(_ID)})
        return sorted(filter(None, found), key=lambda study: -study.used)

    def home(self, owner: str) -> Path:
        return self.folder / hashlib.sha256(owner.encode()).hexdigest()[:32]

    def incoming(self, home: Path) -> Path:
        """A new, empty folder for an upload that is still arriving."""
        home.mkdir(mode=0o700, exist_ok=True)
        return Path(tempfile.mkdtemp(prefix="upload-", dir=home))

    def check_room(self, home: Path, size: int) -> None:
        """Refuse ``size`` more bytes if the owner's quota or the disk has no room for them."""
        if self.quota is not None:
            used = sum(file.stat().st_size for file in home.rglob("*") if file.is_file())
            if used + size > self.quota:
                raise InputError(
                    f"Your studies would take more than your {self.quota / 1e6:,.0f} MB on this "
                    "server. Download and delete one on the Home page."
                )
        if size > shutil.disk_usage(self.folder).free - _BYTES_LEFT_FREE:
            raise InputError("The server's disk is full.")

    def sweep(self) -> Iterator[KeptStudy]:
        """Delete what has expired or was left half uploaded. Yields the studies deleted."""
        for folder in list(self.folder.glob(f"{_OWNER}/{_ID}")):
            if (study := self._loaded(folder)) and _has_expired(study):
                study.delete()
                yield study
        for folder in list(self.folder.glob(f"{_OWNER}/upload-*")):
            with suppress(OSError):
                newest = max(file.stat().st_mtime for file in (folder, *folder.iterdir()))
                if time.time() - newest > _SECONDS_TO_FINISH_AN_UPLOAD:
                    shutil.rmtree(folder)
        for home in self.folder.glob(_OWNER):
            with suppress(OSError):
                home.rmdir()  # if it is empty

    def flush(self) -> None:
        """Wait until every change so far is on disk."""
        self.writer.submit(int).result()

    def _loaded(self, folder: Path) -> KeptStudy | None:
        with self._lock:
            if (study := self._open.get(folder)) is not None:
                return study
            try:
                record = json.loads((folder / RECORD).read_text("utf-8"))
                files = {
                    slot: Upload(folder / file["folder"], tuple(file["names"]))
                    for slot, file in record["files"].items()
                }
                (study := KeptStudy(self, folder)).restore(record, files)
                study.used, study.expires = record["used"], record["expires"]
            except FileNotFoundError:
                return None
            except (OSError, ValueError, KeyError, TypeError) as error:
                logging.getLogger(__name__).warning("%s is left alone: %s", folder, error)
                return None
            self._open[folder] = study
            return study


def usual_folder() -> Path:
    """``DYNNETKIT_STUDIES``, the user's place for data, or, without a home, a temporary folder."""
    if stated := os.environ.get("DYNNETKIT_STUDIES"):
        return Path(stated)
    if not _unusable(folder := platformdirs.user_data_path("dynnetkit") / "studies"):
        return folder
    user = os.getuid() if hasattr(os, "getuid") else getpass.getuser()
    spare = Path(tempfile.gettempdir(), f"dynnetkit-studies-{user}")
    if _unusable(spare) or spare.is_symlink() or spare.stat().st_uid not in (user, 0):
        return folder  # which is then refused, with advice
    warn(f"{folder} cannot be written to, and the system may clear {spare}. See --studies.")
    return spare


def _unusable(folder: Path) -> str:
    """Make ``folder``, and say why it cannot be written to, if so."""
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        return str(error.strerror)
    return ""


def _has_expired(study: KeptStudy) -> bool:
    """By the date in the study, so a server with a shorter time cannot delete another's."""
    return 0 < study.expires < time.time()
