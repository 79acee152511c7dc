"""Choose the statements to hold out. A split marks rows of each of the statements' kinds."""

from typing import Literal

import numpy as np

from mallows.data.kinds import item_columns
from mallows.data.statements import Statements
from mallows.errors import DataError
from mallows.numerics.arrays import Bools, Floats, Ints

SplitName = Literal["future", "random", "time"]

DEFAULT_SHARE: dict[SplitName, float] = {"future": 0.1, "random": 0.2, "time": 0.2}
FEWEST_TIMES = 10
"""With fewer different times, they tell when files were imported, and not when people spoke."""


def usual_split(statements: Statements, share: float | None) -> SplitName:
    """`future` if about that share lies past a cut in time, and users appear on both sides."""
    share = share or DEFAULT_SHARE["future"]
    users, times = _column(statements, "user"), _column(statements, "time")
    if len(np.unique(times)) < FEWEST_TIMES:
        return "random"
    later = times >= _cut(times, share)
    returning = np.isin(users[later], users[~later]).any()
    return "future" if returning and later.mean() <= 3 * share else "random"


def hold_out(
    statements: Statements, how: SplitName, share: float, rng: np.random.Generator
) -> list[Bools]:
    """A share of the rows: the newest of all, at random, or each user's newest.

    A split in time never parts rows of equal time, such as a basket.
    """
    users, times = _column(statements, "user"), _column(statements, "time")
    if how == "random":
        held = rng.random(len(users)) < share
    else:
        held = times >= _cut(times, share) if how == "future" else _newest(users, times, share)
        if held.all():
            raise DataError(f"the split {how!r} needs timestamps, and too few of these differ")
    if how != "future":
        held = held[_last_on_the_same_subject(statements, how == "random")]
    return np.split(held, np.cumsum([len(rows.user) for rows in statements.kinds])[:-1])


def _column(statements: Statements, name: str) -> Floats:
    return np.concatenate([getattr(rows, name) for rows in statements.kinds])


def _cut(times: Floats, share: float) -> float:
    return float(np.quantile(times, 1 - share, method="higher"))


def _newest(users: Floats, times: Floats, share: float) -> Bools:
    moments, moment, sizes = np.unique(
        np.rec.fromarrays((users, -times)), return_inverse=True, return_counts=True
    )
    owner, before = moments["f0"], np.cumsum(sizes) - sizes
    if len(moments) == len(np.unique(owner)):
        raise DataError("the split 'time' needs timestamps, but no user's data differ in time")
    newer = before - before[np.searchsorted(owner, owner)]
    held: Bools = newer + sizes / 2 < share * np.bincount(owner, sizes)[owner]
    return held[moment]


def _last_on_the_same_subject(statements: Statements, events_too: bool) -> Ints:
    """All that a user said about one item, or one pair, goes to the side of its last row."""
    n, keys = np.int64(len(statements.items)), []
    for rows in statements.kinds:
        items = np.stack(item_columns(rows))
        # The key can wrap round in a vast store, which would only tie a few more rows together.
        key = (rows.user * n + items.min(axis=0)) * n + items.max(axis=0)
        if rows is statements.comparisons:  # each vote with no voter is another person's
            key[statements.voterless] = -1
        if rows is statements.events and not events_too:
            key[:] = -1
        keys.append(key)
    key, row = np.concatenate(keys), np.arange(sum(map(len, keys)))
    subjects = np.unique(np.where(key == -1, -1 - row, key), return_inverse=True)[1]
    last = np.zeros(len(row), np.int64)
    np.maximum.at(last, subjects, row)
    return last[subjects]
