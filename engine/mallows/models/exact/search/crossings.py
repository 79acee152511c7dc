"""Modes that the draws show, and that the chains pass between seldom or never."""

from bisect import bisect_left
from collections.abc import Iterator
from itertools import combinations

import numpy as np

from mallows.models.exact.moves.jump import Jump
from mallows.numerics.arrays import Bools, Ints

SEPARATION = 4.0
"""Of two modes of a rank, in their standard deviations. The halves of one mode have under 3."""
LEAST_SHARE = 0.02


def seldom_crossed(rho: Ints) -> Iterator[tuple[Jump, int]]:
    """A jump between two modes, and how often the chains have made it by themselves.

    `rho` is (chain, draw, item).
    """
    recent = rho[:, rho.shape[1] // 2 :]
    lows, highs = recent.min(axis=1), recent.max(axis=1)
    for one, other in combinations(range(len(rho)), 2):
        apart = (highs[one] < lows[other]) | (highs[other] < lows[one])
        yield from ((jump, 0) for jump in _jumps_between(recent[one], recent[other], apart))

    pooled = rho.reshape(-1, rho.shape[2])
    sides = rho > pooled.mean(axis=0)
    for item, side in enumerate(sides.reshape(pooled.shape).T):
        if LEAST_SHARE < side.mean() < 1 - LEAST_SHARE:
            ranks = pooled[:, [item]]
            if _separated(ranks[side], ranks[~side]):
                crossings = np.count_nonzero(np.diff(sides[..., item]))
                apart = _separated(pooled[side], pooled[~side])
                for jump in _jumps_between(pooled[side], pooled[~side], apart):
                    yield jump, int(crossings)


def _separated(one: Ints, other: Ints) -> Bools:
    """By more than one place, since summed swaps serve neighbours better."""
    spread = np.sqrt((one.var(axis=0) + other.var(axis=0)) / 2)
    gap = abs(one.mean(axis=0) - other.mean(axis=0))
    separated: Bools = gap > np.maximum(SEPARATION * spread, 1.5)
    return separated


def _jumps_between(one: Ints, other: Ints, apart: Bools) -> Iterator[Jump]:
    """From the mean order of some draws to that of others, for the items that are apart."""
    if not apart.any():
        return
    order, places = one.mean(axis=0).argsort(), other.mean(axis=0).argsort().argsort()
    # A stretch of places that holds the same items in both orders is a choice of its own.
    ends = np.flatnonzero(np.maximum.accumulate(places[order]) == np.arange(len(order))) + 1
    for stretch in np.split(order, ends[:-1]):
        if apart[stretch].any():
            staying = _rising(stretch.tolist(), places)
            movers = [item for item in stretch.tolist() if item not in staying]
            if movers := [item for item in movers if apart[item]] or movers:
                yield _leaps(order.tolist(), movers, places.tolist())


def _leaps(items: list[int], movers: list[int], places: list[int]) -> Jump:
    """The longest comes first, as it tells the modes apart best."""
    movers.sort(key=lambda item: -abs(places[item] - items.index(item)))
    border, leaps = (items.index(movers[0]) + places[movers[0]]) / 2, []
    if len(movers) == 2:  # two that nearly trade places do so exactly, which shifts no others
        here, there = (items.index(item) for item in movers)
        misses = abs(places[movers[0]] - there) + abs(places[movers[1]] - here)
        if misses <= abs(there - here) / 4:
            places[movers[0]], places[movers[1]] = there, here
    for item in movers:
        source = items.index(item)
        items.insert(places[item], items.pop(source))
        leaps.append((item, places[item] - source))
    return Jump(tuple(leaps), border)


def _rising(items: list[int], places: Ints) -> set[int]:
    """A longest run of the items, not side by side, whose places rise."""
    runs: list[list[int]] = []
    for item in items:
        length = bisect_left(runs, places[item], key=lambda run: places[run[-1]])
        runs[length : length + 1] = [[*(runs[length - 1] if length else []), item]]
    return set(runs[-1])
