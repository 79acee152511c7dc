"""What a process keeps between reads, and how it learns that this is out of date."""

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


class Reader:
    """Safe to share among threads. Methods may wait for the database."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._popularity = Popularity(database)
        self._updating = threading.Lock()
        self._catalogue = Catalogue()
        self._shelf = ListableItems(self._catalogue, None, [])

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

    def spares(self, reply: bytes, made: Stamp, now: Stamp) -> bool:
        """Whether a settled reply outlasts the changes since it was made. This never waits."""
        shelf = self._shelf
        return (
            shelf.fit is not None
            and (made.fit, made.user) == (now.fit, now.user)
            and shelf.fit.id == now.fit
            and made.catalogue < now.catalogue <= shelf.catalogue.version
            and shelf.catalogue.news.spare(reply, made.catalogue, shelf.fit.recommender.index)
        )

    def shelf(self, fit: LoadedFit | None, catalogue_version: int | None = None) -> ListableItems:
        items, shelf = self.catalogue(catalogue_version), self._shelf
        preferred = fit.recommender.left_out if fit else self._popularity.order()
        if shelf.catalogue is not items or shelf.fit is not fit or shelf.preferred is not preferred:
            shelf = self._shelf = ListableItems(items, fit, preferred)
        return shelf


@cache
def _versions(dialect: str) -> Select[Any, Any, Any, Any]:
    asked = catalogue.outerjoin(users, among(dialect, users.c.id, "ids"))
    return select(ACTIVE_FIT_ID, catalogue.c.version, users.c.id, users.c.version).select_from(
        asked
    )
