"""What a process keeps of the store between reads, and how it learns that this is out of date."""

import math
import threading
from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

from sqlalchemy import Select, func, select

from mallows.data.statements import Statements
from mallows_service.fits.loading import LoadedFit, load_fit
from mallows_service.serving.catalogue import Catalogue
from mallows_service.serving.listable_items import ListableItems
from mallows_service.serving.trends import RECENT_ROWS, Pace
from mallows_service.storage.counts import total_changes
from mallows_service.storage.database import Database
from mallows_service.storage.reading import read_recent, read_user
from mallows_service.storage.sql import among, listed, run
from mallows_service.storage.tables import ACTIVE_FIT_ID, catalogue, changes, users


class Stamp(NamedTuple):
    """The versions of all that an answer depends on."""

    fit: int | None
    catalogue: int
    changes: int
    user: int | None


class StoreView:
    """Safe to share among threads. Methods may wait for the database."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._updating, self._renewing = threading.Lock(), threading.Lock()
        self._catalogue = Catalogue()
        self._listable = ListableItems(self._catalogue, None)
        self._changes: int | None = None  # of the store, when the recent rows were read
        self._pace = Pace()

    def stamps(self, ids: Sequence[str | None]) -> list[Stamp]:
        """The present stamp of each of these users, from one query."""
        with self._database.query() as connection:
            rows = run(connection, _versions(connection.dialect.name), ids=listed(ids)).fetchall()
        fit, version, total = rows[0][:3]
        versions = {row[3]: row[4] for row in rows}
        return [Stamp(fit, version, int(total or 0), versions.get(user)) for user in ids]

    def statements(self, user: str) -> Statements:
        with self._database.query() as connection:
            return read_user(connection, user)

    def catalogue(self, version: int | None = None) -> Catalogue:
        """The catalogue, no older than this version, which by default is the present one."""
        if version != self._catalogue.version:
            with self._updating:
                if version != self._catalogue.version:  # unless another thread just fetched it
                    with self._database.read() as connection:
                        self._catalogue = self._catalogue.updated(connection)
        return self._catalogue

    def at_hand(self, fit: LoadedFit | None, stamp: Stamp) -> ListableItems | None:
        """What `listable` would give, if that takes no work. This never waits."""
        listable, catalogue = self._listable, self._catalogue
        is_current = stamp.catalogue == catalogue.version and listable.is_of(catalogue, fit)
        return listable if is_current and not self._trends_are_due(stamp) else None

    def listable(self, fit: LoadedFit | None, stamp: Stamp | None = None) -> ListableItems:
        """The fit beside the store as it was at the stamp, or later. By default, as it is now."""
        stamp = stamp or self.stamps([None])[0]
        self.catalogue(stamp.catalogue)
        if listable := self.at_hand(fit, stamp):
            return listable
        with self._renewing:
            earlier, total = self._listable, self._changes
            recent = earlier.recent
            if fit is not earlier.fit or self._trends_are_due(stamp):
                self._pace.count_one()  # first, so that others go on with the trends that there are
                recent, total = self._read_recent(fit)
            if recent is not earlier.recent or not earlier.is_of(self._catalogue, fit):
                self._listable = ListableItems(self._catalogue, fit, recent, earlier)
            self._changes = total
            return self._listable

    def stored_fit(self, fit_id: int) -> ListableItems:
        """Any fit beside the present catalogue. It is loaded for this one use."""
        return ListableItems(self.catalogue(), load_fit(self._database, fit_id))

    def _trends_are_due(self, stamp: Stamp) -> bool:
        store_size = stamp.changes + self._catalogue.extent.size
        return stamp.changes != self._changes and self._pace.allows(store_size)

    def _read_recent(self, fit: LoadedFit | None) -> tuple[Statements, int]:
        after = fit.recommender.newest_time if fit else -math.inf
        with self._database.read() as connection:
            return read_recent(connection, after, RECENT_ROWS), total_changes(connection)


@cache
def _versions(dialect: str) -> Select[*tuple[Any, ...]]:
    asked = catalogue.outerjoin(users, among(dialect, users.c.id, "ids"))
    total = select(func.sum(changes.c["count"])).scalar_subquery()
    columns = ACTIVE_FIT_ID, catalogue.c.version, total, users.c.id, users.c.version
    return select(*columns).select_from(asked)
