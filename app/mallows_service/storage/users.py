"""Finding users."""

from sqlalchemy import Connection, func, select

from mallows.data.kinds import NO_VOTER
from mallows_service.schemas.users import User, UserPage
from mallows_service.storage.tables import STATEMENTS, users

COUNTS = {
    name: select(func.count()).where(table.c.user_key == users.c["key"]).scalar_subquery()
    for name, table in STATEMENTS.items()
}
"""How many statements of each kind a row of `users` has."""


def list_users(connection: Connection, words: str, n: int, offset: int) -> UserPage:
    """Those whose id holds each word, by id. One whose id is all of `words` comes first.

    The case of A to Z does not matter. Other letters must match, as both databases have it.
    """
    holds = (users.c.id.icontains(word, autoescape=True) for word in words.split())
    found = select(users.c["key"]).where(users.c.id != NO_VOTER, *holds)
    order = [users.c.id != words.strip(), users.c.id] if words.strip() else [users.c.id]
    page = found.order_by(*order).limit(n).offset(offset).correlate(None)
    counts = (count.label(name) for name, count in COUNTS.items())
    rows = connection.execute(
        select(users.c.id.label("user"), *counts).where(users.c["key"].in_(page)).order_by(*order)
    ).all()
    total = connection.execute(select(func.count()).select_from(found.subquery())).scalar_one()
    return UserPage(users=[User(**row._asdict()) for row in rows], total=total)
