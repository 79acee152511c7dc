"""Moving what one user said to another, as when a visitor signs in."""

import numpy as np
from sqlalchemy import Connection, select

from mallows_service.schemas.kinds import KINDS, RANKINGS, Kind
from mallows_service.schemas.users import Merged
from mallows_service.storage.bulk import rows_like
from mallows_service.storage.database import Database
from mallows_service.storage.labels import LONG_AGO
from mallows_service.storage.removal import remove_within
from mallows_service.storage.rows import Rows, sorted_by, table_of
from mallows_service.storage.tables import STATEMENTS, ranked_items, users
from mallows_service.storage.writing.numbering import PLACE
from mallows_service.storage.writing.outcomes import REPLACED
from mallows_service.storage.writing.write import Write


def merge_users(database: Database, source: str, into: str) -> Merged:
    """All or nothing. Statements keep their times, and meet those of `into` by the usual rules."""
    with database.write() as connection:
        write = Write(connection, database.settings.max_user_preferences, live=False)
        keys = write.lock_users(dict.fromkeys((source, into), LONG_AGO))
        newest = connection.execute(select(users.c.newest).where(users.c.id == source)).scalar_one()
        write.lock_users({into: newest})
        stored = 0
        for kind in KINDS.values():
            if len(rows := _rows_of(connection, kind, keys[source])):
                rows["user_key"] = keys[into]
                stored += int((write.merge(kind, rows) <= REPLACED).sum())
        if not (moved := remove_within(connection, KINDS.values(), source, None)):
            connection.rollback()  # or `into` would exist though it has said nothing
        else:
            write.finish()
    return Merged(moved=moved, stored=stored)


def _rows_of(connection: Connection, kind: Kind, key: int) -> Rows:
    table, owner = STATEMENTS[kind.name], table_of(user_key=np.array([key]))
    rows = sorted_by(
        rows_like(connection, table, owner, "user_key"), *table.primary_key.columns.keys()
    )
    if kind is not RANKINGS or not len(rows):
        return rows
    ranked = rows_like(connection, ranked_items, owner, "user_key")
    places = np.zeros(len(ranked), PLACE)
    places[ranked_items.c.keys()] = ranked
    places["top"], places["timestamp"] = rows["top"], rows["timestamp"]
    return places
