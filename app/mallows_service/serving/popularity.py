"""The order of lists before the first fit: the items that most users spoke well of."""

import math
import threading
import time
from collections import Counter

import numpy as np
from sqlalchemy import Connection, func, select

from mallows.data.liking import liking_threshold
from mallows_service.storage.database import Database
from mallows_service.storage.rules import total_changes
from mallows_service.storage.tables import comparisons, items, ranked_items, ratings

SAMPLE = 10_000
QUICK_SECONDS = 0.25
REST = 20
"""A count that is not quick stands for this many times as long as it took."""


class Popularity:
    """Recounts when statements have changed, as often as the size of the store allows."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._counting = threading.Lock()
        self._order: list[str] = []
        self._changes = -1
        self._stands_until = -math.inf

    def order(self) -> list[str]:
        """The ids of liked items, the most liked first."""
        was_slow = self._stands_until > -math.inf  # then only the one who recounts waits
        if time.monotonic() >= self._stands_until and self._counting.acquire(not was_slow):
            try:
                with self._database.read() as connection:
                    self._recount(connection)
            finally:
                self._counting.release()
        return self._order

    def _recount(self, connection: Connection) -> None:
        changes, start = total_changes(connection), time.monotonic()
        if changes != self._changes and start >= self._stands_until:
            self._order, self._changes = _most_liked(connection), changes
            took = time.monotonic() - start
            self._stands_until = start + REST * took if took > QUICK_SECONDS else -math.inf


def _most_liked(connection: Connection) -> list[str]:
    """A rating in the upper half counts 1, as does a win, and place k in a list counts 1/k."""
    sample = select(ratings.c.rating).order_by(*ratings.primary_key).limit(SAMPLE)
    threshold = liking_threshold(np.array(connection.scalars(sample).all() or [0.0]))
    likes: Counter[str] = Counter()
    for key, worth, conditions in (
        (ratings.c.item_key, func.count(), [ratings.c.rating >= threshold]),
        (comparisons.c.winner_key, func.count(), []),
        (ranked_items.c.item_key, func.sum(1.0 / ranked_items.c.place), []),
    ):
        sums = select(key.label("key"), worth.label("worth")).where(*conditions).group_by(key)
        found = sums.subquery()
        named = select(items.c.id, found.c.worth).join(found, found.c["key"] == items.c["key"])
        likes.update({item: round(1e6 * float(total)) for item, total in connection.execute(named)})
    return sorted(likes, key=lambda item: (-likes[item], item))
