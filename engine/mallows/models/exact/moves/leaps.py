"""Latent leaps: an item takes a new rank, and those in between shift by one.

Leaps carry unassessed items across tiers, which swaps do slowly. The target is uniform among the
ranks that the item's preferences allow, within one cell of a randomly placed grid. Both ranges are
the same after the leap, so the proposal is symmetric. With a cell as wide as the ranking this is
the thesis's constrained leap-and-shift. Users with known ranks never leap, as those would shift.
"""

from mallows.models.exact.distances.interface import Distance, leap_change, shifted_range, spread
from mallows.models.exact.randomness import Stream, below, each_below, exponentials
from mallows.models.exact.state.constraints import FREE, KNOWN, Constraints
from mallows.models.exact.state.legality import legal_range
from mallows.models.exact.state.variables import Latent
from mallows.numerics.arrays import Ints
from mallows.numerics.compiling import inlined, subroutine
from mallows.numerics.vector_math import maximum, minimum
from mallows.numerics.vectors import Lanes, floats, load, shorts, store, where

SEARCHES_FOR_FREE_ITEM = 12
USUAL_WIDTH = 4.0


@subroutine
def leap(
    distance: Distance,
    constraints: Constraints,
    latent: Latent,
    block: int,
    scales: Lanes,
    cell: int,
    free_only: bool,
    stream: Stream,
) -> None:
    """One leap in each lane: of the same random item, or of a free item of the lane's own."""
    ranks, centres = latent.ranks[block], latent.centres[block]
    if free_only:
        source, centre, low, high = _any_free_item(constraints, latent, block, stream)
    else:
        item = below(stream, len(ranks))
        source, centre = load(ranks, item), load(centres, item)
        low, high = legal_range(constraints, block, ranks, item, item)
    target = pick_target(source, low, high, cell, len(ranks), stream)
    rise = scales * leap_change(distance, ranks, centres, source, target, centre)
    accepted = (rise < exponentials(stream)) & (load(constraints.tier_counts, block) != KNOWN)
    shift(ranks, source, where(accepted, target, source))


@inlined
def leap_cell(distance: Distance, scale: float, width: float, n: int) -> int:
    """`width` is in typical distances of an item from its centre."""
    return int(min(2 + width * spread(distance, scale), 1.0 * n))


@inlined
def pick_target(source: Lanes, low: Lanes, high: Lanes, cell: int, n: int, stream: Stream) -> Lanes:
    if cell < n:
        offset = below(stream, cell)
        cell_start = shorts((floats(source + offset) + 0.5) / cell) * cell - offset
        low, high = maximum(low, cell_start), minimum(high, cell_start + (cell - 1))
    return low + each_below(stream, high - low + 1)


@inlined
def shift(ranks: Ints, source: Lanes, target: Lanes) -> None:
    first, last, step = shifted_range(source, target)
    for item in range(len(ranks)):
        rank = load(ranks, item)
        shifted = where((first <= rank) & (rank <= last), rank + step, rank)
        store(ranks, item, where(rank == source, target, shifted))


@inlined
def _any_free_item(
    constraints: Constraints, latent: Latent, block: int, stream: Stream
) -> tuple[Lanes, Lanes, Lanes, Lanes]:
    """Its rank, centre and range. A lane that finds none gets a range that holds one rank."""
    source, centre, high = shorts(0), shorts(0), shorts(0)
    n = latent.ranks.shape[1]
    for _ in range(SEARCHES_FOR_FREE_ITEM):
        cell = block, below(stream, n)
        free = load(constraints.tiers, cell) == FREE
        source = where(free, load(latent.ranks, cell), source)
        centre = where(free, load(latent.centres, cell), centre)
        high = where(free, n - 1, high)
    return source, centre, shorts(0), high
