import asyncio
import threading
from contextlib import closing

import pytest

from mallows_service.api import batching
from mallows_service.errors import UnavailableError


def test_those_who_ask_during_a_run_share_the_next():
    runs, started, release = [], threading.Event(), threading.Event()

    def double(questions):
        runs.append(questions)
        started.set()
        release.wait()
        return [2 * question for question in questions]

    async def ask_all(batcher):
        first = asyncio.create_task(batcher.ask(1))
        await asyncio.to_thread(started.wait)
        later = [asyncio.create_task(batcher.ask(question)) for question in (2, 3, 4)]
        await asyncio.sleep(0)
        later.pop(1).cancel()
        release.set()
        return await asyncio.gather(first, *later)

    with closing(batching.Batcher(double, 5)) as batcher:
        assert asyncio.run(ask_all(batcher)) == [2, 4, 8]
    assert runs == [[1], [2, 3, 4]]


def test_a_frozen_database_is_an_outage_until_it_thaws(monkeypatch):
    monkeypatch.setattr(batching, "GRACE_SECONDS", 0.3)
    thaw = threading.Event()

    async def ask_twice(batcher):
        with pytest.raises(UnavailableError, match="does not answer"):
            await batcher.ask("first")
        thaw.set()
        return await batcher.ask("second")

    with closing(batching.Batcher(lambda questions: thaw.wait() and questions, 0)) as batcher:
        assert asyncio.run(ask_twice(batcher)) == "second"
