"""Computing replies off the event loop, unless the cache has them."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from fastapi import Request, Response
from pydantic_core import to_json

from mallows.data.statements import Statements
from mallows_service.api.auth import Caller
from mallows_service.api.batching import Batcher
from mallows_service.errors import InvalidError
from mallows_service.fits.loading import LoadedFit
from mallows_service.schemas.limits import MAX_TOKEN_OFFSET
from mallows_service.schemas.list_options import Filters
from mallows_service.schemas.lists import Answer
from mallows_service.serving.active_fit import ActiveFit
from mallows_service.serving.listable_items import ListableItems
from mallows_service.serving.recommendations import WithRivals
from mallows_service.serving.reply_cache import CachedReply, Key, ReplyCache
from mallows_service.serving.store_view import Stamp, StoreView
from mallows_service.storage.database import Database

COMPUTING_THREADS = 8
AT_ONCE = 2
"""One reply is computed while another waits for the database. More would only fight for the GIL."""
TURN_SECONDS = 0.05
"""A reply that takes longer goes on beside the others."""

NOTHING = Statements([], [])

Result = TypeVar("Result")


class Replies:
    """Every read asks the database for a stamp, so a write counts at once in every process."""

    def __init__(self, database: Database, active_fit: ActiveFit) -> None:
        self.view = StoreView(database)
        self.view.listable(active_fit.current)  # now, so that the first request need not wait
        self.cache = ReplyCache(int(database.settings.cache_mb * 1e6))
        self._active_fit = active_fit
        self._stamps = Batcher(self.view.stamps, database.settings.lock_timeout)
        self._threads = ThreadPoolExecutor(COMPUTING_THREADS)
        self._turn = asyncio.Semaphore(AT_ONCE)
        self._catching_up = asyncio.Lock()

    async def cached(self, request: Request) -> Response | None:
        """The reply to this very URL, if it still holds. It was validated when first asked."""
        if (reply := self.cache.get(_key(request))) is None:
            return None
        stamp = await self._stamp(request)
        if stamp.user != reply.user_version:
            return None
        fit = await self._active_fit.get(stamp.fit)
        listable = self.view.at_hand(fit, stamp) or await self._catch_up(fit, stamp)
        return _json(reply.body) if reply.holds_for(listable) else None

    async def compute(
        self,
        request: Request,
        answer: Callable[[ListableItems, Statements], Answer | WithRivals],
        filters: Filters | None = None,
    ) -> Response:
        """Reply with `answer(listable, statements)`, which are those of the user in the path."""
        if filters:
            _check_page(request.scope["caller"], filters)
        stamp = await self._stamp(request)
        fit = await self._active_fit.get(stamp.fit)

        def work() -> CachedReply:
            # An erased user has the stamp of an unknown one, so that stamp must never be cached
            # with statements that arrived after it was read.
            said = self.view.statements(request.path_params["user"]) if stamp.user else NOTHING
            listable = self.view.listable(fit, stamp)
            version, found = listable.catalogue.version, answer(listable, said)
            reply, rivals = found if isinstance(found, WithRivals) else (found, None)
            shown = (entry.item for entry in reply.described())
            reliance = listable.catalogue.reliance(version, shown, filters)._replace(rivals=rivals)
            edition = listable.edition if reply.fit == listable.fit_id else None
            return CachedReply(to_json(reply), stamp.user, edition, reliance)

        reply = await self._in_turn(work)
        if request.method == "GET" and reply.edition is not None:
            self.cache.put(_key(request), reply)
        return _json(reply.body)

    def close(self) -> None:
        self._stamps.close()
        self._threads.shutdown()

    async def _catch_up(self, fit: LoadedFit | None, stamp: Stamp) -> ListableItems:
        """Of the requests that learn of a change together, only the first goes to a thread."""
        async with self._catching_up:
            return self.view.at_hand(fit, stamp) or await self._in_turn(
                lambda: self.view.listable(fit, stamp)
            )

    async def _in_turn(self, work: Callable[[], Result]) -> Result:
        async with self._turn:
            job = asyncio.get_running_loop().run_in_executor(self._threads, work)
            await asyncio.wait([job], timeout=TURN_SECONDS)
        return await job

    async def _stamp(self, request: Request) -> Stamp:
        if "stamp" not in request.scope:
            request.scope["stamp"] = await self._stamps.ask(request.path_params.get("user"))
        stamp: Stamp = request.scope["stamp"]
        return stamp


def _check_page(caller: Caller, filters: Filters) -> None:
    caller.require_page(filters.n)
    if caller.is_visitor and getattr(filters, "offset", 0) > MAX_TOKEN_OFFSET:
        raise InvalidError(f"offset: a user token may skip at most {MAX_TOKEN_OFFSET} entries")


def _key(request: Request) -> Key:
    scope = request.scope
    return Key(scope["path"], scope["query_string"], scope["caller"].is_visitor)


def _json(body: bytes) -> Response:
    return Response(body, media_type="application/json")
