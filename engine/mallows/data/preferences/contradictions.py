"""Decide which statements count when a user has made several kinds."""

from typing import Any, Literal, NamedTuple

import numpy as np

from mallows.data.kinds import take
from mallows.data.labels import Label
from mallows.data.preferences.cycles import MOST_STEPS, Claims, find_overruled
from mallows.data.statements import Statements
from mallows.numerics.arrays import Bools, Ints

Reason = Literal["cycle", "known_ranks"]


class Overruled(NamedTuple):
    user: Label
    kind: Literal["rating", "comparison", "placement"]
    items: tuple[Label, ...]
    """The item, or the winner and the loser."""
    value: float | None
    """The rating or the place."""
    time: float
    reason: Reason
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

    def overruled(self, offset: int = 0, limit: int | None = None) -> list[Overruled]:
        said = self.statements
        kinds: tuple[Any, ...] = said.comparisons, said.placements, said.ratings
        held = self.comparison_holds, self.placement_holds, self.rating_holds
        lost = [take(rows, ~holds) for rows, holds in zip(kinds, held, strict=True)]
        kind = np.repeat(np.arange(3), [len(rows.user) for rows in lost])
        # The third column is the loser, the place or the rating.
        user, item, third = (np.concatenate([rows[at] for rows in lost]) for at in range(3))
        time = np.concatenate([rows.time for rows in lost])
        page = np.lexsort((third, item, kind, -time, user))[offset:][:limit]
        columns = (column[page].tolist() for column in (user, kind, item, third, time))
        return [self._described(*row) for row in zip(*columns, strict=True)]

    def _described(self, user: int, kind: int, item: int, third: float, time: float) -> Overruled:
        who, items = self.statements.users[user], self.statements.items
        reason: Reason = "known_ranks" if self.has_known_ranks[user] else "cycle"
        if kind == 0:
            return Overruled(
                who, "comparison", (items[item], items[int(third)]), None, time, reason
            )
        if kind == 1:
            return Overruled(who, "placement", (items[item],), int(third), time, reason)
        return Overruled(who, "rating", (items[item],), third, time, reason)


def judge(statements: Statements, rating_tier: Ints, list_tier: Ints, mistakes: bool) -> Verdict:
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
    mixed &= ~ranked

    comparison_holds, rating_holds = mixed[comparisons.user], mixed[ratings.user]
    placement_holds = np.ones(len(list_tier), np.bool_)
    compared = np.flatnonzero(comparison_holds & ~comparisons.tie & (not mistakes))
    listed = np.flatnonzero(mixed[placements.user])
    rated = np.flatnonzero(rating_holds & _are_linked(statements))
    lost = _find_cycles(statements, compared, listed, rated, list_tier, rating_tier)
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
    overruled = find_overruled(claims, len(statements.items), MOST_STEPS)
    lost = np.empty_like(overruled)
    lost[order] = overruled
    return lost
