"""Sharing one trip to the database among the requests that wait at the same time."""

import asyncio
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Generic, TypeVar

from mallows_service.errors import UnavailableError

Question = TypeVar("Question")
Answer = TypeVar("Answer")

MAX_QUESTIONS = 256
GRACE_SECONDS = 2


class Batcher(Generic[Question, Answer]):
    """Runs `answer_all` on a thread of its own, for all who asked during its previous run.

    Nobody joins a run that has begun, so an answer is never older than its question. A lone
    caller waits for nobody, and the event loop never waits for the database.
    """

    def __init__(
        self,
        answer_all: Callable[[list[Question]], Sequence[Answer | Exception]],
        lock_timeout: float,
    ) -> None:
        self._answer_all = answer_all
        self._patience = 2 * lock_timeout + GRACE_SECONDS
        self._thread = ThreadPoolExecutor(1)
        self._waiting: list[tuple[Question, asyncio.Future[Answer]]] = []
        self._running: asyncio.Task[None] | None = None

    async def ask(self, question: Question) -> Answer:
        loop = asyncio.get_running_loop()
        future: asyncio.Future[Answer] = loop.create_future()
        self._waiting.append((question, future))
        if self._running is None:
            self._running = loop.create_task(self._run())
        return await future

    def close(self) -> None:
        self._thread.shutdown()

    async def _run(self) -> None:
        while self._waiting:
            batch, self._waiting = self._waiting[:MAX_QUESTIONS], self._waiting[MAX_QUESTIONS:]
            questions = [question for question, _ in batch]
            try:
                answers = await self._answer_in_time(questions)
            except Exception as error:
                # The database is down or locked, so those in the queue need not each find out.
                batch, self._waiting = batch + self._waiting, []
                answers = [error] * len(batch)
            for (_, future), answer in zip(batch, answers, strict=True):
                if future.cancelled():
                    continue
                if isinstance(answer, Exception):
                    future.set_exception(answer)
                else:
                    future.set_result(answer)
        self._running = None

    async def _answer_in_time(self, questions: list[Question]) -> Sequence[Answer | Exception]:
        """A frozen server keeps its connections open, so the driver would wait without end."""
        loop = asyncio.get_running_loop()
        try:
            async with asyncio.timeout(self._patience):
                return await loop.run_in_executor(self._thread, self._answer_all, questions)
        except TimeoutError:
            raise UnavailableError("the database does not answer") from None
