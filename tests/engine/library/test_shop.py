"""The library on events and described items."""

import numpy as np
import pandas as pd
import pytest

import mallows

THINGS = ["teacup", "lantern", "notebook", "blanket"]
COLOURS = ["red", "green", "white", "black", "pink"]
ITEMS = pd.DataFrame(
    {
        "item": f"{thing}-{colour}",
        "title": f"{colour} {thing}",
        "tags": [thing, colour],
        "price": price,
        "family": thing,
    }
    for thing in THINGS
    for price, colour in enumerate(COLOURS, 1)
)


@pytest.fixture(scope="module")
def shop():
    """Each customer keeps to one kind of thing, and often buys one again."""
    rng = np.random.default_rng(0)
    events = [
        (user, f"{THINGS[user % 4]}-{rng.choice(COLOURS)}", "purchase", 1.7e9 + rng.uniform(0, 1e7))
        for user in range(300)
        for _ in range(5)
    ]
    return mallows.fit(events=events, items=ITEMS)


def names(entries):
    return [entry[0] for entry in entries]


def kinds(entries):
    return [name.split("-")[0] for name in names(entries)]


def test_purchases_alone_give_chances_of_a_pick_and_no_ranks(shop):
    entries = shop.new_user(events=["lantern-red", "lantern-pink"]).recommend(20)
    assert set(kinds(entries[:5])) == {"lantern"}
    assert sum(entry.p_pick for entry in entries) == pytest.approx(1, abs=1e-4)
    assert [entry.score for entry in entries] == sorted((e.score for e in entries), reverse=True)
    assert {(e.p_like, e.p_top, e.mean_rank, e.rank_interval) for e in entries} == {(None,) * 4}
    assert (shop.diagnostics.converged, shop.diagnostics.stopped_by) == (False, "no_order")
    assert "no order" in repr(shop) and shop.cluster().alpha is None
    for entries in shop.consensus(), shop.recommend(0, 20, interest=0), shop.trending(20):
        assert names(entries) != sorted(names(entries))


def test_what_was_bought_is_listed_again_unless_repeats_are_refused(shop):
    buyer = shop.new_user(events=["lantern-red"])
    assert "lantern-red" in names(buyer.recommend())
    assert "lantern-red" not in names(buyer.recommend(20, repeats=False))
    rater = shop.new_user(events=["lantern-red"], ratings={"lantern-red": 5})
    assert "lantern-red" not in names(rater.recommend(20, repeats=True))


def test_rules_only_remove_entries(shop):
    whole = names(shop.recommend(0, 20))
    cheap = shop.recommend(0, 20, where="price<=2", exclude_tag="teacup")
    assert names(cheap) == [n for n in whole if n.endswith(("red", "green")) and "tea" not in n]
    assert len(shop.recommend(0, 20, any_tag=["red", "lantern"])) == 8
    assert sorted(kinds(shop.recommend(0, distinct="family"))) == sorted(THINGS)
    assert set(kinds(shop.recommend(0, 4))) == {"teacup"}
    assert len(set(kinds(shop.recommend(0, 5, variety=1)))) > 1


def test_a_new_item_is_placed_by_its_title(shop):
    later = shop.with_items({"teacup-blue": {"title": "blue teacup", "tags": ["teacup"]}})
    assert set(kinds(later.similar("teacup-blue", 5))) == {"teacup"}
    places = [names(later.recommend(user, 21)).index("teacup-blue") for user in (0, 1)]
    assert places[0] < 7 and places[0] < places[1]
    assert not later.recommend(0, items=["teacup-blue"])[0].in_fit


def test_a_saved_fit_keeps_events_and_items(shop, tmp_path):
    shop.save(tmp_path / "shop.fit")
    rules = {"where": "price>1", "tag": "teacup"}
    assert mallows.load(tmp_path / "shop.fit").recommend(0, **rules) == shop.recommend(0, **rules)


def test_a_goal_that_no_event_has_is_refused():
    with pytest.raises(mallows.OptionError, match=r"'purchse'.*'purchase', 'view'"):
        mallows.fit(events=[(1, "a", "view"), (1, "b", "purchase")], goal="purchse")


def test_questions_hold_one_item_of_a_family(shop):
    asked = {item for a, b, _ in shop.user(0).ask(20, distinct="family") for item in (a, b)}
    assert sorted(item.split("-")[0] for item in asked) == sorted(THINGS)


@pytest.mark.parametrize("model", ["mallows", "personal"])
def test_a_fit_that_gained_items_can_lend_its_start(model, monkeypatch):
    ratings = [(user, item, (user + at) % 5) for user in range(9) for at, item in enumerate("bcde")]
    quick = {"model": model, "iterations": 50, "chains": 2}
    first = mallows.fit(ratings=ratings, **quick)
    assert [e.p_like for e in first.ranking(0, items=["b"])] == [
        pytest.approx(first.user(0).p_like()["b"])
    ]
    kind, starts = type(first.recommender.model), []
    fit = kind.fit
    monkeypatch.setattr(kind, "fit", lambda *given: starts.append(given[-1]) or fit(*given))
    mallows.fit(ratings=[*ratings, (0, "a", 5)], previous=first.with_items(["a"]), **quick)
    assert [index.tolist() for _, index in starts] == [[-1, 0, 1, 2, 3]]


def test_an_elbow_takes_described_items():
    ranks = {user: {"teacup-red": 1, "lantern-red": 2} for user in range(5)}
    assert [*mallows.elbow(rankings=ranks, items=ITEMS, max_clusters=2, iterations=50)] == [1, 2]
