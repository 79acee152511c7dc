"""Rankings, staged as one row for each known place, whichever shape the file has."""

from collections.abc import Sequence

import numpy as np
from sqlalchemy import Connection, delete

from mallows_service.imports.loader.bulk import append_rows
from mallows_service.imports.loader.numbering import Numbering
from mallows_service.imports.loader.spool import Rows, ends_run, sorted_by, table_of
from mallows_service.imports.reader.reading import Batch
from mallows_service.imports.report import ReportDraft, shown
from mallows_service.schemas.imports import Counts
from mallows_service.schemas.limits import MAX_RANKING_LENGTH
from mallows_service.storage.rankings import stored_rankings
from mallows_service.storage.sql import among, listed
from mallows_service.storage.tables import ranked_items, rankings

HEAD, PLACE = ["user_key", "top", "timestamp"], ["user_key", "item_key", "place"]


def number_places(batch: Batch, users: Numbering, items: Numbering, draft: ReportDraft) -> Rows:
    """`whole` marks the places of a ranking that came in one row; `counted`, one for each row."""
    cells, size = batch.columns, len(batch.lines)
    tops = cells.get("top") or [None] * size
    if whole := "rank" not in cells:
        lists: list[list[str | None]] = [
            ranking if _is_usable(ranking, top, line, draft) else []
            for ranking, top, line in zip(cells["items"], tops, batch.lines, strict=True)
        ]
        row = np.repeat(np.arange(size), [len(one) - one.count(None) for one in lists])
        ids = [item for one in lists for item in one if item is not None]
        places = [p for one in lists for p, item in enumerate(one, 1) if item is not None]
    else:
        for line in (n for n, rank in zip(batch.lines, cells["rank"], strict=True) if not rank):
            draft.reject("rankings", line, "the rank is missing")
        row = np.flatnonzero(cells["rank"])
        ids, places = [cells["item"][i] for i in row.tolist()], list(filter(None, cells["rank"]))
    return table_of(
        user=users.of(cells["user"])[row],
        item=items.of(ids),
        place=np.array(places, np.int32),
        top=np.array(tops, bool)[row],
        timestamp=np.array(cells.get("timestamp") or np.full(size, np.nan))[row],
        line=np.array(batch.lines, np.int64)[row],
        whole=np.full(len(row), whole),
        counted=np.diff(row, prepend=-1) > 0,
    )


def newest_rankings(
    rows: Rows, users: Sequence[str], items: Sequence[str], draft: ReportDraft
) -> Rows:
    """Each user's one ranking in order of place, every row with the ranking's `top` and time."""
    before = int(rows["counted"].sum())
    rows = sorted_by(rows, "user", "timestamp", "line")
    ends = np.flatnonzero(ends_run(rows, "user"))
    newest = rows.take(np.repeat(ends, np.diff(ends, prepend=-1)))
    rows["top"], rows["timestamp"] = newest["top"], newest["timestamp"]
    rows = rows[(rows["line"] == newest["line"]) | ~(rows["whole"] | newest["whole"])]
    rows = sorted_by(rows, "user", "item", "place", "line")
    rows = rows[ends_run(rows, "user", "item", "place")]
    draft.of("rankings").repeated += before - int(rows["counted"].sum())

    for field in ("item", "place"):
        rows = sorted_by(rows, "user", field, "line")
        clashes = rows[np.flatnonzero(~ends_run(rows, "user", field)) + 1]
        weights = np.bincount(rows["user"], rows["counted"])
        for clash in clashes[np.unique(clashes["user"], return_index=True)[1]]:
            what = shown(items[clash["item"]]) if field == "item" else f"the rank {clash['place']}"
            cause = f"the ranking of user {shown(users[clash['user']])} has {what} twice"
            draft.reject("rankings", int(clash["line"]), cause, int(weights[clash["user"]]))
        rows = rows[~np.isin(rows["user"], clashes["user"])]

    in_order = np.arange(len(rows)) - np.searchsorted(rows["user"], rows["user"]) + 1
    rows["place"] = np.where(rows["top"], rows["place"], in_order)
    return rows


def merge_rankings(connection: Connection, rows: Rows, now: float, counts: Counts) -> None:
    ends = np.flatnonzero(ends_run(rows, "user_key"))
    starts = np.concatenate([[0], ends[:-1] + 1])
    heads = rows[ends]
    stored = stored_rankings(connection, heads["user_key"].tolist())
    known = np.isin(heads["user_key"], list(stored))
    changed = ~known
    for i in np.flatnonzero(known).tolist():
        key, top, time = heads[HEAD][i].tolist()
        was_top, was_time, was_places = stored[key]
        places = dict(rows[["item_key", "place"]][starts[i] : ends[i] + 1].tolist())
        differs = (top, places) != (was_top, was_places) or time > was_time
        changed[i] = differs and (now if np.isnan(time) else time) >= was_time

    replaced = {"keys": listed(heads["user_key"][known & changed].tolist())}
    for table in (rankings, ranked_items):
        theirs = among(connection.dialect.name, table.c.user_key, "keys")
        connection.execute(delete(table).where(theirs), replaced)
    heads["timestamp"][np.isnan(heads["timestamp"])] = now
    append_rows(connection, rankings, heads[changed][HEAD])
    places_to_store = rows[np.repeat(changed, ends + 1 - starts)]
    append_rows(connection, ranked_items, sorted_by(places_to_store, *PLACE[:2])[PLACE])

    weights = np.add.reduceat(rows["counted"].astype(np.int64), starts)
    counts.stored += int(weights[~known].sum())
    counts.replaced += int(weights[known & changed].sum())
    counts.unchanged += int(weights[~changed].sum())


def _is_usable(ranking: list[str | None], top: bool | None, line: int, draft: ReportDraft) -> bool:
    if not any(ranking):
        cause = "the ranking names no item"
    elif len(ranking) > MAX_RANKING_LENGTH:
        cause = f"the ranking has over {MAX_RANKING_LENGTH} places"
    elif top is None and None in ranking:
        cause = "null marks an unknown rank, so it needs top=true"
    else:
        return True
    draft.reject("rankings", line, cause)
    return False
