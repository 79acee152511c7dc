"""Every table.

`id` is the caller's text, and `key` our number for it, which is never reused. Times are Unix
seconds. Statements have one index and no foreign keys, since either would halve the speed of an
import; `storage.removal` keeps them consistent instead. A column `x_key` holds a key of the table
`LABELS["x_key"]`.
"""

from typing import Any

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    false,
    select,
    text,
)

metadata = MetaData()

# SQLite numbers rows by itself only for INTEGER; "C" makes Postgres sort as SQLite does.
Key = BigInteger().with_variant(Integer, "sqlite")
IdText = Text().with_variant(Text(collation="C"), "postgresql")

users = Table(
    "users",
    metadata,
    Column("key", Key, primary_key=True),
    Column("id", IdText, nullable=False, unique=True),
    # Drawn at random by each write, so an erased user who returns never meets an old cache entry.
    Column("version", BigInteger, nullable=False),
    # About the time of their newest statement, by which recent rows are found without a scan.
    Column("newest", Double, nullable=False, server_default="0", index=True),
    sqlite_autoincrement=True,
)

items = Table(
    "items",
    metadata,
    Column("key", Key, primary_key=True),
    Column("id", IdText, nullable=False, unique=True),
    Column("title", Text),
    Column("tags", JSON, nullable=False, server_default="[]"),
    Column("hidden", Boolean, nullable=False, server_default=false()),
    Column("attributes", JSON, nullable=False, server_default="{}"),
    # The catalogue's version when the item last changed, so that processes fetch only the news.
    Column("version", BigInteger, nullable=False, index=True),
    sqlite_autoincrement=True,
)

event_types = Table(
    "event_types",
    metadata,
    Column("key", Key, primary_key=True),
    Column("id", IdText, nullable=False, unique=True),
)

LABELS = {
    "user_key": users,
    "item_key": items,
    "winner_key": items,
    "loser_key": items,
    "type_key": event_types,
}


def _only_row() -> Column[int]:
    """Postgres refuses to update a published table that has no primary key."""
    return Column("slot", Integer, primary_key=True, autoincrement=False, server_default="0")


def _log(name: str, *said: Column[Any]) -> Table:
    """A table that keeps every row, each user's in the order of time."""
    has_origin = text("origin <> 0")
    return Table(
        name,
        metadata,
        Column("user_key", BigInteger, primary_key=True),
        Column("timestamp", Double, primary_key=True),
        Column("position", BigInteger, primary_key=True),  # at one time, the higher is the newer
        *said,
        # What a row that we dated is known by if it comes again: the future time that it claimed,
        # or the fingerprint of its request. Otherwise 0.
        Column("origin", Double, nullable=False),
        Index(
            f"ix_{name}_origin",
            "user_key",
            "origin",
            sqlite_where=has_origin,
            postgresql_where=has_origin,
        ),
        sqlite_with_rowid=False,
    )


catalogue = Table(
    "catalogue",
    metadata,
    Column("version", BigInteger, nullable=False),
    Column("last_removal", BigInteger, nullable=False),
    _only_row(),
)

ratings = Table(
    "ratings",
    metadata,
    Column("user_key", BigInteger, primary_key=True),
    Column("item_key", BigInteger, primary_key=True),
    Column("rating", Double, nullable=False),
    Column("timestamp", Double, nullable=False),
    sqlite_with_rowid=False,
)

comparisons = _log(
    "comparisons",
    Column("winner_key", BigInteger, nullable=False),
    Column("loser_key", BigInteger, nullable=False),
    Column("tie", Boolean, nullable=False),
)

events = _log(
    "events",
    Column("item_key", BigInteger, nullable=False),
    Column("type_key", BigInteger, nullable=False),
)

rankings = Table(
    "rankings",
    metadata,
    Column("user_key", BigInteger, primary_key=True, autoincrement=False),
    Column("top", Boolean, nullable=False),
    Column("timestamp", Double, nullable=False),
    sqlite_with_rowid=False,
)

ranked_items = Table(
    "ranked_items",
    metadata,
    Column("user_key", BigInteger, primary_key=True),
    Column("item_key", BigInteger, primary_key=True),
    # From 1. Tied items share one, and a place that is not known has no row.
    Column("place", Integer, nullable=False),
    sqlite_with_rowid=False,
)

STATEMENTS = {table.name: table for table in (ratings, comparisons, rankings, events)}
"""By the name of their kind."""

# Totals are spread over several rows. With one, Postgres writers would queue for it.
changes = Table(
    "changes",
    metadata,
    Column("slot", Integer, primary_key=True, autoincrement=False),
    Column("count", BigInteger, nullable=False),  # statements ever stored, replaced or removed
    Column("rows", BigInteger, nullable=False, server_default="0"),  # stored, less those removed
)

probes = Table(  # written and emptied to see that the database takes writes
    "probes",
    metadata,
    Column("data", LargeBinary, nullable=False),
    Column("key", Key, primary_key=True),
)

secrets = Table(
    "secrets",
    metadata,
    Column("name", Text, primary_key=True),
    Column("value", Text, nullable=False),
)

# The times of fits are on the database's clock.
fits = Table(
    "fits",
    metadata,
    # The request
    Column("id", Key, primary_key=True),
    Column("status", Text, nullable=False),
    Column("options", JSON, nullable=False),  # only those given, since giving one selects a model
    Column("automatic", Boolean, nullable=False),
    Column("changes", BigInteger, nullable=False),  # how many the store had seen at the start
    Column("rows", BigInteger, nullable=False, server_default="0"),  # and how many it held
    Column("created_at", Double, nullable=False),
    # The present attempt
    Column("attempts", Integer, nullable=False, server_default="0"),
    Column("crashes", Integer, nullable=False, server_default="0"),
    Column("lease_until", Double),
    Column("overdue", Boolean, nullable=False, server_default=false()),
    Column("started_at", Double),
    Column("stage", Text),
    Column("progress", Double, nullable=False, server_default="0"),
    # The result
    Column("checksum", Text),  # set once every chunk is stored
    Column("loaders", Integer, nullable=False, server_default="0"),  # API processes now loading it
    Column("model", Text),
    Column("users", BigInteger),
    Column("items", BigInteger),
    Column("diagnostics", JSON(none_as_null=True)),
    Column("results", JSON(none_as_null=True)),
    Column("error", Text),
    Column("note", Text),
    Column("finished_at", Double),
    sqlite_autoincrement=True,
)

fit_chunks = Table(
    "fit_chunks",
    metadata,
    Column("fit_id", BigInteger, ForeignKey(fits.c.id, ondelete="CASCADE"), primary_key=True),
    Column("position", Integer, primary_key=True),
    Column("data", LargeBinary, nullable=False),
)

active_fit = Table(
    "active_fit",
    metadata,
    Column("fit_id", BigInteger),
    Column("pinned", Boolean, nullable=False),
    _only_row(),
)

ACTIVE_FIT_ID = select(active_fit.c.fit_id).scalar_subquery()
