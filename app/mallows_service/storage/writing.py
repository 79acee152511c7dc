"""Storing the statements of requests. Several requests can share one transaction."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, Table, delete, insert, select

from mallows_service.errors import ForbiddenError
from mallows_service.schemas.statements import NewComparison, NewRanking, NewRating
from mallows_service.storage import rules
from mallows_service.storage.comparisons import make_way
from mallows_service.storage.database import Database
from mallows_service.storage.rankings import stored_rankings
from mallows_service.storage.sql import among, insert_columns, listed
from mallows_service.storage.tables import comparisons, items, ranked_items, rankings, ratings

Keys = dict[str, int]

COMPARISONS, PLACES = insert(comparisons), insert(ranked_items)


@dataclass(frozen=True)
class Submission:
    """The rows of one request. Of two at the same time, the later in the list is the newer."""

    ratings: Sequence[NewRating] = ()
    comparisons: Sequence[NewComparison] = ()
    rankings: Sequence[NewRanking] = ()
    may_create_items: bool = True

    def __len__(self) -> int:
        return len(self.ratings) + len(self.comparisons) + len(self.rankings)

    def users(self) -> set[str]:
        return {
            row.user for rows in (self.ratings, self.comparisons, self.rankings) for row in rows
        }

    def items(self) -> Iterator[str]:
        yield from (row.item for row in self.ratings)
        yield from (item for row in self.comparisons for item in (row.winner, row.loser))
        yield from (item for row in self.rankings for item in row.items if item is not None)


def store(database: Database, submissions: Sequence[Submission], patient: bool = True) -> list[int]:
    """Store all or nothing, and return how many rows each submission added or changed."""
    limit = database.settings.max_user_preferences
    with database.write(patient) as connection:
        users = rules.touch_users(connection, (u for s in submissions for u in s.users()))
        _require_items(
            connection, [i for s in submissions if not s.may_create_items for i in s.items()]
        )
        item_keys = rules.ensure_items(connection, (i for s in submissions for i in s.items()))
        written = [
            _store_ratings(connection, submission.ratings, users, item_keys)
            + _store_comparisons(connection, submission.comparisons, users, item_keys)
            + _store_rankings(connection, submission.rankings, users, item_keys)
            for submission in submissions
        ]
        for table, used in (
            (ratings, any(s.ratings for s in submissions)),
            (comparisons, any(s.comparisons for s in submissions)),
            (ranked_items, any(s.rankings for s in submissions)),
        ):
            if used:
                rules.check_user_limit(connection, table, users.values(), limit)
        rules.count_changes(connection, sum(written))
    return written


def seconds(timestamp: datetime | None, now: float) -> float:
    return now if timestamp is None else timestamp.timestamp()


def _require_items(connection: Connection, ids: Sequence[str]) -> None:
    """For a visitor, a hidden item does not exist."""
    if not ids:
        return
    named = among(connection.dialect.name, items.c.id, "ids")
    visible = select(items.c.id).where(named, ~items.c.hidden)
    known = set(connection.scalars(visible, {"ids": listed(ids)}))
    for item in ids:
        if item not in known:
            raise ForbiddenError(f"item {item!r} does not exist, and a user token cannot create it")


def _store_ratings(
    connection: Connection, new: Sequence[NewRating], users: Keys, item_keys: Keys
) -> int:
    now = time.time()
    rows = [(users[r.user], item_keys[r.item], r.rating, seconds(r.timestamp, now)) for r in new]
    return _upsert(connection, ratings, sorted(_newest(rows, identity=2)))


def _store_comparisons(
    connection: Connection, new: Sequence[NewComparison], users: Keys, item_keys: Keys
) -> int:
    if not new:
        return 0
    now = time.time()
    rows = [
        (users[r.user], item_keys[r.winner], item_keys[r.loser], seconds(r.timestamp, now))
        for r in new
    ]
    rows = _newest(rows, identity=3)
    chosen = make_way(connection, rows, untimed=[False] * len(rows))
    if chosen:
        insert_columns(
            connection, COMPARISONS, **_by_column(comparisons, [rows[i] for i in chosen])
        )
    return len(chosen)


def _store_rankings(
    connection: Connection, new: Sequence[NewRanking], users: Keys, item_keys: Keys
) -> int:
    if not new:
        return 0
    now = time.time()
    rows = _newest([(users[r.user], r, seconds(r.timestamp, now)) for r in new], identity=1)
    stored = stored_rankings(connection, [user for user, _, _ in rows])
    heads, places = [], []
    for user, row, when in rows:
        place_of = {item_keys[item]: at for at, item in enumerate(row.items, 1) if item is not None}
        old = stored.get(user)
        if old is None or (when >= old[1] and (row.top, when, place_of) != old):
            heads.append((user, row.top, when))
            places += [(user, item, place) for item, place in place_of.items()]
    if heads:
        _upsert(connection, rankings, heads)
        theirs = among(connection.dialect.name, ranked_items.c.user_key, "keys")
        keys = listed([user for user, _, _ in heads])
        connection.execute(delete(ranked_items).where(theirs), {"keys": keys})
        insert_columns(connection, PLACES, **_by_column(ranked_items, sorted(places)))
    return len(heads)


def _newest(rows: list[Any], identity: int) -> list[Any]:
    """Of rows that agree in their first columns, the one with the latest last column, in order."""
    newest: dict[tuple[int, ...], Any] = {}
    for row in sorted(rows, key=lambda row: row[-1]):
        newest.pop(row[:identity], None)
        newest[row[:identity]] = row
    return list(newest.values())


def _upsert(connection: Connection, table: Table, rows: Sequence[tuple[Any, ...]]) -> int:
    if not rows:
        return 0
    statement = rules.newest_wins(connection.dialect.name, table)
    return insert_columns(connection, statement, **_by_column(table, rows))


def _by_column(table: Table, rows: Sequence[tuple[Any, ...]]) -> dict[str, tuple[Any, ...]]:
    names = [column.name for column in table.c if column.name != "key"]
    return dict(zip(names, zip(*rows, strict=True), strict=True))
