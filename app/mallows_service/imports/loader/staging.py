"""A file's rows, checked, sorted and free of repeats, before the database hears of them."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np
from pydantic import ValidationError

from mallows_service.errors import InvalidError
from mallows_service.imports.loader.numbering import ITEM_FIELDS, Numbering
from mallows_service.imports.loader.rankings import newest_rankings, number_places
from mallows_service.imports.loader.spool import Spool, Stash
from mallows_service.imports.loader.statements import newest_statements, number_statements
from mallows_service.imports.reader.reading import Batch
from mallows_service.imports.report import ReportDraft, shown
from mallows_service.schemas.imports import Kind
from mallows_service.schemas.items import NewItem
from mallows_service.schemas.problems import causes_of, summarise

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
    users: list[str]
    items: list[str]
    """The id behind each number."""
    stored_users: list[str]
    stored_items: list[str]
    """Without those that only skipped rows named."""


def stage(
    batches: Iterable[Batch], stash: Stash, draft: ReportDraft, user_limit: int, progress: Progress
) -> Staged:
    users, items = Numbering(), Numbering()
    spools: dict[Kind, Spool] = defaultdict(lambda: Spool(stash))
    catalogue = []
    for batch in batches:
        progress("reading", batch.done)
        if batch.kind == "items":
            catalogue.append(stash.put(_valid_items(batch, draft)))
        elif batch.lines:
            number = number_places if batch.kind == "rankings" else number_statements
            spools[batch.kind].append(number(batch, users, items, draft))

    # New users get their keys in the order of their ids, and an index fills fastest in key order.
    first_seen, item_ids = users.ids(), items.ids()
    user_ids = sorted(first_seen)
    new_number = np.argsort(users.of(user_ids)).astype(np.int32)
    used_users, used_items = np.zeros(len(user_ids), bool), np.zeros(len(item_ids), bool)
    parts = []
    for kind, spool in spools.items():
        for user in np.flatnonzero(spool.rows_of_user() > MAX_REPEATS * user_limit):
            cause = f"has far more than {user_limit} rows (MALLOWS_MAX_USER_PREFERENCES)"
            raise InvalidError(f"user {shown(first_seen[user])} {cause}")
        for rows in spool.parts(new_number):
            progress("sorting", rows["user"].max() / len(user_ids))
            if kind == "rankings":
                rows = newest_rankings(rows, user_ids, item_ids, draft)
            else:
                rows = newest_statements(rows, draft.of(kind))
            used_users[rows["user"]] = True
            for name in set(ITEM_FIELDS).intersection(rows.dtype.names or ()):
                used_items[rows[name]] = True
            if len(rows):
                parts.append((kind, stash.put(rows)))
    draft.require_storable()
    stored = list(compress(user_ids, used_users)), list(compress(item_ids, used_items))
    return Staged(stash, catalogue, parts, user_ids, item_ids, *stored)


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
