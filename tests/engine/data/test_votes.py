"""Every vote is kept, ties in lists included, and nobody's preferences grow quadratically."""

from collections import Counter
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.quality.hard_users import hard_users, read_for_a_list
from mallows.data.preferences.combine import combine
from mallows.data.preferences.pairs import are_ordered
from mallows.data.preferences.votes import allows_mistakes
from mallows.data.statements import NO_VOTER
from tests.engine.data.test_combine import check_invariants, seeded, statements_of

VOTES = st.tuples(
    st.sampled_from([NO_VOTER, "u", "v"]),
    st.permutations(range(4)),
    st.integers(0, 2),
    st.booleans(),
)


@seeded
@given(st.lists(VOTES, min_size=1))
def test_under_mistakes_every_vote_counts_in_any_order(votes):
    rows = [(user, *items[:2], time, tie) for user, items, time, tie in votes]
    said = statements_of(comparisons=rows, items=range(4))
    index = np.array([0, -1, 1, 2], np.int32)
    table = combine(said, mistakes=True).preferences(index, 3)

    for at, user in enumerate(said.users):
        own = table.voterless if user == NO_VOTER else table.select(np.array([at])).vote
        found = Counter(
            {(a, b, side): row[side] for a, b, *row in own.tolist() for side in range(3)}
        )
        assert +found == Counter(
            (*sorted(index[[a, b]]), 2 if tie else int(a > b))
            for who, a, b, _, tie in rows
            if who == user and 1 not in (a, b)
        )
    assert not len(table.edge)
    backwards = combine(statements_of(comparisons=rows[::-1], items=range(4)), mistakes=True)
    np.testing.assert_equal(backwards.preferences(index, 3), table)


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ([("u", "a", "b", 0)] * 99 + [("u", "b", "a", 0)], True),
        ([(NO_VOTER, "a", "b", 0)], True),
        ([(user, a, b, 0) for user in "uv" for a, b in ("ab", "bc", "ca")], True),
        ([("u", "a", "b", 0), ("u", "b", "a", 1)], False),
        ([(user, *"ab"[:: (-1) ** user], 0) for user in range(100)], False),
        (
            [(user, "a", "b", 0) for user in range(999)] + [(u, "b", "a", 1) for u in range(5)],
            False,
        ),
    ],
)
def test_mistakes_are_allowed_where_contradictions_are_more_than_rare(rows, expected):
    for ordered in rows, rows[::-1]:
        assert allows_mistakes(statements_of(comparisons=ordered), "auto") is expected
    assert allows_mistakes(statements_of(comparisons=rows), not expected) is not expected


def test_without_mistakes_a_tie_only_names_its_items():
    table = combine(statements_of(comparisons=[("u", "a", "b", 0, True)])).preferences()
    assert (table.item.tolist(), table.informative[0]) == ([0, 1], False)


def top_list(places, n_items):
    rows = [("u", item, place, True, 0) for item, place in enumerate(places)]
    table = combine(statements_of(placements=rows, items=range(n_items))).preferences()
    return table.item.tolist(), table.tier.tolist(), table.rank.tolist()


@pytest.mark.parametrize("places", [[3, 1, 1], [2, 1, 1]])
def test_a_top_list_with_ties_is_above_all_other_items(places):
    assert top_list(places, 5) == ([1, 2, 0, 3, 4], [0, 0, 1, 2, 2], [0] * 5)


@pytest.mark.parametrize(
    ("places", "n_items", "ranks"), [([1, 1, 2], 999, [1, 2, 3]), ([2, 2, 5], 6, [2, 3, 5])]
)
def test_other_tied_ranks_share_out_their_places(places, n_items, ranks):
    item, tier, rank = top_list(places, n_items)
    assert (sorted(item[:2]), item[2], tier, rank) == ([0, 1], 2, [0, 1, 2], ranks)


@pytest.mark.parametrize(("name", "said"), hard_users(1200).items())
def test_hard_users_stay_linear_and_lose_nothing_that_holds(name, said):
    table, combined = read_for_a_list(said), combine(said)
    check_invariants(table)
    assert len(table.edge) < 10 * 1200

    dropped = len(said.items) - table.n_items
    pairs = np.random.default_rng(0).choice(table.item, (300, 2))
    places = [np.argsort(each.item) for each in (combined.table, table)]
    was_ordered = are_ordered(combined.table, places[0][pairs + dropped])
    assert are_ordered(table, places[1][pairs])[was_ordered].all()


def test_many_items_on_each_side_of_a_dropped_one_become_two_tiers():
    table = read_for_a_list(hard_users(1200)["through one unknown item"])
    assert (table.item.tolist(), table.tier.tolist()) == ([*range(1200)], [0] * 600 + [1] * 600)


def test_pairs_are_counted_across_blocks():
    rows = [
        ("u", 3 * step + a, 3 * step + 3 + b, 0)
        for step, a, b in product(range(999), *[range(3)] * 2)
    ]
    assert combine(statements_of(comparisons=rows)).pairs(0, 0)[0] == 9 * 1000 * 999 // 2
