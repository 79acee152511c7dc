"""The number of clusters, from the elbow of the within-cluster distance."""

import math
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from mallows.models.exact.ensemble import Ensemble
from mallows.models.exact.warm_up import warm_up
from mallows.numerics.runtime import Runtime

WORTHWHILE_DROP = 0.05
DRAWS, SAMPLING_SECONDS = 100, 0.05


def within_distances(
    ensemble_for: Callable[[int], Ensemble], most: int, runtime: Runtime
) -> tuple[float, ...]:
    """The mean within-cluster distance with 1, 2, … clusters, each from its best short chain."""
    distances: list[float] = []
    for count in range(1, most + 1):
        ensemble, part = ensemble_for(count), runtime.part((count - 1) / most, count / most)
        warm_up(ensemble, part.part(0, 0.9), retry=False)
        thin = min(-(-ensemble.iterations_in(SAMPLING_SECONDS) // DRAWS), 100)
        kept = ensemble.iteration + thin * np.arange(DRAWS)
        draws = ensemble.run(kept[-1] + 1, kept, partial(part.part(0.9, 1).report, "comparing"))
        if ensemble.out_of_time:
            break
        best = np.argmax([chain.log_likelihood() for chain in ensemble.chains])
        distances.append(float(draws.within_distance[best].mean()))
    return tuple(distances)


def choose_count(distances: Sequence[float], users: int, n_items: int) -> int:
    """The first count from which neither one nor two more clusters are each worth their drop.

    With little data, chance alone gives drops of about two standard errors of the distance.
    """
    drop = min(max(WORTHWHILE_DROP, 3 / math.sqrt(max(users, 1) * n_items)), 0.5)
    for count, here in enumerate(distances, 1):
        further = enumerate(distances[count : count + 2], 1)
        if not any(there < here * (1 - drop) ** more for more, there in further):
            return count
    return 1
