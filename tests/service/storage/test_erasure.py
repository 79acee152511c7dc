"""What is erased is gone from SQLite's file and from its log."""

import random
import struct
import subprocess

import pytest

from mallows_service.schemas.kinds import RATINGS
from mallows_service.storage import scrubbing
from mallows_service.storage.removal import erase_user, remove_statements
from mallows_service.storage.writing import Submission, store
from tests.helpers.processes import eventually

pytestmark = pytest.mark.sqlite_only


@pytest.fixture
def traces(database, settings, monkeypatch):
    """Counts a user's id and ratings in the files. Rows came in any order, so pages were split."""
    monkeypatch.setattr(scrubbing, "RETRY_SECONDS", 0.02)
    monkeypatch.setattr(scrubbing, "SHARE_OF_TIME", 1.0)
    rng = random.Random(0)
    rows = [
        RATINGS.new(user=f"<user {user}>", item=item, rating=user + 0.123456789)
        for user in range(40)
        for item in rng.sample(range(500), 150)
    ]
    rng.shuffle(rows)
    for start in range(0, len(rows), 200):
        store(database, [Submission(RATINGS, rows[start : start + 200])])

    def count(user):
        # In another process, since closing the file here would drop the database's locks.
        content = subprocess.check_output(["cat", *settings.data_dir.glob("mallows.db*")])
        marks = f"<user {user}>".encode(), struct.pack(">d", user + 0.123456789)
        return sum(map(content.count, marks))

    assert count(0) > 150
    return count


def test_nothing_is_left_when_an_erasure_returns(database, traces, monkeypatch):
    monkeypatch.setattr(scrubbing, "BURST_SECONDS", 1000)
    for user in range(40):
        if user % 2:
            remove_statements(database, [RATINGS], f"<user {user}>")
        erase_user(database, f"<user {user}>")
        assert traces(user) == 0


def test_a_long_read_only_delays_it(database, traces):
    with database.read() as connection:
        connection.exec_driver_sql("SELECT count(*) FROM ratings").all()
        assert erase_user(database, "<user 1>") == 150
        assert traces(1)
    eventually(lambda: traces(1) == 0, 20)


def needs_rewriting(database):
    with database.read() as connection:
        return connection.exec_driver_sql(scrubbing.SIZE_IF_MARKED).scalar_one() > 0


def test_a_larger_file_is_rewritten_later(database, traces, monkeypatch):
    monkeypatch.setattr(scrubbing, "WHILE_CALLER_WAITS", 0)
    for user in range(40):
        erase_user(database, f"<user {user}>")
    eventually(lambda: not needs_rewriting(database) and not any(map(traces, range(40))), 20)


@pytest.mark.parametrize("occasion", ["a lull", "a day", "a stop", "a new start"])
def test_a_huge_file_waits_for_its_occasion(database, traces, monkeypatch, request, occasion):
    with monkeypatch.context() as huge:
        for name in "WHILE_CALLER_WAITS", "WHILE_WRITERS_WAIT", "BYTES_A_QUIET_SECOND":
            huge.setattr(scrubbing, name, 0)
        if occasion == "a new start":
            huge.setattr(database.scrubber, "scrub", lambda: None)  # as if the process died
        erase_user(database, "<user 1>")
        assert needs_rewriting(database)
        match occasion:
            case "a lull":
                huge.setattr(scrubbing, "BYTES_A_QUIET_SECOND", 5e6)
            case "a day":
                huge.setattr(scrubbing, "LONGEST_DELAY", 0)
            case "a stop":
                database.close()
            case "a new start":
                huge.undo()
                request.getfixturevalue("client")
        eventually(lambda: not needs_rewriting(database) and traces(1) == 0, 20)
