"""Writing the catalogue."""

from collections.abc import Iterable
from functools import cache
from typing import Any

from sqlalchemy import Connection, select

from mallows_service.schemas.items import NewItem
from mallows_service.storage.rules import next_catalogue_version
from mallows_service.storage.sql import Upsert, among, insert_columns, listed, upsert
from mallows_service.storage.tables import catalogue, items

FIELDS = ("title", "tags", "hidden", "attributes")
BLANK: dict[str, Any] = {"title": None, "tags": [], "hidden": False, "attributes": {}}


def store_items(connection: Connection, new_items: Iterable[NewItem]) -> tuple[int, int]:
    """Create items or set the fields that are given. Returns how many are new, and changed."""
    given: dict[str, dict[str, Any]] = {}
    for item in new_items:
        fields = {name: getattr(item, name) for name in FIELDS if name in item.model_fields_set}
        given[item.item] = given.get(item.item, {}) | fields

    dialect = connection.dialect.name
    connection.execute(select(catalogue).with_for_update())  # locks out other writers of items
    query = select(items.c.id, *items.c[FIELDS]).where(among(dialect, items.c.id, "ids"))
    stored = {
        row.id: dict(zip(FIELDS, row[1:], strict=True))
        for row in connection.execute(query, {"ids": listed(list(given))})
    }
    merged = {item: stored.get(item, BLANK) | fields for item, fields in given.items()}
    # Compared as JSON, because Python takes `true` for 1.
    rows = {
        item: row for item, row in merged.items() if listed([row]) != listed([stored.get(item)])
    }
    if rows:
        version = next_catalogue_version(connection)
        insert_columns(
            connection,
            _item_upsert(dialect),
            id=list(rows),
            title=[row["title"] for row in rows.values()],
            tags=[listed(row["tags"]) for row in rows.values()],
            hidden=[row["hidden"] for row in rows.values()],
            attributes=[listed(row["attributes"]) for row in rows.values()],
            version=[version] * len(rows),
        )
    created = len(given) - len(stored)
    return created, len(rows) - created


@cache
def _item_upsert(dialect: str) -> Upsert:
    statement = upsert(dialect, items)
    return statement.on_conflict_do_update(
        index_elements=[items.c.id],
        set_={name: statement.excluded[name] for name in (*FIELDS, "version")},
    )
