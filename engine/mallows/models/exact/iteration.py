"""One iteration of the chain: the users, then each cluster's consensus, agreement and weight."""

import math
from typing import NamedTuple

from mallows.models.exact.cost_table import table_distance
from mallows.models.exact.distances import distances, spread
from mallows.models.exact.draws import Draws
from mallows.models.exact.moves import agreement
from mallows.models.exact.moves.collapsed import collapsed_sweep, score_users
from mallows.models.exact.moves.consensus import leap_and_shift, relabelling_sweep
from mallows.models.exact.moves.screening import Screen, screened_swaps
from mallows.models.exact.moves.summed import Proposal
from mallows.models.exact.partition.table import PartitionTable, log_partition
from mallows.models.exact.plan import LatentPlan, SharedPlan
from mallows.models.exact.randomness import Stream, gamma, uniform
from mallows.models.exact.state import Clusters, Latent, Mixture
from mallows.models.exact.target import Target
from mallows.models.exact.users import update_block
from mallows.numerics.arrays import Ints
from mallows.numerics.compiling import hot_kernel, inlined
from mallows.numerics.vectors import count, load, store, total, where

TARGET_ACCEPTANCE = 0.3
BEARABLE_NOISE, NOISE_PER_SUM, MOST_SUMS = 10.0, 35.0, 3.0
# Shares of the warm-up. A consensus that is still hot would drive α to 0, so α waits.
ALPHA_FROM, COOL_FROM = 0.3, 0.85


class WarmUp(NamedTuple):
    """The consensus is annealed, its energy scaled by a coolness that rises to 1, and tuned."""

    length: int
    first_coolness: float


@hot_kernel
def iterate(
    target: Target,
    plans: tuple[LatentPlan, SharedPlan],
    warm_up: WarmUp,
    latent: Latent,
    clusters: Clusters,
    mixture: Mixture,
    screen: Screen,
    proposal: Proposal,
    stream: Stream,
    span: tuple[int, int],
    kept: Ints,
    draws: Draws,
) -> None:
    """Run the iterations in `span`, and record those listed in `kept`."""
    latent_plan, plan = plans
    row = 0
    for iteration in range(span[0], span[1]):
        warmed = iteration / warm_up.length if iteration < warm_up.length else 1.0
        heat = 1 - warmed / COOL_FROM
        coolness = math.pow(warm_up.first_coolness, heat * heat) if heat > 0 else 1.0
        keep = row < len(kept) and kept[row] == iteration
        walk = iteration % plan.walk_every == 0

        for cluster in range(len(clusters.orders) if warmed == 1 else 0):
            sums = _sums_needed(target, plan, clusters, cluster)
            if sums:
                screened_swaps(target, latent, clusters, screen, proposal, cluster, sums, stream)
        if len(latent.ranks):
            share_clusters(target.partition, clusters, mixture)
        for cluster in range(len(clusters.orders) if plan.collapse_rate else 0):
            if warmed < 1 or uniform(stream) < plan.collapse_rate:
                order = clusters.orders[cluster]
                collapsed_sweep(target.distance, mixture, latent, cluster, order, coolness, stream)
        for block in range(len(latent.ranks)):
            update_block(
                target.distance,
                target.constraints,
                latent_plan,
                mixture,
                latent,
                block,
                iteration,
                stream,
            )
        _update_consensus(target, plan, latent, clusters, coolness, warmed, stream)
        _summarise(target, latent, clusters, plan.redraw_alpha or walk or keep)
        if warmed >= ALPHA_FROM:
            _update_agreement(target, plan, clusters, walk, warmed, stream)
        if len(clusters.weights) > 1:
            _draw_weights(target.weight_concentration, clusters, stream)

        if keep:
            _record(clusters, draws, row)
            row += 1


@hot_kernel
def share_clusters(partition: PartitionTable, clusters: Clusters, mixture: Mixture) -> None:
    baseline = log_partition(partition, clusters.log_scales[0])  # keeps float32's digits for use
    for cluster in range(len(clusters.orders)):
        order = clusters.orders[cluster]
        for place in range(len(order)):
            store(mixture.orders, (cluster, place), order[place])
            store(mixture.places, (cluster, order[place]), place)
        store(mixture.scales, cluster, math.exp(clusters.log_scales[cluster]))
        store(mixture.log_priors, cluster, _log_prior(partition, clusters, cluster) + baseline)


@hot_kernel
def log_likelihood(target: Target, latent: Latent, clusters: Clusters, mixture: Mixture) -> float:
    """Of the rankings in lanes, with their labels summed out."""
    share_clusters(target.partition, clusters, mixture)
    baseline = clusters.sizes.sum() * log_partition(target.partition, clusters.log_scales[0])
    return float(score_users(target.distance, mixture, latent, 0) - baseline)


@hot_kernel
def greatest_noise(target: Target, clusters: Clusters, cluster: int) -> float:
    """The variance that latent rankings add to a swap of neighbours, if it relabels none."""
    stray = spread(target.distance, math.exp(clusters.log_scales[cluster]))
    return float(2 * (clusters.sizes[cluster] - target.tabled_users) / (stray * stray))


@inlined
def _sums_needed(target: Target, plan: SharedPlan, clusters: Clusters, cluster: int) -> float:
    if not plan.noisy_share:
        return 0.0
    noise = plan.noisy_share * greatest_noise(target, clusters, cluster)
    return 0.0 if noise < BEARABLE_NOISE else min(noise / NOISE_PER_SUM, MOST_SUMS)


@inlined
def _update_consensus(
    target: Target,
    plan: SharedPlan,
    latent: Latent,
    clusters: Clusters,
    coolness: float,
    warmed: float,
    stream: Stream,
) -> None:
    distance, costs, reaches = target.distance, target.costs, clusters.reaches
    for cluster in range(len(clusters.orders)):
        order, scale = clusters.orders[cluster], coolness * math.exp(clusters.log_scales[cluster])
        for _ in range(plan.relabelling_sweeps):
            reach = int(reaches[cluster])
            share = relabelling_sweep(distance, costs, latent, cluster, order, scale, reach, stream)
            if warmed < 1:
                tuned = reaches[cluster] * math.exp((1 - warmed) * (share - TARGET_ACCEPTANCE))
                reaches[cluster] = max(min(tuned, float(len(order))), 1.0)
        for _ in range(plan.leaps):
            leap_and_shift(distance, costs, latent, cluster, order, scale, plan.leap_size, stream)


@inlined
def _summarise(target: Target, latent: Latent, clusters: Clusters, measure: bool) -> None:
    """Count each cluster's members and, if it is to be used, measure their total distance."""
    for cluster in range(len(clusters.sizes)):
        clusters.sizes[cluster], clusters.distances[cluster] = 0, 0
    clusters.sizes[0] = target.tabled_users
    clusters.distances[0] = table_distance(target.distance, target.costs, clusters.orders[0])
    for block in range(len(latent.ranks)):
        label = load(latent.labels, block)
        for cluster in range(len(clusters.sizes)):
            clusters.sizes[cluster] += count(label == cluster)
        if measure:
            apart = distances(target.distance, latent.ranks[block], latent.centres[block])
            for cluster in range(len(clusters.sizes)):
                clusters.distances[cluster] += total(where(label == cluster, apart, 0))


@inlined
def _update_agreement(
    target: Target, plan: SharedPlan, clusters: Clusters, walk: bool, warmed: float, stream: Stream
) -> None:
    for cluster in range(len(clusters.sizes)):
        x, members = clusters.log_scales[cluster], clusters.sizes[cluster]
        pull = clusters.distances[cluster] + target.alpha_rate * clusters.orders.shape[1]
        if plan.redraw_alpha and warmed < COOL_FROM:  # Metropolis is slow to leave a far tail
            x = min(
                agreement.fit_normal(target.partition, members, pull)[0], target.partition.limit
            )
        elif plan.redraw_alpha:
            x = agreement.redraw(target.partition, members, pull, x, plan.reflection, stream)
        if walk:
            x = agreement.walk(target.partition, members, pull, x, plan.walk_sd, stream)
        clusters.log_scales[cluster] = x


@inlined
def _draw_weights(concentration: float, clusters: Clusters, stream: Stream) -> None:
    """τ ~ Dirichlet(ψ + sizes)."""
    weights, whole = clusters.weights, 0.0
    for cluster in range(len(weights)):
        weights[cluster] = max(gamma(stream, concentration + clusters.sizes[cluster]), 1e-30)
        whole += weights[cluster]
    for cluster in range(len(weights)):
        weights[cluster] /= whole


@inlined
def _log_prior(partition: PartitionTable, clusters: Clusters, cluster: int) -> float:
    log_z = log_partition(partition, clusters.log_scales[cluster])
    return math.log(clusters.weights[cluster]) - log_z


@inlined
def _record(clusters: Clusters, draws: Draws, row: int) -> None:
    n = clusters.orders.shape[1]
    draws.within_distance[row] = 0
    for cluster in range(len(clusters.orders)):
        scale, apart = math.exp(clusters.log_scales[cluster]), clusters.distances[cluster]
        draws.alpha[row, cluster], draws.weight[row, cluster] = n * scale, clusters.weights[cluster]
        for place in range(n):
            draws.rho[row, cluster, clusters.orders[cluster, place]] = place + 1
        draws.within_distance[row] += apart
