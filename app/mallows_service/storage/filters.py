"""Selecting statements by user and by item, for listing and for removal."""

from sqlalchemy import ColumnElement, Table, or_, select

from mallows_service.storage.tables import LABELS, items, ranked_items, rankings, users


def matching(table: Table, user: str | None, item: str | None) -> list[ColumnElement[bool]]:
    """The conditions on a table of statements for those of `user` that mention `item`."""
    conditions = []
    if user is not None:
        key = select(users.c["key"]).where(users.c.id == user).correlate(None)
        conditions.append(table.c.user_key == key.scalar_subquery())
    if item is None:
        return conditions
    if table is rankings:
        owners = select(ranked_items.c.user_key).where(*matching(ranked_items, user, item))
        return [*conditions, rankings.c.user_key.in_(owners)]
    if user is None:
        # No index starts with the item, but one probe for each user is far quicker than a scan.
        conditions.append(table.c.user_key.in_(select(users.c["key"]).correlate(None)))
    item_key = select(items.c["key"]).where(items.c.id == item).correlate(None).scalar_subquery()
    columns = [c for c in table.c if LABELS.get(c.name) is items]
    return [*conditions, or_(*(column == item_key for column in columns))]
