import numpy as np
import pytest

from mallows.data.kinds import NO_VOTER
from tests.helpers.personal import fit, preferences_of


def consensus(model, n):
    return model.clusters()[0].consensus.mean_rank_of(np.arange(n))


def test_the_rate_of_mistakes_is_found():
    rng = np.random.default_rng(0)
    scores, user = rng.normal(np.linspace(2, -2, 8), size=(40, 8)), np.arange(40).repeat(40)
    a, b = rng.random((len(user), 8)).argsort()[:, :2].T
    a_wins = (scores[user, a] > scores[user, b]) ^ (rng.random(len(user)) < 0.15)
    said = user, np.where(a_wins, a, b), np.where(a_wins, b, a), None
    model, diagnostics = fit(preferences_of(True, comparisons=said))

    low, high = model.mistake_rate.interval
    assert diagnostics.converged and 0.11 < low < model.mistake_rate.mean < high < 0.19
    assert np.corrcoef(consensus(model, 8), range(8))[0, 1] > 0.95


def test_votes_with_no_voter_give_the_odds_of_the_next_vote():
    said = [NO_VOTER] * 400, [0] * 280 + [1] * 120, [1] * 280 + [0] * 120, None
    votes = preferences_of(True, comparisons=said)
    model, _ = fit(votes.select(np.arange(0)), iterations=120)
    stranger, mistake = votes._replace(voterless=votes.vote), model.mistake_rate.mean
    above = model.user(stranger).above(0, 1)
    assert above * (1 - mistake) + (1 - above) * mistake == pytest.approx(0.7, abs=0.05)


def test_an_item_that_ties_with_the_best_ranks_high():
    votes = [(0, 1, False), (1, 2, False), (0, 2, False), (3, 0, True), (4, 2, True)]
    user, rows = np.arange(30).repeat(len(votes)), votes * 30
    winners, losers, ties = zip(*rows, strict=True)
    model, _ = fit(
        preferences_of(True, comparisons=(user, winners, losers, None, ties)), iterations=100
    )
    ranks = consensus(model, 5)
    assert ranks[3] < ranks[1] < ranks[4]


def test_without_votes_there_is_no_rate(ratings):
    assert fit(ratings, iterations=10)[0].mistake_rate is None
