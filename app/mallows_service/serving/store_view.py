"""What a process keeps of the store between reads, and how it learns that this is out of date."""

import threading
from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

from sqlalchemy import Select, select

from mallows.data.statements import Statements
from mallows_service.fits.loading import LoadedFit
from mallows_service.serving.catalogue import Catalogue
from mallows_service.serving.listable_items import ListableItems
from mallows_service.serving.popularity import Popularity
from mallows_service.storage.database import Database
from mallows_service.storage.reading import read_user
from mallows_service.storage.sql import among, listed, run
from mallows_service.storage.tables import ACTIVE_FIT_ID, catalogue, users


class Stamp(NamedTuple):
    """The versions of all that an answer from a fit depends on."""

    fit: int | None
    catalogue: int
    user: int | None


class StoreView:
    """Safe to share among threads. Methods may wait for the database."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._popularity = Popularity(database)
        self._updating = threading.Lock()
        self._catalogue = Catalogue()
        self._listable = ListableItems(self._catalogue, None, [])

    def stamps(self, ids: Sequence[str | None]) -> list[Stamp]:
        """The present stamp of each of these users, from one query."""
        with self._database.query() as connection:
            rows = run(connection, _versions(connection.dialect.name), ids=listed(ids)).fetchall()
        fit, version = rows[0][:2]
        versions = {row[2]: row[3] for row in rows}
        return [Stamp(fit, version, versions.get(user)) for user in ids]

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
        return listable if is_current and fit else None

    def listable(self, fit: LoadedFit | None, stamp: Stamp | None = None) -> ListableItems:
        """The fit beside the store as it was at the stamp, or later. By default, as it is now."""
        stamp = stamp or self.stamps([None])[0]
        self.catalogue(stamp.catalogue)
        if listable := self.at_hand(fit, stamp):
            return listable
        preferred = fit.recommender.left_out if fit else self._popularity.order()
        with self._updating:
            listable = self._listable
            if not listable.is_of(self._catalogue, fit) or listable.preferred is not preferred:
                self._listable = ListableItems(self._catalogue, fit, preferred)
            return self._listable


@cache
def _versions(dialect: str) -> Select[Any, Any, Any, Any]:
    asked = catalogue.outerjoin(users, among(dialect, users.c.id, "ids"))
    return select(ACTIVE_FIT_ID, catalogue.c.version, users.c.id, users.c.version).select_from(
        asked
    )
