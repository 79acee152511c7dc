"""The lazy orders of lists against their definitions."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from mallows.recommend import orders

cases = given(seed=st.integers(0, 2**32), n_items=st.integers(1, 900))
quickly = settings(max_examples=25, derandomize=True, deadline=None, database=None)


def scored(rng, n_items):
    """An order with many ties, the items that it may hold, and their log scores."""
    ceiling, factor = -rng.exponential(size=(2, n_items)).round(1)
    wanted = rng.random(n_items) < rng.choice([0.02, 0.5, 1])
    return orders.by_score(wanted, ceiling, factor.take), wanted, ceiling + factor


def check_pages(order, n_items):
    whole = order(n_items)
    assert len(set(whole.items.tolist())) == len(whole.items)
    assert (np.diff(whole.log_scores) <= 1e-6).all()
    for count in 0, 1, 10, 120, 350:
        assert order(count).items.tolist() == whole.items[:count].tolist()
    return whole


@quickly
@cases
def test_the_best_scores_come_first(seed, n_items):
    order, wanted, logs = scored(np.random.default_rng(seed), n_items)
    whole = check_pages(order, n_items)
    assert sorted(whole.items) == np.flatnonzero(wanted).tolist()
    np.testing.assert_allclose(whole.log_scores, logs[whole.items], atol=1e-5)


@quickly
@cases
def test_only_the_best_of_a_family_is_listed(seed, n_items):
    rng = np.random.default_rng(seed)
    order, wanted, _ = scored(rng, n_items)
    families = rng.integers(rng.choice([-1, 0]), rng.choice([2, 50, 1000]), n_items)
    expected, seen = [], set()
    for item in order(n_items).items.tolist():
        if families[item] < 0 or families[item] not in seen:
            expected.append(item)
        seen.add(families[item])
    whole = check_pages(orders.one_a_family(order, families, wanted), n_items)
    assert whole.items.tolist() == expected


@quickly
@cases
def test_variety_loses_no_item_and_scores_still_fall(seed, n_items):
    order, wanted, _ = scored(np.random.default_rng(seed), n_items)
    varied = orders.varied(order, 0.7, lambda item, among: 1.0 * (among % 5 == item % 5))
    assert sorted(check_pages(varied, n_items).items) == np.flatnonzero(wanted).tolist()


def test_variety_parts_twins():
    order = orders.by_score(np.ones(40, bool), -np.arange(40) / 20)
    varied = orders.varied(order, 1, lambda item, among: 1.0 * (among // 10 == item // 10))
    assert varied(5).items.tolist() == [0, 10, 20, 30, 1]


def test_a_first_page_asks_for_few_factors():
    asked = []

    def factor(items):
        asked.extend(items)
        return np.full(len(items), -0.5)

    orders.by_score(np.ones(50_000, bool), -np.log(np.arange(1, 50_001)), factor)(10)
    assert len(asked) < 200


def test_equal_scores_do_not_come_in_the_order_of_the_labels():
    items = orders.by_score(np.ones(100, bool), np.zeros(100))(100).items
    assert abs(np.corrcoef(items, range(100))[0, 1]) < 0.3
