"""Rows that wait on disk, so that memory stays flat however long the file is."""

import pickle
from collections.abc import Iterator
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from mallows_service.storage.rows import Rows

PART_ROWS = 250_000


class Stash:
    """Keeps objects in a scratch file, each under its offset."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file

    def put(self, value: object) -> int:
        offset = self._file.seek(0, 2)
        pickle.dump(value, self._file, pickle.HIGHEST_PROTOCOL)
        return offset

    def get(self, offset: int) -> Any:
        self._file.seek(offset)
        return pickle.load(self._file)


class Spool:
    """Takes rows in any order, and gives them back in parts that each hold whole users."""

    def __init__(self, stash: Stash) -> None:
        self._stash = stash
        self._offsets: list[int] = []
        self._waiting: list[Rows] = []
        self._rows_of_user = np.zeros(0, np.int64)

    def append(self, rows: Rows) -> None:
        self._waiting.append(rows)
        if sum(map(len, self._waiting)) >= PART_ROWS:
            self._flush()

    def rows_of_user(self) -> NDArray[np.int64]:
        self._flush()
        return self._rows_of_user

    def parts(self, new_number: NDArray[np.int32]) -> Iterator[Rows]:
        """Users get their `new_number` and come in its order. Their rows keep the file's order."""
        counts = np.zeros(len(new_number), np.int64)
        counts[new_number[: len(self.rows_of_user())]] = self.rows_of_user()
        part_of_user = ((np.cumsum(counts) - counts) // PART_ROWS).astype(np.int32)
        pieces: dict[int, list[int]] = {}
        for offset in self._offsets:
            rows = self._stash.get(offset)
            rows["user_key"] = new_number[rows["user_key"]]
            rows = rows.take(np.argsort(part_of_user[rows["user_key"]], kind="stable"))
            parts, starts = np.unique(part_of_user[rows["user_key"]], return_index=True)
            for part, piece in zip(parts.tolist(), np.split(rows, starts[1:]), strict=True):
                pieces.setdefault(part, []).append(self._stash.put(piece))
        for part in sorted(pieces):
            yield np.concatenate([self._stash.get(offset) for offset in pieces[part]])

    def _flush(self) -> None:
        if sum(map(len, self._waiting)):
            rows = np.concatenate(self._waiting)
            self._offsets.append(self._stash.put(rows))
            counts = np.bincount(rows["user_key"], minlength=len(self._rows_of_user))
            counts[: len(self._rows_of_user)] += self._rows_of_user
            self._rows_of_user = counts
        self._waiting = []
