"""A process's copy of the items, kept current by fetching only what changed.

Items are changed in place and added at the end, so a change of stock costs the same in a catalogue
of any size. Only a removal makes a new catalogue, in which the positions differ.
"""

import threading
from collections.abc import Iterable, Sequence
from itertools import repeat
from operator import attrgetter
from typing import NamedTuple

import numpy as np
from sqlalchemy import Connection, select

from mallows.data.labels import Label
from mallows.numerics.arrays import Array, Bools, Ints
from mallows.recommend.attributes import Condition
from mallows_service.errors import NotFoundError
from mallows_service.schemas.list_options import Filters
from mallows_service.serving.item_index import Entry, ItemIndex
from mallows_service.serving.search import search, searchable
from mallows_service.storage import tables
from mallows_service.storage.sql import stream


class Reliance(NamedTuple):
    """What a reply took from the catalogue, beside the items' ids, titles and tags."""

    version: int
    shown: Ints
    conditions: tuple[Condition, ...]
    distinct: str | None


class Catalogue:
    """The items, the oldest first. Masks follow that order. Safe to share among threads."""

    def __init__(self) -> None:
        self.version = 0
        self.described_at = 0
        """The version at which an item was last added, or given another title or other tags."""
        self.entries: list[Entry] = []
        self._position: dict[Label, int] = {}
        self._index = ItemIndex(self.entries)
        self._visible: Bools = np.empty(0, np.bool_)
        self._visibility_changed_at = 0
        self._changed_at: Ints = np.empty(0, np.int64)
        self._texts: Array = np.empty(0, object)  # None until a search needs it
        self._lock = threading.Lock()

    def updated(self, connection: Connection) -> "Catalogue":
        """This catalogue or its successor, as the transaction sees it. One caller at a time."""
        version, last_removal = connection.execute(select(tables.catalogue)).one()[:2]
        if version == self.version:
            return self
        if version < self.version:  # the database was restored from a backup
            return Catalogue().updated(connection)
        items = tables.items.c
        columns = items["key", "id", "title", "tags", "hidden", "attributes"]
        rows = connection.execute(select(*columns).where(items.version > self.version))
        changed = sorted(map(Entry._make, rows), key=attrgetter("key"))
        if not self.entries or last_removal <= self.version:
            return self._change(changed, version)
        live = {key for keys in stream(connection, select(items["key"])) for (key,) in keys}
        kept = [entry for entry in self.entries if entry.key in live]
        return Catalogue()._change(kept, version)._change(changed, version)

    def _change(self, changed: Sequence[Entry], version: int) -> "Catalogue":
        with self._lock:
            replaced: dict[int, Entry | None] = {}
            redescribed = []
            for entry in changed:
                at = self._position.get(entry.item, len(self.entries))
                replaced[at] = old = self.entries[at] if at < len(self.entries) else None
                self.entries[at : at + 1] = [entry]  # past the end, this appends
                self._position[entry.item] = at
                if old is None or (old.title, old.tags) != (entry.title, entry.tags):
                    redescribed.append(at)
                elif old.hidden != entry.hidden:
                    self._visibility_changed_at = version
            if (size := len(self.entries)) > len(self._visible):
                self._visible, self._changed_at, self._texts = (
                    np.resize(array, size)
                    for array in (self._visible, self._changed_at, self._texts)
                )
            self._visible[[*replaced]] = [not entry.hidden for entry in changed]
            self._changed_at[[*replaced]] = version
            self._texts[redescribed] = None
            self._index.follow(replaced, version)
            self.described_at = version if redescribed else self.described_at
            self.version = version  # last, so that whoever sees it sees all of the change
        return self

    def locate(self, ids: Iterable[Label]) -> Ints:
        """The position of each item, or -1 if it does not exist."""
        return np.fromiter(map(self._position.get, ids, repeat(-1)), np.int64)

    def find(self, item: Label, hidden_too: bool = True) -> Entry:
        if item not in self._position or not (hidden_too or self.is_visible(item)):
            raise NotFoundError(f"there is no item {item!r}")
        return self.entries[self._position[item]]

    def is_visible(self, item: Label) -> bool:
        return item in self._position and not self.entries[self._position[item]].hidden

    def allowed(self, filters: Filters, without: Iterable[Label] = ()) -> Bools:
        """Mark the items that a list may show."""
        with self._lock:
            allowed = self._visible.copy()
            self._index.passing(filters, allowed)
            if filters.item is not None:
                named = np.zeros_like(allowed)
                named[self._existing(filters.item)] = True
                allowed &= named
            allowed[self._existing([*filters.exclude, *without])] = False
        return allowed

    def families(self, attribute: str | None) -> Ints | None:
        """A code for each item's value of the attribute, or -1."""
        if attribute is None:
            return None
        with self._lock:
            return self._index.families(attribute)

    def search(self, query: str, tags: Iterable[str] = (), hidden_too: bool = True) -> Ints:
        """The positions of the items that have these tags and hold these words, the best first."""
        with self._lock:
            among = self._index.with_all(tags) & (hidden_too | self._visible)
            if query:
                for at in np.flatnonzero(~self._texts.astype(np.bool_)).tolist():
                    self._texts[at] = searchable(*self.entries[at][1:4])
            texts = self._texts.copy()
        return search(query, texts, among, self._position.get(query, -1))

    def reliance(self, version: int, shown: Iterable[Label], filters: Filters | None) -> Reliance:
        conditions = tuple(map(Condition.parse, filters.where if filters else ()))
        return Reliance(version, self.locate(shown), conditions, getattr(filters, "distinct", None))

    def still_gives(self, reliance: Reliance) -> bool:
        """Whether no later change of visibility or attributes bears on it. This never waits."""
        since, shown, conditions, distinct = reliance
        return since == self.version or (
            self._visibility_changed_at <= since
            and self._changed_at[shown].max(initial=0) <= since
            and self._index.is_unchanged(since, conditions, distinct)
        )

    def _existing(self, ids: Iterable[Label]) -> Ints:
        found = self.locate(ids)
        return found[found >= 0]
