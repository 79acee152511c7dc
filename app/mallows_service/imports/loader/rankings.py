"""Rankings, staged as one row for each known place, whichever shape the file has."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from mallows_service.imports.reader.reading import Batch
from mallows_service.imports.report import ReportDraft, shown
from mallows_service.schemas.kinds import RANKINGS
from mallows_service.schemas.limits import MAX_RANKING_LENGTH
from mallows_service.schemas.statements import flattened
from mallows_service.storage.rows import Rows, ends_run, run_numbers, run_starts, sorted_by
from mallows_service.storage.writing.numbering import PLACE, Numbering

STAGED = np.dtype([*PLACE.descr, ("whole", bool)])
"""`whole` marks the places of a ranking that came in one row of the file."""


def number_places(batch: Batch, numbering: Numbering, draft: ReportDraft) -> Rows:
    cells = batch.columns
    if "rank" in cells:
        places = {**cells, "place": cells["rank"], "line": batch.lines}
        return numbering.filled(STAGED, places, len(batch.lines))
    tops = cells.get("top") or [None] * len(batch.lines)
    lists: list[list[Any]] = [
        ranking if _is_usable(ranking, top, line, draft) else []
        for ranking, top, line in zip(cells["items"], tops, batch.lines, strict=True)
    ]
    ranked = numbering.rows(RANKINGS, {**cells, "items": lists}, batch.lines)
    rows = np.ones(len(ranked), STAGED)
    rows[list(PLACE.names or ())] = ranked
    return rows


def whole_rankings(
    rows: Rows, users: Sequence[str], items: Sequence[str], draft: ReportDraft
) -> Rows:
    """The places of each sound ranking together. A user's rows of single ranks make up one."""
    single = sorted_by(rows[~rows["whole"]], "user_key", "timestamp", "line")
    ends = ends_run(single, "user_key")
    newest = single[ends].take(run_numbers(ends))
    single["top"], single["timestamp"] = newest["top"], newest["timestamp"]
    single = sorted_by(single, "user_key", "item_key", "place", "line")
    kept = ends_run(single, "user_key", "item_key", "place")
    draft.of("rankings").repeated += int((~kept).sum())
    single = _without_clashes(single[kept], ["user_key"], users, items, draft)
    whole = _without_clashes(rows[rows["whole"]], ["user_key", "line"], users, items, draft)
    return np.concatenate((whole, _placed(single)))


def rows_of_file(places: Rows) -> Rows:
    """How many rows of the file each ranking took."""
    ends = np.flatnonzero(ends_run(places, "user_key", "line"))
    return np.where(places["whole"][ends], 1, np.diff(ends, prepend=-1))


def _without_clashes(
    rows: Rows, ranking: list[str], users: Sequence[str], items: Sequence[str], draft: ReportDraft
) -> Rows:
    """Rows that agree in the fields of `ranking` are one, which may hold no item twice."""
    rows = sorted_by(rows, *ranking, "item_key", "line")
    ends = ends_run(rows, *ranking)
    number = run_numbers(ends)
    again = np.flatnonzero(~ends_run(rows, *ranking, "item_key")) + 1
    faulty, first = np.unique(number[again], return_index=True)
    for clash, size in zip(rows[again[first]], np.bincount(number)[faulty].tolist(), strict=True):
        user, item = shown(users[clash["user_key"]]), shown(items[clash["item_key"]])
        cause = f"the ranking of user {user} has {item} twice"
        draft.reject("rankings", int(clash["line"]), cause, 1 if clash["whole"] else size)
    return rows[~np.isin(number, faulty)]


def _placed(rows: Rows) -> Rows:
    """Tied items take a place each, so the ranks 1, 1, 2 are the places 1, 1, 3."""
    rows = sorted_by(rows, "user_key", "place")
    first = run_starts(ends_run(rows, "user_key"))
    ahead = run_starts(ends_run(rows, "user_key", "place")) - first
    unknown = np.where(rows["top"], np.maximum(rows["place"] - 1 - ahead, 0), 0)
    apart = first * 2**32  # so that the running maximum starts anew with each user
    rows["place"] = 1 + ahead + np.maximum.accumulate(unknown + apart) - apart
    rows["line"] = -1
    return rows


def _is_usable(
    ranking: list[str | list[str] | None], top: bool | None, line: int, draft: ReportDraft
) -> bool:
    if not any(ranking):
        cause = "the ranking names no item"
    elif _length(ranking) > MAX_RANKING_LENGTH:
        cause = f"the ranking has over {MAX_RANKING_LENGTH} places"
    elif top is None and None in ranking:
        cause = "null marks an unknown rank, so it needs top=true"
    else:
        return True
    draft.reject("rankings", line, cause)
    return False


def _length(ranking: list[str | list[str] | None]) -> int:
    has_ties = list in map(type, ranking)
    return len(list(flattened(ranking))) if has_ties else len(ranking)
