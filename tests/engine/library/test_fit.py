"""The library as its users call it."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import matplotlib
import numpy as np
import pandas as pd
import pytest

import mallows

matplotlib.use("agg")

DRINKS = ["tea", "milk", "$cola$", "water", "beer", "juice"]
FORWARD, BACKWARD = np.arange(1, 7), np.arange(6, 0, -1)


@pytest.fixture(scope="module")
def two_camps():
    rows = [
        mallows.sample_rankings(rho, 8, size, seed=1)
        for rho, size in [(FORWARD, 70), (BACKWARD, 30)]
    ]
    return pd.DataFrame(np.vstack(rows), columns=DRINKS)


@pytest.fixture(scope="module")
def fit(two_camps):
    return mallows.fit(
        rankings=two_camps,
        top_lists={"ann": ["juice", "beer"]},
        ratings=[("bob", "tea", 5), ("bob", "juice", 1)],
        clusters=2,
    )


def names(entries):
    return [entry.item for entry in entries]


def test_clusters_come_back_in_the_callers_labels(fit):
    assert fit.diagnostics.converged
    assert fit.weights == pytest.approx([2 / 3, 1 / 3], abs=0.03)
    assert names(fit.consensus()) == DRINKS
    assert names(fit.consensus(2, cluster=1)) == ["juice", "beer"]
    memberships = fit.memberships()
    assert min(memberships["bob"][0], memberships["ann"][1], memberships[99][1]) > 0.9
    draws = fit.draws()
    assert draws["items"].tolist() == fit.items == sorted(DRINKS)
    assert draws["rho"].shape == (*draws["alpha"].shape, 6)


def test_summaries_of_one_ranking_agree(fit):
    ann = fit.user("ann")
    table = ann.rank_probabilities(DRINKS)
    np.testing.assert_allclose(table[:, :3].sum(1), [ann.p_top(3)[d] for d in DRINKS], atol=1e-4)
    np.testing.assert_allclose(table @ FORWARD, [ann.mean_ranks()[d] for d in DRINKS], atol=1e-3)
    assert ann.intervals() == {entry.item: entry.rank_interval for entry in fit.ranking("ann")}
    assert ann.compare("beer", "tea") == 1
    assert list(pd.DataFrame(ann.recommend())["item"]) == ["water", "$cola$", "milk", "tea"]


def test_a_new_user_is_treated_as_one_in_the_fit(fit):
    assert fit.new_user(top_list=["juice", "beer"]).recommend() == fit.recommend("ann")
    assert fit.new_user(ranks={"juice": 1, "beer": 2}).ranking() == fit.ranking("ann")
    assert fit.new_user(ratings={"tea": 5, "juice": 1}).recommend() == fit.recommend("bob")
    compared = fit.new_user(comparisons=[("tea", "juice")])
    listed = fit.new_user(subset=["tea", "juice"])
    assert [entry[:5] for entry in compared.ranking()] == [entry[:5] for entry in listed.ranking()]
    assert listed.p_like()["juice"] == 0 < compared.p_like()["juice"]  # losing is no dislike
    assert fit.new_user().memberships() == pytest.approx(fit.weights)


def test_filters_groups_and_questions(fit):
    assert names(fit.recommend("bob", items=["milk", "beer"], exclude=["milk"])) == ["beer"]
    group = fit.group(["bob", fit.new_user(ratings={"milk": 1, "beer": 2})])
    assert sorted(names(group)) == ["$cola$", "water"]
    assert len(fit.user("bob").ask(2, exclude=["tea"])) == 2


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda fit: fit.recommend("0"), "user '0' is not in the fit, whose users look like 0"),
        (lambda fit: fit.new_user(ratings={1: 5}), "none of this user's items"),
        (lambda fit: fit.new_user(ratings=[5, 3]), "must map each item"),
        (lambda fit: fit.cluster().rank_probabilities(["tea"], [1, 2]), "ranks must be how many"),
        (lambda fit: fit.recommend("bob", max_price=2), "no option max_price"),
        (lambda fit: fit.recommend("bob", where="price<2"), "no item has the attribute 'price'"),
        (lambda fit: fit.recommend("bob", variety=2), "variety must be a number from 0 to 1"),
        (lambda fit: fit.recommend("bob", exclude="tea"), "exclude must be a list"),
        (lambda fit: fit.cluster(2), "clusters 0 to 1"),
        (lambda fit: fit.cluster().intervals(90), "between 0 and 1"),
        (lambda fit: fit.cluster().p_top(0), "at least 1"),
        (lambda fit: fit.similar("wine"), "'wine' is not in the fit"),
        (lambda fit: fit.group([]), "at least one member"),
        (lambda fit: mallows.plot.elbow(fit), "needs mallows.elbow"),
    ],
)
def test_mistakes_are_named(fit, call, message):
    with pytest.raises(mallows.MallowsError, match=message):
        call(fit)


def test_save_and_load(fit, tmp_path):
    path = tmp_path / "drinks.fit"
    fit.save(path)
    loaded = mallows.load(path)
    assert (loaded.users, loaded.diagnostics) == (fit.users, fit.diagnostics)
    assert loaded.recommend("bob") == fit.recommend("bob")
    fit.save(path, users=False)
    assert b'"ann"' not in path.read_bytes()
    assert mallows.load(path).new_user(top_list=["juice", "beer"]).ranking() == fit.ranking("ann")
    assert list(tmp_path.iterdir()) == [path]


def test_elbow_and_plots(fit, two_camps):
    distances = mallows.elbow(rankings=two_camps, max_clusters=3, iterations=200)
    one, two, three = (draws.mean() for draws in distances.values())
    assert one - two > 5 * abs(two - three)

    elbow, heat = mallows.plot.elbow(distances), mallows.plot.ranks(fit)
    assert list(elbow.axes[0].lines[0].get_ydata()) == [one, two, three]
    assert [text.get_text() for text in heat.axes[0].get_yticklabels()] == DRINKS
    assert heat.axes[0].images[0].get_array().argmax(axis=1).tolist() == [0, 1, 2, 3, 4, 5]
    assert [len(panel.lines) for panel in mallows.plot.trace(fit).axes] == [4] * len(fit.traces())


def test_progress_executor_and_extra_items(two_camps):
    shares = []
    data = {"top_lists": [["tea"], ["milk"]], "items": ["wine"], "iterations": 50}
    with ThreadPoolExecutor(1) as executor:
        first = mallows.fit(**data, executor=executor, progress=lambda _, done: shares.append(done))
    assert first.items == ["milk", "tea", "wine"]
    assert (shares[0], shares[-1]) == (0, 1)
    assert shares == sorted(shares)
    np.testing.assert_equal(mallows.fit(**data, threads=2, progress=True).draws(), first.draws())


def test_a_fit_cut_short_warns():
    top_tens = np.random.default_rng(0).random((2000, 200)).argsort()[:, :10]
    with pytest.warns(mallows.ConvergenceWarning, match="max_seconds"):
        assert not mallows.fit(top_lists=top_tens, max_seconds=1e-6).diagnostics.converged


def test_imports_are_light():
    script = """
import sys, mallows.options
assert not {"numpy", "numba"} & set(sys.modules)
from mallows import *
assert not {"fastapi", "sqlalchemy", "pandas", "matplotlib"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True)
