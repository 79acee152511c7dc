"""Replies, reused for as long as nothing that they were made from has changed."""

from typing import NamedTuple

from cachetools import LRUCache

from mallows_service.serving.catalogue import Reliance
from mallows_service.serving.listable_items import ListableItems

OVERHEAD = 900
"""Bytes that Python spends on an entry, beside its URL's and its body's."""


class Key(NamedTuple):
    path: str
    query: bytes
    for_token: bool
    """A key's reply may tell of a hidden item, so it is never given to a token."""


class CachedReply(NamedTuple):
    body: bytes
    user_version: int | None
    edition: int | None
    """Of the listable items that answered; None if a fit other than the active one did."""
    reliance: Reliance

    def holds_for(self, listable: ListableItems) -> bool:
        return self.edition == listable.edition and listable.catalogue.still_gives(self.reliance)


class ReplyCache:
    """The most recently used replies, up to a number of bytes. It is for one thread."""

    def __init__(self, capacity: int) -> None:
        self._sized: LRUCache[Key, tuple[int, CachedReply]] = LRUCache(capacity, lambda e: e[0])

    def get(self, key: Key) -> CachedReply | None:
        entry = self._sized.get(key)
        return entry[1] if entry else None

    def put(self, key: Key, reply: CachedReply) -> None:
        size = OVERHEAD + len(key.path) + 2 * len(key.query) + len(reply.body)
        size += reply.reliance.shown.nbytes + getattr(reply.reliance.rivals, "nbytes", 0)
        if size <= self._sized.maxsize:
            self._sized[key] = size, reply

    @property
    def size(self) -> float:
        return self._sized.currsize
