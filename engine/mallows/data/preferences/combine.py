"""Combine each user's statements into consistent preferences."""

from dataclasses import dataclass, field, replace
from typing import Protocol

import numpy as np

from mallows.data.kinds import Placements, take
from mallows.data.labels import Label
from mallows.data.preferences.contradictions import Overruled, Verdict, judge
from mallows.data.preferences.entries import find_entries
from mallows.data.preferences.lists import arrange_lists, known_ranks, list_edges
from mallows.data.preferences.pairs import implied_pairs
from mallows.data.preferences.restrict import restrict
from mallows.data.preferences.table import Preferences
from mallows.data.preferences.tiers import UNTIERED, arrange
from mallows.data.preferences.votes import count_votes
from mallows.data.statements import Statements
from mallows.numerics.arrays import Bools, Floats, Ints


class LikingRule(Protocol):
    """What is needed here of `Liking`, which builds on this package."""

    @property
    def has_bar(self) -> bool: ...

    def judge(self, table: Preferences, lists: Placements, n_items: int) -> Ints: ...


@dataclass(frozen=True)
class Combined:
    statements: Statements
    table: Preferences
    """Over all the statements' items. Known ranks are as given, and may lie past the last."""
    verdict: Verdict | None = None
    """If there are comparisons, or both ratings and lists."""
    rows: Ints | None = None
    """Otherwise, the rating or the placement that each entry comes from."""
    _likes: dict[tuple[LikingRule, int], Ints] = field(default_factory=dict)

    def preferences(
        self, index: Ints | None = None, n_items: int = 0, liking: LikingRule | None = None
    ) -> Preferences:
        """The preferences over all items, or over a catalogue of `n_items`.

        `index` gives each item's place in that catalogue, whose labels are sorted too, or -1.
        """
        table = self.table
        if index is None:
            n_items = table.n_items
            index = np.arange(n_items, dtype=np.int32)
        if liking is not None and liking.has_bar:
            table = table._replace(liking=self.likes(liking, n_items))
        return restrict(table, index, n_items)

    def likes(self, liking: LikingRule, n_items: int) -> Ints:
        """LIKED, DISLIKED or UNJUDGED for each entry of the table."""
        if (liking, n_items) not in self._likes:
            lists = self.statements.placements
            if self.verdict is not None:
                lists = take(self.verdict.statements.placements, self.verdict.placement_holds)
            self._likes[liking, n_items] = liking.judge(self.table, lists, n_items)
        return self._likes[liking, n_items]

    def assessors(self) -> Ints:
        """How many people assessed each item, or have an event for it."""
        table, events = self.table, self.statements.events
        counts = np.zeros(table.n_items, np.int64)
        np.add.at(counts, table.item, 1)  # np.bincount would copy the column to int64
        for items in table.voterless[:, :2].T:
            np.add.at(counts, items, table.voterless[:, 2:].sum(axis=1))
        if len(events.user):
            alike = np.zeros(len(events.user))
            _, rows, _ = _arrange(self.statements, events.user, events.item, alike, alike)
            user, item = events.user[rows], events.item[rows]
            np.add.at(counts, item[find_entries(table, user, item) < 0], 1)
        return counts

    def pairs(self, offset: int = 0, limit: int = 100) -> tuple[int, list[tuple[Label, Label]]]:
        """How many (winner, loser) pairs the one user's statements imply, and a page of them."""
        total, page = implied_pairs(self.table, offset, limit)
        items = self.statements.items
        return total, [(items[winner], items[loser]) for winner, loser in page]

    def overruled(self, offset: int = 0, limit: int | None = None) -> list[Overruled]:
        """A page of the statements that do not count, each user's newest first."""
        return [] if self.verdict is None else self.verdict.overruled(offset, limit)

    def count_overruled(self) -> int:
        return 0 if self.verdict is None else self.verdict.count_overruled()


def combine(statements: Statements, *, mistakes: bool = False) -> Combined:
    """Let newer statements overrule older ones.

    With `mistakes`, comparisons are votes, which contradict nothing.
    """
    ratings, placements = statements.ratings, statements.placements
    if len(statements.comparisons.user) or (len(ratings.user) and len(placements.user)):
        return _combine_kinds(statements, mistakes)
    if len(placements.user):
        start, rows, tier = arrange_lists(statements)
        rank = known_ranks(take(placements, rows))
        columns = placements.item[rows], tier, rank, np.full(len(rows), np.nan)
    else:
        start, rows, tier = _arrange(statements, *ratings)
        columns = ratings.item[rows], tier, np.zeros(len(rows), np.int32), ratings.value[rows]
    no_edges = np.zeros(len(start), np.int64), np.empty((0, 2), np.int32)
    table = Preferences(len(statements.items), start, *columns, *no_edges)
    return Combined(statements, table, rows=rows)


def _combine_kinds(statements: Statements, mistakes: bool) -> Combined:
    _, rated, rating_tier = _arrange(statements, *statements.ratings)
    _, listed, list_tier = arrange_lists(statements)
    n_users, voterless = len(statements.users), statements.voterless
    current = replace(
        statements,
        ratings=take(statements.ratings, rated),
        comparisons=take(statements.comparisons, ~voterless),
        placements=take(statements.placements, listed),
    )
    verdict = judge(current, rating_tier, list_tier, mistakes)

    # A list that stands alone gives tiers; beside other statements, it gives edges.
    chained = verdict.is_mixed[current.placements.user]
    links = list_edges(take(current.placements, chained & verdict.placement_holds))
    votes = take(current.comparisons, verdict.comparison_holds)
    certain = take(votes, ~votes.tie & (not mistakes))
    user, above, below = map(np.concatenate, zip(certain[:3], links, strict=True))
    edges = _sorted_edges(user, above, below, n_users)
    table = Preferences(len(statements.items), *_entries(verdict, chained), *edges)
    if mistakes and len(votes.user):
        vote_start, vote = count_votes(votes, n_users)
        table = table._replace(vote_start=vote_start, vote=vote)
    if voterless.any():
        table = table._replace(voterless=count_votes(take(statements.comparisons, voterless), 0)[1])
    return Combined(statements, table, verdict)


def _entries(verdict: Verdict, chained: Bools) -> tuple[Ints, Ints, Ints, Ints, Floats]:
    """An entry for each item that a user mentioned, in a tier if a statement gives it one."""
    statements, free = verdict.statements, ~verdict.has_known_ranks
    placements = statements.placements
    counted = free[statements.ratings.user]
    ratings, holds = take(statements.ratings, counted), verdict.rating_holds[counted]
    compared = take(statements.comparisons, free[statements.comparisons.user])

    user = np.concatenate((ratings.user, placements.user, compared.user, compared.user))
    item = np.concatenate((ratings.item, placements.item, compared.winner, compared.loser))
    merit, rating = np.full(len(item), UNTIERED), np.full(len(item), np.nan)
    rank = np.zeros(len(item), np.int32)
    rated, listed = slice(len(holds)), slice(len(holds), len(holds) + len(chained))
    merit[rated] = np.where(holds, ratings.value, UNTIERED)
    rating[rated] = np.where(holds, ratings.value, np.nan)
    merit[listed] = np.where(chained, UNTIERED, -placements.place)
    rank[listed] = known_ranks(placements)
    start, rows, tier = _arrange(statements, user, item, merit, -merit)  # a tier beats none
    return start, item[rows], tier, rank[rows], rating[rows]


def _sorted_edges(user: Ints, above: Ints, below: Ints, n_users: int) -> tuple[Ints, Ints]:
    order = np.lexsort((below, above, user))
    rows = np.stack((user, above, below), axis=1)[order]
    rows = rows[np.diff(rows, axis=0, prepend=-1).any(axis=1)]
    return np.searchsorted(rows[:, 0], np.arange(n_users + 1)), rows[:, 1:].copy()


def _arrange(
    statements: Statements, user: Ints, item: Ints, merit: Floats, time: Floats
) -> tuple[Ints, Ints, Ints]:
    return arrange(user, item, merit, time, len(statements.users), len(statements.items))
