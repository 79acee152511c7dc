"""One user's statements, for a request."""

from itertools import groupby
from operator import itemgetter
from typing import Any

from sqlalchemy import Connection, text

from mallows.data.statements import Statements
from mallows_service.storage.sql import run

MAX_EVENTS_OF_USER = 50_000

# Each branch gives the kind, two labels, two numbers and the time.
_OWNER = "user_key = (SELECT key FROM owner)"
OF_USER = text(f"""
    WITH owner AS (SELECT key FROM users WHERE id = :user)
    SELECT 'ratings', (SELECT id FROM items WHERE key = item_key), CAST(NULL AS text),
        rating, CAST(NULL AS boolean), timestamp
    FROM ratings WHERE {_OWNER}
    UNION ALL
    SELECT 'comparisons', (SELECT id FROM items WHERE key = winner_key),
        (SELECT id FROM items WHERE key = loser_key), position, tie, timestamp
    FROM comparisons WHERE {_OWNER}
    UNION ALL
    SELECT 'placements', (SELECT id FROM items WHERE key = item_key), NULL, place, top, timestamp
    FROM ranked_items JOIN rankings USING (user_key) WHERE {_OWNER}
    UNION ALL
    SELECT 'events', (SELECT id FROM items WHERE key = item_key),
        (SELECT id FROM event_types WHERE key = type_key), position, NULL, timestamp
    FROM (
        SELECT * FROM events WHERE {_OWNER}
        ORDER BY timestamp DESC, position DESC LIMIT {MAX_EVENTS_OF_USER}
    ) AS newest
""")
KIND, ITEM, SECOND, NUMBER, FLAG, TIME = range(6)
CELLS = {
    "ratings": (ITEM, NUMBER, TIME),
    "comparisons": (ITEM, SECOND, TIME, FLAG),
    "placements": (ITEM, NUMBER, FLAG, TIME),
    "events": (ITEM, SECOND, TIME),
}


def read_user(connection: Connection, user: str) -> Statements:
    """One user's statements. A single query, so it needs no transaction to be consistent."""
    found: dict[str, list[Any]] = {}
    for kind, alike in groupby(run(connection, OF_USER, user=user).fetchall(), itemgetter(KIND)):
        found.setdefault(kind, []).extend(alike)
    for kind in found.keys() & {"comparisons", "events"}:
        found[kind].sort(key=itemgetter(TIME, NUMBER))
    columns: dict[str, Any] = {
        kind: [[user] * len(rows), *(list(map(itemgetter(at), rows)) for at in CELLS[kind])]
        for kind, rows in found.items()
    }
    return Statements.from_labels(**columns)
