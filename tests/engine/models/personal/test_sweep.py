"""The joint-distribution test: a correct sweep leaves draws from the model's prior in it."""

import numpy as np
import pytest

from mallows.data.preferences.orders import orders_of
from mallows.data.preferences.table import NO_TIER, Preferences
from mallows.models.personal import priors
from mallows.models.personal.padded_rows import padded_copy
from mallows.models.personal.sweep import State, data_of, sweep

USERS, ITEMS, ASSESSED = 12, 7, 5
REPLICATES, SWEEPS = 600, 4
# Which of a user's items are in tiers, the tier of each of their places, and which are compared.
KINDS = {
    "ratings": (5, [0, 0, 1, 2, 2], []),
    "rankings": (5, [0, 1, 2, 3, 4], []),
    "comparisons": (0, [], [(0, 1), (1, 2), (3, 4), (0, 4)]),
    "mixed": (3, [0, 1, 1], [(3, 0), (4, 3), (1, 2)]),
}


def rows_from_prior(features, columns, rng):
    precision = rng.gamma(priors.SHAPE, 1 / priors.RATE, columns)
    coefficients = rng.normal(size=(features.shape[1], columns)) / np.sqrt(priors.RIDGE)
    return (features @ coefficients + rng.normal(size=(len(features), columns))) / precision**0.5


def observed(item, scores, kind):
    """What users with these scores would say, and the scores in the order of the entries."""
    tiered, tiers, compared = KINDS[kind]
    tier = np.full(item.shape, NO_TIER)
    np.put_along_axis(tier, np.argsort(-scores[:, :tiered]), np.array([tiers], int), axis=1)
    edges = [
        item[user, sorted(pair, key=lambda at: -scores[user, at])]
        for user in range(USERS)
        for pair in compared
    ]
    order = np.lexsort((item, tier))
    item, tier, scores = (np.take_along_axis(x, order, 1).ravel() for x in (item, tier, scores))
    users, edges = np.arange(USERS + 1), np.array(edges, int).reshape(-1, 2)
    said = item, tier, 0 * tier, scores * np.nan, users * len(compared), edges
    return Preferences(ITEMS, users * ASSESSED, *said), scores


def simulate(kind, factors, rng):
    user_features, item_features = (
        np.column_stack((np.ones(rows), 4 * rng.normal(size=rows))).astype(np.float32)
        for rows in (USERS, ITEMS)
    )
    users = np.column_stack((rows_from_prior(user_features, factors, rng), [[1, 0]] * USERS))
    items = np.column_stack((rows_from_prior(item_features, factors + 1, rng), np.ones(ITEMS)))
    item = rng.random((USERS, ITEMS)).argsort()[:, :ASSESSED]
    scores = rng.normal(np.take_along_axis(users @ items.T, item, axis=1))
    preferences, scores = observed(item, scores, kind)
    state = State(factors, scores, padded_copy(users), padded_copy(items), rng)
    return preferences, data_of(orders_of(preferences), user_features, item_features), state


def statistics(data, state):
    tastes, traits = state.users[:, : state.factors], state.items[:, : state.factors + 1]
    means = np.einsum("ek,ek->e", state.users.repeat(ASSESSED, 0), state.items[data.orders.item])
    noise = (state.scores - means).reshape(USERS, ASSESSED)
    return [
        noise.var(axis=1).mean(),
        np.mean(noise.mean(axis=1) ** 2),
        np.mean(noise[:, 0] - noise[:, -1]),
        *np.log([np.mean(tastes**2), np.mean(traits[:, :-1] ** 2), np.mean(traits[:, -1] ** 2)]),
        np.corrcoef(data.user_features[:, 1], tastes[:, 0])[0, 1] ** 2,
        np.corrcoef(data.item_features[:, 1], traits[:, -1])[0, 1] ** 2,
    ]


@pytest.mark.parametrize(("kind", "factors"), [*((kind, 2) for kind in KINDS), ("ratings", 16)])
def test_sweeps_keep_the_joint_distribution_and_every_order(kind, factors):
    rng, before, after = np.random.default_rng(1), [], []
    for _ in range(REPLICATES):
        preferences, data, state = simulate(kind, factors, rng)
        before.append(statistics(data, state))
        for _ in range(SWEEPS):
            sweep(data, state)
        after.append(statistics(data, state))
        assert_obeys(preferences, state.scores)

    changes = np.subtract(after, before)
    z = changes.mean(axis=0) / changes.std(axis=0) * np.sqrt(REPLICATES)
    assert np.abs(z).max() < 4, z
    assert np.corrcoef(before, after, rowvar=False)[0, changes.shape[1]] < 0.5, "the chain is stuck"


def assert_obeys(preferences, scores):
    tier, scores = preferences.tier.reshape(USERS, -1), scores.reshape(USERS, -1)
    is_above = (tier[:, :, None] < tier[:, None]) & (tier[:, :, None] != NO_TIER)
    assert (scores[:, :, None] > scores[:, None])[is_above].all()
    by_item = np.zeros((USERS, ITEMS))
    np.put_along_axis(by_item, preferences.item.reshape(USERS, -1), scores, axis=1)
    users = np.arange(USERS).repeat(np.diff(preferences.edge_start))
    assert (by_item[users, preferences.edge[:, 0]] > by_item[users, preferences.edge[:, 1]]).all()
