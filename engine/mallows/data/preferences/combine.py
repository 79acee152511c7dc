"""Combine each user's statements into consistent preferences."""

from dataclasses import dataclass, replace

import numpy as np

from mallows.data.labels import Label
from mallows.data.preferences.contradictions import Overruled, Verdict, judge
from mallows.data.preferences.lists import arrange_lists
from mallows.data.preferences.pairs import implied_pairs
from mallows.data.preferences.restrict import restrict
from mallows.data.preferences.table import Preferences
from mallows.data.preferences.tiers import UNTIERED, arrange
from mallows.data.statements import Statements, take
from mallows.numerics.arrays import Bools, Floats, Ints


@dataclass(frozen=True)
class Combined:
    statements: Statements
    table: Preferences
    """Over all the statements' items. Known ranks are as given, and may lie past the last."""
    verdict: Verdict | None = None

    def preferences(self, index: Ints | None = None, n_items: int = 0) -> Preferences:
        """The preferences over all items, or over a catalogue of `n_items`.

        `index` gives each item's place in that catalogue, whose labels are sorted too, or -1.
        """
        if index is None:
            n_items = self.table.n_items
            index = np.arange(n_items, dtype=np.int32)
        return restrict(self.table, index, n_items)

    def assessors(self) -> Ints:
        """How many users assessed each item."""
        counts = np.zeros(self.table.n_items, np.int64)
        np.add.at(counts, self.table.item, 1)  # np.bincount would copy the column to int64
        return counts

    def pairs(self, offset: int = 0, limit: int = 100) -> tuple[int, list[tuple[Label, Label]]]:
        """How many (winner, loser) pairs the one user's statements imply, and a page of them."""
        total, page = implied_pairs(self.table, offset, limit)
        items = self.statements.items
        return total, [(items[winner], items[loser]) for winner, loser in page]

    def overruled(self) -> list[Overruled]:
        """The statements that do not count, each user's newest first."""
        return [] if self.verdict is None else self.verdict.overruled()


def combine(statements: Statements, *, strict: bool = False) -> Combined:
    """Let newer statements overrule older ones; with `strict`, refuse any contradiction."""
    ratings, comparisons, placements = statements.kinds
    if len(comparisons.user) or (len(ratings.user) and len(placements.user)):
        return _combine_kinds(statements, strict)
    if len(placements.user):
        start, rows, tier = arrange_lists(statements)
        rank = (placements.place * placements.known)[rows]
        columns = placements.item[rows], tier, rank, np.full(len(rows), np.nan)
    else:
        start, rows, tier = _arrange(statements, *ratings)
        columns = ratings.item[rows], tier, np.zeros(len(rows), np.int32), ratings.value[rows]
    no_edges = np.zeros(len(start), np.int64), np.empty((0, 2), np.int32)
    return Combined(statements, Preferences(len(statements.items), start, *columns, *no_edges))


def _combine_kinds(statements: Statements, strict: bool) -> Combined:
    _, rated, rating_tier = _arrange(statements, *statements.ratings)
    _, listed, list_tier = arrange_lists(statements)
    ratings, placements = take(statements.ratings, rated), take(statements.placements, listed)
    current = replace(statements, ratings=ratings, placements=placements)
    verdict = judge(current, rating_tier, list_tier, strict)

    # A list that stands alone gives tiers; beside other statements, it gives edges.
    chained = verdict.is_mixed[placements.user]
    chain = take(placements, chained & verdict.placement_holds)
    linked = chain.user[1:] == chain.user[:-1]
    compared = take(current.comparisons, verdict.comparison_holds)
    edges = _sorted_edges(
        np.concatenate((compared.user, chain.user[1:][linked])),
        np.concatenate((compared.winner, chain.item[:-1][linked])),
        np.concatenate((compared.loser, chain.item[1:][linked])),
        len(statements.users),
    )
    entries = _entries(verdict, chained)
    return Combined(statements, Preferences(len(statements.items), *entries, *edges), verdict)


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
    rank[listed] = placements.place * placements.known
    start, rows, tier = _arrange(statements, user, item, merit, -merit)  # a tier beats none
    return start, item[rows], tier, rank[rows], rating[rows]


def _sorted_edges(user: Ints, above: Ints, below: Ints, n_users: int) -> tuple[Ints, Ints]:
    order = np.lexsort((below, above, user))
    return np.searchsorted(user[order], np.arange(n_users + 1)), np.stack((above, below), 1)[order]


def _arrange(
    statements: Statements, user: Ints, item: Ints, merit: Floats, time: Floats
) -> tuple[Ints, Ints, Ints]:
    return arrange(user, item, merit, time, len(statements.users), len(statements.items))
