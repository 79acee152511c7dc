"""A history that keeps to one tag asks for more of it.

Such runs are too rare in most stores to be learnt, and the network alone would answer the best
known horror films with other well known films.
"""

from typing import NamedTuple, Self

import numpy as np
from scipy.special import expit, logit

from mallows.models.picks.history.pulls import Pulls
from mallows.models.picks.items.terms import Terms, term_sums
from mallows.numerics.arrays import Array, Bools, Floats

VIEW = 1
HALF_RUN = 4.5
"""A pure run of this many items claims half of the probability for its tag."""
LEAST_CLAIM = 0.3
LEAST_RARITY = 0.3


class Theme(NamedTuple):
    members: Bools
    """The items that have the tag."""

    @classmethod
    def of(cls, tags: Terms, pulls: Pulls) -> Self | None:
        """The tag that most of one query's recent items have, or the rarest of several such."""
        if len(tags.codes) == 0 or len(pulls.item) < HALF_RUN - 1:
            return None
        weights = pulls.weight[:, VIEW].copy()
        shares = term_sums(tags, pulls.item, weights, False) * (tags.rarity > LEAST_RARITY)
        tag = np.argmax(shares + 1e-3 * tags.rarity * (shares > 0))
        if _claim(shares[tag], weights @ weights) < LEAST_CLAIM:
            return None
        members = np.zeros(len(tags.start) - 1, np.bool_)
        members[tags.start.searchsorted(np.flatnonzero(tags.term == tag), "right") - 1] = True
        return cls(members)

    def boosts(self, pulls: Pulls, held: Floats) -> Floats:
        """For each query, what to add to the members' scores, which now hold this probability."""
        query = np.repeat(np.arange(len(held)), np.diff(pulls.start))
        weights = pulls.weight[:, VIEW]
        share = np.bincount(query, weights * self.members[pulls.item], len(held))
        claim = _claim(share, np.bincount(query, weights**2, len(held)))
        # It fades in, so that one more item never turns a list over.
        claim *= expit(20 * (claim - 1.5 * LEAST_CLAIM))
        boosts: Floats = np.maximum(logit(claim) - logit(held.clip(1e-4, 1 - 1e-4)), 0)
        return boosts


def _claim(share: Array, squares: Array) -> Floats:
    """The probability that a tag gets at least. 1 / squares is the effective number of items."""
    claim: Floats = share**4 / (1 + (HALF_RUN * squares) ** 4)
    return claim
