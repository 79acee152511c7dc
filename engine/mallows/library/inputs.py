"""Turn the library's kinds of data into statements."""

from numbers import Real
from typing import Any

import numpy as np

from mallows.data.kinds import NO_TYPE
from mallows.data.labels import Column, Label, as_label, distinct_values, is_blank
from mallows.data.statements import Ratings, Statements
from mallows.errors import DataError
from mallows.library.items import Item, read_items
from mallows.library.ranks import read_lists, read_ranks, refuse_second_lists
from mallows.library.tables import (
    Wide,
    as_list,
    as_numbers,
    as_table,
    as_times,
    column_names,
    read_long,
)
from mallows.library.votes import read_votes

__all__ = ["Item", "check_known_ranks", "read_items", "read_one_user", "read_statements"]

NEW_USER = "new"
MOST_TYPE_CODES = 100
"""A larger number in the place of an event's type is most likely its time."""


def read_statements(
    ratings: Any = None,
    comparisons: Any = None,
    rankings: Any = None,
    top_lists: Any = None,
    subsets: Any = None,
    items: Any = None,
    events: Any = None,
) -> Statements:
    parts = []
    if ratings is not None:
        parts.append(_ratings(ratings))
    if comparisons is not None:
        parts.append(read_votes(comparisons))
    if rankings is not None:
        parts.append(read_ranks(rankings, "rankings", known=True))
    if top_lists is not None:
        parts.append(read_lists(top_lists, "top_lists", known=True))
    if subsets is not None:
        parts.append(read_lists(subsets, "subsets", known=False))
    refuse_second_lists([part for part in parts if len(part.placements.user)])
    if events is not None:
        parts.append(_events(*read_long(events, "events", ["user", "item"], ["type", "time"])))
    if items is not None:
        parts.append(Statements.from_labels(items=list(read_items(items))))
    return parts[0] if len(parts) == 1 else Statements.merge(parts)


def read_one_user(
    ratings: Any = None,
    comparisons: Any = None,
    ranks: Any = None,
    top_list: Any = None,
    subset: Any = None,
    events: Any = None,
) -> Statements:
    """The same kinds with no column of users. Events may also be a plain list of items."""

    def own(said: Any) -> Any:
        return None if said is None else {NEW_USER: said}

    rated, ranked = own(_by_item(ratings, "ratings")), own(_by_item(ranks, "ranks"))
    parts = [read_statements(rated, None, ranked, own(top_list), own(subset))]
    if comparisons is not None:
        parts.append(read_votes(comparisons, NEW_USER))
    if events is not None:
        table = as_table(events, "events")
        if not column_names(table):
            rows = as_list(table, "events")
            rows = [row if isinstance(row, tuple | list) else [row] for row in rows]
            table = [[*row, *[None] * (3 - len(row))] for row in rows]
        item, *details = read_long(table, "events", ["item"], ["type", "time"])
        parts.append(_events([NEW_USER] * len(item), item, *details))
    return Statements.merge(parts)


def check_known_ranks(statements: Statements) -> None:
    lists, n_items = statements.placements, len(statements.items)
    if (past := lists.known & (lists.place > n_items)).any():
        user, item, rank = (column[past.argmax()] for column in lists[:3])
        raise DataError(
            f"user {statements.users[user]!r} gives item {statements.items[item]!r} rank {rank}, "
            f"and there are only {n_items} items; name any others with items="
        )


def _ratings(data: Any) -> Statements:
    if isinstance(data, Wide):
        users, items, cells = data.read("ratings")
        user, item = np.nonzero(~np.isnan(cells))
        rows = Ratings(user, item, cells[user, item], np.zeros(len(user)))
        return Statements.from_codes(users, items, rows)
    if hasattr(data, "tocoo"):  # a SciPy sparse matrix
        data = data.tocoo()
        rows = Ratings(data.row, data.col, data.data, np.zeros(data.nnz))
        return Statements.from_codes(np.arange(data.shape[0]), np.arange(data.shape[1]), rows)
    data = as_table(data, "ratings")
    user, item, value, time = read_long(data, "ratings", ["user", "item"], ["rating", "time"])
    if value is None and len(column_names(data)) > 2 + (time is not None):
        raise DataError(
            "none of the ratings' columns is named rating; rename one, or give views, "
            "purchases and likes as events="
        )
    value = np.ones(len(user)) if value is None else as_numbers(value, "ratings")
    return Statements.from_labels(ratings=(user, item, value, as_times(time)))


def _events(user: Column, item: Column, types: Column | None, times: Column | None) -> Statements:
    if types is not None:
        cells = as_list(types, "types")
        names = {cell: _type_name(cell) for cell in distinct_values(cells)}
        types = [names[cell] for cell in cells]
    return Statements.from_labels(events=(user, item, types, as_times(times)))


def _type_name(cell: Any) -> str:
    if is_blank(cell):
        return NO_TYPE
    if isinstance(cell, str) or (isinstance(cell, Real) and float(cell) in range(MOST_TYPE_CODES)):
        return str(as_label(cell))
    raise DataError(
        f"an event's type is text, such as 'view', and not {cell!r:.60}; a row is "
        "(user, item, type, time), and its type may be None"
    )


def _by_item(values: Any, what: str) -> dict[Label, Any] | None:
    try:
        return None if values is None else dict(values)
    except (TypeError, ValueError):
        raise DataError(f"one user's {what} must map each item to a number") from None
