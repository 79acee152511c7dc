"""A process's copy of the items, kept current by fetching only what changed."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from sqlalchemy import Connection, select

from mallows.arrays import Bools
from mallows_service.errors import NotFoundError
from mallows_service.schemas.lists import Filters
from mallows_service.storage import tables


class Entry(NamedTuple):
    item: str
    title: str | None
    tags: list[str]
    hidden: bool
    attributes: dict[str, Any]
    words: str
    """The title and the id as a search compares them."""


class Catalogue:
    """The items at one version, the oldest first. Masks follow that order. It never changes."""

    def __init__(self, version: int = 0, by_key: dict[int, Entry] | None = None) -> None:
        self.version = version
        self._by_key = by_key or {}
        self.entries = list(self._by_key.values())
        self.ids = [entry.item for entry in self.entries]
        self.position = dict(zip(self.ids, range(len(self.ids)), strict=True))
        self.visible: Bools = ~np.array([entry.hidden for entry in self.entries], np.bool_)

    def updated(self, connection: Connection) -> "Catalogue":
        """The catalogue as this transaction sees it."""
        version, last_removal = connection.execute(select(tables.catalogue)).one()
        if version == self.version:
            return self
        if version < self.version:  # the database was restored from a backup
            return Catalogue().updated(connection)
        items, by_key = tables.items.c, dict(self._by_key)
        if by_key and last_removal > self.version:
            for key in by_key.keys() - set(connection.scalars(select(items["key"]))):
                del by_key[key]
        columns = items["key", "id", "title", "tags", "hidden", "attributes"]
        changed = select(*columns).where(items.version > self.version).order_by(items["key"])
        for key, item, title, tags, hidden, attributes in connection.execute(changed):
            words = fold(f" {title or ''} \n {item} ")
            by_key[key] = Entry(item, title, tags, hidden, attributes, words)
        return Catalogue(version, by_key)

    def find(self, item: str, hidden_too: bool = True) -> Entry:
        position = self.position.get(item)
        if position is None or not (hidden_too or self.visible[position]):
            raise NotFoundError(f"there is no item {item!r}")
        return self.entries[position]

    def mask(self, ids: Iterable[str | int]) -> Bools:
        """Mark these items, ignoring any that do not exist."""
        marked = np.zeros(len(self.ids), np.bool_)
        marked[[self.position[item] for item in ids if item in self.position]] = True
        return marked

    def tagged(self, tags: Iterable[str]) -> Bools:
        """Mark the items that have all of these tags."""
        distinct = set(tags)
        held = np.zeros(len(self.ids), np.int32)
        for tag in distinct:
            held[self._with_tag.get(tag, [])] += 1
        return np.equal(held, len(distinct))

    def allowed(self, filters: Filters) -> Bools:
        """Mark the items that a list may show."""
        allowed = self.visible
        if filters.tag:
            allowed = allowed & self.tagged(filters.tag)
        if filters.item:
            allowed = allowed & self.mask(filters.item)
        if filters.exclude:
            allowed = allowed & ~self.mask(filters.exclude)
        return allowed

    def search(self, query: str, among: Bools) -> list[Entry]:
        """The marked items whose title or id holds every word of the query, the closest first."""
        found = [self.entries[position] for position in np.flatnonzero(among).tolist()]
        words = fold(query).split()
        for word in set(words):
            found = [entry for entry in found if word in entry.words]
        if words:
            start = " " + " ".join(words)
            found.sort(
                key=lambda entry: (
                    entry.item != query,
                    not entry.words.startswith(start),
                    start not in entry.words,
                    len(entry.words),
                )
            )
        return found

    @cached_property
    def _with_tag(self) -> dict[str, Any]:
        positions = defaultdict(list)
        for position, entry in enumerate(self.entries):
            for tag in entry.tags:
                positions[tag].append(position)
        return {tag: np.array(found) for tag, found in positions.items()}


def fold(text: str) -> str:
    """Without case or accents."""
    if text.isascii():
        return text.lower()
    letters = unicodedata.normalize("NFKD", text.casefold())
    return "".join(letter for letter in letters if not unicodedata.combining(letter))
