import numpy as np
import pytest
from scipy import sparse

from benchmarks.data_sets import long_tailed
from mallows.data.liking import liked_entries, liking_threshold
from mallows.data.preferences.combine import combine
from mallows.data.statements import Statements
from mallows.models.picks import Interest, ease, penalty
from mallows.numerics import spectrum
from mallows.numerics.runtime import Runtime

FIRST = np.array([0])


def preferences_of(**said):
    return combine(Statements.from_labels(**said)).preferences()


def rated(user, item, value):
    return preferences_of(ratings=(user, item, value, None))


@pytest.mark.parametrize(("users", "items"), [(200, 30), (25, 60)])
def test_scores_are_ridge_regressions_of_each_item_on_the_others(users, items):
    user, item, stars = long_tailed(users, items, 700).to_numpy().T
    preferences = rated(user, item, stars)
    table = np.zeros((users, items))
    table[user, item] = np.where(stars >= 4, 1, ease.UNLIKED_WEIGHT)
    table = table[table.any(axis=1)]
    sizes = np.count_nonzero(table, axis=1) + 1
    weights = sizes**-0.5 / np.average(sizes**-0.5, weights=sizes)
    inverse = np.linalg.inv(table.T * weights @ table + penalty.PENALTIES[-1] * np.eye(items))
    expected = table[0] @ (np.eye(items) - inverse / np.diag(inverse))

    scores = Interest.fit(preferences, Runtime()).scores(preferences.select(FIRST))
    floor = ease.FLOOR + ease.POPULARITY_WEIGHT * table.mean(axis=0)
    np.testing.assert_allclose(scores, expected.clip(0) + floor, atol=3e-4)


def test_the_rating_scale_does_not_matter():
    user, item, stars = long_tailed(60, 40, 700).to_numpy().T
    fits = [Interest.fit(rated(user, item, value), Runtime()) for value in (stars, -(0.1**stars))]
    np.testing.assert_equal(fits[0].arrays()["factors"], fits[1].arrays()["factors"])


@pytest.mark.parametrize(
    ("said", "liked"),
    [
        ({"ratings": ([0] * 5, range(5), [-2, 7, 7, 9, 0], None)}, {1, 2, 3}),
        ({"ratings": ([0] * 3, range(3), [1, 1, 1], None)}, {0, 1, 2}),
        ({"comparisons": ([0] * 3, [0, 0, 3], [1, 2, 2], None)}, {0, 3}),
        ({"placements": ([0] * 4, [3, 1, 0, 2], [1, 2, 3, 4], [False] * 4, None)}, {3, 1}),
        (
            {"placements": ([0] * 3, [3, 1, 0], [1, 2, 9], [True] * 3, None), "items": range(9)},
            {3, 1},
        ),
    ],
)
def test_about_the_better_half_is_liked(said, liked):
    preferences = preferences_of(**said)
    assert (
        set(preferences.item[liked_entries(preferences, liking_threshold(preferences.rating))])
        == liked
    )


@pytest.mark.parametrize("dense", [False, True])
def test_two_camps_are_told_apart_by_likes_alone_or_by_dense_ratings(dense):
    rng = np.random.default_rng(0)
    user, item = np.nonzero(rng.random((400, 20)) < 0.9)
    own_camp = user % 2 == item // 10
    kept = own_camp | dense
    interest = Interest.fit(rated(user[kept], item[kept], own_camp[kept] * 1.0), Runtime())
    interest = Interest.from_arrays(interest.arrays())
    person = preferences_of(ratings=([0] * 3, [0, 1, 2], [1, 1, 1], None), items=range(20))

    scores = interest.scores(person)
    assert scores[3:10].min() > scores[10:].max() > 0
    assert [sorted(causes) for causes in interest.because(person, np.array([5, 0]))] == [
        [0, 1, 2],
        [1, 2],
    ]
    related, strengths = interest.similar(12, 9)
    assert set(related) == set(range(10, 20)) - {12}
    assert (np.diff(strengths) <= 0).all() and 0 < strengths[-1] <= strengths[0] <= 1


def test_the_penalty_is_low_for_items_that_come_in_pairs_and_high_for_noise():
    noise = np.random.default_rng(0).random((600, 300)) < 8 / (np.arange(300) + 20)
    chosen = []
    for table in np.repeat(noise[:, :150], 2, axis=1), noise:
        history = sparse.csr_array(table.astype(np.float32))
        found, best = penalty.tuned_spectrum(history, np.ones(history.nnz, bool), 300)
        assert found.values.sum() == pytest.approx(table.sum(), rel=1e-4)  # nothing stays hidden
        chosen.append(best)
    assert chosen == [min(penalty.PENALTIES), max(penalty.PENALTIES)]


def test_a_stranger_gets_popularity():
    preferences = rated([0, 1, 2, 0, 1, 0], [2, 2, 2, 0, 0, 1], [1] * 6)
    stranger = combine(Statements([0], [0, 1, 2])).preferences()
    assert np.argsort(Interest.fit(preferences, Runtime()).scores(stranger)).tolist() == [1, 0, 2]


@pytest.mark.parametrize("shape", [(300, 80), (80, 300)])
@pytest.mark.parametrize("exact_side", [10, 1000])
def test_the_leading_spectrum_is_found_by_either_method(shape, exact_side, monkeypatch):
    monkeypatch.setattr(spectrum, "_EXACT_SIDE", exact_side)
    rng = np.random.default_rng(0)
    table = rng.normal(size=(shape[0], 3)) @ rng.normal(size=(3, shape[1])) + rng.normal(size=shape)
    values, vectors = spectrum.leading_spectrum(sparse.csr_array(table.astype(np.float32)), 3)
    _, singular, directions = np.linalg.svd(table)
    np.testing.assert_allclose(values, singular[:3] ** 2, rtol=1e-3)
    np.testing.assert_allclose(np.abs(directions[:3] @ vectors), np.eye(3), atol=1e-2)
