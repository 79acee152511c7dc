"""One user's latent ranking, given the stored draws and what the user says now.

P(R_j | data) = ∫ P(R_j | θ, j's data) · P(θ | data) dθ. Each lane takes one stored θ and runs the
fit's own latent moves on this user.

Given θ, the model tells unassessed items apart only by their places in the consensus. Their draws
are therefore pooled by cluster and place, and an item is the blend of the places that it has over
all stored draws. Where ranks are widely spread, neighbouring places share a pool.
"""

from typing import NamedTuple

import numpy as np

from mallows.data.preferences.table import Preferences
from mallows.models.exact.constraints import (
    FREE,
    Constraints,
    Sequences,
    lay_out_copies,
    random_sequences,
)
from mallows.models.exact.distances import SPEARMAN
from mallows.models.exact.draws import Draws
from mallows.models.exact.plan import LatentPlan, tuned_latent_plan
from mallows.models.exact.posterior import Pools, SampledRanking
from mallows.models.exact.randomness import Stream, each_below, new_stream
from mallows.models.exact.start import start_block
from mallows.models.exact.state import Latent, Mixture
from mallows.models.exact.users import update_block
from mallows.numerics.arrays import Floats, Ints
from mallows.numerics.compiling import hot_kernel
from mallows.numerics.vectors import LANES, floats, load, shorts, store

PLAIN_COUNTS_UP_TO = 12
"""With so few items, draws are cheap enough to need no pooling, and pooling would show its bias."""
POOLS_PER_SPREAD = 12
KEPT_ITERATIONS = 20
BURN_IN = 6
BURN_IN_PER_CLUSTER = 6
BURN_IN_WITH_LINKS = 20
SLIDE_EFFORT = 100.0


class Pooling(NamedTuple):
    own: Ints
    """Each item's own pool, or −1 if its draws go to the pool of their cluster and place."""
    pools_per_cluster: int
    width: int
    """Places between two pools."""


class Predictor:
    """The stored draws, laid out once for all the requests to come."""

    def __init__(self, distance: int, draws: Draws, log_z: Floats) -> None:
        *_, count, n = draws.rho.shape
        places, scales = draws.rho.reshape(-1, count, n) - 1, draws.alpha.reshape(-1, count) / n
        log_priors = (np.log(draws.weight) - log_z).reshape(-1, count)
        log_priors -= log_priors.max(axis=1, keepdims=True)
        self._distance = distance
        self.weights: Floats = draws.weight.reshape(-1, count).mean(axis=0)

        pooled = n > PLAIN_COUNTS_UP_TO
        blocks = min(max(500 // n, 2), 8) if pooled else 64
        picks = np.linspace(0, len(places), blocks * LANES, endpoint=False, dtype=int)
        by_draw = places[picks], places[picks].argsort(axis=2), scales[picks], log_priors[picks]
        self._mixtures = Mixture.allocate(count, n, blocks)
        for lanes, values in zip(self._mixtures, by_draw, strict=True):
            lanes[...] = np.moveaxis(values.reshape(blocks, LANES, *values.shape[1:]), 1, -1)

        spread = np.median(scales, axis=0).max() ** (-0.5 if distance == SPEARMAN else -1)
        self._width = max(1, int(min(spread, n / 2) / POOLS_PER_SPREAD))
        self._blends = _blends(places, self._width) if pooled else np.zeros((n, count, 0))

    def predict(self, preferences: Preferences) -> tuple[SampledRanking, Floats]:
        """The user's ranking, and their cluster memberships."""
        # Every request has the same random numbers, so that it can be repeated anywhere.
        rng = np.random.default_rng(0)
        constraints, sequences = lay_out_copies(preferences), random_sequences(preferences, rng)
        n, count, pools_per_cluster = self._blends.shape
        shared = (constraints.tiers[0, :, 0] == FREE) & (pools_per_cluster > 0)
        own = np.where(shared, -1, count * pools_per_cluster + np.cumsum(~shared) - 1)

        blocks = len(self._mixtures.scales)
        ranks, pools = np.empty((2, n, blocks, KEPT_ITERATIONS, LANES), np.int16)
        labels = np.empty((blocks, KEPT_ITERATIONS, LANES), np.int16)
        labels[:, 0] = np.searchsorted(self.weights.cumsum()[:-1], rng.random((blocks, LANES)))
        _run_lanes(
            self._distance,
            constraints,
            sequences,
            tuned_latent_plan(constraints, SLIDE_EFFORT),
            self._mixtures,
            Latent.allocate(1, n),
            new_stream(rng),
            Pooling(own, pools_per_cluster, self._width),
            ranks,
            pools,
            labels,
        )
        memberships = np.bincount(labels.ravel(), minlength=count) / labels.size
        blend = (self._blends * memberships[:, None]).reshape(n, -1)
        pooled = Pools(pools.reshape(n, -1), blend, own)
        return SampledRanking(ranks.reshape(n, -1), pooled), memberships


def _blends(places: Ints, width: int) -> Floats:
    """(item, cluster, pool), for pools that sit every `width` places.

    A place between two pools counts for each by its nearness.
    """
    draws, count, n = places.shape
    pools = (n - 1) // width + 2
    blends = np.zeros((n, count, pools))
    for item, cluster in np.ndindex(n, count):
        pool, past = np.divmod(places[:, cluster, item], width)
        blends[item, cluster] += np.bincount(pool, 1 - past / width, pools)
        blends[item, cluster] += np.bincount(pool + 1, past / width, pools)
    blends /= draws
    return blends


@hot_kernel
def _run_lanes(
    distance: int,
    constraints: Constraints,
    sequences: Sequences,
    plan: LatentPlan,
    mixtures: Mixture,
    latent: Latent,
    stream: Stream,
    pooling: Pooling,
    ranks: Ints,
    pools: Ints,
    labels: Ints,
) -> None:
    """Fill the last three, by (block, iteration, lane). Each block starts at its first labels."""
    places, orders, scales, log_priors = mixtures
    burn_in = BURN_IN + BURN_IN_PER_CLUSTER * (scales.shape[1] - 1)
    burn_in += BURN_IN_WITH_LINKS if len(constraints.link_item) else 0
    for block in range(len(scales)):
        mixture = Mixture(places[block], orders[block], scales[block], log_priors[block])
        store(latent.labels, 0, load(labels, (block, 0)))
        start_block(distance, constraints, sequences, mixture, latent, 0, stream)
        for turn in range(-burn_in, labels.shape[1]):
            update_block(distance, constraints, plan, mixture, latent, 0, turn, stream)
            if turn < 0:
                continue
            # Rounding a place at random sends it to each of its two pools by its nearness.
            label, dither = load(latent.labels, 0), each_below(stream, shorts(pooling.width))
            store(labels, (block, turn), label)
            for item in range(len(ranks)):
                place = floats(load(latent.centres, (0, item)) + dither) + 0.5
                pool = label * pooling.pools_per_cluster + shorts(place * (1 / pooling.width))
                own = pooling.own[item]
                store(pools, (item, block, turn), pool if own < 0 else shorts(own))
                store(ranks, (item, block, turn), load(latent.ranks, (0, item)))
