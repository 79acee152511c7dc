"""Public data sets with times, titles and tags."""

from typing import NamedTuple

import pandas as pd

from benchmarks.data_sets import COLUMNS, public_path
from mallows.data.content import Content
from mallows.data.statements import Statements


class Store(NamedTuple):
    statements: Statements
    contents: dict
    liked_from: float | None
    repeats: bool
    """Whether the method lets a list hold what the user already has."""
    floor: float
    """The least NDCG@10 that we accept."""


def movielens():
    rows = pd.read_csv(public_path("movielens-small/ratings.csv"))
    films = pd.read_csv(public_path("movielens-small/movies.csv"))
    return Store(_ratings(rows), _contents(films), 4, False, 0.078)


def movietweetings():
    rows, films = (
        pd.read_csv(
            public_path(f"movietweetings/{name}.dat"), sep="::", names=names, engine="python"
        )
        for name, names in (("ratings", [*COLUMNS, "time"]), ("movies", ["item", "title", "tags"]))
    )
    return Store(_ratings(rows), _contents(films), 8, False, 0.102)


def beauty():
    return Store(*_shop("beauty"), None, False, 0.073)


def retail():
    return Store(*_shop("online-retail"), None, True, 0.052)


STORES = {store.__name__: store for store in (movielens, movietweetings, beauty, retail)}


def _ratings(rows):
    return Statements.from_labels(ratings=[rows[column].to_numpy() for column in rows])


def _shop(folder):
    rows = pd.read_csv(public_path(f"{folder}/purchases.csv.gz"), dtype={"item": str})
    items = pd.read_csv(public_path(f"{folder}/items.csv"), dtype=str)
    events = rows.user.to_numpy(), rows.item.tolist(), None, rows.timestamp.to_numpy()
    described = items.reindex(columns=["item", "title", "tags"])
    return Statements.from_labels(events=events), _contents(described)


def _contents(items):
    return {
        item: Content(title or None, tags.split("|") if tags else ())
        for item, title, tags in items.astype(object).fillna("").itertuples(index=False)
    }
