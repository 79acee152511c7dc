"""What a block's preferences allow one item, given where the others are."""

from mallows.models.exact.state.constraints import Constraints
from mallows.numerics.arrays import Ints
from mallows.numerics.compiling import inlined
from mallows.numerics.vector_math import maximum, minimum
from mallows.numerics.vectors import Lanes, count, load, shorts, unpack_mask, where


@inlined
def legal_range(
    constraints: Constraints, block: int, ranks: Ints, item: int, ignored: int
) -> tuple[Lanes, Lanes]:
    """The ranks strictly between the nearest items that must be above and below, but for one."""
    tiers = constraints.tiers[block]
    tier, ceiling, floor = load(tiers, item), shorts(-1), shorts(len(ranks))
    for other in range(len(ranks) if count(tier >= 0) else 0):
        if other != ignored:
            other_tier, rank = load(tiers, other), load(ranks, other)
            ceiling = where(_higher_tier(other_tier, tier), maximum(ceiling, rank), ceiling)
            floor = where(_higher_tier(tier, other_tier), minimum(floor, rank), floor)
    for link in range(constraints.link_start[block, item], constraints.link_start[block, item + 1]):
        if constraints.link_item[link] != ignored:
            rank, lanes = load(ranks, constraints.link_item[link]), constraints.link_lanes
            ceiling = where(unpack_mask(lanes[link, 0]), maximum(ceiling, rank), ceiling)
            floor = where(unpack_mask(lanes[link, 1]), minimum(floor, rank), floor)
    return ceiling + 1, floor - 1


@inlined
def must_precede(constraints: Constraints, block: int, a: int, b: int) -> Lanes:
    """Where a tier or a link puts item a directly above item b."""
    above = _higher_tier(load(constraints.tiers, (block, a)), load(constraints.tiers, (block, b)))
    for link in range(constraints.link_start[block, b], constraints.link_start[block, b + 1]):
        if constraints.link_item[link] == a:
            above |= unpack_mask(constraints.link_lanes[link, 0])
    return above


@inlined
def _higher_tier(tier: Lanes, other: Lanes) -> Lanes:
    return (tier >= 0) & (tier < other)
