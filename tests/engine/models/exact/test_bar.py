"""The chance that a user likes an item."""

import numpy as np
import pytest

from mallows.data.preferences.table import DISLIKED, LIKED
from mallows.models.exact import MallowsModel
from mallows.models.exact.simulate import sample_rankings
from mallows.numerics.runtime import Runtime
from mallows.options import FitOptions
from tests.helpers.enumeration import Said, preferences_of

N, USERS, RATED = 30, 300, 8
ITEMS = np.arange(N)


def with_liking(users):
    """Ratings above 0 are liked."""
    preferences = preferences_of(users, N)
    return preferences._replace(liking=np.where(preferences.rating > 0, LIKED, DISLIKED))


@pytest.fixture(scope="module")
def world():
    """The stars that everybody would give, what they have rated, and a fit of that."""
    rng = np.random.default_rng(0)
    ranks, bars = sample_rankings(ITEMS + 1, 3, USERS, seed=rng), rng.beta(4, 2, USERS) * N
    stars = bars[:, None] - ranks
    said = [Said({int(i): row[i] for i in rng.choice(N, RATED, False)}) for row in stars]
    options = FitOptions(iterations=1500, chains=2)
    return stars, said, MallowsModel.fit(with_liking(said), options, Runtime())[0]


def test_the_chances_are_calibrated(world):
    stars, said, model = world
    chances = np.array([model.user(with_liking([each])).p_like(ITEMS) for each in said])
    rated = np.array([np.isin(ITEMS, list(each.ratings)) for each in said])
    assert (chances[rated] == (stars[rated] > 0)).all()
    fifths = np.array_split(np.argsort(chances[~rated]), 5)
    errors = [(chances - (stars > 0))[~rated][fifth].mean() for fifth in fifths]
    assert np.abs(errors).mean() < 0.03
    assert np.ptp(chances[~rated]) > 0.8


@pytest.mark.parametrize("item", [0, 15, 29])
def test_one_low_rating_lowers_the_others_and_one_high_rating_raises_them(world, item):
    model, others = world[2], np.delete(ITEMS, item)
    low, high = (model.user(with_liking([Said({item: r})])).p_like(others) for r in (-2, 2))
    stranger = model.user(preferences_of([Said({item: 0})], N)).p_like(others)
    assert (low < stranger).all()
    assert (stranger < high).all()


def test_the_bar_is_stored_and_leaves_the_posterior_as_it_is(world):
    _, said, model = world
    options, user = FitOptions(iterations=1500, chains=2), with_liking(said[:1])
    plain, _ = MallowsModel.fit(preferences_of(said, N), options, Runtime())
    assert all(map(np.array_equal, plain.draws, model.draws))
    assert plain.user(user).p_like(ITEMS) is None
    stored = MallowsModel.from_arrays(model.arrays())
    assert (stored.user(user).p_like(ITEMS[5:9]) == model.user(user).p_like(ITEMS)[5:9]).all()
