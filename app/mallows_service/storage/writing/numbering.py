"""From columns of cells, as requests and files give them, to rows of numbers."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import count
from typing import Any

import numpy as np
from sqlalchemy import Table

from mallows_service.schemas.kinds import RANKINGS, Kind
from mallows_service.storage.rows import Indexes, Rows, row_type
from mallows_service.storage.tables import LABELS, STATEMENTS, ranked_items, rankings

Cells = Mapping[str, Sequence[Any]]
"""Columns by the names of a kind's fields. A time is Unix seconds, or NaN if there is none."""

PLACE = np.dtype([*row_type(ranked_items).descr, *row_type(rankings).descr[1:], ("line", np.int64)])
"""A ranking is a row for each of its items, each with the ranking's `top`, time and `line`."""


class Numbering:
    """Numbers users, items and types from 0 as they first appear.

    Rows hold these numbers until the store's lock is taken, and their keys are known.
    """

    def __init__(self) -> None:
        self._numbers: dict[Table, dict[str, int]] = {
            table: defaultdict(count().__next__) for table in set(LABELS.values())
        }

    def of(self, table: Table, ids: Iterable[str]) -> Indexes:
        return np.fromiter(map(self._numbers[table].__getitem__, ids), np.int64)

    def ids(self) -> dict[Table, list[str]]:
        return {table: list(numbers) for table, numbers in self._numbers.items()}

    def rows(self, kind: Kind, cells: Cells, lines: Sequence[int]) -> Rows:
        """Rows for the kind's table. A column that is absent is blank."""
        if kind is RANKINGS:
            return self._places(cells, lines)
        return self.filled(row_type(STATEMENTS[kind.name]), cells, len(lines))

    def filled(self, dtype: np.dtype[Any], cells: Cells, size: int) -> Rows:
        rows = np.zeros(size, dtype)
        rows["timestamp"] = np.nan
        for name in dtype.names or ():
            if name in LABELS:
                rows[name] = self.of(LABELS[name], cells.get(name.removesuffix("_key"), [""]))
            elif name in cells:
                rows[name] = cells[name]
        return rows

    def _places(self, cells: Cells, lines: Sequence[int]) -> Rows:
        ids: list[str] = []
        places: list[int] = []
        ends = []
        for ranking, top in zip(
            cells["items"], cells.get("top", [False] * len(lines)), strict=True
        ):
            place = 1
            for entry in ranking:
                if entry is None:
                    place += bool(top)
                elif isinstance(entry, str):
                    ids.append(entry)
                    places.append(place)
                    place += 1
                else:
                    ids += entry
                    places += [place] * len(entry)
                    place += len(entry)
            ends.append(len(ids))
        heads = self.filled(_HEAD, {**cells, "line": lines}, len(lines))
        rows = np.empty(len(ids), PLACE)
        rows[list(_HEAD.names or ())] = np.repeat(heads, np.diff(ends, prepend=0).astype(np.int64))
        rows["item_key"], rows["place"] = self.of(LABELS["item_key"], ids), places
        return rows


_HEAD = np.dtype([*row_type(rankings).descr, ("line", np.int64)])


def give_keys(rows: Rows, keys: Mapping[Table, Indexes]) -> Rows:
    """Replace each number by the key that it indexes."""
    for name in LABELS.keys() & (rows.dtype.names or ()):
        rows[name] = keys[LABELS[name]][rows[name]]
    return rows
