"""Moves of the rate of mistakes ε, whose prior is uniform below ½."""

import math
from typing import NamedTuple

from mallows.models.exact.moves.agreement import log_density
from mallows.models.exact.moves.votes import count_mistakes
from mallows.models.exact.randomness import Stream, accepts, gamma, normal, uniform
from mallows.models.exact.state.tables import Pairs, place_wins, weigh_pairs
from mallows.models.exact.state.target import Target
from mallows.models.exact.state.variables import Clusters, Latent, State
from mallows.models.exact.state.votes import Votes
from mallows.numerics.compiling import inlined, subroutine

WALKS = 6
LEAST_STEP, GREATEST_STEP = 0.005, 1.5


class Tally(NamedTuple):
    """Of the votes in lanes."""

    wrong: float
    right: float


@inlined
def tally_votes(target: Target, votes: Votes | None, latent: Latent) -> Tally:
    if votes is None:
        return Tally(0.0, 0.0)
    wrong = count_mistakes(target.constraints, votes, latent)
    return Tally(wrong, votes.cast - wrong)


@inlined
def redraw_rate(target: Target, votes: Votes | None, state: State) -> None:
    """Gibbs, from a beta distribution; a draw of ½ or more is a rejected proposal."""
    if votes is not None:
        tally = tally_votes(target, votes, state.latent)
        wrong, right = gamma(state.stream, 1 + tally.wrong), gamma(state.stream, 1 + tally.right)
        if 0 < wrong < right:
            state.clusters.mistake_rate[0] = wrong / (wrong + right)


@subroutine
def walk_with_pairs(
    target: Target, pairs: Pairs, tally: Tally, clusters: Clusters, pull: float, stream: Stream
) -> None:
    """Walk α and ε together, as single votes can hardly tell disagreement from mistakes.

    The steps have all sizes, so they need no tuning. A rate of 0 stays 0.
    """
    place_wins(pairs, clusters.orders[0])
    members, x, rate = clusters.sizes[0], clusters.log_scales[0], clusters.mistake_rate[0]
    height = -math.inf
    for turn in range(WALKS + 1):  # the first turn stays, and so measures the present height
        step = LEAST_STEP * (GREATEST_STEP / LEAST_STEP) ** uniform(stream) if turn else 0.0
        new_x = x + step * normal(stream)
        new_rate = abs(rate + step / 4 * normal(stream)) if rate else 0.0
        if new_rate < 0.5:
            new_height = log_density(target.partition, members, pull, new_x)
            new_height += weigh_pairs(pairs, new_x, new_rate)
            if rate:
                new_height += tally.wrong * math.log(new_rate) + tally.right * math.log1p(-new_rate)
            if accepts(stream, new_height - height):
                x, rate, height = new_x, new_rate, new_height
    clusters.log_scales[0], clusters.mistake_rate[0] = x, rate
