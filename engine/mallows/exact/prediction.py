"""One user's latent ranking, given the stored draws and what the user says now.

P(R_j | data) = ∫ P(R_j | θ, j's data) · P(θ | data) dθ. Each lane takes one stored θ and runs the
fit's own latent moves on this user.

Given θ, the model tells unassessed items apart only by their places in the consensus. Their draws
are therefore pooled by cluster and place, and an item is the blend of the places that it has over
all stored draws. Where ranks are widely spread, neighbouring places share a pool.
"""

import numpy as np

from mallows.arrays import Floats, Ints
from mallows.compiling import hot_kernel
from mallows.exact.constraints import (
    FREE,
    Constraints,
    Sequences,
    lay_out_copies,
    random_sequences,
)
from mallows.exact.distances import SPEARMAN
from mallows.exact.draws import Draws
from mallows.exact.lanes import LANES, floats, lane_array, load, shorts, store
from mallows.exact.plan import LatentPlan, tuned_latent_plan
from mallows.exact.posterior import Pools, SampledRanking
from mallows.exact.randomness import Stream, each_below, new_stream
from mallows.exact.state import Latent, Mixture
from mallows.exact.users import start_block, update_block
from mallows.preferences.table import Preferences

PLAIN_COUNTS_UP_TO = 12
"""With so few items, draws are cheap enough to need no pooling, and pooling would show its bias."""
POOLS_PER_SPREAD = 12
KEPT_ITERATIONS = 24
BURN_IN = 10
BURN_IN_PER_CLUSTER = 4


class Predictor:
    """The stored draws, laid out once for all the requests to come."""

    def __init__(self, distance: int, draws: Draws, log_z: Floats) -> None:
        *_, count, n = draws.rho.shape
        places, scales = draws.rho.reshape(-1, count, n) - 1, draws.alpha.reshape(-1, count) / n
        self._distance = distance
        self.weights: Floats = draws.weight.reshape(-1, count).mean(axis=0)
        log_priors = (np.log(draws.weight) - log_z).reshape(-1, count)
        log_priors -= log_priors.max(axis=1, keepdims=True)

        blocks = min(max(600 // n, 2), 64)
        chosen = np.linspace(0, len(places), blocks * LANES, endpoint=False, dtype=int)
        self._mixtures = [Mixture.allocate(count, n) for _ in range(blocks)]
        for mixture, picks in zip(self._mixtures, chosen.reshape(blocks, LANES), strict=True):
            values = places[picks], places[picks].argsort(axis=2), scales[picks], log_priors[picks]
            for lanes, by_draw in zip(mixture, values, strict=True):
                lanes[...] = np.moveaxis(by_draw, 0, -1)

        spread = np.median(scales, axis=0).max() ** (-0.5 if distance == SPEARMAN else -1)
        self._pool_width = max(1, int(min(spread, n / 2) / POOLS_PER_SPREAD))
        self._blends = _blends(places, self._pool_width if n > PLAIN_COUNTS_UP_TO else 0)

    def predict(self, preferences: Preferences) -> tuple[SampledRanking, Floats]:
        """The user's ranking, and their cluster memberships."""
        # Every request has the same random numbers, so that it can be repeated anywhere.
        rng, n, count = np.random.default_rng(0), preferences.n_items, len(self.weights)
        constraints, sequences = lay_out_copies(preferences), random_sequences(preferences, rng)
        plan, stream = tuned_latent_plan(constraints), new_stream(rng)
        pools_per_cluster = self._blends.shape[2]
        shared = (constraints.tiers[0, :, 0] == FREE) & (pools_per_cluster > 0)
        own = np.where(shared, -1, count * pools_per_cluster + np.cumsum(~shared) - 1)

        slots = len(self._mixtures) * KEPT_ITERATIONS
        ranks, pools = np.empty((2, n, slots, LANES), np.int16)
        labels, latent = lane_array((slots,), np.int16), Latent.allocate(1, n)
        for block, mixture in enumerate(self._mixtures):
            latent.labels[0] = np.searchsorted(self.weights.cumsum()[:-1], rng.random(LANES))
            _run_lanes(
                self._distance, constraints, sequences, plan, mixture, latent, stream,
                (own, pools_per_cluster, self._pool_width), block * KEPT_ITERATIONS,
                ranks, pools, labels,
            )  # fmt: skip

        memberships = np.bincount(labels.ravel(), minlength=count) / labels.size
        blend = (self._blends * memberships[:, None]).reshape(n, -1)
        pooled = Pools(pools.reshape(n, -1), blend, own)
        return SampledRanking(ranks.reshape(n, -1), pooled), memberships


def _blends(places: Ints, width: int) -> Floats:
    """(item, cluster, pool), for pools that sit every `width` places; none for a width of 0.

    A place between two pools counts for each by its nearness.
    """
    draws, count, n = places.shape
    if width == 0:
        return np.zeros((n, count, 0))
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
    mixture: Mixture,
    latent: Latent,
    stream: Stream,
    pooling: tuple[Ints, int, int],
    first_slot: int,
    ranks: Ints,
    pools: Ints,
    labels: Ints,
) -> None:
    own, pools_per_cluster, width = pooling
    start_block(distance, constraints, sequences, mixture, latent, 0, stream)
    burn_in = BURN_IN + BURN_IN_PER_CLUSTER * (len(mixture.scales) - 1)
    for slot in range(first_slot - burn_in, first_slot + KEPT_ITERATIONS):
        update_block(distance, constraints, plan, mixture, latent, 0, slot, stream)
        if slot < first_slot:
            continue
        label, dither = load(latent.labels, 0), each_below(stream, shorts(width))
        store(labels, slot, label)
        for item in range(len(own)):
            store(ranks, (item, slot), load(latent.ranks, (0, item)))
            pool = shorts((floats(load(latent.centres, (0, item)) + dither) + 0.5) / width)
            store(
                pools,
                (item, slot),
                label * pools_per_cluster + pool if own[item] < 0 else shorts(own[item]),
            )
