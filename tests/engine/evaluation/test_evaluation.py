from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.data_sets import long_tailed
from mallows.data.content import Content
from mallows.data.kinds import item_columns
from mallows.data.statements import NO_VOTER, Statements
from mallows.errors import DataError, OptionError
from mallows.evaluation import evaluate, score_since
from mallows.evaluation.answers import served_answers
from mallows.evaluation.baselines import baseline_answers
from mallows.evaluation.cases import Case
from mallows.evaluation.metrics import Answer, measure
from mallows.evaluation.splits import hold_out, usual_split
from mallows.evaluation.trial import Trial
from mallows.numerics.runtime import Runtime
from mallows.options import FitOptions

IDS = st.integers(0, 4)
RNG = np.random.default_rng


def simulated(users=200, items=60, count=6000):
    return Statements.from_labels((*long_tailed(users, items, count).to_numpy().T, None))


def shop(users=60, items=80, baskets=400):
    """Baskets of three, a day apart, each from its buyer's own six items."""
    rng = RNG(0)
    buyers, favourites = rng.integers(users, size=baskets), rng.random((users, items)).argsort()
    bought = np.concatenate([rng.permutation(favourites[user, :6])[:3] for user in buyers])
    return Statements.from_labels(
        events=(buyers.repeat(3), bought, None, np.arange(3 * baskets) // 3)
    )


def subjects(statements):
    rows = (zip(kind.user, *item_columns(kind), strict=True) for kind in statements.kinds)
    return {(user, min(items), max(items)) for kind in rows for user, *items in kind}


def test_metrics_match_a_case_worked_by_hand():
    pairs, merits = np.array([[0, 1], [0, 2], [1, 2], [3, 2]]), np.array([2, 1, 1, 0])
    liked, disliked = np.array([0, 3]), np.array([1, 2])
    cases = [Case(0, None, liked, liked, disliked, pairs), Case(1, None)]
    answers = [
        Answer(np.array([4, 0, 1]), merits[pairs], [0.95, 0.05], np.array([0.8, 0.4, 0.4, 0.2])),
        Answer(np.array([4, 5])),
    ]
    assert vars(measure(cases, answers, top=3, n_items=8)[0]) == pytest.approx(
        {
            "pair_accuracy": 2.5 / 4,
            "ndcg": 1 / (np.log2(3) + 1),
            "recall": 0.5,
            "coverage": 0.5,
            "calibration_error": 0.45,
            "disliked_hits": 0.5,
            "like_auc": 3.5 / 4,
            "like_calibration_error": 0.15,
            "listed_like_calibration_error": 0.3,
            "expected_hits": None,
        }
    )


@pytest.mark.parametrize("each", [1, 4])
def test_a_standard_error_counts_users_and_not_their_rows(each):
    cases = [
        Case(at // each, None, np.array([at // each % 2]), is_next=True) for at in range(100 * each)
    ]
    metrics, errors = measure(cases, [Answer(np.array([0]), p_pick=0.4)] * len(cases), 1, 2)
    assert (metrics.recall, metrics.expected_hits) == pytest.approx((0.5, 0.8))
    assert errors.recall == pytest.approx(0.05, rel=0.15)


@settings(max_examples=30, deadline=None, derandomize=True)
@given(st.lists(st.tuples(IDS, IDS, IDS), min_size=1), st.integers(0, 99))
def test_a_random_split_shares_no_subject(rows, seed):
    user, first, second = zip(*rows, strict=True)
    losers = [item + 5 for item in second]
    comparisons = user * 2, [*first, *losers], [*losers, *first], None
    said = Statements.from_labels((user, first, second), comparisons, (), (user, second))
    held = hold_out(said, "random", 0.4, RNG(seed))
    assert not subjects(said.where(held)) & subjects(said.where(~mark for mark in held))


def test_splits_in_time_keep_baskets_whole():
    times = np.array([0, 1, 2, 3, 4, 5, 6, 9, 9, 9, 100, 99, 98, 97, 96])
    events = [0] * 10 + [1] * 5, [*range(10), *range(5)], None
    said = Statements.from_labels(events=(*events, times))
    assert times[hold_out(said, "time", 0.2, RNG(0))[-1]].tolist() == [9, 9, 9, 100]
    assert times[hold_out(said, "future", 0.45, RNG(0))[-1]].tolist() == times[7:].tolist()
    for split in "time", "future":
        with pytest.raises(DataError, match="timestamps"):
            hold_out(Statements.from_labels(events=(*events, [7] * 15)), split, 0.2, RNG(0))


def test_the_future_is_the_default_only_where_it_can_be_replayed():
    survey = Statements.from_labels((range(50), [0] * 50, [1] * 50, range(50)))
    assert [usual_split(said, None) for said in (shop(), simulated(20, 9, 99), survey)] == [
        *("future", "random", "random")
    ]


def test_a_replay_sees_all_of_a_users_past_and_nothing_later():
    trial = Trial.of(shop(), "future", FitOptions())
    user, item, _, time = trial.whole.events
    assert trial.training.events.time.max() == 359
    expected = [
        (who, what, np.count_nonzero((user == who) & (time < when)))
        for who, what, when in zip(user[1080:], item[1080:], time[1080:], strict=True)
    ]
    found = [(case.user, *case.picked, len(case.history.events.user)) for case in trial.cases()]
    assert sorted(found) == sorted(row for row in expected if row[2])


def bought_twice_after_the_cut():
    items = [*"ab" * 9, "new", "new"]
    events = [0] * 20, items, None, range(20)
    return Trial.of(Statements.from_labels(events=events), "future", FitOptions())


def test_buy_again_may_list_an_own_item_that_is_newer_than_the_fit():
    trial = bought_twice_after_the_cut()
    cases = trial.cases()
    answers = baseline_answers(trial, cases, 3)["buy again"]
    assert [trial.index["new"] in answer.listed for answer in answers] == [False, True]


def test_a_replay_does_not_tell_which_new_items_will_be_picked():
    trial = bought_twice_after_the_cut()
    fit = trial.fit(FitOptions(), Runtime(), {"unsold": Content("Unsold")})
    assert fit.items == ["a", "b", "new", "unsold"]
    case = trial.cases()[0]
    answers = served_answers(fit, trial, case, 4, [1])
    assert measure([case], answers, 4, 3)[0].coverage == 1


def test_cases_hold_every_differently_rated_pair_that_was_held_out():
    trial = Trial.of(simulated(20, 30, 400), "random", FitOptions(liked_from=4), 0.3)
    user, item, stars, _ = trial.whole.where(trial.held).ratings
    for case in trial.cases():
        held = dict(zip(item[user == case.user], stars[user == case.user], strict=True))
        expected = [[a, b] for a in sorted(held) for b in sorted(held) if held[a] > held[b]]
        assert sorted(case.pairs.tolist()) == expected
        assert set(case.picked) == set(case.liked) == {i for i in held if held[i] >= 4}
        assert set(case.disliked) == {i for i in held if held[i] < 4}


def test_held_out_comparisons_do_not_follow_from_the_others():
    rows = [(user, a, b) for user in range(30) for a, b in combinations(range(8), 2)]
    trial = Trial.of(Statements.from_labels((), [*zip(*rows, strict=True)]), "random", FitOptions())
    user, winner, loser, *_ = trial.training.comparisons
    for case in (cases := trial.cases()):
        known = np.zeros((8, 8))
        known[winner[user == case.user], loser[user == case.user]] = 1
        assert not np.linalg.inv(np.eye(8) - known)[*case.pairs.T].any()  # it counts the paths
    assert sum(len(case.pairs) for case in cases) > 30


def test_liked_is_judged_on_the_whole_list():
    item = np.tile(np.arange(10), 20)
    lists = np.arange(20).repeat(10), item, item + 1, np.zeros(200, bool)
    for case in Trial.of(Statements.from_labels(placements=lists), "random", FitOptions()).cases():
        assert (case.liked < 5).all() and (case.disliked >= 5).all()


def test_votes_with_no_voter_are_held_out_one_by_one():
    votes = [NO_VOTER] * 100, ["a"] * 90 + ["b"] * 10, ["b"] * 90 + ["a"] * 10
    trial = Trial.of(Statements.from_labels(comparisons=votes), "random", FitOptions())
    assert 10 < len(trial.cases()) == trial.held[1].sum() < 30


def test_limits_on_items_leave_the_fit_and_the_cases_the_same_items():
    options = FitOptions(model="personal", max_items=10, iterations=20)
    trial = Trial.of(simulated(40, 30, 500), "random", options)
    fitted = trial.fit(options, Runtime()).items[:10]
    assert fitted == [trial.whole.items[at] for at in np.flatnonzero(trial.fitted)]
    assert all(trial.fitted[case.pairs].all() for case in trial.cases())


def test_the_personal_model_is_calibrated_and_orders_pairs_better_than_popularity():
    report = evaluate(simulated(), FitOptions(model="personal"), Runtime())
    popularity, weighted, pure = (result.metrics for result in report.results)
    assert pure.pair_accuracy > popularity.pair_accuracy + 0.03
    assert pure.calibration_error < 0.06
    assert weighted.ndcg > 0.95 * popularity.ndcg


def test_purchases_have_lists_but_no_pairs_and_buying_again_is_a_baseline():
    report = evaluate(shop(), FitOptions(), Runtime())
    found = {result.method: result.metrics for result in report.results}
    assert list(found) == ["popularity", "trending", "buy again", "picks"]
    assert min(found["picks"].recall, found["buy again"].recall) > 2 * found["trending"].recall
    assert found["picks"].pair_accuracy is found["picks"].disliked_hits is None


def test_a_fit_is_scored_on_the_picks_since_it_was_made():
    trial = Trial.of(shop(), "future", FitOptions())
    fit = trial.fit(FitOptions(), Runtime())
    picks, hit_rate, trending = score_since(fit, trial.whole, 359)
    assert 100 < picks <= 120 and hit_rate > 2 * trending > 0
    assert score_since(fit, trial.whole, 399) is None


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
