"""The one transaction of an import, by the rules that every writer follows."""

import time
from contextlib import suppress

import numpy as np
from sqlalchemy import Connection

from mallows_service.errors import UnavailableError
from mallows_service.imports.loader.numbering import Keys, keys_by_number
from mallows_service.imports.loader.rankings import merge_rankings
from mallows_service.imports.loader.staging import Progress, Staged
from mallows_service.imports.loader.statements import merge_statements
from mallows_service.imports.report import ReportDraft
from mallows_service.schemas.items import NewItem
from mallows_service.storage import rules
from mallows_service.storage.database import Database
from mallows_service.storage.items import store_items
from mallows_service.storage.tables import comparisons, ranked_items, ratings

TABLES = {"ratings": ratings, "comparisons": comparisons, "rankings": ranked_items}

# Postgres plans by statistics from before the import. If the tables were small then, it scans them
# whole for each part, and the import takes quadratic time.
_PLAN_FOR_GROWING_TABLES = "SET LOCAL enable_seqscan = off"
_RENEW_STATISTICS = f"ANALYZE (SKIP_LOCKED) users, items, {', '.join(map(str, TABLES.values()))}"
MANY_ROWS = 10_000


def merge(database: Database, staged: Staged, draft: ReportDraft, progress: Progress) -> None:
    with database.write() as connection:
        if not database.is_sqlite:
            connection.exec_driver_sql(_PLAN_FOR_GROWING_TABLES)
        now = time.time()
        users = rules.touch_users(connection, staged.stored_users)
        _merge_catalogue(connection, staged, draft)
        items = rules.ensure_items(connection, staged.stored_items)
        keys = Keys(keys_by_number(staged.users, users), keys_by_number(staged.items, items))
        for done, (kind, offset) in enumerate(staged.parts):
            progress("storing", done / len(staged.parts))
            rows = keys.applied_to(staged.stash.get(offset))
            if kind == "rankings":
                merge_rankings(connection, rows, now, draft.of(kind))
            else:
                merge_statements(connection, TABLES[kind], rows, now, draft.of(kind))
            theirs = np.unique(rows["user_key"]).tolist()
            limit = database.settings.max_user_preferences
            rules.check_user_limit(connection, TABLES[kind], theirs, limit)

        written = {kind: c.stored + c.replaced for kind, c in draft.report().kinds.items()}
        rules.count_changes(connection, sum(written.values()) - written.get("items", 0))
        if not any(written.values()):
            connection.rollback()  # not even a version moves, so cached lists stay good
    if not database.is_sqlite and sum(written.values()) >= MANY_ROWS:
        # So that requests stop using such plans too. The import is stored whatever comes of this.
        with suppress(UnavailableError), database.write() as connection:
            connection.exec_driver_sql(_RENEW_STATISTICS)


def _merge_catalogue(connection: Connection, staged: Staged, draft: ReportDraft) -> None:
    for offset in staged.catalogue:
        items = [NewItem.model_validate(fields) for fields in staged.stash.get(offset)]
        created, changed = store_items(connection, items)
        different = len({item.item for item in items})
        counts = draft.of("items")
        counts.stored += created
        counts.replaced += changed
        counts.unchanged += different - created - changed
        counts.repeated += len(items) - different
