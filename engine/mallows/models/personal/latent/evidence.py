"""All that users said about their latent scores y, and scores that agree with it.

Scores are measured from the user's bar: what they liked is above zero, and what they disliked is
below.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from mallows.data.preferences.orders import Orders, orders_of, random_quantiles
from mallows.data.preferences.table import DISLIKED, LIKED, Preferences
from mallows.models.personal.latent.top_lists import spell_out_top_lists, spelled_out_sizes
from mallows.models.personal.latent.votes import Votes, votes_of
from mallows.numerics.arrays import Bools, Floats, Ints

BESIDE_THE_BAR = 0.01


class Evidence(NamedTuple):
    orders: Orders
    liking: Ints
    """LIKED, DISLIKED or UNJUDGED for each entry."""
    votes: Votes


def gives_order(preferences: Preferences) -> Bools:
    """Which users put some item above another, or voted."""
    ordered = (preferences.tier_counts > 1) | (preferences.edge_counts > 0)
    if len(preferences.vote):
        ordered |= np.diff(preferences.vote_start) > 0
    return (
        ordered if ordered.all() else ordered | (spelled_out_sizes(preferences) > preferences.sizes)
    )


def gives_evidence(preferences: Preferences) -> Bools:
    """Which users put some item above or below another, or their bar."""
    ordered = gives_order(preferences)
    return (
        ordered
        if ordered.all()
        else ordered | (_sums(preferences.liking != 0, preferences.start) > 0)
    )


def evidence_of(preferences: Preferences, rng: np.random.Generator) -> Evidence:
    spelled = spell_out_top_lists(preferences, rng)
    liking = np.zeros(len(spelled.item), np.int8)
    liking[: len(spelled.liking)] = spelled.liking
    return Evidence(orders_of(spelled), liking, votes_of(spelled))


def starting_scores(evidence: Evidence, rng: np.random.Generator) -> Floats:
    """The normal scores of a random order that obeys each user, with the bar where it belongs."""
    orders, liking, _ = evidence
    quantiles, sizes = random_quantiles(orders, rng), orders.start[1:] - orders.start[:-1]
    bars = ndtri(0.5 - _sums(liking, orders.start) / (2 * sizes + 2))
    scores: Floats = ndtri(quantiles, dtype=np.float32)
    scores -= bars.astype(np.float32).repeat(sizes)
    # Any that fell on the wrong side of the bar move just across it, and keep their order.
    np.maximum(scores, BESIDE_THE_BAR * quantiles, out=scores, where=liking == LIKED)
    np.minimum(scores, BESIDE_THE_BAR * (quantiles - 1), out=scores, where=liking == DISLIKED)
    return scores


def _sums(values: Ints | Bools, start: Ints) -> Ints:
    """Each user's sum of the entries' values, of which there may be none."""
    running = np.zeros(start[-1] + 1, np.int32)
    values.cumsum(dtype=np.int32, out=running[1 : len(values) + 1])
    return running[start[1:]] - running[start[:-1]]
