"""Every form of the same data gives the same preferences, and bad data name their fault."""

from datetime import UTC, date, datetime

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import mallows
from mallows import DataError, OptionError, Wide
from mallows.data.content import Content
from mallows.data.preferences.combine import combine
from mallows.library.inputs import Item, read_items, read_one_user, read_statements

nan = np.nan
RATED = [("ann", "tea", 5), ("ann", "cola", 2), ("bob", "milk", 4), ("bob", "tea", 1.5)]
RATED_FRAME = pd.DataFrame(RATED, columns=["user", "item", "rating"])
RANKED = [("ann", "tea", 1), ("ann", "cola", 3), ("bob", "milk", 1), ("bob", "tea", 2)]
RANKED_FRAME = pd.DataFrame(RANKED, columns=["user", "item", "rank"])
RANK_MATRIX = pd.DataFrame([[2, nan, 1], [1, 3, nan]], ["bob", "ann"], ["tea", "cola", "milk"])


def understood(**data):
    statements = read_statements(**data)
    return statements.users, statements.items, combine(statements).preferences()


@pytest.mark.parametrize(
    "ratings",
    [
        iter(RATED[::-1]),
        np.array(RATED),
        np.array(RATED, object),
        RATED_FRAME,
        RATED_FRAME.astype({"user": "category", "rating": "Float64"}).assign(title="x"),
        RATED_FRAME.set_axis(["userId", "movie_id", "Score"], axis=1).iloc[::-1, ::-1],
        RATED_FRAME.set_axis(["Reviewer ID", "ISBN", "Stars (1-5)"], axis=1).assign(value=0),
        RATED_FRAME.to_dict("list"),
        RATED_FRAME.to_dict("records"),
        RATED_FRAME.to_records(index=False),
        {"ann": {"tea": 5, "cola": 2}, "bob": {"milk": 4, "tea": 1.5}},
        Wide(RATED_FRAME.pivot(index="user", columns="item", values="rating")),
        Wide([[5, 2, None], [1.5, nan, 4]], ["ann", "bob"], ["tea", "cola", "milk"]),
    ],
)
def test_forms_of_ratings(ratings):
    np.testing.assert_equal(understood(ratings=ratings), understood(ratings=RATED))


@pytest.mark.parametrize(
    "data",
    [
        {"rankings": RANK_MATRIX},
        {"rankings": RANK_MATRIX.astype("Int64")},
        {"rankings": RANK_MATRIX.fillna({"cola": 0})},
        {"rankings": RANK_MATRIX.rename_axis("user").reset_index()},
        {"rankings": Wide(RANK_MATRIX.to_numpy(), RANK_MATRIX.index, RANK_MATRIX.columns)},
        {"rankings": Wide(np.ma.masked_equal(RANK_MATRIX.fillna(0), 0), *RANK_MATRIX.axes)},
        {"rankings": RANKED_FRAME.to_dict("records")},
        {"rankings": RANKED_FRAME.set_axis(["judge", "book", "place"], axis=1)},
        {"rankings": {"ann": {"tea": 1, "cola": 3}, "bob": {"milk": 1, "tea": 2}}},
        {"top_lists": {"ann": ["tea", None, "cola"], "bob": np.array(["milk", "tea"])}},
        {"top_lists": {"bob": ["milk", "tea", nan]}, "rankings": RANK_MATRIX.loc[["ann"]]},
    ],
)
def test_forms_of_known_ranks(data):
    expected = understood(rankings=RANKED_FRAME)
    assert expected[2].rank.tolist() == [1, 3, 1, 2]
    np.testing.assert_equal(understood(**data), expected)


@pytest.mark.parametrize(
    "data",
    [
        {"subsets": RANKED_FRAME},
        {"subsets": Wide(RANK_MATRIX)},
        {"subsets": RANKED_FRAME.groupby("user")["item"].agg(list)},
        {"comparisons": [("ann", "tea", "cola")], "subsets": {"bob": ["milk", "tea"]}},
    ],
)
def test_forms_of_orders(data):
    expected = understood(subsets={"ann": ["tea", "cola"], "bob": ["milk", "tea"]})
    assert (expected[2].tier.tolist(), expected[2].rank.any()) == ([0, 1, 0, 1], False)
    np.testing.assert_equal(understood(**data), expected)


@pytest.mark.parametrize("items", [["judge", "nurse"], ["book", "game"], ["Reader (2008)", "Up"]])
def test_items_and_users_may_be_named_like_columns(items):
    frame = pd.DataFrame([[1, 2], [2, 1]], ["ann", "bob"], items)
    for wide in frame, frame.rename_axis("Voter ID").reset_index():
        assert understood(rankings=wide)[:2] == (["ann", "bob"], items)
        assert understood(ratings=Wide(wide))[:2] == (["ann", "bob"], items)
    assert understood(top_lists={"reader": items, "show": items})[0] == ["reader", "show"]


def test_numbers_as_labels():
    rows = [(0, 2, 4.0), (1, 0, 3.0), (1, 1, 5.0)]
    for same in np.array(rows), sparse.csr_array([[0, 0, 4], [3, 5, 0]]):
        np.testing.assert_equal(understood(ratings=same), understood(ratings=rows))
    labels = [7, 2**70, "007", "7"]
    assert understood(ratings=[(1, item) for item in labels[::-1]])[1] == labels


@pytest.mark.parametrize(
    "times",
    [
        [9, 3],
        [9, None],
        [date(2021, 1, 1), date(2020, 1, 1)],
        [datetime(2021, 1, 1, tzinfo=UTC), datetime(2020, 1, 1, tzinfo=UTC)],
        ["2021-01-01T09:00:00Z", "2021-01-01 10:00+02:00"],
        ["25/01/2024", "02/01/2024"],
        np.array([1_700_000_001, 1_700_000_000_000]),
        [np.datetime64("2021-01-01"), pd.NA],
        pd.to_datetime(["2021-01-01", None]),
        pd.to_datetime(["2021-01-01", None], utc=True),
    ],
)
def test_the_newest_rating_wins(times):
    ratings = {"user": [1, 1], "item": [1, 1], "rating": [2, 5], "timestamp": times}
    assert understood(ratings=ratings)[2].rating.tolist() == [2]


@pytest.mark.parametrize(
    "data",
    [
        {"rankings": [[1, 1, 2]]},
        {"rankings": [[1.5, 1.5, 3]]},
        {"top_lists": [[{0, 1}, 2]]},
        {"subsets": [[(0, 1), None, 2]]},
    ],
)
def test_forms_of_tied_ranks(data):
    table = understood(**data)[2]
    assert (table.item.tolist(), table.tier.tolist()) == ([0, 1, 2], [0, 0, 1])
    assert not table.rank.any()


@pytest.mark.parametrize(
    "ranks",
    [
        [[0, 1, 2], [2, 0, 1]],
        [[0, 1, 2], [2, 0, 1], [0, 0, 1]],
        [[0, 1, nan], [nan, 0, 1], [nan, nan, nan], [nan, nan, nan]],
        {"ann": {"tea": 0, "cola": 1}},
    ],
)
def test_ranks_that_seem_to_count_from_zero_are_refused(ranks):
    with pytest.raises(DataError, match="add 1"):
        read_statements(rankings=ranks)


def test_zero_is_otherwise_unranked():
    ranks = [[0, 0, 1], [0, 1, 2], [3, 1, 2]]
    assert understood(rankings=ranks)[2].item.tolist() == [2, 1, 2, 1, 2, 0]


def test_a_tie_of_mean_ranks_begins_at_its_first_place():
    said = read_statements(rankings=[[2.5, 2.5, 2.5, 2.5, 5, nan]])
    assert said.placements.place.tolist() == [1, 1, 1, 1, 5]


@pytest.mark.parametrize(
    "votes",
    [
        [(None, "x", "y", None, False), (nan, "y", "x", None, False), (None, "x", "y", None, True)],
        {"winner": ["x", "y", "x"], "loser": ["y", "x", "y"], "tie": [0, None, 1]},
        {"model_a": ["y", "y", "x"], "model_b": ["x", "x", "y"], "winner": ["model_b", "y", "tie"]},
    ],
)
def test_forms_of_votes_with_no_voter(votes):
    assert understood(comparisons=votes)[2].voterless.tolist() == [[0, 1, 1, 1, 1]]


def test_events_are_all_kept_and_touch_no_rating():
    rows = [("ann", "tea", "view", "2024-01-25"), ("ann", "tea", None, 5), ("cy", "ale", "view", 6)]
    frame = pd.DataFrame(rows, columns=["CustomerID", "StockCode", "event", "InvoiceDate"])
    for events in rows, frame, frame.to_dict("records"):
        statements = read_statements(RATED, events=events)
        assert statements.event_types == ["", "view"]
        assert np.transpose(statements.events).tolist() == [
            [0, 3, 1, 1_706_140_800],
            [0, 3, 0, 5],
            [2, 0, 1, 6],
        ]
        assert combine(statements).table.rating.tolist() == [5, 2, 4, 1.5]
    with pytest.raises(DataError, match="type is text"):
        read_statements(events=[("u", "a", 1_700_000_000)])


def test_one_users_data_need_no_column_of_users():
    said = read_one_user({"a": 5}, [("a", "b")], events=["c", ("a", "view"), ("c", None, 9)])
    assert (len(said.users), said.items, said.voterless.any()) == (1, ["a", "b", "c"], False)
    assert np.transpose(said.events[1:]).tolist() == [[2, 0, 0], [0, 1, 0], [2, 0, 9]]


ITEMS = pd.DataFrame(
    {"movieId": [1, 2], "title": ["Up", None], "genres": ["A|B, C", nan], "price": [nan, 2.5]}
)


@pytest.mark.parametrize(
    "items",
    [
        ITEMS,
        ITEMS.set_index("movieId"),
        ITEMS.rename(columns={"movieId": "id"}).to_dict("records"),
        {1: {"title": "Up", "tags": ["A", "B, C"]}, 2: {"price": 2.5}},
    ],
)
def test_forms_of_items(items):
    assert read_items(items) == {
        1: Item(Content("Up", ["A", "B, C"]), {}),
        2: Item(Content(None, []), {"price": 2.5}),
    }


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ({}, "there are no ratings"),
        ({"ratings": []}, "there are no ratings"),
        ({"ratings": RATED_FRAME[:0]}, "there are no ratings"),
        ({"ratings": "ratings.csv"}, "must be a list or a table"),
        ({"ratings": [1, 2, 3]}, "tuples or lists of one length"),
        ({"ratings": np.arange(3)}, "tuples or lists of one length"),
        ({"ratings": np.ones((2, 5))}, "these have 5 cells"),
        ({"ratings": [("u", "a", "good")]}, "ratings must be numbers.*good"),
        ({"ratings": [("u", "a", nan)]}, "user 'u' rated item 'a' nan"),
        ({"ratings": [("u", "a", 1, "last week")]}, "the time 'last week' is not a time"),
        ({"ratings": [(None, "a", 1)]}, "a row has None where"),
        ({"ratings": [("u", 1.5, 1)]}, "1.5 is neither"),
        ({"ratings": [("u", ["a"], 1)]}, "text or whole numbers"),
        ({"ratings": RATED_FRAME.drop(columns="item")}, "no column for the item"),
        ({"ratings": RATED_FRAME.rename(columns={"rating": "r"})}, "is named rating"),
        ({"ratings": RATED_FRAME.assign(Rating=1)}, "'rating' and 'Rating' could both"),
        ({"ratings": {"user": [1], "item": [1, 2]}}, "differ in length"),
        ({"ratings": RATED, "min_item_ratings": 3}, "leaves no item; the most assessed has 2"),
        ({"ratings": [{"user": 1, "item": 2, "grade": 3}]}, "is named rating"),
        ({"comparisons": [(1, "a", "a")]}, "item 'a' is compared with itself"),
        ({"comparisons": {"who": [1], "winner": [1], "loser": [2]}}, "is named user"),
        ({"comparisons": {"a": [1], "b": [2], "winner": [3]}}, "the winner 3 is neither"),
        ({"comparisons": [(1, "a", "b", None, "perhaps")]}, "a tie is true or false"),
        ({"ratings": RATED, "items": {"price": [1], "size": [2]}}, "no column for the item"),
        ({"rankings": RATED_FRAME}, "no column for the rank"),
        ({"rankings": [1, 2, 3]}, "a row for each user"),
        ({"rankings": [[1, 2], [1]]}, "rows of one length"),
        ({"rankings": [[-1, 1]]}, "ranks count from 1"),
        ({"rankings": [[1.5, 1]]}, "rank 1.5; ranks are whole numbers"),
        ({"rankings": [[np.inf, 1]]}, "rank inf"),
        ({"rankings": [[1, 3]]}, "only 2 items"),
        ({"rankings": [["a", "b"]]}, "top_lists"),
        ({"rankings": {"ann": ["a", "b"]}}, "top_lists"),
        ({"rankings": Wide([[1, 2]], items=["a"])}, "2 items, and there are 1 item labels"),
        ({"rankings": Wide([[1, 2]], items=["a", "a"])}, "item 'a' is in the rankings twice"),
        ({"rankings": [[1, 2]], "subsets": [[0, 1]]}, "user 0 has two lists"),
        ({"top_lists": ["tea", "cola"]}, "the list of user 0 must be a list"),
        ({"top_lists": RANK_MATRIX}, "mallows.Wide"),
        ({"subsets": [["a", "b", "a"]]}, "lists item 'a' twice"),
    ],
)
def test_bad_data_are_refused_by_cause(data, message):
    with pytest.raises(DataError, match=message):
        mallows.fit(**data)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"cluster": 2}, "no option cluster; did you mean clusters"),
        ({"ranking": [[1]]}, "did you mean rankings"),
        ({"distance": "cayley"}, "distance: .*'footrule'"),
        ({"model": "personal", "clusters": 2}, "clusters applies only to model=mallows"),
        ({"threads": 0}, "threads must be"),
    ],
)
def test_bad_options_are_refused_by_name(options, message):
    with pytest.raises(OptionError, match=message):
        mallows.fit(ratings=RATED, **options)
