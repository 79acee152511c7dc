"""Combination, overruling, restriction and implied pairs, against brute force."""

from itertools import chain, combinations, permutations
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from mallows.data.preferences.combine import Overruled, combine
from mallows.data.preferences.table import NO_TIER
from mallows.data.statements import Ratings, Statements
from mallows.errors import DataError

ITEMS = "abcdefgh"
seeded = settings(max_examples=150, derandomize=True, deadline=None, database=None)


def statements_of(ratings=(), comparisons=(), placements=(), items=()):
    columns = (tuple(zip(*rows, strict=True)) for rows in (ratings, comparisons, placements))
    return Statements.from_labels(*columns, items=items)


def random_user(rng, user):
    """Rows of ratings, comparisons and an ordered subset, with many ties and equal times."""

    def some(most):
        return rng.permutation(list(ITEMS))[: rng.integers(most + 1) * rng.integers(2)].tolist()

    def time():
        return int(rng.integers(4))

    listed_at = time()
    return (
        [(user, item, float(rng.integers(4)), time()) for item in some(8) + some(8)],
        [(user, *rng.choice(list(ITEMS), 2).tolist(), time()) for _ in some(8) + some(4)],
        [(user, item, int(rng.integers(1, 6)), False, listed_at) for item in some(6)],
    )


def pooled(users):
    return [list(chain(*rows)) for rows in zip(*users, strict=True)]


def closure(pairs):
    pairs = set(pairs)
    for middle in {item for pair in pairs for item in pair}:
        pairs |= {(a, d) for a, b in pairs if b == middle for c, d in pairs if c == middle}
    return pairs


def pairs_of(accepted):
    pairs = {(a, b) for kind, a, b in accepted if kind == "comparison"}
    for (kind, a, x), (other, b, y) in permutations(accepted, 2):
        if kind == other != "comparison" and (x > y if kind == "rating" else x < y):
            pairs.add((a, b))
    return closure(pairs)


def brute_force(ratings, comparisons, placements):
    """The implied pairs, and the overruled statements."""
    newest = {row[1]: row for row in sorted(ratings, key=lambda row: row[3])}
    queue = [((-t, 0, -at), ("comparison", a, b)) for at, (_, a, b, t) in enumerate(comparisons)]
    queue += [((-t, 1, at, i), ("placement", i, at)) for _, i, at, _, t in placements]
    queue += [((-t, 2, -value, i), ("rating", i, value)) for _, i, value, t in newest.values()]
    accepted, overruled = [], []
    for _, statement in sorted(queue):
        cyclic = any(a == b for a, b in pairs_of([*accepted, statement]))
        (overruled if cyclic else accepted).append(statement)
    return pairs_of(accepted), overruled


def table_pairs(table, user, labels):
    one = table.select(np.array([user]))
    tiered = [(i, t) for i, t in zip(one.item, one.tier, strict=True) if t != NO_TIER]
    pairs = [(a, b) for (a, s), (b, t) in combinations(tiered, 2) if s < t] + one.edge.tolist()
    return closure((labels[a], labels[b]) for a, b in pairs)


def check_invariants(table):
    assert [column.dtype.name for column in table[1:8]] == [
        *("int64", "int32", "int32", "int32", "float64", "int64", "int32")
    ]
    assert (table.start[-1], table.edge_start[-1]) == (len(table.item), len(table.edge))
    for user in range(table.n_users):
        one = table.select(np.array([user]))
        keys = list(zip(one.tier.tolist(), one.item.tolist(), strict=True))
        assert keys == sorted(keys)
        assert len(set(one.item)) == len(keys)
        assert set(one.tier) - {NO_TIER} == set(range(one.tier_counts[0]))
        assert set(one.edge.ravel()) <= set(one.item) <= set(range(table.n_items))
        assert len(np.unique(one.edge, axis=0)) == len(one.edge)


@seeded
@given(st.integers(0, 2**32))
def test_newer_statements_overrule_older_and_pairs_are_their_closure(seed):
    said = random_user(np.random.default_rng(seed), "u")
    expected, overruled = brute_force(*said)
    combined = combine(statements_of(*said))

    found = [(o.kind, *o.items, o.value)[:3] for o in combined.overruled()]
    assert sorted(found) == sorted(overruled)
    total, pairs = combined.pairs(0, 100)
    assert total == len(pairs) == len(expected)
    assert set(pairs) == expected
    assert [pair for at in range(0, total + 3, 3) for pair in combined.pairs(at, 3)[1]] == pairs


@seeded
@given(st.integers(0, 2**32))
def test_restriction_keeps_what_ran_through_dropped_items(seed):
    rng = np.random.default_rng(seed)
    users = [random_user(rng, user) for user in range(3)]
    statements = statements_of(*pooled(users), items=ITEMS)
    kept = rng.random(len(ITEMS)) < rng.choice([0.4, 0.7, 1])
    labels = [item for item, keep in zip(ITEMS, kept, strict=True) if keep]
    index = np.where(kept, kept.cumsum() - 1, -1).astype(np.int32)

    table = combine(statements).preferences(index, len(labels))

    check_invariants(table)
    for row, user in enumerate(statements.users):
        expected = {pair for pair in brute_force(*users[user])[0] if set(pair) <= set(labels)}
        assert table_pairs(table, row, labels) == expected
        mentioned = {cell for rows in users[user] for said in rows for cell in said[1:3]}
        assessed = table.item[table.start[row] : table.start[row + 1]]
        assert {labels[item] for item in assessed} == mentioned & set(labels)


@seeded
@given(st.integers(0, 2**32))
def test_row_order_changes_nothing(seed):
    rng = np.random.default_rng(seed)
    users = [random_user(rng, user) for user in range(3)]
    said = pooled(users)
    # Among ratings or comparisons of one instant, the order of the rows is the order in time.
    for kind in (0, 1):
        said[kind] = [(*row[:3], row[3] + at / 100) for at, row in enumerate(said[kind])]
    shuffled = [[rows[at] for at in rng.permutation(len(rows))] for rows in said]
    first, second = combine(statements_of(*said)), combine(statements_of(*shuffled))
    np.testing.assert_equal(first.preferences(), second.preferences())
    assert first.overruled() == second.overruled()


@seeded
@given(st.integers(0, 2**32))
def test_past_the_bound_on_work_what_holds_still_has_no_cycle(seed):
    said = random_user(np.random.default_rng(seed), "u")
    assume(any(said))
    with patch("mallows.data.preferences.contradictions.MOST_STEPS", seed % 12):
        combined = combine(statements_of(*said))
    assert all(a != b for a, b in table_pairs(combined.table, 0, ITEMS))
    assert bool(combined.overruled()) == bool(brute_force(*said)[1])


@seeded
@given(st.integers(0, 2**32))
def test_known_ranks_stay_feasible_in_any_catalogue(seed):
    rng = np.random.default_rng(seed)
    listed = rng.permutation(list(ITEMS))[: rng.integers(1, 9)].tolist()
    places = np.sort(rng.choice(12, len(listed), replace=False) + 1).tolist()
    rows = [("u", item, place, True, 0) for item, place in zip(listed, places, strict=True)]
    kept = rng.random(len(ITEMS)) < 0.7
    index = np.where(kept, kept.cumsum() - 1, -1).astype(np.int32)

    table = combine(statements_of(placements=rows, items=ITEMS)).preferences(index, kept.sum())

    check_invariants(table)
    assert table.item.tolist() == [i for item in listed if (i := index[ITEMS.index(item)]) >= 0]
    assert (np.diff([0, *table.rank, kept.sum() + 1]) > 0).all()


def test_known_ranks_close_up_over_dropped_items():
    rows = [("u", "a", 1, True, 0), ("u", "b", 2, True, 0), ("u", "c", 5, True, 0)]
    index = np.array([-1, 3, 7], np.int32)
    assert combine(statements_of(placements=rows)).preferences(index, 10).rank.tolist() == [1, 4]


def test_known_ranks_stand_alone():
    statements = statements_of(
        [("u", "a", 5, 9), ("v", "a", 1, 0)], [("u", "c", "b", 8)], [("u", "b", 2, True, 0)]
    )
    combined = combine(statements)
    table = combined.preferences()
    assert (table.item.tolist(), table.rank.tolist(), len(table.edge)) == ([1, 0], [2, 0], 0)
    assert combined.overruled() == [
        Overruled("u", "rating", ("a",), 5, 9, "known_ranks"),
        Overruled("u", "comparison", ("c", "b"), None, 8, "known_ranks"),
    ]
    assert combined.count_overruled() == 2
    assert combined.overruled(1, 5) == combined.overruled()[1:]


def test_total_orders_become_tiers():
    comparisons = [("u", a, b, 0) for a, b in combinations("cab", 2)] + [("w", "a", "b", 0)] * 2
    placements = [("v", item, at + 1, False, 0) for at, item in enumerate("bca")]
    table = combine(statements_of([], comparisons, placements)).preferences()
    assert table.item.tolist() == [2, 0, 1, 1, 2, 0, 0, 1]
    assert table.tier.tolist() == [0, 1, 2, 0, 1, 2, 0, 1]
    assert not len(table.edge)


def test_without_times_the_last_rating_wins():
    statements = Statements.from_labels((["u"] * 3, ["a", "b", "a"], [5, 3, 1], None))
    assert combine(statements).pairs() == (1, [("b", "a")])


def test_codes_may_index_labels_in_any_order():
    rows = Ratings(np.array([1, 0, 0]), np.array([0, 0, 2]), np.array([1, 2, 3]), np.zeros(3))
    coded = Statements.from_codes(["v", "u"], ["z", 7, "x"], rows)
    labelled = statements_of([("u", "z", 1, 0), ("v", "z", 2, 0), ("v", "x", 3, 0)], items=[7])
    assert coded.items == labelled.items == [7, "x", "z"]
    np.testing.assert_equal(combine(coded).preferences(), combine(labelled).preferences())


def test_pairs_of_a_heavy_user_are_counted_and_paged():
    ratings = [("u", item, item % 5, 0) for item in range(20_000)]
    combined = combine(statements_of(ratings, [("u", "new", 4, 1)]))
    total = 10 * 4000**2 + 1 + 16_000
    assert combined.pairs(total - 1, 10) == (total, [(19_996, 19_995)])


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([("u", "a", 1, True, 0), ("u", "a", 2, True, 0)], "lists item 'a' twice"),
        ([("u", "a", 0, True, 0)], "ranks count from 1"),
        ([("u", "a", 1, True, 0), ("u", "b", 2, False, 0)], "both a list with known ranks and"),
    ],
)
def test_malformed_lists_are_refused(rows, message):
    with pytest.raises(DataError, match=message):
        combine(statements_of(placements=rows))
