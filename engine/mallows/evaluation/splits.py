"""Divide statements into a part to fit and a part to predict."""

from dataclasses import replace
from itertools import compress
from typing import Literal

import numpy as np

from mallows.data.kinds import take
from mallows.data.statements import Statements
from mallows.errors import DataError
from mallows.numerics.arrays import Bools, Floats, Ints

SplitName = Literal["random", "time"]


def split_statements(
    statements: Statements, how: SplitName, share: float, rng: np.random.Generator
) -> tuple[Statements, Statements]:
    """Hold out a share at random, or each user's newest. Both parts keep all the labels.

    All that a user said about one item, or one pair of items, falls on the same side.
    """
    users = np.concatenate([rows.user for rows in statements.kinds])
    times = np.concatenate([rows.time for rows in statements.kinds])
    draws = rng.random(len(users))
    held = draws < share if how == "random" else _newest(users, times, draws, share)
    held = held[_last_on_the_same_subject(statements, users)]
    marks = np.split(held, np.cumsum([len(rows.user) for rows in statements.kinds])[:-1])
    return _take(statements, [~mark for mark in marks]), _take(statements, marks)


def only_items(statements: Statements, kept: Bools) -> Statements:
    """The statements about these items alone. Known ranks close up over the others."""
    if kept.all():
        return statements
    ratings, comparisons, placements, _ = statements.kinds
    placements = take(placements, np.lexsort((placements.place, placements.user)))
    dropped = np.concatenate(([0], np.cumsum(~kept[placements.item])))
    dropped_above = dropped[:-1] - dropped[np.searchsorted(placements.user, placements.user)]
    placements = placements._replace(place=placements.place - dropped_above)

    index = np.cumsum(kept) - 1
    ratings, placements = (take(rows, kept[rows.item]) for rows in (ratings, placements))
    comparisons = take(comparisons, kept[comparisons.winner] & kept[comparisons.loser])
    return Statements.from_codes(
        statements.users,
        list(compress(statements.items, kept)),
        ratings._replace(item=index[ratings.item]),
        comparisons._replace(winner=index[comparisons.winner], loser=index[comparisons.loser]),
        placements._replace(item=index[placements.item]),
    )


def _newest(users: Ints, times: Floats, tie_breaks: Floats, share: float) -> Bools:
    order = np.lexsort((tie_breaks, -times, users))
    users, times = users[order], times[order]
    if not ((users[1:] == users[:-1]) & (times[1:] != times[:-1])).any():
        raise DataError("a split by time needs timestamps, but no user's data differ in time")
    newer = np.arange(len(users)) - np.searchsorted(users, users)
    held = np.empty(len(users), np.bool_)
    held[order] = newer + 0.5 < share * np.bincount(users)[users]
    return held


def _last_on_the_same_subject(statements: Statements, users: Ints) -> Ints:
    ratings, comparisons, placements, _ = statements.kinds
    low, high = (
        np.concatenate((ratings.item, end(comparisons.winner, comparisons.loser), placements.item))
        for end in (np.minimum, np.maximum)
    )
    n = np.int64(len(statements.items))
    # The key can wrap round in a vast store, which would only tie a few more rows together.
    subjects = np.unique((users * n + low) * n + high, return_inverse=True)[1]
    last = np.zeros(len(users), np.int64)
    np.maximum.at(last, subjects, np.arange(len(users)))
    return last[subjects]


def _take(statements: Statements, marks: list[Bools]) -> Statements:
    ratings, comparisons, placements = map(take, statements.kinds[:3], marks)
    return replace(statements, ratings=ratings, comparisons=comparisons, placements=placements)
