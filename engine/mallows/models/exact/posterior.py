"""The posterior of one ranking, estimated from draws of it.

Near the top, neighbours' P(rank ≤ k) differ by less than plain counts can resolve. So draws are
counted by pool, not by item, and each item is a blend of pools. An item may have a pool of its own;
see `prediction` for the pools that unassessed items share.
"""

from typing import NamedTuple

import numpy as np

from mallows.numerics.arrays import Bools, Floats, Ints
from mallows.numerics.compiling import kernel

# Keeps an item that no draw put near the top in reach of a high interest.
FLOOR = 1e-7


class Pools(NamedTuple):
    of_draw: Ints
    """(item, draw): the pool that counts each draw of each item."""
    blend: Floats
    """(item, shared pool): what each item is made of, or zeros if it has a pool of its own."""
    own: Ints
    """Each item's own pool, numbered after the shared ones, or −1."""


def own_pools(n_items: int, draws: int) -> Pools:
    own = np.arange(n_items, dtype=np.int16)
    return Pools(np.repeat(own[:, None], draws, axis=1), np.zeros((n_items, 0)), own)


class SampledRanking:
    def __init__(self, ranks: Ints, pools: Pools) -> None:
        """`ranks` is (item, draw), int16 and from 0."""
        self._ranks, self._pools = ranks, pools
        shared = pools.blend.shape[1]
        counts = _count_ranks(ranks, pools.of_draw, max(shared, int(pools.own.max()) + 1))
        self._sizes = np.maximum(counts[:, -1], 1)
        self._at_most = counts / self._sizes[:, None]
        blend = pools.blend * (counts[:shared, -1] > 0)
        self._blend = blend / np.maximum(blend.sum(axis=1, keepdims=True), 1e-300)
        pool_means = len(ranks) + 1 - self._at_most.sum(axis=1, keepdims=True, dtype=np.float64)
        self.mean_rank: Floats = self._for_items(np.arange(len(ranks)), pool_means)[:, 0]

    def log_at_most(self, items: Ints, places: Ints) -> Floats:
        # Rounded, so that a certainty is 1 for all items and leaves the tie to the mean rank.
        at_most = self._for_items(items, self._at_most[:, places - 1]).astype(np.float32)
        return np.log(at_most + FLOOR * places / len(self._ranks))

    def interval(self, items: Ints, mass: float) -> Ints:
        at_most, tail = self._for_items(items, self._at_most), (1 - mass) / 2
        return np.column_stack([1 + (at_most < level).sum(axis=1) for level in (tail, 1 - tail)])

    def top_probability(self, items: Ints, top: int, among: Bools | None = None) -> Floats:
        if among is None:
            shares = self._at_most[:, min(top, len(self._ranks)) - 1]
        else:
            hits = _count_tops(self._ranks, self._pools.of_draw, len(self._sizes), among, top)
            shares = hits / self._sizes
        return self._for_items(items, shares[:, None])[:, 0].clip(0, 1)

    def p_like(self, items: Ints) -> Floats | None:
        return None

    def above(self, first: int, second: int) -> float:
        return float(np.mean(self._ranks[first] < self._ranks[second]))

    def sample(self, items: Ints, draws: int) -> Floats:
        chosen = np.linspace(0, self._ranks.shape[1], draws, endpoint=False, dtype=int)
        scores: Floats = -self._ranks[np.ix_(items, chosen)].T.astype(np.float64)
        return scores

    def _for_items(self, items: Ints, by_pool: Floats) -> Floats:
        own = self._pools.own[items, None]
        blended = self._blend[items] @ by_pool[: self._blend.shape[1]]
        values: Floats = np.where(own >= 0, by_pool[own[:, 0]], blended)
        return values


@kernel
def _count_ranks(ranks: Ints, pool_of_draw: Ints, pools: int) -> Floats:
    """(pool, k): how many of its draws have a rank of at most k."""
    counts = np.zeros((pools, len(ranks)), np.int32)
    for item in range(len(ranks)):
        for draw in range(ranks.shape[1]):
            counts[np.uint16(pool_of_draw[item, draw]), np.uint16(ranks[item, draw])] += 1
    for pool in range(pools):
        for rank in range(1, len(ranks)):
            counts[pool, rank] += counts[pool, rank - 1]
    return counts.astype(np.float32)


@kernel
def _count_tops(ranks: Ints, pool_of_draw: Ints, pools: int, among: Bools, top: int) -> Floats:
    """How many of each pool's draws are among the `top` best of the marked items."""
    n, draws = ranks.shape
    # In each draw, find bit by bit the greatest bar that at most `top` marked ranks are under.
    bar, bit = np.zeros(draws, np.int16), 1
    while 2 * bit <= n:
        bit *= 2
    while bit:
        trial, under = np.empty(draws, np.int16), np.zeros(draws, np.int16)
        for draw in range(draws):
            trial[draw] = bar[draw] + bit
        for item in range(n):
            if among[item]:
                for draw in range(draws):
                    under[draw] += ranks[item, draw] < trial[draw]
        for draw in range(draws):
            bar[draw] = trial[draw] if under[draw] <= top else bar[draw]
        bit //= 2

    hits = np.zeros(pools, np.int32)
    for item in range(n):
        if among[item]:
            for draw in range(draws):
                hits[np.uint16(pool_of_draw[item, draw])] += ranks[item, draw] < bar[draw]
    return hits.astype(np.float32)
