"""The thesis's proposal for lists with known ranks: permute all the other ranks uniformly."""

from mallows.models.exact.distances.interface import Distance, distances
from mallows.models.exact.randomness import Stream, below, exponentials
from mallows.models.exact.state.constraints import FREE, KNOWN, Constraints
from mallows.models.exact.state.variables import Latent
from mallows.numerics.compiling import subroutine
from mallows.numerics.vectors import LANES, Lanes, load, store, where


@subroutine
def shuffle_unknown_ranks(
    distance: Distance,
    constraints: Constraints,
    latent: Latent,
    block: int,
    scales: Lanes,
    stream: Stream,
) -> None:
    ranks, centres = latent.ranks[block], latent.centres[block]
    proposal, seen = latent.spare[0], latent.scratch
    for item in range(len(ranks)):
        store(proposal, item, load(ranks, item))
    for lane in range(LANES):
        if constraints.tier_counts[block, lane] != KNOWN:
            continue
        free = 0
        for item in range(len(ranks)):
            if constraints.tiers[block, item, lane] == FREE:
                seen[free] = item
                free += 1
                other = seen[below(stream, free)]
                proposal[item, lane] = proposal[other, lane]
                proposal[other, lane] = ranks[item, lane]

    rise = scales * (distances(distance, proposal, centres) - distances(distance, ranks, centres))
    accepted = rise < exponentials(stream)
    for item in range(len(ranks)):
        store(ranks, item, where(accepted, load(proposal, item), load(ranks, item)))
