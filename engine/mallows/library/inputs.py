"""Turn the library's kinds of data into statements."""

from collections.abc import Iterable, Mapping
from itertools import chain, compress
from typing import Any

import numpy as np

from mallows.data.labels import (
    Column,
    Label,
    as_label,
    distinct_values,
    encode,
    is_blank,
    sort_labels,
)
from mallows.data.statements import Placements, Ratings, Statements
from mallows.errors import DataError
from mallows.library.tables import (
    Wide,
    as_column,
    as_list,
    as_numbers,
    as_times,
    column_names,
    is_long,
    read_long,
)
from mallows.numerics.arrays import Array, Ints


def read_statements(
    ratings: Any = None,
    comparisons: Any = None,
    rankings: Any = None,
    top_lists: Any = None,
    subsets: Any = None,
    items: Iterable[Any] | None = None,
) -> Statements:
    parts = []
    if ratings is not None:
        parts.append(_ratings(ratings))
    if comparisons is not None:
        columns = read_long(comparisons, "comparisons", ["user", "winner", "loser"], ["time"])
        parts.append(Statements.from_labels(comparisons=[*columns[:3], None]))
    if rankings is not None:
        parts.append(_ranks(rankings, "rankings", known=True))
    if top_lists is not None:
        parts.append(_lists(top_lists, "top_lists", known=True))
    if subsets is not None:
        parts.append(_lists(subsets, "subsets", known=False))
    _refuse_second_lists([part for part in parts if len(part.placements.user)])
    if items is not None:
        parts.append(Statements.from_labels(items=as_column(items, "items")))
    return parts[0] if len(parts) == 1 else Statements.merge(parts)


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
    user, item, value, time = read_long(data, "ratings", ["user", "item"], ["rating", "time"])
    if value is None and len(column_names(data)) > 2 + (time is not None):
        raise DataError(
            "none of the ratings' columns is named rating; rename one, or for plain likes give "
            "only user and item"
        )
    value = np.ones(len(user)) if value is None else as_numbers(value, "ratings")
    return Statements.from_labels(ratings=(user, item, value, as_times(time)))


def _ranks(data: Any, what: str, known: bool) -> Statements:
    """From a table of ranks, long or wide."""
    if is_long(data):
        user, item, rank = read_long(data, what, ["user", "item", "rank"])
        (user_labels, (user,)), (item_labels, (item,)) = encode([user]), encode([item])
        return _placed(user_labels, item_labels, user, item, as_numbers(rank, what), known)
    advice = "lists of items, best first, go in as top_lists= or subsets="
    if isinstance(data, Mapping):
        raise DataError(f"{what} must map each user to {{item: rank}}; {advice}")
    try:
        users, items, cells = (data if isinstance(data, Wide) else Wide(data)).read(what)
    except DataError as error:
        raise DataError(f"{error}; {advice}" if isinstance(data, list) else str(error)) from None
    user = np.repeat(np.arange(len(users), dtype=np.int32), len(items))
    item = np.tile(np.arange(len(items), dtype=np.int32), len(users))
    return _placed(users, items, user, item, cells.ravel(), known)


def _placed(
    users: Column, items: Column, user: Ints, item: Ints, rank: Array, known: bool
) -> Statements:
    if (blank := np.isnan(rank)).any():
        user, item, rank = user[~blank], item[~blank], rank[~blank]
    with np.errstate(invalid="ignore"):
        place = rank.astype(np.int32)
    if (wrong := place != rank).any():
        row = wrong.argmax()
        raise DataError(
            f"user {as_label(users[user[row]])!r} gives item {as_label(items[item[row]])!r} rank "
            f"{rank[row]}; ranks are whole numbers, and scores or tied items go in as ratings"
        )
    rows = Placements(user, item, place, np.full(len(user), known), np.zeros(len(user)))
    return Statements.from_codes(users, items, placements=rows)


def _lists(data: Any, what: str, known: bool) -> Statements:
    """From lists of items, best first, in which None holds a place open."""
    if isinstance(data, Wide) or is_long(data):
        return _ranks(data, what, known)
    if hasattr(data, "columns"):
        raise DataError(
            f"a data frame of {what} needs the columns user, item and rank; if its cells are "
            "ranks, wrap it in mallows.Wide"
        )
    lists = list(data.items() if hasattr(data, "items") else enumerate(as_list(data, what)))
    entries = [as_list(listed, f"the list of user {user!r}") for user, listed in lists]
    sizes = np.array([len(listed) for listed in entries], np.int32)
    user = np.repeat(np.arange(len(lists), dtype=np.int32), sizes)
    place = np.arange(1, len(user) + 1) - np.repeat(sizes.cumsum() - sizes, sizes)
    cells = list(chain.from_iterable(entries))
    if any(map(is_blank, distinct_values(cells))):
        filled = [not is_blank(cell) for cell in cells]
        user, place, cells = user[filled], place[filled], list(compress(cells, filled))
    items, (item,) = encode([cells])
    return _placed([label for label, _ in lists], items, user, item, place, known)


def _refuse_second_lists(parts: list[Statements]) -> None:
    if len(parts) < 2:
        return
    seen: set[Label] = set()
    for part in parts:
        users = {part.users[user] for user in np.unique(part.placements.user)}
        if twice := sort_labels(seen & users):
            raise DataError(
                f"user {twice[0]!r} has two lists, and may have one; rows without labels are "
                "numbered from 0, so label the users of each kind of list"
            )
        seen |= users
