"""Writing a file so that it is either whole or not there."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def draft_of(path: Path) -> Iterator[Path]:
    """A failure leaves the last good file in place. Only its owner can read a new one."""
    if path.exists() and not path.is_file():  # such as a pipe
        yield path
        return
    path = path.resolve()
    with tempfile.TemporaryDirectory(prefix=".mallows-draft-", dir=path.parent) as folder:
        draft = Path(folder, path.name)
        draft.touch(mode=0o600)
        yield draft
        with draft.open("rb") as written:
            os.fsync(written.fileno())
        draft.replace(path)
