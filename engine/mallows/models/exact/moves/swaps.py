"""Latent swaps: two items trade ranks in every lane where the windows and Metropolis allow it.

The pairs depend only on a consensus, never on a latent ranking, so the proposal is symmetric.
"""

from mallows.models.exact.distances.interface import Distance, can_slice_order, spread, swap_change
from mallows.models.exact.moves.windows import fits_swap
from mallows.models.exact.randomness import Stream, below, exponentials, uniforms
from mallows.models.exact.state.variables import Latent
from mallows.numerics.arrays import Ints
from mallows.numerics.compiling import hot_kernel, inlined, subroutine
from mallows.numerics.vector_math import logarithm
from mallows.numerics.vectors import Lanes, floats, load, store, where


@subroutine
def swap_sweep(
    distance: Distance,
    latent: Latent,
    block: int,
    scales: Lanes,
    order: Ints,
    reach: int,
    stream: Stream,
) -> None:
    """Pair each item with one up to `reach` places on in `order`."""
    ranks, centres = latent.ranks[block], latent.centres[block]
    lows, highs = latent.lows[block], latent.highs[block]
    n = len(order)
    shared = can_slice_order(distance, order, centres)
    # Drawn in two stages and ahead of use, so that the CPU overlaps them with the swaps.
    noise, coming = exponentials(stream), uniforms(stream)
    for place in range(n):
        partner = place + 1 + below(stream, reach)
        partner -= n if partner >= n else 0
        a, b = order[place], order[partner]
        between = order[min(place, partner) + 1 : max(place, partner)] if shared else order
        rise = scales * swap_change(distance, ranks, centres, a, b, between)
        trade(ranks, a, b, fits_swap(ranks, lows, highs, a, b) & (rise < noise))
        noise, coming = 0 - logarithm(coming), uniforms(stream)


@inlined
def trade(ranks: Ints, a: int, b: int, mask: Lanes) -> None:
    rank_a, rank_b = load(ranks, a), load(ranks, b)
    store(ranks, a, where(mask, rank_b, rank_a))
    store(ranks, b, where(mask, rank_a, rank_b))


@hot_kernel
def settle(
    distance: Distance, latent: Latent, order: Ints, scale: float, sweeps: int, stream: Stream
) -> None:
    """Sweep over users who said nothing."""
    reach = int(min(1 + 2 * spread(distance, scale), len(order) - 1))
    for block in range(len(latent.ranks)):
        for _ in range(sweeps):
            swap_sweep(distance, latent, block, floats(scale), order, reach, stream)
