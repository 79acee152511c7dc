"""The stored rankings, for writers to compare new ones with."""

from sqlalchemy import Connection, select

from mallows_service.storage.sql import among, listed
from mallows_service.storage.tables import ranked_items, rankings


def stored_rankings(
    connection: Connection, keys: list[int]
) -> dict[int, tuple[bool, float, dict[int, int]]]:
    """Each user's `top`, time, and place of each item."""
    heads, places = (
        connection.execute(
            select(table).where(among(connection.dialect.name, table.c.user_key, "keys")),
            {"keys": listed(keys)},
        ).all()
        for table in (rankings, ranked_items)
    )
    stored: dict[int, tuple[bool, float, dict[int, int]]]
    stored = {key: (top, time, {}) for key, top, time in heads}
    for key, item, place in places:
        stored[key][2][item] = place
    return stored
