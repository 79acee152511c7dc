"""The loop around an iteration: what is due in each, and which are recorded."""

import math

from mallows.models.exact.moves.plan import Plan, SharedPlan
from mallows.models.exact.partition.table import PartitionTable, log_partition
from mallows.models.exact.randomness import Stream, uniform
from mallows.models.exact.running.iteration import Step, iterate
from mallows.models.exact.state.draws import Draws
from mallows.models.exact.state.tables import Pairs, weigh_pairs
from mallows.models.exact.state.target import Target
from mallows.models.exact.state.variables import LEAST_RATE, Clusters, Mixture, State
from mallows.numerics.arrays import Ints
from mallows.numerics.compiling import hot_kernel, inlined
from mallows.numerics.vectors import store

# Shares of the warm-up. A consensus that is still hot would drive α to 0, so α waits.
ALPHA_FROM, COOL_FROM = 0.3, 0.85


@hot_kernel
def run(
    target: Target, plan: Plan, state: State, span: tuple[int, int], kept: Ints, draws: Draws
) -> None:
    """Make the iterations in `span`, and record those listed in `kept`, a row of `draws` each."""
    first, stop = span
    row = 0
    while row < len(kept) and kept[row] < first:
        row += 1
    for number in range(first, stop + 1):
        _weigh(target.pairs, state.clusters)
        if len(state.latent.ranks):
            _share(target.partition, state.clusters, state.mixture)
        if number == stop:  # having brought the copies up to date for whatever comes next
            break
        keep = row < len(kept) and kept[row] == number
        warmed = number / plan.warm_up if number < plan.warm_up else 1.0
        step = _due(plan.shared, number, warmed, plan.first_coolness, keep, state.stream)
        iterate(target, plan, state, step)
        if keep:
            _record(state.clusters, draws, row)
            row += 1


@inlined
def _due(
    plan: SharedPlan, number: int, warmed: float, first_coolness: float, keep: bool, stream: Stream
) -> Step:
    heat, alpha_moves = 1 - warmed / COOL_FROM, warmed >= ALPHA_FROM
    walk = plan.walk_sd > 0 and number % plan.walk_every == 0
    return Step(
        number=number,
        coolness=math.pow(first_coolness, heat * heat) if heat > 0 else 1.0,
        tuning=1 - warmed,
        collapse=plan.collapse_rate > 0 and (warmed < 1 or uniform(stream) < plan.collapse_rate),
        measure=plan.redraw_alpha or walk or keep,
        place_alpha=alpha_moves and plan.redraw_alpha and heat > 0,
        redraw_alpha=plan.redraw_alpha and heat <= 0,
        walk_alpha=alpha_moves and walk,
        move_rate=alpha_moves and (plan.redraw_alpha or walk),
    )


@inlined
def _weigh(pairs: Pairs | None, clusters: Clusters) -> None:
    if pairs is not None:
        weigh_pairs(pairs, clusters.log_scales[0], clusters.mistake_rate[0])


@inlined
def _share(partition: PartitionTable, clusters: Clusters, mixture: Mixture) -> None:
    """Copy the clusters to every lane."""
    baseline = 0.0  # the first cluster's log Z, which keeps float32's digits for use
    for cluster in range(len(clusters.orders)):
        order, log_z = (
            clusters.orders[cluster],
            log_partition(partition, clusters.log_scales[cluster]),
        )
        baseline = baseline if cluster else log_z
        for place in range(len(order)):
            store(mixture.orders, (cluster, place), order[place])
            store(mixture.places, (cluster, order[place]), place)
        store(mixture.scales, cluster, math.exp(clusters.log_scales[cluster]))
        store(mixture.log_priors, cluster, math.log(clusters.weights[cluster]) - log_z + baseline)
    store(mixture.prices, 0, math.log(1 / max(clusters.mistake_rate[0], LEAST_RATE) - 1))


@inlined
def _record(clusters: Clusters, draws: Draws, row: int) -> None:
    n = clusters.orders.shape[1]
    draws.within_distance[row], draws.mistake_rate[row] = 0, clusters.mistake_rate[0]
    for cluster in range(len(clusters.orders)):
        draws.alpha[row, cluster] = n * math.exp(clusters.log_scales[cluster])
        draws.weight[row, cluster] = clusters.weights[cluster]
        for place in range(n):
            draws.rho[row, cluster, clusters.orders[cluster, place]] = place + 1
        draws.within_distance[row] += clusters.distances[cluster]
