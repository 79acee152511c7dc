"""Decide which statements count when a user has made several kinds."""

from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

import numpy as np

from mallows.data.kinds import Rows, take
from mallows.data.labels import Label
from mallows.data.preferences.cycles import Claims, find_overruled
from mallows.data.statements import Statements
from mallows.errors import DataError
from mallows.numerics.arrays import Bools, Ints


class Overruled(NamedTuple):
    user: Label
    kind: Literal["rating", "comparison", "placement"]
    items: tuple[Label, ...]
    """The item, or the winner and the loser."""
    value: float | None
    """The rating or the place."""
    time: float
    reason: Literal["cycle", "known_ranks"]
    """It contradicts newer statements, or a list with known ranks stands in for it."""


class Verdict(NamedTuple):
    statements: Statements
    has_known_ranks: Bools
    """Of each user."""
    is_mixed: Bools
    """Of each user: whether ratings or comparisons count, beside any list."""
    rating_holds: Bools
    comparison_holds: Bools
    placement_holds: Bools

    def count_overruled(self) -> int:
        held = self.rating_holds, self.comparison_holds, self.placement_holds
        return sum(int(np.count_nonzero(~holds)) for holds in held)

    def overruled(self) -> list[Overruled]:
        said = self.statements
        ratings = _rejected(said.ratings, self.rating_holds)
        comparisons = _rejected(said.comparisons, self.comparison_holds)
        placements = _rejected(said.placements, self.placement_holds)
        found: list[tuple[Any, ...]] = [
            *((user, "rating", (item,), value, time) for user, item, value, time in ratings),
            *((user, "comparison", (a, b), None, time) for user, a, b, time, _ in comparisons),
            *((user, "placement", (item,), at, time) for user, item, at, _, time in placements),
        ]
        found.sort(key=lambda row: (row[0], -row[4], row[1:3]))
        return [
            Overruled(
                said.users[user],
                kind,
                tuple(said.items[item] for item in items),
                value,
                time,
                "known_ranks" if self.has_known_ranks[user] else "cycle",
            )
            for user, kind, items, value, time in found
        ]


def judge(
    statements: Statements, rating_tier: Ints, list_tier: Ints, strict: bool, mistakes: bool
) -> Verdict:
    """Judge statements that hold one rating of a pair at most.

    At equal times, comparisons overrule places and places overrule ratings. Then the later row
    prevails among comparisons, as within one request; otherwise the better place or rating does,
    and last the first label.
    """
    ratings, comparisons = statements.ratings, statements.comparisons
    placements = statements.placements
    ranked, mixed = np.zeros((2, len(statements.users)), np.bool_)
    ranked[placements.user[placements.known]] = True
    mixed[ratings.user] = mixed[comparisons.user] = True
    if strict and (both := ranked & mixed).any():
        raise DataError(
            f"user {statements.users[both.argmax()]!r} has a list with known ranks, which stands "
            "alone, and also ratings or comparisons; drop those, or give the list as a subset"
        )
    mixed &= ~ranked

    comparison_holds, rating_holds = mixed[comparisons.user], mixed[ratings.user]
    placement_holds = np.ones(len(list_tier), np.bool_)
    compared = np.flatnonzero(comparison_holds & ~comparisons.tie & (not mistakes))
    listed = np.flatnonzero(mixed[placements.user])
    rated = np.flatnonzero(rating_holds & _are_linked(statements))
    lost = _find_cycles(statements, compared, listed, rated, list_tier, rating_tier, strict)
    comparison_holds[compared] = ~lost[: len(compared)]
    placement_holds[listed] = ~lost[len(compared) : len(compared) + len(listed)]
    rating_holds[rated] = ~lost[len(compared) + len(listed) :]
    return Verdict(statements, ranked, mixed, rating_holds, comparison_holds, placement_holds)


def _are_linked(statements: Statements) -> Bools:
    """Which ratings are of an item that the user also compared or listed.

    Ratings are transitive, so any cycle has a short cut past the others.
    """
    ratings, comparisons = statements.ratings, statements.comparisons

    def key(user: Ints, item: Ints) -> Ints:
        return user.astype(np.int64) * len(statements.items) + item

    linked = [key(comparisons.user, item) for item in (comparisons.winner, comparisons.loser)]
    keys = np.sort(np.concatenate((*linked, key(*statements.placements[:2]))))
    rated = key(ratings.user, ratings.item)
    if not len(keys):
        return np.zeros(len(rated), np.bool_)
    found: Bools = keys.take(keys.searchsorted(rated), mode="clip") == rated
    return found


def _find_cycles(
    statements: Statements,
    compared: Ints,
    listed: Ints,
    rated: Ints,
    list_tier: Ints,
    rating_tier: Ints,
    strict: bool,
) -> Bools:
    """Which of these rows of comparisons, placements and ratings, end to end, are overruled."""
    comparisons = take(statements.comparisons, compared)
    placements, ratings = take(statements.placements, listed), take(statements.ratings, rated)
    user = np.concatenate((comparisons.user, placements.user, ratings.user))
    time = np.concatenate((comparisons.time, placements.time, ratings.time))
    item = np.concatenate((comparisons.winner, placements.item, ratings.item))
    loser, level = np.full(len(item), -1, np.int32), np.zeros(len(item), np.int32)
    loser[: len(compared)] = comparisons.loser
    level[len(compared) :] = np.concatenate((list_tier[listed], rating_tier[rated]))
    scale = np.repeat(np.array([2, 1, 0], np.int32), (len(compared), len(listed), len(rated)))

    seniority = np.concatenate((-compared, level[len(compared) :]))
    order = np.lexsort((item, seniority, -scale, -time, user))
    start = np.searchsorted(user[order], np.arange(len(statements.users) + 1))
    claims = Claims(start, item[order], loser[order], level[order], scale[order])
    overruled, cycle = find_overruled(claims, len(statements.items), strict)
    if len(cycle):
        who = statements.users[user[order[overruled.argmax()]]]
        cycle = np.roll(cycle[::-1], -cycle[::-1].argmin())
        chain = " > ".join(repr(statements.items[item]) for item in [*cycle, cycle[0]])
        raise DataError(f"the preferences of user {who!r} form a cycle: {chain}")
    lost = np.empty_like(overruled)
    lost[order] = overruled
    return lost


def _rejected(rows: Rows, holds: Bools) -> Iterator[tuple[Any, ...]]:
    return zip(*(column[~holds].tolist() for column in rows), strict=True)
