"""How the users are divided into shards. It depends on the data alone, never on the workers."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from mallows.data.preferences.table import Preferences
from mallows.models.personal.fitting.user_side import Shard
from mallows.models.personal.latent.evidence import gives_evidence
from mallows.models.personal.latent.top_lists import spelled_out_sizes
from mallows.models.personal.latent.votes import one_user_a_vote
from mallows.numerics.arrays import Floats, Ints

SHARD_COUNTS = 12, 6, 4
"""Few enough that a sweep's traffic is bounded by the catalogue, and easy to share out evenly."""
WORK_OF_A_USER, WORK_OF_A_PAIR = 10, 3
"""Measured in entries."""
LEAST_WORK = 50_000
"""Less is not worth a task."""
WORK_PER_ITEM = 80
"""Every shard returns sums for every item. With less work than this, more than two do not pay."""


class Part(NamedTuple):
    """The users of one shard."""

    preferences: Preferences
    users: Ints
    features: Floats
    """Of all the users in `preferences`."""

    def recipe(self, probed: Ints, seed: int) -> Callable[[], Shard]:
        own = self.preferences.select(self.users)
        return partial(Shard, own, self.features[self.users], probed, seed)


def divide(preferences: Preferences, features: Floats) -> list[Part]:
    """Users who gave no evidence are in no shard. Votes with no voter come from average users."""
    parts = _parts(preferences, features)
    if len(preferences.voterless):
        strangers = one_user_a_vote(preferences.voterless, preferences.n_items)
        average = np.eye(1, features.shape[1], dtype=np.float32)
        parts += _parts(strangers, np.broadcast_to(average, (strangers.n_users, average.size)))
    return parts


def shard_count(work: int, n_items: int) -> int:
    least = max(LEAST_WORK, WORK_PER_ITEM * n_items)
    fewest = 2 if work >= 2 * LEAST_WORK else 1
    return next((count for count in SHARD_COUNTS if work >= count * least), fewest)


def _parts(preferences: Preferences, features: Floats) -> list[Part]:
    users = np.flatnonzero(gives_evidence(preferences))
    if not len(users):
        return []
    pairs = preferences.edge_counts + (
        np.diff(preferences.vote_start) if len(preferences.vote) else 0
    )
    work = np.cumsum(
        (spelled_out_sizes(preferences) + WORK_OF_A_PAIR * pairs)[users] + WORK_OF_A_USER
    )
    count = shard_count(work[-1], preferences.n_items)
    cuts = np.searchsorted(work, np.arange(1, count) * work[-1] / count)
    return [Part(preferences, own, features) for own in np.split(users, cuts) if len(own)]
