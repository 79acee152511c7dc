"""What people said, as they said it: ratings, comparisons, places in lists and events."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

import numpy as np

from mallows.data.grouping import group
from mallows.data.labels import Column, Label, encode
from mallows.errors import DataError
from mallows.numerics.arrays import Array, Bools, Floats, Ints


class Ratings(NamedTuple):
    user: Ints
    item: Ints
    value: Floats
    """Higher is better."""
    time: Floats


class Comparisons(NamedTuple):
    user: Ints
    winner: Ints
    loser: Ints
    time: Floats


class Placements(NamedTuple):
    """The entries of lists, of which a user has at most one."""

    user: Ints
    item: Ints
    place: Ints
    """From 1, the best."""
    known: Bools
    """Whether places are ranks in the whole catalogue, or only order the items listed."""
    time: Floats


class Events(NamedTuple):
    user: Ints
    item: Ints
    type: Ints
    """An index into the statements' `event_types`."""
    time: Floats


Rows = TypeVar("Rows", Ratings, Comparisons, Placements)

KINDS: dict[str, Any] = {"ratings": Ratings, "comparisons": Comparisons, "placements": Placements}

_ITEM_COLUMNS = {"item", "winner", "loser"}
_TYPES = {"value": np.float64, "time": np.float64, "known": np.bool_}


def take(rows: Rows, selection: Ints | Bools) -> Rows:
    columns: list[Array] = [column[selection] for column in rows]
    return type(rows)(*columns)


def _typed(kind: Any, columns: Sequence[Any]) -> Any:
    """Give each column the one type for which the kernels are compiled."""
    *said, time = columns
    count = len(said[0])
    said.append(np.arange(count) if time is None else time)
    typed = [
        np.require(column, _TYPES.get(name, np.int32), ("C", "W", "E"))
        for name, column in zip(kind._fields, said, strict=True)
    ]
    if any(column.shape != (count,) for column in typed):
        raise DataError(f"the columns of the {kind.__name__.lower()} differ in length")
    return kind(*typed)


NO_RATINGS: Ratings = _typed(Ratings, [()] * 4)
NO_COMPARISONS: Comparisons = _typed(Comparisons, [()] * 4)
NO_PLACEMENTS: Placements = _typed(Placements, [()] * 5)


@dataclass(frozen=True, eq=False)
class Statements:
    """Rows whose user and item columns index the sorted labels. Build it with a `from_` method.

    Times are in any one unit. Where a kind has None for its times, later rows count as newer.
    """

    users: list[Label]
    items: list[Label]
    ratings: Ratings = NO_RATINGS
    comparisons: Comparisons = NO_COMPARISONS
    placements: Placements = NO_PLACEMENTS

    def __post_init__(self) -> None:
        if not (finite := np.isfinite(self.ratings.value)).all():
            user, item, value, _ = (column[finite.argmin()] for column in self.ratings)
            raise DataError(
                f"user {self.users[user]!r} rated item {self.items[item]!r} {value}; "
                "a rating must be a finite number"
            )

    @classmethod
    def from_labels(
        cls,
        ratings: Sequence[Column | None] = (),
        comparisons: Sequence[Column | None] = (),
        placements: Sequence[Column | None] = (),
        items: Column = (),
    ) -> "Statements":
        """Take each kind as its columns, with labels; `items` adds some that nobody mentioned."""
        tables: dict[str, dict[str, Any]] = {
            name: dict(zip(KINDS[name]._fields, columns, strict=True))
            for name, columns in zip(KINDS, (ratings, comparisons, placements), strict=True)
            if columns
        }
        user_labels = _encode_in_place(tables.values(), {"user"})
        item_labels = _encode_in_place([*tables.values(), {"item": items}], _ITEM_COLUMNS)
        rows = {name: _typed(KINDS[name], [*table.values()]) for name, table in tables.items()}
        return cls(user_labels, item_labels, **rows)

    @classmethod
    def from_codes(
        cls,
        users: Column,
        items: Column,
        ratings: Ratings = NO_RATINGS,
        comparisons: Comparisons = NO_COMPARISONS,
        placements: Placements = NO_PLACEMENTS,
    ) -> "Statements":
        """Take rows that index labels in any order. Equal labels become one."""
        user_labels, (new_user,) = encode([users])
        item_labels, (new_item,) = encode([items])
        kinds = (_recode(rows, new_user, new_item) for rows in (ratings, comparisons, placements))
        return cls(user_labels, item_labels, *kinds)

    @classmethod
    def merge(cls, parts: Sequence["Statements"]) -> "Statements":
        """All the rows of these, in which equal labels name the same user or item."""
        users, new_users = encode([part.users for part in parts])
        items, new_items = encode([part.items for part in parts])
        rows = {}
        for name, kind in KINDS.items():
            pieces = [
                _recode(getattr(part, name), new_user, new_item)
                for part, new_user, new_item in zip(parts, new_users, new_items, strict=True)
                if len(getattr(part, name).user)
            ]
            if len(pieces) > 1:
                pieces = [kind(*map(np.concatenate, zip(*pieces, strict=True)))]
            if pieces:
                rows[name] = pieces[0]
        return cls(users, items, **rows)

    @property
    def kinds(self) -> tuple[Any, ...]:
        return self.ratings, self.comparisons, self.placements

    def mentioned(self) -> Ints:
        """The item in every cell that names one."""
        return np.concatenate((self.ratings.item, self.placements.item, *self.comparisons[1:3]))

    def of_user(self, user: int) -> "Statements":
        """One user's statements, over just the items that they mention."""
        kinds = [
            take(rows, order[start[user] : start[user + 1]]) if len(order) else rows
            for rows, (start, order) in zip(self.kinds, self._rows_by_user, strict=True)
        ]
        used = np.unique(Statements(self.users, self.items, *kinds).mentioned())
        new_item = np.empty(len(self.items), np.int32)
        new_item[used] = np.arange(len(used))
        alone = np.broadcast_to(np.int32(0), len(self.users))
        labels = [self.items[item] for item in used.tolist()]
        own = (_renumber(rows, alone, new_item) for rows in kinds)
        return Statements([self.users[user]], labels, *own)

    @cached_property
    def _rows_by_user(self) -> list[tuple[Ints, Ints]]:
        return [group(rows.user, len(self.users)) for rows in self.kinds]


def _encode_in_place(tables: Iterable[dict[str, Any]], names: set[str]) -> list[Label]:
    """Replace the labels in these columns by indexes into the sorted labels, which it returns."""
    cells = [(table, name) for table in tables for name in table if name in names]
    labels, codes = encode([table[name] for table, name in cells])
    for (table, name), column in zip(cells, codes, strict=True):
        table[name] = column
    return labels


def _recode(rows: Any, new_user: Ints, new_item: Ints) -> Any:
    """Renumber and type the rows, with no copy of a column that stays as it is."""
    changes = (None if (new == np.arange(len(new))).all() else new for new in (new_user, new_item))
    return _renumber(_typed(type(rows), rows), *changes)


def _renumber(rows: Any, new_user: Ints | None, new_item: Ints | None) -> Any:
    changes = {"user": new_user} | dict.fromkeys(_ITEM_COLUMNS, new_item)
    return rows._make(
        column if (new := changes.get(name)) is None else new[column]
        for name, column in zip(rows._fields, rows, strict=True)
    )
