"""Staged rows name users and items by number; the store's keys are known only under its lock."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import count

import numpy as np
from numpy.typing import NDArray

from mallows_service.imports.loader.spool import Rows, table_of

ITEM_FIELDS = ("item", "winner", "loser")


class Numbering:
    """Numbers ids from 0 as they first appear."""

    def __init__(self) -> None:
        self._numbers: dict[str, int] = defaultdict(count().__next__)

    def of(self, ids: Iterable[str]) -> NDArray[np.int32]:
        return np.fromiter(map(self._numbers.__getitem__, ids), np.int32)

    def ids(self) -> list[str]:
        return list(self._numbers)


@dataclass(frozen=True)
class Keys:
    """The store's key for each number."""

    users: NDArray[np.int64]
    items: NDArray[np.int64]

    def applied_to(self, rows: Rows) -> Rows:
        """The rows with the table's own `user_key`, `item_key` and so on."""
        columns = {}
        for name in rows.dtype.names or ():
            if name == "user" or name in ITEM_FIELDS:
                columns[f"{name}_key"] = (self.users if name == "user" else self.items)[rows[name]]
            else:
                columns[name] = rows[name]
        return table_of(**columns)


def keys_by_number(ids: Sequence[str], keys: dict[str, int]) -> NDArray[np.int64]:
    """An id that only skipped rows named has no key, and needs none."""
    return np.array([keys.get(name, 0) for name in ids], np.int64)
