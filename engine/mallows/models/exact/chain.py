"""One Markov chain, as a value that any executor can advance."""

import math
from copy import deepcopy
from dataclasses import dataclass, replace

import numpy as np

from mallows.data.preferences.table import Preferences
from mallows.models.exact.constraints import random_sequences
from mallows.models.exact.distances import SPEARMAN
from mallows.models.exact.draws import Draws
from mallows.models.exact.iteration import (
    WarmUp,
    greatest_noise,
    iterate,
    log_likelihood,
    share_clusters,
)
from mallows.models.exact.moves.screening import Screen
from mallows.models.exact.moves.summed import Proposal
from mallows.models.exact.plan import LatentPlan, SharedPlan
from mallows.models.exact.randomness import Stream, new_stream
from mallows.models.exact.start import start_block
from mallows.models.exact.state import Clusters, Latent, Mixture
from mallows.models.exact.target import Target
from mallows.numerics.arrays import Array, Ints, aligned

STARTING_ALPHA = 3.0


@dataclass
class Chain:
    target: Target
    plans: tuple[LatentPlan, SharedPlan]
    warm_up: WarmUp
    latent: Latent
    clusters: Clusters
    mixture: Mixture
    screen: Screen
    proposal: Proposal
    stream: Stream
    iteration: int = 0

    @classmethod
    def start(
        cls,
        target: Target,
        plans: tuple[LatentPlan, SharedPlan],
        in_lanes: Preferences,
        count: int,
        warm_up_length: int,
        seed: tuple[int, ...],
    ) -> "Chain":
        """Start `count` clusters from random rankings, and users from random labels."""
        rng, n = np.random.default_rng(seed), in_lanes.n_items
        scale = STARTING_ALPHA / (n * n / 2 if target.distance == SPEARMAN else n)
        clusters = Clusters(
            orders=rng.permuted(np.tile(np.arange(n, dtype=np.int16), (count, 1)), axis=1),
            log_scales=np.full(count, min(math.log(scale), target.partition.limit)),
            weights=np.full(count, 1 / count),
            sizes=np.zeros(count, np.int64),
            distances=np.zeros(count),
            reaches=np.full(count, max(n / 2, 1.0)),
        )
        mixture, stream = Mixture.allocate(count, n), new_stream(rng)
        share_clusters(target.partition, clusters, mixture)

        latent = Latent.allocate(len(target.constraints.tiers), n)
        latent.labels.ravel()[: in_lanes.n_users] = rng.integers(count, size=in_lanes.n_users)
        sequences = random_sequences(in_lanes, rng)
        for block in range(len(latent.labels)):
            start_block(
                target.distance,
                target.constraints,
                sequences,
                mixture,
                latent,
                block,
                stream,
            )
        # At first, all of a cluster's members together weigh as much as a few would.
        coolness = min(1.0, 4 * count / max(in_lanes.n_users + target.tabled_users, 1))
        warm_up = WarmUp(warm_up_length, coolness)
        screen, proposal = Screen.allocate(count, n), Proposal.allocate(len(latent.ranks), n)
        return cls(target, plans, warm_up, latent, clusters, mixture, screen, proposal, stream)

    def fork(self, seed: tuple[int, ...]) -> "Chain":
        """A chain in the same state, with random numbers of its own."""
        return replace(
            self,
            latent=Latent._make(map(_copy, self.latent)),
            clusters=deepcopy(self.clusters),
            mixture=Mixture._make(map(_copy, self.mixture)),
            screen=deepcopy(self.screen),
            proposal=Proposal.allocate(*self.latent.ranks.shape[:2]),
            stream=new_stream(np.random.default_rng(seed)),
        )

    def log_likelihood(self) -> float:
        return log_likelihood(self.target, self.latent, self.clusters, self.mixture)

    def swap_noise(self) -> float:
        return greatest_noise(self.target, self.clusters, 0)

    def advance(self, stop: int, kept: Ints) -> tuple["Chain", Draws]:
        """Run up to iteration `stop`, and return the draws of the iterations in `kept`."""
        count, n = self.clusters.orders.shape
        alpha, weight = np.empty((2, len(kept), count))
        rho = np.empty((len(kept), count, n), np.int16)
        draws = Draws(alpha, weight, rho, np.empty(len(kept)))
        iterate(
            self.target,
            self.plans,
            self.warm_up,
            self.latent,
            self.clusters,
            self.mixture,
            self.screen,
            self.proposal,
            self.stream,
            (self.iteration, stop),
            kept,
            draws,
        )
        self.iteration = stop
        return self, draws


def _copy(array: Array) -> Array:
    return aligned(array.shape, array.dtype, array)
