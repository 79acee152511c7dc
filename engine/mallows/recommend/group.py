"""Picks for several people at once. Members' rankings are taken to be independent."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mallows.models.interface import RankPosterior
from mallows.numerics.arrays import Bools, Floats, Ints


@dataclass(frozen=True)
class GroupPosterior:
    """What a list needs to know about how a whole group ranks the items."""

    members: Sequence[RankPosterior]
    mean_rank: Floats

    @classmethod
    def of(cls, members: Sequence[RankPosterior]) -> "GroupPosterior":
        return cls(members, np.mean([member.mean_rank for member in members], axis=0))

    def log_at_most(self, items: Ints, places: Ints) -> Floats:
        """log P(every member ranks it k or better), per member, so that interest keeps its say."""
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
