"""The number of clusters, from the elbow of the within-cluster distance."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from mallows.exact.ensemble import Ensemble
from mallows.runtime import Runtime

WORTHWHILE_DROP = 0.05
DRAWS = 100


def within_distances(
    ensemble_for: Callable[[int], Ensemble], most: int, runtime: Runtime
) -> tuple[float, ...]:
    """The mean within-cluster distance with 1, 2, … clusters, each from its best short chain."""
    distances: list[float] = []
    for count in range(1, most + 1):
        ensemble, part = ensemble_for(count), runtime.part((count - 1) / most, count / most)
        ensemble.warm_up(part.part(0, 0.9), retry=False)
        kept = ensemble.iteration + np.arange(DRAWS)
        draws = ensemble.run(kept[-1] + 1, kept, partial(part.part(0.9, 1).report, "comparing"))
        if ensemble.out_of_time:
            break
        best = np.argmax([chain.log_likelihood() for chain in ensemble.chains])
        distances.append(float(draws.within_distance[best].mean()))
    return tuple(distances)


def choose_count(distances: Sequence[float]) -> int:
    """The count at which the distance is least, once each cluster is charged 5% of it."""
    charged = np.array(distances) / (1 - WORTHWHILE_DROP) ** np.arange(len(distances))
    return int(charged.argmin()) + 1 if len(distances) else 1
