import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.data_sets import long_tailed
from mallows.data.statements import Statements
from mallows.errors import DataError, OptionError
from mallows.evaluation import evaluate
from mallows.evaluation.metrics import Answer, calibration_error, measure
from mallows.evaluation.splits import only_items, split_statements
from mallows.evaluation.trial import Case, Trial
from mallows.numerics.runtime import Runtime
from mallows.options import FitOptions

IDS = st.integers(0, 4)


def simulated(users=200, items=60, count=6000):
    return Statements.from_labels((*long_tailed(users, items, count).to_numpy().T, None))


def subjects(statements):
    ratings, comparisons, *_ = statements.kinds
    rated = {(user, item, item) for user, item, *_ in zip(*ratings, strict=True)}
    return rated | {(user, *sorted(pair)) for user, *pair, _ in zip(*comparisons, strict=True)}


def test_metrics_match_a_case_worked_by_hand():
    pairs = np.array([[0, 1], [0, 2], [1, 2], [3, 2]])
    cases = [Case(0, None, [], np.array([0, 3]), pairs), Case(1, None, [], [], pairs[:0])]
    merits = np.array([2, 1, 1, 0])
    answers = [Answer(np.array([4, 0, 1]), merits[pairs]), Answer(np.array([4, 5]), pairs[:0])]
    metrics = measure(cases, answers, top=3, n_items=8)
    assert metrics.pair_accuracy == 2.5 / 4
    assert metrics.ndcg == pytest.approx(1 / (np.log2(3) + 1))
    assert (metrics.recall, metrics.coverage, metrics.calibration_error) == (0.5, 0.5, None)


def test_calibration_error_is_the_gap_between_confidence_and_accuracy():
    assert calibration_error(np.array([0.75, 0.75, 0.75, 0.25])) == pytest.approx(0)
    assert calibration_error(np.array([0.95, 0.05])) == pytest.approx(0.45)


@settings(max_examples=50, deadline=None, derandomize=True)
@given(st.lists(st.tuples(IDS, IDS, IDS), min_size=1), st.integers(0, 99))
def test_a_split_loses_no_row_and_shares_no_subject(rows, seed):
    user, first, second = zip(*rows, strict=True)
    losers = [item + 5 for item in second]
    comparisons = user * 2, [*first, *losers], [*losers, *first], None
    statements = Statements.from_labels((user, first, second, None), comparisons)
    parts = split_statements(statements, "random", 0.4, np.random.default_rng(seed))
    assert sum(len(rows.user) for part in parts for rows in part.kinds) == 3 * len(rows)
    assert not subjects(parts[0]) & subjects(parts[1])


def test_a_split_by_time_holds_out_each_users_newest():
    times = [*range(10), *range(100, 95, -1)]
    ratings = [0] * 10 + [1] * 5, [*range(10), *range(5)], [1] * 15
    rng = np.random.default_rng(0)
    _, held = split_statements(Statements.from_labels((*ratings, times)), "time", 0.2, rng)
    assert held.ratings.time.tolist() == [8, 9, 100]
    with pytest.raises(DataError, match="timestamps"):
        split_statements(Statements.from_labels((*ratings, [7] * 15)), "time", 0.2, rng)


def test_known_ranks_close_up_over_items_that_are_cut():
    placements = [0, 0, 0, 1, 1], list("cabab"), [4, 1, 2, 2, 1], [True] * 5, None
    cut = only_items(Statements.from_labels(placements=placements), np.array([False, True, True]))
    assert cut.items == ["b", "c"]
    assert np.transpose(cut.placements[:3]).tolist() == [[0, 0, 1], [0, 1, 3], [1, 0, 1]]


def test_cases_hold_every_differently_rated_pair_that_was_held_out():
    statements = simulated(20, 30, 400)
    user, item, stars, _ = statements.ratings
    for case in Trial.of(statements, "random", 0.3, None, seed=0).cases:
        held = {
            i: s
            for i, s in zip(item[user == case.user], stars[user == case.user], strict=True)
            if i not in case.assessed
        }
        expected = [[a, b] for a in sorted(held) for b in sorted(held) if held[a] > held[b]]
        assert sorted(case.pairs.tolist()) == expected
        assert set(case.relevant) == {i for i in held if held[i] >= 4}


def test_the_personal_model_is_calibrated_and_orders_pairs_better_than_popularity():
    report = evaluate(simulated(), FitOptions(model="personal"), Runtime())
    popularity, weighted, pure = (result.metrics for result in report.results)
    assert pure.pair_accuracy > popularity.pair_accuracy + 0.03
    assert pure.calibration_error < 0.06
    assert weighted.ndcg > 0.95 * popularity.ndcg


def test_likes_alone_have_lists_but_no_pairs():
    user, item, _ = long_tailed(40, 20, 300).to_numpy().T
    likes = Statements.from_labels((user, item, np.ones(300), None))
    for result in evaluate(likes, FitOptions(model="personal"), Runtime()).results:
        assert result.metrics.pair_accuracy is None and result.metrics.ndcg > 0


def test_a_model_that_needs_too_much_memory_is_named_and_left_out():
    report = evaluate(simulated(20, 30, 400), FitOptions(), Runtime(memory=1000))
    assert [result.method for result in report.results] == ["popularity"]
    assert set(report.skipped) == {"mallows", "personal"}


def test_bad_input_names_its_cause():
    one_rating = Statements.from_labels(([0], [0], [5], None))
    with pytest.raises(DataError, match="too few"):
        evaluate(one_rating, FitOptions(), Runtime())
    with pytest.raises(OptionError, match="held_out"):
        evaluate(one_rating, FitOptions(), Runtime(), held_out=1)
