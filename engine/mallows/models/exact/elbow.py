"""The number of clusters, from the elbow of the within-cluster distance."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from mallows.data.preferences.table import Preferences
from mallows.models.chains import Clock
from mallows.models.exact.partition.table import PartitionTable
from mallows.models.exact.running.ensemble import Ensemble
from mallows.models.exact.running.problem import Problem
from mallows.models.exact.running.warm_up import warm_up
from mallows.models.exact.state.target import split_users
from mallows.models.interface import Diagnostics
from mallows.numerics.runtime import Runtime
from mallows.options import FitOptions

WORTHWHILE_DROP = 0.05
LOOK_AHEAD = 2
DRAWS, SAMPLING_SECONDS = 100, 0.05


class Elbow(NamedTuple):
    clusters: int
    distances: tuple[float, ...] = ()
    """The mean within-cluster distance with 1, 2, … clusters."""
    cut_short: bool = False
    """The time ran out before the counts that could have changed the choice were compared."""

    def added_to(self, diagnostics: Diagnostics) -> Diagnostics:
        if not self.cut_short:
            return replace(diagnostics, elbow=self.distances)
        advice = (
            f"The time for clusters=auto ran out after {len(self.distances)} of its counts, so "
            f"there may be more clusters than {self.clusters}: raise max_seconds, or give the "
            f"number of clusters. {diagnostics.advice or ''}"
        ).strip()
        return replace(
            diagnostics,
            converged=False,
            stopped_by="max_seconds",
            elbow=self.distances,
            advice=advice,
        )


def find_elbow(
    preferences: Preferences, partition: PartitionTable, options: FitOptions, runtime: Runtime
) -> Elbow:
    """Compare short fits, each by its best chain, in at most half of the time."""
    clock, distances = Clock(options.max_seconds / 2), list[float]()
    users = split_users(preferences, 1)
    most = max(1, min(options.max_clusters, users.total))
    for count in range(1, most + 1):
        users = split_users(preferences, count) if count == 2 else users  # all in lanes
        problem = Problem.of(users, count, partition, options)
        ensemble = Ensemble(problem, options, runtime, clock)
        part = runtime.part((count - 1) / most, count / most)
        warm_up(ensemble, part.part(0, 0.9), retry=False)
        thin = min(-(-problem.iterations_in(SAMPLING_SECONDS) // DRAWS), 100)
        kept = ensemble.iteration + thin * np.arange(DRAWS)
        draws = ensemble.run(
            int(kept[-1]) + 1, kept, partial(part.part(0.9, 1).report, "comparing")
        )
        if clock.expired:
            break
        best = np.argmax([chain.log_likelihood() for chain in ensemble.chains]) if count > 1 else 0
        distances.append(float(draws.within_distance[best].mean()))
    count = choose_count(distances, users.total, preferences.n_items)
    return Elbow(count, tuple(distances), len(distances) < min(count + LOOK_AHEAD, most))


def choose_count(distances: Sequence[float], users: int, n_items: int) -> int:
    """The first count from which neither one nor two more clusters are each worth their drop.

    With little data, chance alone gives drops of about two standard errors of the distance.
    """
    drop = min(max(WORTHWHILE_DROP, 3 / math.sqrt(max(users, 1) * n_items)), 0.5)
    for count, here in enumerate(distances, 1):
        further = enumerate(distances[count : count + LOOK_AHEAD], 1)
        if not any(there < here * (1 - drop) ** more for more, there in further):
            return count
    return 1
