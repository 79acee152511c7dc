"""Every table.

`id` is the caller's text, and `key` our number for it, which is never reused. Times are Unix
seconds. Statements have one index and no foreign keys, since either would halve the speed of an
import; `storage.removal` keeps them consistent instead.
"""

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    UniqueConstraint,
    false,
    select,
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

catalogue = Table(  # one row
    "catalogue",
    metadata,
    Column("version", BigInteger, nullable=False),
    Column("last_removal", BigInteger, nullable=False),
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

comparisons = Table(
    "comparisons",
    metadata,
    Column("key", Key, primary_key=True),  # of two at the same time, the higher is the newer
    Column("user_key", BigInteger, nullable=False),
    Column("winner_key", BigInteger, nullable=False),
    Column("loser_key", BigInteger, nullable=False),
    Column("timestamp", Double, nullable=False),
    UniqueConstraint("user_key", "winner_key", "loser_key"),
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
    Column("place", Integer, nullable=False),  # from 1; a place that is not known has no row
    sqlite_with_rowid=False,
)

# Their sum counts every change to statements. With one row, Postgres writers would queue for it.
changes = Table(
    "changes",
    metadata,
    Column("slot", Integer, primary_key=True, autoincrement=False),
    Column("count", BigInteger, nullable=False),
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

active_fit = Table(  # one row
    "active_fit",
    metadata,
    Column("fit_id", BigInteger),
    Column("pinned", Boolean, nullable=False),
)

ACTIVE_FIT_ID = select(active_fit.c.fit_id).scalar_subquery()
