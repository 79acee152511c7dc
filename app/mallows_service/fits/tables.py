"""The tables of fits. Times are Unix seconds on the database's clock."""

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Integer,
    LargeBinary,
    Table,
    Text,
    false,
    select,
)

from mallows_service.storage.tables import Key, metadata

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
