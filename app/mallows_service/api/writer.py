"""Where requests write: on threads of their own, so that waiting for a lock holds up no read."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Concatenate, ParamSpec, TypeVar

import anyio

from mallows_service.api.batching import Batcher
from mallows_service.errors import ForbiddenError, InvalidError, UnavailableError
from mallows_service.storage.database import BUSY, Database
from mallows_service.storage.writing import Submission, store

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

WRITING_THREADS = 4
SMALL_SUBMISSION = 100


class Writer:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._together = Batcher(self._store_together, database.settings.lock_timeout)
        self._turns = anyio.Semaphore(WRITING_THREADS)

    async def store(self, submission: Submission) -> int:
        """Small submissions that wait together share a commit, which is most of their cost."""
        if len(submission) <= SMALL_SUBMISSION and not submission.rankings:
            return await self._together.ask(submission)
        return (await self.run(store, [submission]))[0]

    async def run(
        self,
        write: Callable[Concatenate[Database, Arguments], Result],
        *arguments: Arguments.args,
        **named: Arguments.kwargs,
    ) -> Result:
        with anyio.move_on_after(self._database.settings.lock_timeout) as wait:
            await self._turns.acquire()
        if wait.cancelled_caught:
            raise UnavailableError(BUSY)
        try:
            return await anyio.to_thread.run_sync(
                partial(write, self._database, *arguments, **named)
            )
        finally:
            self._turns.release()

    def close(self) -> None:
        self._together.close()

    def _store_together(self, submissions: list[Submission]) -> Sequence[int | Exception]:
        try:
            return store(self._database, submissions)
        except (InvalidError, ForbiddenError) as error:
            if len(submissions) == 1:
                return [error]
        return [self._store_alone(submission) for submission in submissions]

    def _store_alone(self, submission: Submission) -> int | Exception:
        try:
            return store(self._database, [submission])[0]
        except (InvalidError, ForbiddenError, UnavailableError) as error:
            return error
