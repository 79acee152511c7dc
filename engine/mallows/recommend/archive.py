"""The stored form of a fit: an `.npz` of plain arrays, with a versioned JSON header."""

import io
import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from mallows.errors import FormatError
from mallows.numerics.arrays import Array

VERSION = 2


def to_npz(arrays: Mapping[str, Array]) -> bytes:
    buffer = io.BytesIO()
    np.savez(buffer, allow_pickle=False, **arrays)
    return buffer.getvalue()


def pack(header: Mapping[str, Any], sections: Mapping[str, Mapping[str, Array]]) -> bytes:
    text = json.dumps({"version": VERSION, **header}).encode()
    arrays = {
        f"{section}.{name}": array
        for section, members in sections.items()
        for name, array in members.items()
    }
    return to_npz({"header": np.frombuffer(text, np.uint8), **arrays})


def write(path: Path, data: bytes) -> None:
    """Replace a file only once the new one is whole."""
    with TemporaryDirectory(dir=path.parent) as folder:
        draft = Path(folder, path.name)
        draft.write_bytes(data)
        draft.replace(path)


@contextmanager
def unpack(data: bytes) -> Iterator[tuple[dict[str, Any], dict[str, dict[str, Array]]]]:
    """The header and the sections. A failure to use them is reported as damage, too."""
    try:
        with np.load(io.BytesIO(data), allow_pickle=False) as archive:
            header = json.loads(archive["header"].tobytes())
            if header["version"] > VERSION:
                raise FormatError(
                    f"this fit is stored in format {header['version']}, and this version of "
                    f"mallows reads up to format {VERSION}; upgrade mallows"
                )
            sections: dict[str, dict[str, Array]] = {}
            for key in archive.files:
                section, _, name = key.partition(".")
                sections.setdefault(section, {})[name] = archive[key]
        yield header, sections
    except (FormatError, MemoryError):
        raise
    except Exception as error:  # zipfile and NumPy report damage in a dozen ways
        raise FormatError("this is not a saved fit, or it is damaged") from error
