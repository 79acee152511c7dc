"""Finding good starts for the chains, where there may be many modes."""

import math
from collections.abc import Callable
from functools import partial
from heapq import nlargest
from operator import itemgetter

import numpy as np

from mallows.models.exact.chain import Chain
from mallows.models.exact.ensemble import Ensemble
from mallows.models.exact.modes import log_heights
from mallows.numerics.runtime import Runtime

ROUNDS, MOST_ROUNDS = 4, 8
TRAPPING_NOISE = 80.0
"""From this noise in a swap's ratio on, latent rankings can trap a consensus in a false mode."""
MOST_DESCENT_STEPS = 250


def warm_up(
    ensemble: Ensemble, runtime: Runtime, iterations: int | None = None, retry: bool = True
) -> None:
    """Anneal and tune each chain, for as long as suits and at most these iterations in all.

    With `retry`, the chains of a mixture are the likeliest of several rounds of starts. Unless the
    iterations are counted, so are those of a consensus that could be trapped.
    """
    seconds, most = (0.2, 2000) if ensemble.is_mixture else (0.05, 20_000)
    length = min(max(ensemble.iterations_in(seconds), 200), most)
    rounds = ROUNDS if ensemble.is_mixture and retry else 1
    if iterations is not None:
        length = min(iterations // rounds, 5 * length)
    open_ended = retry and iterations is None

    best: list[tuple[float, Chain]] = []
    for turn in range(MOST_ROUNDS):
        part = runtime.part(turn / MOST_ROUNDS, (turn + 1) / MOST_ROUNDS)
        ensemble.start(length, turn)
        ensemble.run(length, np.arange(0), partial(part.report, "warming up"))
        spent = turn * length + ensemble.iteration
        if turn == 0 and open_ended and ensemble.chains[0].swap_noise() > TRAPPING_NOISE:
            rounds = ROUNDS
        if rounds == 1:
            break
        scores = _scores(ensemble, turn, partial(part.report, "warming up", 1))
        if ensemble.out_of_time:
            break
        rivals = [*best, *zip(scores, ensemble.chains, strict=True)]
        best = nlargest(len(scores), rivals, key=itemgetter(0))
        lagging = open_ended and best[0][0] - best[-1][0] > _chance_gap(ensemble.chains[0])
        if turn + 1 >= rounds and not lagging:
            break

    if best:
        ensemble.chains = [chain for _, chain in best]
    for chain in ensemble.chains:  # one that ran out of time samples from where it is
        chain.iteration, chain.warm_up = spent, chain.warm_up._replace(length=0)


def _scores(ensemble: Ensemble, turn: int, report: Callable[[], None]) -> list[float]:
    """A mixture's modes differ so much that the latent rankings' likelihood tells them apart."""
    if ensemble.is_mixture:
        return [chain.log_likelihood() for chain in ensemble.chains]
    steps = min(ensemble.iteration // 2, MOST_DESCENT_STEPS)
    return list(log_heights(ensemble, steps, turn, report))


def _chance_gap(chain: Chain) -> float:
    """About how far apart the scores of chains in one mode can be."""
    return 2 * math.sqrt(chain.latent.ranks.size)
