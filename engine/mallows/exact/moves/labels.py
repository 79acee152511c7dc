"""Cluster labels: P(z = c | R) ∝ τ_c · exp(−θ_c · d(R, ρ_c)) / Z(θ_c)."""

import math

from mallows.arrays import Ints
from mallows.compiling import inlined, subroutine
from mallows.exact.constraints import FREE, Constraints
from mallows.exact.distances import distances
from mallows.exact.lane_math import logarithm
from mallows.exact.lanes import LANES, Lanes, floats, load, shorts, store, where
from mallows.exact.randomness import Stream, each_below, exponentials
from mallows.exact.state import NOBODY, Latent, Mixture, copy_centres, own


@inlined
def cluster_score(distance: int, mixture: Mixture, ranks: Ints, cluster: int) -> Lanes:
    """log P(z = c, R), up to a constant."""
    apart = distances(distance, ranks, mixture.places[cluster])
    return load(mixture.log_priors, cluster) - load(mixture.scales, cluster) * apart


@subroutine
def draw_labels(
    distance: int, mixture: Mixture, latent: Latent, block: int, stream: Stream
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


@subroutine
def carry_labels(
    distance: int,
    constraints: Constraints,
    mixture: Mixture,
    latent: Latent,
    block: int,
    stream: Stream,
) -> None:
    """Propose another cluster, and carry the free items' ranks over to its consensus.

    Free items echo the user's present cluster, which would hold the label still. Here the k-th free
    item of the new consensus takes the rank of the k-th of the old. Proposing the old cluster
    undoes that, so Metropolis applies.
    """
    ranks, centres = latent.ranks[block], latent.centres[block]
    new_ranks, new_centres, new_labels = latent.spare[0], latent.spare[1], latent.spare[2]
    clusters, label = len(mixture.scales), load(latent.labels, block)
    new_label = label + 1 + each_below(stream, shorts(clusters - 1))
    new_label = where(new_label >= clusters, new_label - clusters, new_label)
    store(new_labels, 0, new_label)

    held, tiers = latent.scratch, constraints.tiers[block]
    for lane in range(LANES):
        old, new = max(latent.labels[block, lane], 0), new_labels[0, lane]
        taken = 0
        for place in range(len(ranks)):
            item = mixture.orders[old, place, lane]
            held[taken] = ranks[item, lane]
            taken += tiers[item, lane] == FREE
        taken = 0
        for place in range(len(ranks)):
            item = mixture.orders[new, place, lane]
            new_ranks[item, lane] = held[taken]
            taken += tiers[item, lane] == FREE
    for item in range(len(ranks)):
        free = load(tiers, item) == FREE
        store(new_ranks, item, where(free, load(new_ranks, item), load(ranks, item)))

    copy_centres(mixture, new_label, new_centres)
    rise = own(mixture.scales, new_label) * distances(distance, new_ranks, new_centres)
    rise -= own(mixture.scales, label) * distances(distance, ranks, centres)
    rise -= own(mixture.log_priors, new_label) - own(mixture.log_priors, label)
    accepted = (rise < exponentials(stream)) & (label != NOBODY)
    store(latent.labels, block, where(accepted, new_label, label))
    for item in range(len(ranks)):
        store(ranks, item, where(accepted, load(new_ranks, item), load(ranks, item)))
        store(centres, item, where(accepted, load(new_centres, item), load(centres, item)))
