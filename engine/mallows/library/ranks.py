"""Read rankings: tables of ranks, and lists of items."""

from collections.abc import Mapping
from itertools import chain
from typing import Any

import numpy as np

from mallows.data.labels import Column, Label, as_label, encode, is_blank, sort_labels
from mallows.data.statements import Placements, Statements
from mallows.errors import DataError
from mallows.library.tables import Wide, as_list, as_numbers, is_long, read_long
from mallows.numerics.arrays import Array, Ints


def read_ranks(data: Any, what: str, known: bool) -> Statements:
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
    if _may_count_from_zero(user, rank):
        raise DataError(
            "ranks count from 1, but these seem to count from 0; add 1 to them or, if 0 is "
            "unranked, put NaN in its place"
        )
    if (blank := np.isnan(rank) | (rank == 0)).any():
        user, item, rank = user[~blank], item[~blank], rank[~blank]
    with np.errstate(invalid="ignore"):
        place = rank.astype(np.int32)
    if (split := place != rank).any():
        place[split] = _first_of_ties(user[split], rank[split])
    if (wrong := split & (place < 1)).any():
        row = wrong.argmax()
        raise DataError(
            f"user {as_label(users[user[row]])!r} gives item {as_label(items[item[row]])!r} rank "
            f"{rank[row]}; ranks are whole numbers, and scores go in as ratings"
        )
    rows = Placements(user, item, place, np.full(len(user), known), np.zeros(len(user)))
    return Statements.from_codes(users, items, placements=rows)


def _may_count_from_zero(user: Ints, rank: Array) -> bool:
    """Whether most users give 0 to exactly one item, which may well be their favourite."""
    if not (is_zero := rank == 0).any():
        return False
    rankers = np.count_nonzero(np.bincount(user[rank >= 0]))
    return bool(np.count_nonzero(np.bincount(user[is_zero]) == 1) > rankers / 2)


def _first_of_ties(user: Ints, rank: Array) -> Ints:
    """Where the ties begin whose items share a mean rank, as in 1.5, 1.5, 3; otherwise 0."""
    rows = np.column_stack((user, rank))
    _, shared, counts = np.unique(rows, axis=0, return_inverse=True, return_counts=True)
    tied = counts[shared.ravel()]
    are_means = (np.modf(rank)[0] == 0.5) & (tied % 2 == 0) & (np.abs(rank) < 2**31)
    return np.where(are_means, rank - (tied - 1) / 2, 0).astype(np.int32)


def read_lists(data: Any, what: str, known: bool) -> Statements:
    """From lists of items, best first, in which None holds a place open and a set is a tie."""
    if isinstance(data, Wide) or is_long(data):
        return read_ranks(data, what, known)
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
    if not set(map(type, cells)) <= {str, int}:
        groups = [
            cell if isinstance(cell, set | frozenset | list | tuple) else [cell] for cell in cells
        ]
        groups = [[item for item in group if not is_blank(item)] for group in groups]
        counts = np.array(list(map(len, groups)))
        extra = np.concatenate(([0], np.maximum(counts - 1, 0).cumsum()))
        place += extra[:-1] - extra[np.searchsorted(user, user)]
        user, place, cells = user.repeat(counts), place.repeat(counts), list(chain(*groups))
    items, (item,) = encode([cells])
    return _placed([label for label, _ in lists], items, user, item, place, known)


def refuse_second_lists(parts: list[Statements]) -> None:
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
