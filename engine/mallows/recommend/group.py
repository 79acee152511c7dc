"""Picks for several people at once. Members' rankings are taken to be independent."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mallows.errors import DataError
from mallows.models.interface import RankSummaries
from mallows.numerics.arrays import Bools, Floats, Ints
from mallows.recommend.audience import Audience, NextPick


class Group(Audience):
    """Its `p_pick` and `p_like` are geometric means, so one member's doubt counts for much."""

    def __init__(self, members: Sequence[Audience]) -> None:
        if not members:
            raise DataError("a group needs at least one member")
        self.fit, self._members = members[0].fit, members
        self.unassessed = np.logical_and.reduce([member.unassessed for member in members])
        self.untouched = np.logical_and.reduce([member.untouched for member in members])

    @property
    def posterior(self) -> RankSummaries:
        return _GroupPosterior([member.posterior for member in self._members])

    def p_like(self, fitted: Ints) -> Floats | None:
        product = np.ones(len(fitted))
        for member in self._members:
            if (chance := member.p_like(fitted)) is None:
                return None
            product *= chance ** (1 / len(self._members))
        return product

    def next_pick(self, repeats: bool) -> NextPick:
        total = sum(member.next_pick(repeats).log_pick for member in self._members)
        return _GroupPick(np.divide(total, len(self._members)))


class _GroupPick(NamedTuple):
    log_pick: Floats

    def because(self, items: Ints) -> list[list[int]]:
        """None, since a reason would tell the others what one member did."""
        return [[] for _ in items]


class _GroupPosterior(NamedTuple):
    members: Sequence[RankSummaries]

    def mean_rank_of(self, items: Ints) -> Floats:
        mean: Floats = np.mean([member.mean_rank_of(items) for member in self.members], axis=0)
        return mean

    def log_at_most(self, items: Ints, places: Ints) -> Floats:
        """log P(every member ranks it k or better), per member."""
        total = np.zeros((len(items), len(places)))
        for member in self.members:
            total += member.log_at_most(items, places)
        return total / len(self.members)

    def interval(self, items: Ints, mass: float) -> Ints:
        """The span of all members' intervals."""
        ends = np.array([member.interval(items, mass) for member in self.members])
        return np.stack((ends[:, :, 0].min(axis=0), ends[:, :, 1].max(axis=0)), axis=1)

    def top_probability(self, items: Ints, top: int, among: Bools | None = None) -> Floats:
        """P(the item is among the `top` best for every member)."""
        each = [member.top_probability(items, top, among) for member in self.members]
        product: Floats = np.prod(each, axis=0)
        return product
