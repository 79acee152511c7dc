"""The Bayesian Mallows model behind the interface that both models share."""

import time
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property, partial
from typing import ClassVar, Self, cast

import numpy as np

from mallows.data.preferences.table import Preferences
from mallows.errors import OptionError, TooLargeError
from mallows.models.exact.distances import CODES
from mallows.models.exact.draws import Draws
from mallows.models.exact.elbow import choose_count, within_distances
from mallows.models.exact.ensemble import Ensemble
from mallows.models.exact.partition.importance import ALPHAS, importance_table
from mallows.models.exact.partition.table import exact_table, log_partitions
from mallows.models.exact.posterior import SampledRanking, own_pools
from mallows.models.exact.prediction import Predictor
from mallows.models.exact.sampling import sample
from mallows.models.interface import Cluster, Diagnostics, Estimate, WarmStart
from mallows.numerics.arrays import Array, Floats
from mallows.numerics.runtime import Runtime
from mallows.options import Distance, FitOptions, ModelName

MAX_ITEMS = 16_000
"""Twice a rank must fit in 16 bits."""
MAX_SPEARMAN_ITEMS = 1000
"""Its partition function costs hundreds of determinants of n × n matrices."""
SMALLER = "raise min_item_ratings, or set max_items or model=personal"


class MallowsModel:
    name: ClassVar[ModelName] = "mallows"
    mistake_rate: Estimate | None = None

    def __init__(self, distance: Distance, draws: Draws, log_z: Floats) -> None:
        """`log_z` is the log partition function at each draw's alpha."""
        self.distance, self.draws, self.log_z = distance, draws, log_z

    @classmethod
    def require_room(cls, preferences: Preferences, options: FitOptions, runtime: Runtime) -> None:
        _refuse_if_too_large(preferences, options, runtime)

    @classmethod
    def fit(
        cls,
        preferences: Preferences,
        options: FitOptions,
        runtime: Runtime,
        start: WarmStart | None = None,
    ) -> tuple[Self, Diagnostics]:
        n = preferences.n_items
        cls.require_room(preferences, options, runtime)
        runtime.report("compiling", 0)
        Ensemble.compile()
        deadline = time.monotonic() + options.max_seconds
        if options.partition == "importance":
            partition = importance_table(options.distance, n, options.seed, runtime)
        else:
            partition = exact_table(options.distance, n)
        ensemble_for = partial(Ensemble, preferences, partition, options, runtime)

        count, elbow = options.clusters, cast(tuple[float, ...], ())
        if count == "auto":
            users = int(preferences.informative.sum())
            most = max(1, min(options.max_clusters, users))
            halfway = deadline - options.max_seconds / 2
            elbow = within_distances(partial(ensemble_for, halfway), most, runtime.part(0, 0.5))
            count, runtime = choose_count(elbow, users, n), runtime.part(0.5, 1)
        draws, diagnostics = sample(ensemble_for(deadline, count), options, runtime)

        if options.partition == "importance" and np.mean(draws.alpha > 0.95 * ALPHAS[-1]) > 0.05:
            raise OptionError(
                f"partition=importance covers alpha up to {ALPHAS[-1]:g}, and these data need "
                "more; use partition=exact"
            )
        log_z = log_partitions(partition, np.log(draws.alpha / n))
        return cls(options.distance, draws, log_z), replace(diagnostics, elbow=elbow)

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array]) -> Self:
        draws = Draws(*(arrays[name] for name in Draws._fields))
        return cls(cast(Distance, str(arrays["distance"])), draws, arrays["log_z"])

    def arrays(self) -> dict[str, Array]:
        return {**self.draws._asdict(), "log_z": self.log_z, "distance": np.array(self.distance)}

    def traces(self) -> dict[str, Floats]:
        count = self.draws.alpha.shape[2]
        if count == 1:
            traces = {"alpha": self.draws.alpha[..., 0]}
        else:
            traces = {f"alpha {c + 1}": self.draws.alpha[..., c] for c in range(count)}
        return traces | {"within-cluster distance": self.draws.within_distance}

    def clusters(self) -> list[Cluster]:
        *_, count, n = self.draws.rho.shape
        ranks = np.ascontiguousarray(self.draws.rho.reshape(-1, count, n).transpose(1, 2, 0)) - 1
        pools, weights = own_pools(n, ranks.shape[2]), self.draws.weight.mean(axis=(0, 1))
        return [Cluster(float(weights[c]), SampledRanking(ranks[c], pools)) for c in range(count)]

    def user(self, preferences: Preferences) -> SampledRanking:
        return self._predictor.predict(preferences)[0]

    def memberships(self, preferences: Preferences) -> Floats:
        if len(self._predictor.weights) == 1 or not preferences.informative[0]:
            return self._predictor.weights
        return self._predictor.predict(preferences)[1]

    @cached_property
    def _predictor(self) -> Predictor:
        return Predictor(CODES[self.distance], self.draws, self.log_z)


def _refuse_if_too_large(preferences: Preferences, options: FitOptions, runtime: Runtime) -> None:
    n = preferences.n_items
    if n > (most := MAX_SPEARMAN_ITEMS if options.distance == "spearman" else MAX_ITEMS):
        raise TooLargeError(
            f"distance={options.distance} takes up to {most:,} items, not {n:,}; {SMALLER}"
        )
    count = options.max_clusters if options.clusters == "auto" else options.clusters
    in_lanes = preferences.informative & ~(preferences.complete & (count == 1))
    chains = 3 * options.chains  # with the best starts so far, and copies whose modes are weighed
    latent = (int(in_lanes.sum()) + 32) * n * (8 * chains + 4) + 80 * len(preferences.item)
    draws = min(options.max_draws, options.fixed_iterations or options.max_draws)
    kept = options.chains * draws * count * n * (32 if count > 1 else 10)
    tables = n * n * (40 if options.distance == "spearman" or preferences.complete.any() else 12)
    runtime.require_memory(
        latent + kept + tables * count, f"{SMALLER}, or lower chains, clusters or max_draws"
    )
