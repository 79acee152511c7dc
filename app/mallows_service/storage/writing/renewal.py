"""Which repeated votes become the newest again.

A repeat is no second vote. But where newer statements overrule older ones, someone who says "a
over b", then "b over a", and then "a over b" again must be left with a over b.
"""

import math

import numpy as np
from sqlalchemy import Connection, func, select

from mallows_service.storage.rows import Indexes, Mask, Rows
from mallows_service.storage.sql import among, listed
from mallows_service.storage.tables import rankings, ratings
from mallows_service.storage.writing.outcomes import Occasion

Age = tuple[float, float]
"""The time and the position. The greater is the newer."""

NEVER: Age = (-math.inf, -math.inf)
VOTE = ("user_key", "winner_key", "loser_key", "tie")


def to_renew(
    connection: Connection, said: Rows, stored: Rows, partners: Indexes, occasion: Occasion
) -> Mask:
    """Which of these rows, in order of time, repeat a stored vote that may have been overruled.

    That takes a newer loss of its winner and a newer win of its loser; later rows of the same
    write are entitled to overrule it. In a request, a newer rating or ranking is enough.
    """
    renewed = np.zeros(len(said), bool)
    if not (repeats := partners >= 0).any():
        return renewed
    untimed = np.isnan(said["timestamp"])
    assessed = _last_assessed(connection, said[repeats & untimed]) if occasion.live else {}
    theirs = np.flatnonzero(np.isin(stored["user_key"], said["user_key"]))
    if not assessed and np.array_equal(partners, theirs):  # all of it again, in the same order
        return renewed

    ages = stored[["timestamp", "position"]].tolist()
    stored_votes, votes = stored[list(VOTE)].tolist(), said[list(VOTE)].tolist()
    times = np.fmin(said["timestamp"], occasion.now).tolist()
    others = np.setdiff1d(theirs, partners).tolist()
    history = [(ages[at][0], -1, at) for at in others]
    history += zip(times, range(len(said)), partners.tolist(), strict=True)

    last_win: dict[tuple[int, int], Age] = {}
    last_loss: dict[tuple[int, int], Age] = {}
    for time, row, partner in sorted(history):
        user, won, lost, tie = votes[row] if row >= 0 else stored_votes[partner]
        if tie:
            continue
        winner, loser = (user, won), (user, lost)
        age = ages[partner] if partner >= 0 else (time, math.inf)
        if row >= 0 and partner >= 0 and (time == age[0] or untimed[row]):
            at_risk = age < min(last_loss.get(winner, NEVER), last_win.get(loser, NEVER))
            if at_risk or age[0] < min(time, assessed.get(user, -math.inf)):
                renewed[row], age = True, (time, math.inf)
        last_win[winner] = max(age, last_win.get(winner, NEVER))
        last_loss[loser] = max(age, last_loss.get(loser, NEVER))
    return renewed


def _last_assessed(connection: Connection, rows: Rows) -> dict[int, float]:
    """The time of the newest rating or ranking of each user of these rows."""
    last: dict[int, float] = {}
    keys = {"keys": listed(np.unique(rows["user_key"]).tolist())}
    for table in (ratings, rankings) if len(rows) else ():
        theirs = among(connection.dialect.name, table.c.user_key, "keys")
        query = select(table.c.user_key, func.max(table.c.timestamp)).where(theirs)
        for user, time in connection.execute(query.group_by(table.c.user_key), keys):
            last[user] = max(time, last.get(user, time))
    return last
