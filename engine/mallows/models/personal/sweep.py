"""One Gibbs sweep of y = μ + u·v + intercept + ε.

A user's row is (u, 1, intercept) and an item's is (v, μ, 1), so their dot product is the mean of y,
and one regression draws either.
"""

from copy import deepcopy
from typing import NamedTuple

import numpy as np
from scipy import sparse

from mallows.data.preferences.orders import Orders
from mallows.models.personal.latent import move_scores, starting_scores
from mallows.models.personal.padded_rows import padded_copy, padded_rows
from mallows.models.personal.priors import Prior, draw_prior
from mallows.models.personal.regression import (
    HELD,
    empty_system,
    factorise,
    observe,
    redraw_row,
    start_system,
)
from mallows.numerics.arrays import Floats, Ints
from mallows.numerics.compiling import kernel

STARTING_SD = 0.3


class Data(NamedTuple):
    """The orders, the same entries listed by item, and the features of both sides."""

    orders: Orders
    item_start: Ints
    item_entry: Ints
    item_user: Ints
    user_features: Floats
    item_features: Floats

    @property
    def counts(self) -> Ints:
        """How many users put each item in some order."""
        return np.diff(self.item_start)


class State(NamedTuple):
    factors: int
    scores: Floats
    users: Floats
    items: Floats
    rng: np.random.Generator

    def copy(self) -> "State":
        users, items = padded_copy(self.users), padded_copy(self.items)
        return State(self.factors, self.scores.copy(), users, items, deepcopy(self.rng))


class _Regression(NamedTuple):
    """The prior of every unknown in one side's rows, and room to solve for a row."""

    means: Floats
    precision: Floats
    system: Floats


def data_of(orders: Orders, user_features: Floats, item_features: Floats) -> Data:
    shape = len(user_features), len(item_features)
    entries = np.arange(len(orders.item), dtype=np.uint32)
    by_item = sparse.csr_array((entries, orders.item, orders.start), shape).tocsc()
    start, users = by_item.indptr.astype(np.int64), by_item.indices.astype(np.uint32)
    return Data(orders, start, by_item.data, users, user_features, item_features)


def starting_state(data: Data, factors: int, rng: np.random.Generator) -> State:
    users = padded_rows(len(data.user_features), factors + 2)
    items = padded_rows(len(data.item_features), factors + 2)
    users[:, :factors] = rng.normal(0, STARTING_SD, (len(users), factors))
    items[:, : factors + 1] = rng.normal(0, STARTING_SD, (len(items), factors + 1))
    users[:, factors] = items[:, factors + 1] = 1
    return State(factors, starting_scores(data.orders, rng), users, items, rng)


def sweep(data: Data, state: State) -> Prior:
    """Update the state in place, and return the draw of the prior of the users' tastes u."""
    factors, scores, users, items, rng = state
    tastes = draw_prior(data.user_features, users[:, :factors], rng)
    regression = _regression(data.user_features, tastes, [1, 0], [HELD, 0])
    _move_users(data.orders, scores, users, items, regression, rng)
    traits = draw_prior(data.item_features, items[:, : factors + 1], rng)
    _move_items(
        data, scores, users, items, _regression(data.item_features, traits, [1], [HELD]), rng
    )
    return tastes


def _regression(
    features: Floats, prior: Prior, last_means: list[float], last_precisions: list[float]
) -> _Regression:
    last = np.zeros((features.shape[1], len(last_means)))
    last[0] = last_means
    means = features @ np.hstack((prior.coefficients, last), dtype=np.float32)
    precision = np.append(prior.precision, last_precisions).astype(np.float32)
    return _Regression(means, precision, empty_system(len(precision)))


@kernel
def _move_users(
    orders: Orders,
    scores: Floats,
    users: Floats,
    items: Floats,
    regression: _Regression,
    rng: np.random.Generator,
) -> None:
    prior_means, precision, system = regression
    means = np.empty(len(items))
    for user in range(len(users)):
        change = move_scores(orders, user, users, items, scores, means, rng)
        users[user, len(precision) - 1] += change
        start_system(system, precision, prior_means, user)
        for entry in range(orders.start[user], orders.start[user + 1]):
            observe(system, items, orders.item[entry], scores[entry])
        factorise(system, precision)
        redraw_row(system, users, user, rng)


@kernel
def _move_items(
    data: Data,
    scores: Floats,
    users: Floats,
    items: Floats,
    regression: _Regression,
    rng: np.random.Generator,
) -> None:
    prior_means, precision, system = regression
    for item in range(len(items)):
        start_system(system, precision, prior_means, item)
        for at in range(data.item_start[item], data.item_start[item + 1]):
            observe(system, users, data.item_user[at], scores[data.item_entry[at]])
        factorise(system, precision)
        redraw_row(system, items, item, rng)
