"""Compressed files and archives. They unpack to disk, so a bomb is met before any row is read."""

import bz2
import gzip
import lzma
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import Any

from mallows_service.errors import InvalidError, TooLargeError
from mallows_service.imports.limits import MAX_EXPANSION, SMALL_FILE_BYTES
from mallows_service.imports.report import shown
from mallows_service.schemas.imports import ImportOptions, Kind

OPENERS: dict[bytes, Callable[[Path], Any]] = {
    b"\x1f\x8b": gzip.open,
    **{b"BZh%d1AY&SY" % level: bz2.open for level in range(1, 10)},
    b"\xfd7zXZ": lzma.open,
}
ZIP = b"PK\x03\x04"
WORKBOOK_PARTS = {"[Content_Types].xml", "content.xml"}
MOVIELENS: dict[Kind, set[str]] = {
    "items": {"movies.csv", "movies.dat", "u.item"},
    "ratings": {"ratings.csv", "ratings.dat", "u.data"},
}
DAMAGE = (
    *(OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile),
    *(RuntimeError, NotImplementedError, ValueError),  # zipfile's words for a bad directory
)


def starts_with(path: Path, *marks: bytes) -> bool:
    with path.open("rb") as file:
        return file.read(16).startswith(marks)


def check_size(size: int, most: float) -> None:
    if size > most:
        raise TooLargeError(f"the file holds over {most / 1e6:g} MB (MALLOWS_MAX_IMPORT_MB)")


def check_unpacked_size(size: int, packed: Path, most: float) -> None:
    check_size(size, most)
    if size > SMALL_FILE_BYTES and size > MAX_EXPANSION * packed.stat().st_size:
        raise TooLargeError(f"the file unpacks to over {MAX_EXPANSION} times its size")


def unpack(
    path: Path, options: ImportOptions, folder: Path, most: float
) -> list[tuple[Kind | None, Path]]:
    """The plain files that this one holds, with their kinds if known. New ones go in `folder`."""
    kind = options.kind
    check_size(path.stat().st_size, most)

    def extract(source: Any) -> Path:
        with source, tempfile.NamedTemporaryFile(dir=folder, delete=False) as plain:
            while chunk := _read(source):
                plain.write(chunk)
                check_unpacked_size(plain.tell(), path, most)
        return Path(plain.name)

    for mark, opener in OPENERS.items():
        if starts_with(path, mark):
            return [(kind, extract(opener(path)))]
    if not starts_with(path, ZIP):
        return [(kind, path)]
    with _reporting_damage():
        archive = zipfile.ZipFile(path)
    with archive:
        if WORKBOOK_PARTS.intersection(archive.namelist()):
            return [(kind, path)]
        with _reporting_damage():
            members = {k: archive.open(n) for k, n in _choose(archive.namelist(), options).items()}
        return [(kind, extract(member)) for kind, member in members.items()]


def _choose(names: list[str], options: ImportOptions) -> dict[Kind | None, str]:
    paths = {name: PurePosixPath(name).name for name in names if not name.endswith("/")}
    paths = {name: base for name, base in paths.items() if not base.startswith(".")}
    if options.sheet:
        paths = {name: base for name, base in paths.items() if options.sheet in (name, base)}
    if len(paths) == 1:
        return {options.kind: next(iter(paths))}
    known = [
        (kind, name)
        for kind, bases in MOVIELENS.items()
        for name, base in paths.items()
        if base in bases and options.kind in (None, kind)
    ]
    chosen: dict[Kind | None, str] = dict(known)
    if len(chosen) < len(known) or (options.kind or "ratings") not in chosen:
        listing = ", ".join(map(shown, names[:20]))
        raise InvalidError(f"name one of the archive's files with `sheet`: {listing}")
    return chosen


def _read(source: Any) -> bytes:
    with _reporting_damage():
        chunk: bytes = source.read(1 << 20)
    return chunk


@contextmanager
def _reporting_damage() -> Iterator[None]:
    try:
        yield
    except DAMAGE as error:
        raise InvalidError(f"the compressed file is damaged or cut short: {error}") from None
