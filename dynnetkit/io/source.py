"""A user's file, unpacked and decoded. Every reader starts here."""

import os
import re
import tempfile
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import IO

from bs4.dammit import UnicodeDammit
from xopen import xopen

from dynnetkit.core.errors import InputError, some
from dynnetkit.io.safe_writing import PathLike

# An archive may unpack to the first size plus a multiple of what it took, up to the last.
ALWAYS_UNPACKED, MOST_COMPRESSION, MOST_UNPACKED = 100 * 10**6, 200, 2 * 10**9
_BLOCK = 1 << 20
Lines = Iterator[tuple[int, str]]


@dataclass(frozen=True)
class Source:
    """``file`` holds the plain contents of what the user calls ``name``."""

    name: str
    file: Path
    suffix: str
    cleanup: ExitStack
    is_workbook: bool = False
    cautions: list[str] = field(default_factory=list)

    def start(self, size: int = 16) -> bytes:
        """The first bytes, which tell many formats apart."""
        with self.file.open("rb") as stream:
            return stream.read(size)

    def lines(self) -> Lines:
        """The numbered lines that are not blank, whatever their encoding and line ends."""
        stream = self.cleanup.enter_context(self.file.open(encoding=self.encoding))
        empty = True
        try:
            for number, line in enumerate(stream, start=1):
                line = line.removeprefix("\ufeff")
                if not line or line.isspace() or line.startswith("```"):
                    continue
                if empty and re.match(r"\s*<(!doctype html|html)", line, re.IGNORECASE):
                    raise InputError(f"{self.name} is a web page. Download the file again.")
                empty = False
                yield number, line
        except UnicodeError as error:
            raise InputError(f"{self.name} is not plain text. Save it as UTF-8.") from error
        if empty:
            raise InputError(f"{self.name} is empty.")

    def check_ending(self) -> None:
        """Add a caution if the last line has no end, and its last cell may not be whole."""
        with self.file.open("rb") as stream:
            stream.seek(max(self.file.stat().st_size - _BLOCK // 4, 0))
            tail = stream.read().replace(b"\0", b"")
        if tail.rstrip(b" ").endswith((b"\n", b"\r", b'"', b"```")) or not tail.strip():
            return
        lines = tail.decode(errors="replace").strip(" ").splitlines()[-50:]
        separator = next((mark for mark in "\t;," if mark in lines[-1]), " ")
        *above, last = (line.rpartition(separator)[2] for line in lines)
        decimals = {len(cell) - max(map(cell.rfind, ".,")) for cell in [*above[1:], last]}
        is_like_the_rest = len(above) > 2 and len(decimals) == 1 and re.search(r"\d[.,]\d", last)
        is_known_word = last in above and last[:1].isalpha()
        if not (is_like_the_rest or is_known_word or set(above) == {""}):
            self.cautions.append(
                f'The last line of {self.name} stops at "{last[-30:]}" without a line end. Check '
                "that the file is not cut off."
            )

    def scratch(self) -> Path:
        """A path for a file that is deleted when reading ends."""
        return Path(self.cleanup.enter_context(tempfile.TemporaryDirectory())) / "contents"

    @cached_property
    def encoding(self) -> str:
        """UTF-8, UTF-16 with a byte order mark, or Windows-1252."""
        text = UnicodeDammit(self.file.read_bytes(), user_encodings=["utf-8", "windows-1252"])
        if "\0" in (text.unicode_markup or ""):
            raise InputError(f"{self.name} holds NUL bytes: it is damaged, or not text.")
        return text.original_encoding or "utf-8"


def checked_path(path: object) -> Path:
    """What the user gave as a path."""
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"Give the path of a file, not a {type(path).__name__}.")
    return Path(path).expanduser()


@contextmanager
def opened(path: PathLike, member: str | None = None) -> Iterator[Source]:
    """The file at ``path``, unpacked if need be. ``member`` chooses among a zip's files."""
    file = checked_path(path)
    if not file.is_file():
        raise InputError(f"There is no file {file}.")
    plain_name = re.sub(r"\.(gz|bz2|xz)$", "", file.name.lower())
    with ExitStack() as cleanup:
        source = Source(file.name, file, Path(plain_name).suffix, cleanup)
        try:
            for _ in range(2):  # a zip may hold a workbook, which is itself a zip
                if source.start().startswith(b"PK\x03\x04") and not source.is_workbook:
                    source = _unzipped(source, member)
            # xopen would trust a file's name, and browsers often unpack a .gz but keep that.
            descriptor = cleanup.enter_context(source.file.open("rb")).fileno()
            packed = cleanup.enter_context(os.fdopen(os.dup(descriptor), "rb"))
            if (stream := xopen(packed, "rb", threads=0)) is not packed:
                source = _unpacked(source, packed, stream)
        except InputError:
            raise
        except Exception as error:  # each decompressor has errors of its own
            raise InputError(f"{file.name} cannot be opened, or is cut off: {error}.") from error
        yield source


def _unzipped(source: Source, member: str | None) -> Source:
    packed = source.cleanup.enter_context(source.file.open("rb"))
    archive = source.cleanup.enter_context(zipfile.ZipFile(packed))
    if {"[Content_Types].xml", "mimetype"} & set(archive.namelist()):
        for _ in _blocks(source.name, packed, map(archive.open, archive.infolist())):
            pass  # a workbook is only measured here; its own library reads it
        return replace(source, suffix=".xlsx", is_workbook=True)
    names = [n for n in archive.namelist() if not re.search(r"/$|(^|/)(\.|__MACOSX)", n)]
    if member not in names and len(names) != 1:
        raise InputError(
            f"{source.name} holds {len(names)} files: {some(names)}. "
            "Unpack it, or choose one with name=."
        )
    chosen = member if member in names else names[0]
    suffix = Path(chosen.lower().removesuffix(".gz")).suffix
    return replace(_unpacked(source, packed, archive.open(chosen)), suffix=suffix)


def _unpacked(source: Source, packed: IO[bytes], stream: IO[bytes]) -> Source:
    file = source.scratch()
    with file.open("wb") as target:
        target.writelines(_blocks(source.name, packed, [stream]))
    return replace(source, file=file)


def _blocks(name: str, packed: IO[bytes], streams: Iterable[IO[bytes]]) -> Iterator[bytes]:
    """What ``streams`` unpack from ``packed``, for as long as it stays within the limits."""
    size = 0
    for stream in streams:
        with stream:
            while block := stream.read(_BLOCK):
                limit = min(ALWAYS_UNPACKED + MOST_COMPRESSION * packed.tell(), MOST_UNPACKED)
                if (size := size + len(block)) > limit:
                    raise InputError(
                        f"{name} unpacks to over {limit / 1e6:,.0f} MB, the limit for an archive "
                        "packed so tightly. If it really holds data, unpack it yourself."
                    )
                yield block
