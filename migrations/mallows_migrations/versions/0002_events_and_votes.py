"""Events, every vote, a primary key on every table, and no times in the future."""

import time

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

Key = sa.BigInteger().with_variant(sa.Integer, "sqlite")
IdText = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")
TIMED = ("ratings", "comparisons", "rankings")


def upgrade() -> None:
    now = time.time()
    _add_primary_keys()
    _add_events()
    _keep_every_vote(now)
    for table in ("ratings", "rankings"):
        _run(f"UPDATE {table} SET timestamp = :now WHERE timestamp > :now", now=now)
    _note_each_users_newest_time()
    _count_rows()
    op.add_column("fits", sa.Column("results", sa.JSON))


def _add_primary_keys() -> None:
    for table in ("catalogue", "active_fit"):
        with op.batch_alter_table(table) as change:
            change.add_column(sa.Column("slot", sa.Integer, nullable=False, server_default="0"))
            change.create_primary_key(f"{table}_pkey", ["slot"])
    op.drop_table("probes")
    op.create_table(
        "probes",
        sa.Column("data", sa.LargeBinary, nullable=False),
        sa.Column("key", Key, primary_key=True),
    )


def _add_events() -> None:
    op.create_table(
        "event_types",
        sa.Column("key", Key, primary_key=True),
        sa.Column("id", IdText, nullable=False, unique=True),
    )
    _create_log("events", item_key=sa.BigInteger, type_key=sa.BigInteger)


def _keep_every_vote(now: float) -> None:
    op.rename_table("comparisons", "old_comparisons")
    _create_log("comparisons", winner_key=sa.BigInteger, loser_key=sa.BigInteger, tie=sa.Boolean)
    _run(
        """
        INSERT INTO comparisons (user_key, timestamp, position, winner_key, loser_key, tie, origin)
        SELECT user_key,
            CASE WHEN timestamp > :now THEN :now ELSE timestamp END,
            row_number() OVER (PARTITION BY user_key ORDER BY timestamp, key),
            winner_key, loser_key, false,
            CASE WHEN timestamp > :now THEN timestamp ELSE 0 END
        FROM old_comparisons
        """,
        now=now,
    )
    op.drop_table("old_comparisons")


def _create_log(name: str, **said: type[sa.BigInteger | sa.Boolean]) -> None:
    op.create_table(
        name,
        sa.Column("user_key", sa.BigInteger),
        sa.Column("timestamp", sa.Double),
        sa.Column("position", sa.BigInteger),
        *(sa.Column(column, kind(), nullable=False) for column, kind in said.items()),
        sa.Column("origin", sa.Double, nullable=False),
        sa.PrimaryKeyConstraint("user_key", "timestamp", "position", name=f"{name}_in_order"),
        sqlite_with_rowid=False,
    )
    op.execute(f"CREATE INDEX ix_{name}_origin ON {name} (user_key, origin) WHERE origin <> 0")


def _note_each_users_newest_time() -> None:
    op.add_column("users", sa.Column("newest", sa.Double, nullable=False, server_default="0"))
    times = " UNION ALL ".join(
        f"SELECT max(timestamp) AS time FROM {table} WHERE user_key = users.key" for table in TIMED
    )
    op.execute(f"UPDATE users SET newest = (SELECT coalesce(max(time), 0) FROM ({times}) AS times)")
    op.create_index("ix_users_newest", "users", ["newest"])


def _count_rows() -> None:
    """How many rows an earlier fit saw is not known, but it is no more than its changes."""
    for table in ("changes", "fits"):
        op.add_column(table, sa.Column("rows", sa.BigInteger, nullable=False, server_default="0"))
    rows = sum(op.get_bind().scalar(sa.text(f"SELECT count(*) FROM {table}")) for table in TIMED)
    _run(
        'UPDATE changes SET "rows" = :rows WHERE slot = (SELECT min(slot) FROM changes)', rows=rows
    )
    _run(
        'UPDATE fits SET "rows" = CASE WHEN changes < :rows THEN changes ELSE :rows END', rows=rows
    )


def _run(sql: str, **parameters: float) -> None:
    op.get_bind().execute(sa.text(sql), parameters)
