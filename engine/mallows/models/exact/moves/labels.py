"""Cluster labels: P(z = c | R) ∝ τ_c · exp(−θ_c · d(R, ρ_c)) / Z(θ_c)."""

import math

from mallows.models.exact.distances.interface import Distance, distances
from mallows.models.exact.randomness import Stream, exponentials
from mallows.models.exact.state.variables import NOBODY, Latent, Mixture, copy_centres
from mallows.numerics.arrays import Ints
from mallows.numerics.compiling import inlined, subroutine
from mallows.numerics.vector_math import logarithm
from mallows.numerics.vectors import Lanes, floats, load, shorts, store, where


@inlined
def cluster_score(distance: Distance, mixture: Mixture, ranks: Ints, cluster: int) -> Lanes:
    """log P(z = c, R), up to a constant."""
    apart = distances(distance, ranks, mixture.places[cluster])
    return load(mixture.log_priors, cluster) - load(mixture.scales, cluster) * apart


@subroutine
def draw_labels(
    distance: Distance, mixture: Mixture, latent: Latent, block: int, stream: Stream
) -> None:
    """Gibbs, as the largest of the log-probabilities plus Gumbel noise."""
    best, label = floats(-math.inf), shorts(0)
    for cluster in range(len(mixture.scales)):
        score = cluster_score(distance, mixture, latent.ranks[block], cluster)
        score -= logarithm(exponentials(stream))
        label = where(score > best, cluster, label)
        best = where(score > best, score, best)
    store(latent.labels, block, where(load(latent.labels, block) == NOBODY, NOBODY, label))
    copy_centres(mixture, load(latent.labels, block), latent.centres[block])
