"""Stored statements a page at a time, in an order that is stable while they do not change."""

from datetime import UTC, datetime, timedelta

from sqlalchemy import Connection, Subquery, Table, func, select

from mallows_service.schemas.statements import (
    Comparison,
    ComparisonPage,
    Ranking,
    RankingPage,
    Rating,
    RatingPage,
    Selection,
    Stats,
)
from mallows_service.storage.filters import matching
from mallows_service.storage.rules import total_changes
from mallows_service.storage.sql import among, listed
from mallows_service.storage.tables import (
    comparisons,
    items,
    ranked_items,
    rankings,
    ratings,
    users,
)

EPOCH = datetime.fromtimestamp(0, UTC)


def list_ratings(connection: Connection, selection: Selection) -> RatingPage:
    page, total = _page(connection, ratings, selection)
    rows = connection.execute(
        select(users.c.id, items.c.id, items.c.title, page.c.rating, page.c.timestamp)
        .join_from(page, users, users.c["key"] == page.c.user_key)
        .join(items, items.c["key"] == page.c.item_key)
        .order_by(page.c.user_key, page.c.item_key)
    )
    found = [
        Rating(user=user, item=item, title=title, rating=rating, timestamp=moment(timestamp))
        for user, item, title, rating, timestamp in rows
    ]
    return RatingPage(ratings=found, total=total)


def list_comparisons(connection: Connection, selection: Selection) -> ComparisonPage:
    page, total = _page(connection, comparisons, selection)
    winners, losers = items.alias(), items.alias()
    rows = connection.execute(
        select(users.c.id, winners.c.id, losers.c.id, page.c.timestamp)
        .join_from(page, users, users.c["key"] == page.c.user_key)
        .join(winners, winners.c["key"] == page.c.winner_key)
        .join(losers, losers.c["key"] == page.c.loser_key)
        .order_by(page.c["key"])
    )
    found = [
        Comparison(user=user, winner=winner, loser=loser, timestamp=moment(timestamp))
        for user, winner, loser, timestamp in rows
    ]
    return ComparisonPage(comparisons=found, total=total)


def list_rankings(connection: Connection, selection: Selection) -> RankingPage:
    page, total = _page(connection, rankings, selection)
    rows = connection.execute(
        select(page.c.user_key, users.c.id, page.c.top, page.c.timestamp)
        .join_from(page, users, users.c["key"] == page.c.user_key)
        .order_by(page.c.user_key)
    )
    found = {
        key: Ranking(user=user, items=[], top=top, timestamp=moment(timestamp))
        for key, user, top, timestamp in rows
    }
    places = (
        select(ranked_items.c.user_key, items.c.id, ranked_items.c.place)
        .join_from(ranked_items, items, items.c["key"] == ranked_items.c.item_key)
        .where(among(connection.dialect.name, ranked_items.c.user_key, "keys"))
        .order_by(ranked_items.c.user_key, ranked_items.c.place)
    )
    for key, item, place in connection.execute(places, {"keys": listed(list(found))}):
        ranking = found[key]
        unknown = place - 1 - len(ranking.items) if ranking.top else 0
        ranking.items.extend([*[None] * unknown, item])
    return RankingPage(rankings=list(found.values()), total=total)


def read_stats(connection: Connection) -> Stats:
    tables = (users, items, ratings, comparisons, rankings)
    counts = {table.name: select(func.count()).select_from(table) for table in tables}
    counts["hidden_items"] = counts["items"].where(items.c.hidden)
    row = connection.execute(select(*(q.label(name) for name, q in counts.items()))).one()
    return Stats(**row._asdict(), changes=total_changes(connection))


def moment(seconds: float) -> datetime:
    return EPOCH + timedelta(seconds=seconds)


def _page(connection: Connection, table: Table, selection: Selection) -> tuple[Subquery, int]:
    conditions = matching(table, selection.user, selection.item)
    total = connection.scalar(select(func.count()).select_from(table).where(*conditions))
    rows = select(table).where(*conditions).order_by(*table.primary_key)
    return rows.limit(selection.n).offset(selection.offset).subquery(), total or 0
