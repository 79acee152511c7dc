"""Keeping one user's tokens from taking the time of everybody else."""

import math
import time
from asyncio import Lock, sleep
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass, field
from typing import NoReturn

from cachetools import TTLCache

from mallows_service.errors import TooManyRequestsError

BURST_SECONDS = 10
"""A user who was idle may spend this many seconds' requests at once, as a page does."""
REQUEST_CPU_SECONDS = 0.01
"""A request that takes longer counts as several."""
REST, MOST_REST_SECONDS = 4, 1.0
"""After such a request its user waits this many times as long, so that others get through."""
MAX_WAITING, MOST_WAIT_SECONDS = 64, 3.0
REFUSAL_SECONDS = 0.1
"""A refusal is held this long, or a client that retries at once would fill the event loop."""
REMEMBERED_USERS = 50_000


@dataclass(slots=True)
class Account:
    turn: Lock = field(default_factory=Lock)
    requests: int = 0
    """Running or waiting."""
    booked_until: float = 0
    """When the requests so far would have ended, had they come at exactly the allowed rate."""
    rests_until: float = 0


class Throttle:
    """Each user's requests run one at a time, at `rate` a second. Only the event loop calls it.

    It counts by user and not by token, since a visitor can get a new token with each page.
    """

    def __init__(self, rate: int) -> None:
        self._rate = rate
        self._accounts: TTLCache[str, Account] = TTLCache(REMEMBERED_USERS, ttl=6 * BURST_SECONDS)

    @asynccontextmanager
    async def turn_of(self, user: str) -> AsyncIterator[None]:
        account = self._accounts[user] = self._accounts.get(user) or Account()
        if account.requests >= MAX_WAITING:
            await _refuse(f"a user may have {MAX_WAITING} requests in progress", seconds=1)
        account.requests += 1
        patient_until = time.monotonic() + MOST_WAIT_SECONDS
        try:
            async with account.turn:
                overbooked = account.booked_until - time.monotonic() - BURST_SECONDS
                if (excess := max(overbooked, account.rests_until - patient_until)) <= 0:
                    if (rest := account.rests_until - time.monotonic()) > 0:
                        await sleep(rest)
                    with self._charging(account):
                        yield
                    return
        finally:
            account.requests -= 1
        limit = f"a user may make {self._rate} requests a second, and slow ones count as several"
        await _refuse(f"{limit} (MALLOWS_TOKEN_RATE)", excess)

    @contextmanager
    def _charging(self, account: Account) -> Iterator[None]:
        """The CPU time is the whole process's and may be another's, so no request takes all."""
        started, cpu = time.monotonic(), time.process_time()
        try:
            yield
        finally:
            spent = time.process_time() - cpu
            if (requests := max(1, spent / REQUEST_CPU_SECONDS)) > 1:
                account.rests_until = time.monotonic() + min(REST * spent, MOST_REST_SECONDS)
            seconds = min(requests / self._rate, BURST_SECONDS / 2)
            account.booked_until = max(account.booked_until, started) + seconds


async def _refuse(limit: str, seconds: float) -> NoReturn:
    await sleep(REFUSAL_SECONDS)
    raise TooManyRequestsError(f"too many requests: {limit}", math.ceil(seconds))
