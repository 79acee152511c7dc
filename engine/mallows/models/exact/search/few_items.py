"""The whole posterior of a sharp consensus of few items, with no Markov chain.

With the latent ranks summed out (`subsets.py`), each order's weight is known. A search starts from
where the chains are, and goes on to the neighbours of every order that holds any weight: all leaps
and swaps for the heavy ones, and the near ones for the rest. Draws from the result are independent.
"""

import math
from collections.abc import Callable, Iterator
from functools import partial
from itertools import permutations
from typing import NamedTuple

import numpy as np
from numpy.polynomial import chebyshev
from scipy.special import softmax

from mallows.models.exact.partition.table import log_partitions
from mallows.models.exact.running.ensemble import Ensemble
from mallows.models.exact.search.subsets import Subsets
from mallows.models.exact.state.draws import Draws
from mallows.models.exact.state.target import Target
from mallows.numerics.arrays import Floats, Ints

Order = tuple[int, ...]

MOST_ITEMS, MOST_SETS, LEAST_USERS = 15, 2**27, 100
MOST_SECONDS = 12.0
"""Of estimated work. A posterior that takes more is broad, and the chains can cross it."""
HEAVY, NEGLIGIBLE = 3.0, 13.0
"""In log weight below the best order."""
FAR_SEARCHES = 3
NODES, GRID, WIDTH = 5, 256, 7.0


class Orders(NamedTuple):
    """The posterior, over some orders and a fine grid of log θ."""

    orders: Ints
    log_scales: Floats
    weights: Floats
    """(order, point)."""
    distances: Floats
    """(order, point): the expected within-cluster distance."""

    def draw(self, chains: int, length: int, rng: np.random.Generator) -> Draws:
        cells = rng.choice(self.weights.size, (chains, length), p=self.weights.ravel())
        order, point = np.divmod(cells, len(self.log_scales))
        step = self.log_scales[1] - self.log_scales[0]
        x = self.log_scales[point] + step * rng.uniform(-0.5, 0.5, cells.shape)
        alpha = self.orders.shape[1] * np.exp(x)[..., None]
        rho = (self.orders.argsort() + 1).astype(np.int16)[order, None]
        return Draws(alpha, np.ones_like(alpha), rho, self.distances[order, point], 0 * x)


class _Likelihood(NamedTuple):
    target: Target
    subsets: Subsets
    users: int

    def log_sums(self, points: Floats, order: Order) -> Floats:
        """At these values of log θ."""
        items, distance = np.array(order), self.target.distance
        tabled = distance.table_distance(self.target.costs, items)
        return np.array([self.subsets.log_sum(items, s) - s * tabled for s in np.exp(points)])

    def log_rest(self, points: Floats) -> Floats:
        """The prior and the partition function."""
        n, target = self.target.constraints.tiers.shape[1], self.target
        prior = points - target.alpha_rate * n * np.exp(points)
        rest: Floats = prior - self.users * log_partitions(target.partition, points)
        return rest


def sum_out(ensemble: Ensemble) -> Orders | None:
    """None if the model, the size or the time does not allow it."""
    problem, chain = ensemble.problem, ensemble.chains[0]
    target, lanes, n = problem.target, problem.users.in_lanes.n_users, problem.n_items
    plain = problem.clusters == 1 and target.votes is None and target.pairs is None
    if not plain or n > MOST_ITEMS or lanes << n > MOST_SETS or lanes < LEAST_USERS:
        return None
    subsets = Subsets(target.distance, target.constraints, chain.state.latent.ranks, lanes)
    likelihood = _Likelihood(target, subsets, problem.users.total)
    budget = MOST_SECONDS / subsets.seconds
    if budget < 3 * n * n:
        return None

    def evaluate(points: Floats, orders: list[Order]) -> list[Floats]:
        ensemble.report("summing")
        shares = [orders[first::8] for first in range(8)]
        results = ensemble.map(partial(_log_sums, likelihood, points), shares)
        return [results[index % 8][index // 8] for index in range(len(orders))]

    starts = sorted({tuple(chain.order.tolist()) for chain in ensemble.chains})
    x, _ = _peak(likelihood, starts[0], float(chain.state.clusters.log_scales[0]))
    heights: dict[Order, float] = {}
    for _ in range(2):  # again if the best order's α differs from that of the first start
        heights = _search(starts, partial(evaluate, np.array([x])), budget, ensemble)
        if not heights:
            return None
        starts = sorted(heights, key=heights.__getitem__, reverse=True)
        searched_at, (x, sd) = x, _peak(likelihood, starts[0], x)
        if abs(x - searched_at) < 3 * sd:
            break
    if not sd < 0.2 or x + WIDTH * sd > target.partition.limit:  # α has a long tail
        return None

    nodes, grid = chebyshev.chebpts1(NODES), np.linspace(-1, 1, GRID)
    sums = np.array(evaluate(x + WIDTH * sd * nodes, starts))
    if not np.isfinite(sums).all():
        return None
    series, points = chebyshev.chebfit(nodes, sums.T, NODES - 1), x + WIDTH * sd * grid
    weights = softmax(chebyshev.chebval(grid, series) + likelihood.log_rest(points))
    slopes = chebyshev.chebval(grid, chebyshev.chebder(series)) / (WIDTH * sd)
    return Orders(np.array(starts), points, weights, -slopes / np.exp(points))


def _log_sums(likelihood: _Likelihood, points: Floats, orders: list[Order]) -> list[Floats]:
    return [likelihood.log_sums(points, order) for order in orders]


def _peak(likelihood: _Likelihood, order: Order, x: float) -> tuple[float, float]:
    """The mode and the sd of log θ given an order, by Newton's method."""
    step = 0.1
    for _ in range(10):
        points = x + np.array([-step, 0, step])
        left, middle, right = likelihood.log_sums(points, order) + likelihood.log_rest(points)
        if not np.isfinite([left, middle, right]).all():
            break
        bend = max((2 * middle - left - right) / step**2, 1.0)
        move = float(np.clip((right - left) / (2 * step * bend), -0.5, 0.5))
        x += move
        if abs(move) < 0.01:
            return x, 1 / math.sqrt(bend)
    return x, math.inf


def _search(
    starts: list[Order],
    evaluate: Callable[[list[Order]], list[Floats]],
    budget: float,
    ensemble: Ensemble,
) -> dict[Order, float]:
    """The log weights of the orders that hold any, or nothing if they are too many to find."""
    heights: dict[Order, float] = {}
    near_done: set[Order] = set()
    far_done: set[Order] = set()
    fresh = set(starts)
    while True:
        orders = sorted(fresh - heights.keys())
        heights |= {o: float(h[0]) for o, h in zip(orders, evaluate(orders), strict=True)}
        top = max(heights.values())
        held = {order: height for order, height in heights.items() if height > top - NEGLIGIBLE}
        if not held or len(heights) + NODES * len(held) > budget or ensemble.clock.expired:
            return {}
        ranked = sorted(held, key=held.__getitem__, reverse=True)
        heavy = [order for order in ranked[:FAR_SEARCHES] if held[order] > top - HEAVY]
        if near := [order for order in ranked if order not in near_done][:8]:
            near_done.update(near)
            fresh = {other for order in near for other in _neighbours(order, 2)}
        elif far := [order for order in heavy if order not in far_done][:1]:
            far_done.update(far)
            fresh = set(_neighbours(far[0], len(far[0])))
        else:
            return held


def _neighbours(order: Order, reach: int) -> Iterator[Order]:
    """By a leap or a swap of up to so many places."""
    for source, target in permutations(range(len(order)), 2):
        if abs(source - target) <= reach:
            leapt, swapped = list(order), list(order)
            leapt.insert(target, leapt.pop(source))
            swapped[source], swapped[target] = order[target], order[source]
            yield from (tuple(leapt), tuple(swapped))
