"""Bytes to lines of text."""

import io
import os
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import chardet

from mallows_service.errors import InvalidError, TooLargeError
from mallows_service.imports.limits import MAX_ROW_BYTES
from mallows_service.imports.report import shown

CHUNK = 1 << 17
# With more candidates, a few accents among a file of numbers pass for Thai or Cyrillic.
ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")


def encoding_of(path: Path) -> str:
    with path.open("rb") as file:
        head = file.read(CHUNK)
        file.seek(0)
        chunks = iter(lambda: file.read(CHUNK), b"")
        telling = next((chunk + file.read(4) for chunk in chunks if not chunk.isascii()), head)
    found = chardet.detect(telling, include_encodings=ENCODINGS, compat_names=False)
    if found["encoding"] is None:
        raise InvalidError("the file is not text, a workbook, Parquet or a known archive")
    return found["encoding"]


class Text:
    """A file's lines, in chunks of bounded size."""

    def __init__(self, path: Path, encoding: str | None) -> None:
        self.path = path
        self.encoding = encoding or encoding_of(path)
        self.done = 0.0
        """The share of the file that has been read."""

    def head(self, count: int) -> list[str]:
        """The first lines that are not blank, without the spaces around them."""
        lines = (line.strip(" \r\n") for chunk in islice(self.chunks(), 4) for line in chunk)
        return list(islice(filter(str.strip, lines), count))

    def chunks(self) -> Iterator[list[str]]:
        """Whole lines with their ends. Undecodable bytes become lone surrogates, which no field
        accepts, so the row that holds them is reported like any other bad row."""
        size = self.path.stat().st_size
        try:
            with self.path.open(encoding=self.encoding, errors="surrogateescape", newline="") as f:
                while text := f.read(CHUNK):
                    text += (rest := f.readline(MAX_ROW_BYTES))
                    if len(rest) == MAX_ROW_BYTES:
                        raise TooLargeError(f"a line is over {MAX_ROW_BYTES >> 20} MB long")
                    self.done = os.lseek(f.fileno(), 0, os.SEEK_CUR) / size
                    # Byte-order marks also turn up where files were joined.
                    text = text.replace("\n\ufeff", "\n").lstrip("\ufeff")
                    yield io.StringIO(text, newline="").readlines()
        except LookupError:
            raise InvalidError(f"{shown(self.encoding)} is not a text encoding") from None
        except UnicodeError as error:
            raise InvalidError(f"the file is not valid {self.encoding}: {error}") from None
