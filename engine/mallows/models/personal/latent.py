"""Moves of one user's latent scores y, given the factors. Each keeps the user's order."""

import math

import numpy as np
from scipy.special import ndtri

from mallows.data.preferences.orders import Orders, random_quantiles
from mallows.data.preferences.table import NO_TIER
from mallows.models.personal.padded_rows import dot
from mallows.numerics.arrays import Floats
from mallows.numerics.compiling import inlined, subroutine


def starting_scores(orders: Orders, rng: np.random.Generator) -> Floats:
    """The normal scores of a random order that obeys each user."""
    quantiles = random_quantiles(orders, rng)
    scores: Floats = ndtri(quantiles, out=quantiles)
    return scores


@subroutine
def move_scores(
    orders: Orders,
    user: int,
    users: Floats,
    items: Floats,
    scores: Floats,
    means: Floats,
    rng: np.random.Generator,
) -> float:
    """Update the user's scores, and return the change in their intercept. `means` is scratch."""
    first, stop = orders.start[user], orders.start[user + 1]
    total = 0.0
    for entry in range(first, stop):
        means[entry - first] = dot(users, user, items, orders.item[entry])
        total += means[entry - first]
    _redraw_scores(orders, user, means, scores, rng)
    _rescale_scores(first, stop, means, scores, rng)
    change: float = (rng.standard_normal() * math.sqrt(stop - first) - total) / (stop - first)
    return change


@inlined
def _redraw_scores(
    orders: Orders, user: int, means: Floats, scores: Floats, rng: np.random.Generator
) -> None:
    """Move each score between its neighbours above and below.

    One slice-sampling step leaves a truncated normal invariant with no rejection, logarithm or
    quantile function, however narrow the interval is or far out in a tail.
    """
    first, stop = orders.start[user], orders.start[user + 1]
    begin, end, ceiling = first, _tier_end(orders, first, stop), math.inf
    while begin < stop:
        next_end, floor, lowest = _tier_end(orders, end, stop), -math.inf, math.inf
        in_tier = orders.tier[begin] != NO_TIER
        if in_tier:
            for entry in range(end, next_end):
                floor = max(floor, scores[entry])
        for entry in range(begin, end):
            mean = means[entry - first]
            reach = math.sqrt((scores[entry] - mean) ** 2 + 2 * rng.standard_exponential())
            low, high = max(floor, mean - reach), min(ceiling, mean + reach)
            if len(orders.link):
                low, high = _within_links(orders, entry, scores, low, high)
            scores[entry] = low + (high - low) * rng.random()
            lowest = min(lowest, scores[entry])
        begin, end, ceiling = end, next_end, lowest if in_tier else math.inf


@inlined
def _rescale_scores(
    first: int, stop: int, means: Floats, scores: Floats, rng: np.random.Generator
) -> None:
    """Centre the scores and stretch them, with the user's intercept integrated out."""
    centre = squares = cross = 0.0
    for entry in range(first, stop):
        centre += scores[entry]
    centre /= stop - first
    for entry in range(first, stop):
        squares += (scores[entry] - centre) ** 2
        cross += (scores[entry] - centre) * means[entry - first]
    stretch = _draw_stretch(stop - first - 2, squares, cross, rng) if stop - first > 2 else 1.0
    for entry in range(first, stop):
        scores[entry] = stretch * (scores[entry] - centre)


@inlined
def _draw_stretch(power: int, squares: float, cross: float, rng: np.random.Generator) -> float:
    """Draw g ∝ g^power · exp(g·cross − g²·squares/2), by rejection under the tangent to log g."""
    mode = (cross + math.sqrt(cross**2 + 4 * squares * power)) / (2 * squares)
    while True:
        ratio = 1 + rng.standard_normal() / (mode * math.sqrt(squares))
        if ratio > 0 and power * (ratio - 1 - math.log(ratio)) < rng.standard_exponential():
            return ratio * mode


@inlined
def _tier_end(orders: Orders, begin: int, stop: int) -> int:
    end = begin
    while end < stop and orders.tier[end] == orders.tier[begin]:
        end += 1
    return end


@inlined
def _within_links(
    orders: Orders, entry: int, scores: Floats, low: float, high: float
) -> tuple[float, float]:
    for link in range(orders.link_start[entry], orders.link_start[entry + 1]):
        if orders.link_is_above[link]:
            high = min(high, scores[orders.link[link]])
        else:
            low = max(low, scores[orders.link[link]])
    return low, high
