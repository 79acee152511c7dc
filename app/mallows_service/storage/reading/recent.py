"""The newest statements, for what is trending."""

from functools import cache

import numpy as np
from sqlalchemy import Connection, bindparam, select, text

from mallows.data.statements import Statements
from mallows_service.storage.reading.columns import QUERIES, Query, fetch, labelled, of_users
from mallows_service.storage.rows import Rows, copy_numbers
from mallows_service.storage.sql import listed
from mallows_service.storage.tables import users

SLACK = 1.0
"""Seconds by which `users.newest` may differ from the time of the user's newest row."""


def read_recent(connection: Connection, after: float, limit: int) -> Statements:
    """Up to `limit` of the newest rows with a time past `after`, without scanning the store.

    They come from the most recently active users, a tenth as many as `limit`.
    """
    most_users = max(limit // 10, 1)
    active = select(users.c["key"], users.c.newest).where(users.c.newest > after - SLACK)
    found = connection.execute(active.order_by(users.c.newest.desc()).limit(most_users)).all()
    if len(found) == most_users:  # what is older would come from these users alone
        after = max(after, found[-1].newest - SLACK)
    keys = [key for key, _ in found]
    rows = {name: _newest(connection, name, keys, after, limit) for name in QUERIES}
    times = np.concatenate([some["timestamp"] for some in rows.values()])
    kept = np.zeros(len(times), bool)
    kept[np.argsort(times, kind="stable")[::-1][:limit]] = True
    masks = np.split(kept, np.cumsum([len(some) for some in rows.values()]))
    return labelled(connection, {n: rows[n][mask] for n, mask in zip(rows, masks, strict=False)})


def _newest(connection: Connection, name: str, keys: list[int], after: float, limit: int) -> Rows:
    """One kind's newest rows, oldest first. No user may crowd the others out."""
    query = _newest_of_users(connection.dialect.name, name)
    rows = fetch(connection, query, keys=listed(keys), after=after, most=limit)
    if len(rows) == limit and (crowding := copy_numbers(rows, "user_key") >= limit / 4).any():
        busy = np.unique(rows["user_key"][crowding])
        others = np.setdiff1d(keys, busy).tolist()
        kept = rows[np.isin(rows["user_key"], busy) & ~crowding]
        more = fetch(connection, query, keys=listed(others), after=after, most=limit - len(kept))
        rows = np.concatenate((kept, more))
    return rows[::-1]


@cache
def _newest_of_users(dialect: str, name: str) -> Query:
    query = of_users(dialect, name).order_by(None)
    time = query.selected_columns.timestamp
    newest_first = query.where(time > bindparam("after")).order_by(time.desc())
    return newest_first.suffix_with(text("LIMIT :most"))  # `limit` would add a parameter of its own
