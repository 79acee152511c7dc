"""Starting and updating a block of users, given the clusters. Fits and requests both use this."""

import math

from mallows.arrays import Ints
from mallows.compiling import hot_kernel, inlined, subroutine
from mallows.exact.constraints import KNOWN, Constraints, Sequences
from mallows.exact.distances import SPEARMAN
from mallows.exact.lanes import LANES, load, store
from mallows.exact.moves.labels import carry_labels, draw_labels
from mallows.exact.moves.leaps import leap
from mallows.exact.moves.shuffle import shuffle_unknown_ranks
from mallows.exact.moves.swaps import swap_sweep
from mallows.exact.moves.windows import open_windows
from mallows.exact.plan import LatentPlan
from mallows.exact.randomness import Stream, below, uniform
from mallows.exact.state import NOBODY, Latent, Mixture, copy_centres, own

STARTING_SWEEPS = 4
SWAP_WIDTH = 1.5


@subroutine
def update_block(
    distance: int,
    constraints: Constraints,
    plan: LatentPlan,
    mixture: Mixture,
    latent: Latent,
    block: int,
    iteration: int,
    stream: Stream,
) -> None:
    """Move the labels and the latent rankings, and leave the windows open."""
    if len(mixture.scales) > 1:
        draw_labels(distance, mixture, latent, block, stream)
        if uniform(stream) < plan.carry_rates[block]:
            carry_labels(distance, constraints, mixture, latent, block, stream)
    scales = own(mixture.scales, load(latent.labels, block))
    for _ in range(plan.shuffles[block]):
        shuffle_unknown_ranks(distance, constraints, latent, block, scales, stream)
    for turn in range(plan.leaps[block] + plan.free_leaps[block]):
        spread = _spread(distance, mixture, below(stream, len(mixture.scales)))
        cell = int(min(2 + plan.leap_width * spread, latent.ranks.shape[1]))
        leap(distance, constraints, latent, block, scales, cell, turn >= plan.leaps[block], stream)
    open_windows(constraints, latent, block, iteration, stream)
    _swap_sweeps(distance, plan.swap_sweeps[block], mixture, latent, block, stream)


@hot_kernel
def start_block(
    distance: int,
    constraints: Constraints,
    sequences: Sequences,
    mixture: Mixture,
    latent: Latent,
    block: int,
    stream: Stream,
) -> None:
    """Draw roughly from each lane's cluster, and then put the assessed items in a legal order."""
    ranks = latent.ranks[block]
    copy_centres(mixture, load(latent.labels, block), latent.centres[block])
    for item in range(len(ranks)):
        store(ranks, item, load(latent.centres, (block, item)))
        store(latent.lows, (block, item), 0)
        store(latent.highs, (block, item), len(ranks) - 1)
    _swap_sweeps(distance, STARTING_SWEEPS, mixture, latent, block, stream)
    for lane in range(LANES):
        if latent.labels[block, lane] != NOBODY:
            user = (block * LANES + lane) % (len(sequences.start) - 1)  # one user fills all lanes
            first, last = sequences.start[user], sequences.start[user + 1]
            items, known = sequences.item[first:last], sequences.rank[first:last]
            if constraints.tier_counts[block, lane] == KNOWN:
                _impose_ranks(ranks[:, lane], items, known, latent.scratch)
            else:
                _impose_order(ranks[:, lane], items, latent.scratch)


@inlined
def _swap_sweeps(
    distance: int,
    sweeps: int,
    mixture: Mixture,
    latent: Latent,
    block: int,
    stream: Stream,
) -> None:
    scales = own(mixture.scales, load(latent.labels, block))
    for _ in range(sweeps):
        cluster = below(stream, len(mixture.scales))
        spread = _spread(distance, mixture, cluster)
        reach = int(min(1 + SWAP_WIDTH * spread, latent.ranks.shape[1] - 1))
        order = mixture.orders[cluster, :, 0]
        swap_sweep(distance, latent, block, scales, order, reach, stream)


@inlined
def _spread(distance: int, mixture: Mixture, cluster: int) -> float:
    """About how far an item strays from its centre."""
    scale = float(mixture.scales[cluster, 0])
    return 1 / math.sqrt(scale) if distance == SPEARMAN else 1 / scale


@inlined
def _impose_order(ranks: Ints, items: Ints, held: Ints) -> None:
    """Deal the ranks that the items hold back to them, in their order."""
    for rank in range(len(ranks)):
        held[rank] = 0
    for slot in range(len(items)):
        held[ranks[items[slot]]] = 1
    slot = 0
    for rank in range(len(ranks)):
        if held[rank]:
            ranks[items[slot]] = rank
            slot += 1


@inlined
def _impose_ranks(ranks: Ints, items: Ints, known: Ints, holders: Ints) -> None:
    """Swap each item into its known rank."""
    for item in range(len(ranks)):
        holders[ranks[item]] = item
    for slot in range(len(items)):
        item, displaced = items[slot], holders[known[slot]]
        holders[ranks[item]], holders[known[slot]] = displaced, item
        ranks[displaced], ranks[item] = ranks[item], known[slot]
