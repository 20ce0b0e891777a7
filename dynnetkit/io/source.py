"""A user's file, unpacked and decoded. Every reader starts here."""

import bz2
import codecs
import gzip
import lzma
import re
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import IO, Any

import charset_normalizer

from dynnetkit.core.errors import InputError, some
from dynnetkit.io.safe_writing import PathLike

# An archive may unpack to the first size plus a multiple of what it took, up to the last.
ALWAYS_UNPACKED, MOST_COMPRESSION, MOST_UNPACKED = 100 * 10**6, 200, 2 * 10**9
_BLOCK = 1 << 20
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_STREAMS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh91AY": bz2.open,
    b"\xfd7zXZ": lzma.open,
}
_DAMAGE = (
    OSError,
    ValueError,
    EOFError,
    RuntimeError,
    zlib.error,
    lzma.LZMAError,
    zipfile.BadZipFile,
)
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
                if line.isspace() or line.startswith("```"):
                    continue
                if empty and re.match(r"\s*<(!doctype html|html)", line, re.IGNORECASE):
                    raise InputError(f"{self.name} is a web page. Download the file again.")
                empty = False
                yield number, line
        except UnicodeError as error:
            raise InputError(f"{self.name} mixes text encodings. Save it as UTF-8.") from error
        if empty:
            raise InputError(f"{self.name} is empty.")

    def scratch(self) -> Path:
        """A path for a file that is deleted when reading ends."""
        return Path(self.cleanup.enter_context(tempfile.TemporaryDirectory())) / "contents"

    @cached_property
    def encoding(self) -> str:
        """UTF-8, UTF-16 or Windows-1252."""
        # Only lines beyond ASCII say anything of the encoding, and they may come late.
        telling = b""
        with self.file.open("rb") as stream:
            while not telling and (block := stream.read(_BLOCK) + stream.readline(_BLOCK)):
                if block.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
                    return "utf_16"
                if b"\0" in block:
                    raise InputError(f"{self.name} holds NUL bytes: it is damaged, or not text.")
                if not block.isascii():
                    telling = b"\n".join(x for x in block.splitlines() if not x.isascii())
        if not telling:
            return "utf-8"
        # Tables look like noise to the library, so any encoding that fits will do, UTF-8 first.
        fits = charset_normalizer.from_bytes(telling, cp_isolation=_ENCODINGS, threshold=100)
        if not fits:
            raise InputError(f"{self.name} is not text in UTF-8, UTF-16 or Windows-1252.")
        best = min((fit.encoding for fit in fits), key=_ENCODINGS.index)
        return "utf_8_sig" if telling.startswith(codecs.BOM_UTF8) else best


@contextmanager
def opened(path: PathLike, member: str | None = None) -> Iterator[Source]:
    """The file at ``path``, unpacked if need be. ``member`` chooses among a zip's files."""
    if not isinstance(path, str) and not hasattr(path, "__fspath__"):
        raise InputError(f"Give the path of a file, not a {type(path).__name__}.")
    file = Path(path).expanduser()
    if not file.is_file():
        raise InputError(f"There is no file {file}.")
    plain_name = re.sub(r"\.(gz|bz2|xz)$", "", file.name.lower())
    with ExitStack() as cleanup:
        source = Source(file.name, file, Path(plain_name).suffix, cleanup)
        try:
            for _ in range(2):  # a zip may hold a workbook, which is itself a zip
                if source.start().startswith(b"PK\x03\x04") and not source.is_workbook:
                    source = _unzipped(source, member)
            for magic, open_stream in _STREAMS.items():
                if source.start().startswith(magic):
                    packed = cleanup.enter_context(source.file.open("rb"))
                    source = _unpacked(source, packed, open_stream(packed))
        except InputError:
            raise
        except _DAMAGE as error:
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
