"""The lazy, pruned CP ranking against the definition."""

from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from mallows.recommend import cp_ranking
from mallows.recommend.cp_ranking import CPRanking


class CountedRanks:
    """A posterior of few draws, so that ties and zero probabilities abound."""

    def __init__(self, rng, n_items, noise, draws=12):
        scores = rng.normal(size=n_items) + noise * rng.normal(size=(draws, n_items))
        self.ranks = scores.argsort(axis=1).argsort(axis=1) + 1
        self.mean_rank = self.ranks.mean(axis=0)
        self.cells = 0

    def mean_rank_of(self, items):
        return self.mean_rank[items]

    def log_at_most(self, items, places):
        self.cells += len(items) * len(places)
        with np.errstate(divide="ignore"):
            return np.log((self.ranks[:, items, None] <= places).mean(axis=0))


class SmoothRanks(CountedRanks):
    def log_at_most(self, items, places):
        self.cells += len(items) * len(places)
        power = 0.2 + 3 * self.mean_rank[items, None] / len(self.mean_rank)
        return power * np.log(places / len(self.mean_rank))


def by_definition(posterior):
    left, order = np.arange(len(posterior.mean_rank)), []
    for place in range(1, len(left) + 1):
        score = posterior.log_at_most(left, np.array([place]))[:, 0]
        best = np.lexsort((left, posterior.mean_rank[left], -score))[0]
        order.append(left[best])
        left = np.delete(left, best)
    return np.array(order)


@pytest.mark.parametrize("cheap_cells", [cp_ranking.CHEAP_CELLS, 0])  # 0 prunes all that it can
@pytest.mark.parametrize(
    ("kind", "noise"), [(CountedRanks, 0), (CountedRanks, 0.3), (CountedRanks, 3), (SmoothRanks, 1)]
)
@settings(max_examples=3, derandomize=True, deadline=None, database=None)
@given(seed=st.integers(0, 2**32), n_items=st.integers(1, 400))
@example(seed=1, n_items=300)
def test_pages_are_cut_from_the_one_order(seed, kind, n_items, noise, cheap_cells):
    rng = np.random.default_rng(seed)
    posterior = kind(rng, n_items, noise)
    order = by_definition(posterior)

    for share, n, offset in (1, n_items + 5, 0), (1, 1, 0), (0.5, 10, 7), (0.01, 10, 0), (0, 3, 0):
        wanted = rng.random(n_items) < share
        expected = order[wanted[order]][offset : offset + n]
        with patch.object(cp_ranking, "CHEAP_CELLS", cheap_cells):
            ranking = CPRanking(posterior, wanted)
            ranking.first(offset)
            found = ranking.first(offset + n)
        assert found[offset:].tolist() == expected.tolist()


def test_a_first_page_reads_little_of_a_large_catalogue():
    n_items = 50_000
    posterior = CountedRanks(np.random.default_rng(0), n_items, noise=0.1)
    assert len(CPRanking(posterior, np.ones(n_items, bool)).first(10)) == 10
    assert posterior.cells < 3 * n_items


def test_the_whole_order_of_a_large_catalogue_reads_few_scores_a_place():
    n_items = 20_000
    posterior = SmoothRanks(np.random.default_rng(0), n_items, noise=0.1)
    order = CPRanking(posterior, np.ones(n_items, bool)).first(n_items)
    assert len(set(order.tolist())) == n_items
    assert posterior.cells < 300 * n_items
