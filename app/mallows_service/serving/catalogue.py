"""A process's copy of the items, kept current by fetching only what changed."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import repeat
from operator import attrgetter, contains
from typing import Any, NamedTuple

import numpy as np
from sqlalchemy import Connection, select

from mallows.data.labels import Label
from mallows.numerics.arrays import Array, Bools, Ints
from mallows_service.errors import NotFoundError
from mallows_service.schemas.lists import Filters
from mallows_service.serving.news import News
from mallows_service.storage import tables
from mallows_service.storage.sql import stream


class Entry(NamedTuple):
    key: int
    item: str
    title: str | None
    tags: list[str]
    hidden: bool
    attributes: dict[str, Any]
    words: str
    """The title and the id as a search compares them."""


@dataclass(frozen=True, eq=False)
class Catalogue:
    """The items at one version, the oldest first. Masks follow that order."""

    version: int = 0
    entries: list[Entry] = field(default_factory=list)
    position: dict[Label, int] = field(default_factory=dict)
    visible: Bools = field(default_factory=lambda: np.empty(0, np.bool_))
    news: News = field(default_factory=News)

    def updated(self, connection: Connection) -> "Catalogue":
        """The catalogue as this transaction sees it."""
        version, last_removal = connection.execute(select(tables.catalogue)).one()
        if version == self.version:
            return self
        if version < self.version:  # the database was restored from a backup
            return Catalogue().updated(connection)
        items, kept, removed = tables.items.c, self, []
        if self.entries and last_removal > self.version:
            live = {key for rows in stream(connection, select(items["key"])) for (key,) in rows}
            removed = [entry.item for entry in self.entries if entry.key not in live]
            kept = Catalogue()._with([entry for entry in self.entries if entry.key in live])
        columns = items["key", "id", "title", "tags", "hidden", "attributes"]
        rows = connection.execute(select(*columns).where(items.version > self.version))
        changed = [Entry._make((*row, fold(f" {row[2] or ''} \n {row[1]} "))) for row in rows]
        news = self.news.after(version, removed, ((e.item, self._may_enter(e)) for e in changed))
        changed.sort(key=attrgetter("key"))
        return replace(kept._with(changed), version=version, news=news)

    def _with(self, changed: list[Entry]) -> "Catalogue":
        entries, position = self.entries.copy(), self.position.copy()
        places = [position.setdefault(entry.item, len(position)) for entry in changed]
        for place, entry in zip(places, changed, strict=True):
            entries[place : place + 1] = [entry]  # past the end, this appends
        visible = np.resize(self.visible, len(entries))
        visible[places] = [not entry.hidden for entry in changed]
        return Catalogue(0, entries, position, visible)

    def _may_enter(self, changed: Entry) -> bool:
        place = self.position.get(changed.item)
        if place is None or not self.visible[place]:
            return not changed.hidden
        return not set(changed.tags) <= set(self.entries[place].tags)

    def locate(self, ids: Iterable[Label]) -> Ints:
        """The position of each item, or -1 if it does not exist."""
        return np.fromiter(map(self.position.get, ids, repeat(-1)), np.int64)

    def find(self, item: Label, hidden_too: bool = True) -> Entry:
        position = self.position.get(item)
        if position is None or not (hidden_too or self.visible[position]):
            raise NotFoundError(f"there is no item {item!r}")
        return self.entries[position]

    def mask(self, ids: Iterable[Label]) -> Bools:
        """Mark these items, ignoring any that do not exist."""
        marked, found = np.zeros(len(self.entries), np.bool_), self.locate(ids)
        marked[found[found >= 0]] = True
        return marked

    def tagged(self, tags: Iterable[str]) -> Bools:
        """Mark the items that have all of these tags."""
        distinct = set(tags)
        held = np.zeros(len(self.entries), np.int32)
        for tag in distinct:
            held[self._with_tag.get(tag, [])] += 1
        return np.equal(held, len(distinct))

    def allowed(self, filters: Filters) -> Bools:
        """Mark the items that a list may show."""
        allowed = self.visible
        if filters.tag:
            allowed = allowed & self.tagged(filters.tag)
        if filters.item is not None:
            allowed = allowed & self.mask(filters.item)
        if filters.exclude:
            allowed = allowed & ~self.mask(filters.exclude)
        return allowed

    def search(self, query: str, among: Bools) -> Ints:
        """The marked items whose title or id holds every word of the query, the closest first."""
        found, words = np.flatnonzero(among), fold(query).split()
        if not words:
            return found
        for word in set(words):
            holds = map(contains, self._words[found].tolist(), repeat(word))
            found = found[np.fromiter(holds, np.bool_)]
        texts, start = self._words[found].tolist(), " " + " ".join(words)
        at = np.fromiter(map(str.find, texts, repeat(start)), np.int64)
        length = np.fromiter(map(len, texts), np.int64)
        return found[np.lexsort((length, at < 0, at != 0, found != self.position.get(query, -1)))]

    @cached_property
    def _words(self) -> Array:
        return np.fromiter(map(attrgetter("words"), self.entries), object)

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
