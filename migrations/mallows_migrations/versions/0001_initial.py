"""The first schema."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

Key = sa.BigInteger().with_variant(sa.Integer, "sqlite")
IdText = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")


def upgrade() -> None:
    _create_users_and_items()
    _create_statements()
    _create_fits()
    op.create_table("probes", sa.Column("data", sa.LargeBinary, nullable=False))
    op.create_table(
        "secrets",
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("value", sa.Text, nullable=False),
    )


def _create_users_and_items() -> None:
    op.create_table(
        "users",
        sa.Column("key", Key, primary_key=True),
        sa.Column("id", IdText, nullable=False, unique=True),
        sa.Column("version", sa.BigInteger, nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "items",
        sa.Column("key", Key, primary_key=True),
        sa.Column("id", IdText, nullable=False, unique=True),
        sa.Column("title", sa.Text),
        sa.Column("tags", sa.JSON, nullable=False, server_default="[]"),
        sa.Column("hidden", sa.Boolean, nullable=False, server_default=sa.false()),
        sa.Column("attributes", sa.JSON, nullable=False, server_default="{}"),
        sa.Column("version", sa.BigInteger, nullable=False, index=True),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "catalogue",
        sa.Column("version", sa.BigInteger, nullable=False),
        sa.Column("last_removal", sa.BigInteger, nullable=False),
    )
    op.execute("INSERT INTO catalogue (version, last_removal) VALUES (0, 0)")


def _create_statements() -> None:
    op.create_table(
        "ratings",
        sa.Column("user_key", sa.BigInteger, primary_key=True),
        sa.Column("item_key", sa.BigInteger, primary_key=True),
        sa.Column("rating", sa.Double, nullable=False),
        sa.Column("timestamp", sa.Double, nullable=False),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "comparisons",
        sa.Column("key", Key, primary_key=True),
        sa.Column("user_key", sa.BigInteger, nullable=False),
        sa.Column("winner_key", sa.BigInteger, nullable=False),
        sa.Column("loser_key", sa.BigInteger, nullable=False),
        sa.Column("timestamp", sa.Double, nullable=False),
        sa.UniqueConstraint("user_key", "winner_key", "loser_key"),
    )
    op.create_table(
        "rankings",
        sa.Column("user_key", sa.BigInteger, primary_key=True, autoincrement=False),
        sa.Column("top", sa.Boolean, nullable=False),
        sa.Column("timestamp", sa.Double, nullable=False),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "ranked_items",
        sa.Column("user_key", sa.BigInteger, primary_key=True),
        sa.Column("item_key", sa.BigInteger, primary_key=True),
        sa.Column("place", sa.Integer, nullable=False),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "changes",
        sa.Column("slot", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("count", sa.BigInteger, nullable=False),
    )


def _create_fits() -> None:
    op.create_table(
        "fits",
        sa.Column("id", Key, primary_key=True),
        sa.Column("status", sa.Text, nullable=False),
        sa.Column("options", sa.JSON, nullable=False),
        sa.Column("automatic", sa.Boolean, nullable=False),
        sa.Column("changes", sa.BigInteger, nullable=False),
        sa.Column("created_at", sa.Double, nullable=False),
        sa.Column("attempts", sa.Integer, nullable=False, server_default="0"),
        sa.Column("crashes", sa.Integer, nullable=False, server_default="0"),
        sa.Column("lease_until", sa.Double),
        sa.Column("overdue", sa.Boolean, nullable=False, server_default=sa.false()),
        sa.Column("started_at", sa.Double),
        sa.Column("stage", sa.Text),
        sa.Column("progress", sa.Double, nullable=False, server_default="0"),
        sa.Column("checksum", sa.Text),
        sa.Column("loaders", sa.Integer, nullable=False, server_default="0"),
        sa.Column("model", sa.Text),
        sa.Column("users", sa.BigInteger),
        sa.Column("items", sa.BigInteger),
        sa.Column("diagnostics", sa.JSON),
        sa.Column("error", sa.Text),
        sa.Column("note", sa.Text),
        sa.Column("finished_at", sa.Double),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "fit_chunks",
        sa.Column(
            "fit_id", sa.BigInteger, sa.ForeignKey("fits.id", ondelete="CASCADE"), primary_key=True
        ),
        sa.Column("position", sa.Integer, primary_key=True),
        sa.Column("data", sa.LargeBinary, nullable=False),
    )
    if op.get_context().dialect.name == "postgresql":  # draws are not worth compressing
        op.execute("ALTER TABLE fit_chunks ALTER COLUMN data SET STORAGE EXTERNAL")
    op.create_table(
        "active_fit",
        sa.Column("fit_id", sa.BigInteger),
        sa.Column("pinned", sa.Boolean, nullable=False),
    )
    op.execute("INSERT INTO active_fit (pinned) VALUES (false)")
