"""Computing replies off the event loop, and reusing them while nothing that they read changed."""

import asyncio
from collections import OrderedDict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple, TypeVar

from fastapi import Request, Response
from pydantic import BaseModel

from mallows.data.statements import Statements
from mallows_service.api.batching import Batcher
from mallows_service.serving.active_fit import ActiveFit
from mallows_service.serving.listable_items import ListableItems
from mallows_service.serving.reader import Reader, Stamp
from mallows_service.storage.database import Database

COMPUTING_THREADS = 8
AT_ONCE = 2
"""One reply is computed while another waits for the database. More would only fight for the GIL."""
TURN_SECONDS = 0.05
"""A reply that takes longer goes on beside the others."""
ENTRY_OVERHEAD = 500
"""Bytes that Python spends on a cache entry, beside its key's and its reply's."""

NOTHING = Statements([], [])

Key = tuple[str, bytes, bool]
Reply = TypeVar("Reply", bound=BaseModel)


class Kept(NamedTuple):
    stamp: Stamp
    body: bytes
    is_settled: bool
    """If so, it outlasts most changes to the catalogue."""


class ReplyCache:
    """The most recently used replies, up to a number of bytes. Only the event loop touches it."""

    def __init__(self, capacity: int) -> None:
        self._capacity = capacity
        self._entries: OrderedDict[Key, Kept] = OrderedDict()
        self.size = 0

    def get(self, key: Key) -> Kept | None:
        if (entry := self._entries.get(key)) is not None:
            self._entries.move_to_end(key)
        return entry

    def put(self, key: Key, entry: Kept) -> None:
        self._drop(key)
        self._entries[key] = entry
        self.size += _weight(key, entry.body)
        while self.size > self._capacity:
            self._drop(next(iter(self._entries)))

    def _drop(self, key: Key) -> None:
        if (entry := self._entries.pop(key, None)) is not None:
            self.size -= _weight(key, entry.body)


class Replies:
    """Every read asks the database for a stamp, so a write counts at once in every process."""

    def __init__(self, database: Database, active_fit: ActiveFit) -> None:
        self.reader = Reader(database)
        self.reader.catalogue()  # now, so that the first request need not wait for it
        self.cache = ReplyCache(int(database.settings.cache_mb * 1e6))
        self._active_fit = active_fit
        self._stamps = Batcher(self.reader.stamps, database.settings.lock_timeout)
        self._threads = ThreadPoolExecutor(COMPUTING_THREADS)
        self._turn = asyncio.Semaphore(AT_ONCE)

    async def cached(self, request: Request) -> Response | None:
        """The reply to this very URL, if it still holds. It was validated when first asked."""
        if (entry := self.cache.get(key := _key(request))) is None:
            return None
        if (stamp := await self._stamp(request)) != entry.stamp:
            if not (entry.is_settled and self.reader.spares(entry.body, entry.stamp, stamp)):
                return None
            self.cache.put(key, entry._replace(stamp=stamp))
        return _json(entry.body)

    async def compute(
        self,
        request: Request,
        answer: Callable[[ListableItems, Statements], Reply],
        is_settled: Callable[[Reply], bool] = lambda reply: False,
    ) -> Response:
        """Reply with `answer(shelf, statements)`, which are those of the user in the path."""
        stamp = await self._stamp(request)
        fit = await self._active_fit.get(stamp.fit)

        def work() -> Kept:
            # An erased user has the stamp of an unknown one, so that stamp must never be cached
            # with statements that arrived after it was read.
            said = self.reader.statements(request.path_params["user"]) if stamp.user else NOTHING
            reply = answer(self.reader.shelf(fit, stamp.catalogue), said)
            return Kept(stamp, reply.model_dump_json().encode(), is_settled(reply))

        async with self._turn:
            job = asyncio.get_running_loop().run_in_executor(self._threads, work)
            await asyncio.wait([job], timeout=TURN_SECONDS)
        entry = await job
        if request.method == "GET" and fit is not None and fit.id == stamp.fit:
            self.cache.put(_key(request), entry)
        return _json(entry.body)

    def close(self) -> None:
        self._stamps.close()
        self._threads.shutdown()

    async def _stamp(self, request: Request) -> Stamp:
        if "stamp" not in request.scope:
            request.scope["stamp"] = await self._stamps.ask(request.path_params.get("user"))
        stamp: Stamp = request.scope["stamp"]
        return stamp


def _key(request: Request) -> Key:
    """A key's reply may tell of a hidden item, so it is never given to a token."""
    scope = request.scope
    return scope["path"], scope["query_string"], scope["caller"].is_visitor


def _weight(key: Key, body: bytes) -> int:
    return ENTRY_OVERHEAD + len(key[0]) + len(key[1]) + len(body)


def _json(body: bytes) -> Response:
    return Response(body, media_type="application/json")
