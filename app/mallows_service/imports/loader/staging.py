"""A file's rows, checked and grouped by user, before the database hears of them."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np
from pydantic import ValidationError
from sqlalchemy import Table

from mallows.data.kinds import NO_VOTER
from mallows_service.errors import InvalidError
from mallows_service.imports.loader.rankings import number_places, whole_rankings
from mallows_service.imports.loader.spool import Spool, Stash
from mallows_service.imports.reader.reading import Batch
from mallows_service.imports.report import ReportDraft, shown
from mallows_service.schemas.items import NewItem
from mallows_service.schemas.kinds import COMPARISONS, KINDS, RANKINGS, Kind
from mallows_service.schemas.problems import causes_of, summarise
from mallows_service.storage.rows import Rows
from mallows_service.storage.tables import LABELS, items, users
from mallows_service.storage.writing.numbering import Numbering

Progress = Callable[[str, float], None]
"""Hears the stage, and the share of it that is done."""

MAX_REPEATS = 20
"""One user's rows are sorted in memory, so even repeats of them have a limit."""


@dataclass(frozen=True)
class Staged:
    stash: Stash
    catalogue: list[int]
    """Where lists of items' fields are in the stash."""
    parts: list[tuple[Kind, int]]
    """Where the statements are, each part with all of some users' rows of one kind."""
    ids: dict[Table, list[str]]
    """The user, item or type behind each number."""
    used: dict[Table, list[str]]
    """Without those that only skipped rows named."""
    newest: dict[str, float]
    """The time of each user's newest row."""


def stage(
    batches: Iterable[Batch], stash: Stash, draft: ReportDraft, user_limit: int, progress: Progress
) -> Staged:
    numbering = Numbering()
    spools: dict[Kind, Spool] = defaultdict(lambda: Spool(stash))
    catalogue = []
    for batch in batches:
        progress("reading", batch.done)
        if batch.kind == "items":
            catalogue.append(stash.put(_valid_items(batch, draft)))
        elif batch.lines:
            spools[KINDS[batch.kind]].append(_valid_rows(batch, numbering, draft))
    ids = numbering.ids()
    for spool in spools.values():
        _check_sizes(spool, ids[users], user_limit)

    # New users get their keys in the order of their ids, and an index fills fastest in key order.
    ids[users].sort()
    new_number = np.argsort(numbering.of(users, ids[users])).astype(np.int32)
    used = {table: np.zeros(len(names), bool) for table, names in ids.items()}
    newest = np.full(len(ids[users]), -np.inf)
    parts = []
    for kind, spool in spools.items():
        for rows in spool.parts(new_number):
            progress("sorting", rows["user_key"].max() / len(ids[users]))
            if kind is RANKINGS:
                rows = whole_rankings(rows, ids[users], ids[items], draft)
            for name in LABELS.keys() & (rows.dtype.names or ()):
                used[LABELS[name]][rows[name]] = True
            np.maximum.at(newest, rows["user_key"], np.nan_to_num(rows["timestamp"], nan=np.inf))
            if len(rows):
                parts.append((kind, stash.put(rows)))
    draft.require_storable()
    named = {table: list(compress(ids[table], used[table])) for table in ids}
    times = dict(zip(named[users], newest[used[users]].tolist(), strict=True))
    return Staged(stash, catalogue, parts, ids, named, times)


def _valid_rows(batch: Batch, numbering: Numbering, draft: ReportDraft) -> Rows:
    kind = KINDS[batch.kind]
    if kind is RANKINGS:
        return number_places(batch, numbering, draft)
    rows = numbering.rows(kind, batch.columns, batch.lines)
    if kind is not COMPARISONS:
        return rows
    sound = rows["winner_key"] != rows["loser_key"]
    for row in np.flatnonzero(~sound):
        cause = f"{shown(batch.columns['winner'][row])} is both the winner and the loser"
        draft.reject(batch.kind, batch.lines[row], cause)
    return rows.compress(sound)


def _check_sizes(spool: Spool, user_ids: list[str], user_limit: int) -> None:
    for user in np.flatnonzero(spool.rows_of_user() > MAX_REPEATS * user_limit):
        if user_ids[user] != NO_VOTER:
            cause = f"has far more than {user_limit} rows (MALLOWS_MAX_USER_PREFERENCES)"
            raise InvalidError(f"user {shown(user_ids[user])} {cause}")


def _valid_items(batch: Batch, draft: ReportDraft) -> list[dict[str, Any]]:
    """A blank cell leaves the stored value as it is."""
    valid = []
    for line, *cells in zip(batch.lines, *batch.columns.values(), strict=True):
        fields = {name: c for name, c in zip(batch.columns, cells, strict=True) if c is not None}
        try:
            NewItem.model_validate(fields)
            valid.append(fields)
        except ValidationError as error:
            draft.reject("items", line, summarise(causes_of(error.errors())))
    return valid
