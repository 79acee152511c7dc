"""Where requests write: on threads of their own, so that waiting for a lock holds up no read."""

import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import Concatenate, ParamSpec, TypeVar

import anyio

from mallows_service.api.batching import Batcher
from mallows_service.errors import BusyError, ForbiddenError, InvalidError
from mallows_service.schemas.kinds import RANKINGS
from mallows_service.storage.database import BUSY, Database
from mallows_service.storage.writing import Submission, store

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

WRITING_THREADS = 4
SMALL_SUBMISSION = 100
RETRY_SECONDS = 0.2


class Writer:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._together = Batcher(self._store_together, database.settings.lock_timeout)
        self._turns = anyio.Semaphore(WRITING_THREADS)
        self._brief_turns = anyio.Semaphore(WRITING_THREADS)
        if database.is_sqlite:
            database.scrubber.scrub()  # in case the last process died in the middle of an erasure

    async def store(self, submission: Submission) -> int:
        """Small submissions that wait together share a commit, which is most of their cost."""
        if len(submission.rows) > SMALL_SUBMISSION or submission.kind is RANKINGS:
            return (await self.run(store, [submission]))[0]
        stored = await self._together.ask(submission)
        return await self._store_alone(submission) if stored is None else stored

    async def run(
        self,
        write: Callable[Concatenate[Database, Arguments], Result],
        *arguments: Arguments.args,
        **named: Arguments.kwargs,
    ) -> Result:
        return await self._in_turn(self._turns, partial(write, self._database, *arguments, **named))

    def close(self) -> None:
        self._together.close()

    async def _in_turn(self, turns: anyio.Semaphore, write: Callable[[], Result]) -> Result:
        with anyio.move_on_after(self._database.settings.lock_timeout) as wait:
            await turns.acquire()
        if wait.cancelled_caught:
            raise BusyError(BUSY)
        try:
            return await anyio.to_thread.run_sync(write)
        finally:
            turns.release()

    def _store_together(self, submissions: list[Submission]) -> Sequence[int | None]:
        """None for each, if one of them is refused or meets a locked row."""
        try:
            return store(self._database, submissions, patient=False)
        except (InvalidError, ForbiddenError):
            pass
        except BusyError:
            if self._database.is_sqlite:  # its one lock holds up all alike
                raise
        return [None] * len(submissions)

    async def _store_alone(self, submission: Submission) -> int:
        """It waits between brief tries, so that it keeps no thread from those who need not wait."""
        deadline = time.monotonic() + self._database.settings.lock_timeout
        attempt = partial(store, self._database, [submission], patient=False)
        while True:
            try:
                return (await self._in_turn(self._brief_turns, attempt))[0]
            except BusyError:
                if time.monotonic() >= deadline:
                    raise
            await anyio.sleep(RETRY_SECONDS)
