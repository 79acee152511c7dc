"""What people said, as they said it: ratings, comparisons and places in lists."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

import numpy as np

from mallows.arrays import Array, Bools, Floats, Ints
from mallows.errors import DataError
from mallows.preferences.labels import Column, Label, encode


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


Rows = TypeVar("Rows", Ratings, Comparisons, Placements)

_TYPES = {"value": np.float64, "time": np.float64, "known": np.bool_}


def take(rows: Rows, selection: Ints | Bools) -> Rows:
    return rows._make(column[selection] for column in rows)


def _typed(kind: type[Rows], columns: Sequence[Any]) -> Rows:
    """Give each column the one type for which the kernels are compiled."""
    *said, time = columns
    count = len(said[0])
    typed: list[Array] = [
        np.array(column, _TYPES.get(name, np.int32), order="C", copy=_is_read_only(column) or None)
        for name, column in zip(
            kind._fields, [*said, np.arange(count) if time is None else time], strict=True
        )
    ]
    if any(column.shape != (count,) for column in typed):
        raise DataError(f"the columns of the {kind.__name__.lower()} differ in length")
    return kind(*typed)


def _is_read_only(column: Column) -> bool:
    return isinstance(column, np.ndarray) and not column.flags.writeable


NO_RATINGS = _typed(Ratings, [()] * 4)
NO_COMPARISONS = _typed(Comparisons, [()] * 4)
NO_PLACEMENTS = _typed(Placements, [()] * 5)


@dataclass(frozen=True)
class Statements:
    """Rows whose user and item columns index the sorted labels. Build it with a `from_` method.

    Times are in any one unit. Where a kind has None for its times, later rows count as newer.
    """

    users: list[Label]
    items: list[Label]
    ratings: Ratings = NO_RATINGS
    comparisons: Comparisons = NO_COMPARISONS
    placements: Placements = NO_PLACEMENTS

    @classmethod
    def from_labels(
        cls,
        ratings: Sequence[Column | None] = (),
        comparisons: Sequence[Column | None] = (),
        placements: Sequence[Column | None] = (),
        items: Column = (),
    ) -> "Statements":
        """Take each kind as its columns, with labels; `items` adds some that nobody mentioned."""
        given: list[tuple[Any, list[Any]]] = [
            (kind, list(columns))
            for kind, columns in zip(_KINDS, (ratings, comparisons, placements), strict=True)
            if columns
        ]
        item_columns = [
            (columns, at) for kind, columns in given for at in _item_positions(kind._fields)
        ]
        user_labels, user_codes = encode([columns[0] for _, columns in given])
        item_labels, item_codes = encode([*(columns[at] for columns, at in item_columns), items])
        for (_, columns), codes in zip(given, user_codes, strict=True):
            columns[0] = codes
        for (columns, at), codes in zip(item_columns, item_codes, strict=False):
            columns[at] = codes
        rows = {kind.__name__.lower(): _typed(kind, columns) for kind, columns in given}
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

        def recoded(kind: type[Rows], rows: Rows) -> Rows:
            columns: list[Array] = list(rows)
            columns[0] = _recode(columns[0], new_user)
            for at in _item_positions(kind._fields):
                columns[at] = _recode(columns[at], new_item)
            return _typed(kind, columns)

        return cls(
            user_labels,
            item_labels,
            recoded(Ratings, ratings),
            recoded(Comparisons, comparisons),
            recoded(Placements, placements),
        )

    def __post_init__(self) -> None:
        if not (finite := np.isfinite(self.ratings.value)).all():
            user, item, value, _ = (column[finite.argmin()] for column in self.ratings)
            raise DataError(
                f"user {self.users[user]!r} rated item {self.items[item]!r} {value}; "
                "a rating must be a finite number"
            )

    def mentioned(self) -> Bools:
        """Which items appear in some statement."""
        marked = np.zeros(len(self.items), np.bool_)
        for column in self.ratings.item, self.placements.item, *self.comparisons[1:3]:
            marked[column] = True
        return marked

    def of_user(self, user: int) -> "Statements":
        """One user's statements, over the same items."""

        def own(rows: Rows) -> Rows:
            rows = take(rows, np.flatnonzero(rows.user == user))
            return rows._replace(user=np.zeros_like(rows.user))

        kinds = own(self.ratings), own(self.comparisons), own(self.placements)
        return Statements([self.users[user]], self.items, *kinds)


_KINDS = (Ratings, Comparisons, Placements)


def _item_positions(fields: tuple[str, ...]) -> tuple[int, ...]:
    return (1,) if "item" in fields else (1, 2)


def _recode(column: Ints, new: Ints) -> Ints:
    unchanged = np.array_equal(new, np.arange(len(new)))
    return column if unchanged or not len(column) else new[column]
