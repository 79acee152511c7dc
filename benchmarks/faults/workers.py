"""Workers and their fit processes that are killed, paused or told to stop."""

import time

from sqlalchemy import func, select

from benchmarks.faults.store import (
    ENDLESS,
    LONG,
    is_sampling,
    only_child,
    pause,
    post_ratings,
    served_fit,
    steady_reads,
)
from mallows_service.storage.tables import fit_chunks, fits
from tests.helpers.processes import (
    Command,
    Server,
    eventually,
    is_gone,
    run_fit,
    start_fit,
    wait_for_fit,
)

STAGES = {
    "reading": lambda row: row.stage == "reading",
    "sampling": lambda row: row.stage == "sampling",
    "storing": lambda row: row.chunks > 0 and row.checksum is None,
    "publishing": lambda row: row.stage == "publishing",
}


def worker_is_killed(store):
    """`kill -9` of the worker at each stage"""
    return _kill_at(store, list(STAGES), kill_worker=True)


def child_is_killed(store):
    """`kill -9` of the fit process at each stage"""
    return _kill_at(store, list(STAGES)[:-1], kill_worker=False)  # it ends before publishing


def _kill_at(store, stages, kill_worker):
    with Server(store.environment) as server, store.open() as database:
        post_ratings(server.http)
        undisturbed = store.checksum(run_fit(server.http, **LONG)["id"])
        with steady_reads(server) as replies:
            for stage in stages:
                fit_id = start_fit(server.http, **LONG)
                worker = only_child(server.process)
                child = only_child(worker)
                _await_stage(database, fit_id, STAGES[stage])
                (worker if kill_worker else child).kill()
                eventually(lambda child=child: is_gone(child), 5)
                fit = wait_for_fit(server.http, fit_id)
                assert (fit["status"], fit["attempts"]) == ("succeeded", 2), (stage, fit)
                assert served_fit(server.http) == fit_id
                assert store.checksum(fit_id) == undisturbed
    return f"{', '.join(stages)}: taken over, same draws, no orphan; {len(replies)} reads, all good"


def _await_stage(database, fit_id, reached):
    chunks = select(func.count()).where(fit_chunks.c.fit_id == fit_id).scalar_subquery()
    query = select(fits, chunks.label("chunks")).where(fits.c.id == fit_id)

    def look():
        with database.read() as connection:
            row = connection.execute(query).one()
        assert row.finished_at is None, "the stage passed unseen"
        return reached(row)

    eventually(look, every=0.002)


def fit_keeps_killing_its_worker(store):
    """A fit whose worker is killed at every attempt"""
    return _kill_every_attempt(store, "its worker stopped answering", lambda worker: worker)


def fit_keeps_killing_its_process(store):
    """A fit whose process is killed at every attempt"""
    return _kill_every_attempt(store, "SIGKILL", only_child)


def _kill_every_attempt(store, reason, victim):
    with Server(store.environment) as server:
        post_ratings(server.http)
        fit_id = start_fit(server.http, **ENDLESS)
        for attempt in (1, 2, 3):
            wait_for_fit(server.http, fit_id, lambda fit, n=attempt: fit["attempts"] == n)
            victim(only_child(server.process)).kill()
        fit = wait_for_fit(server.http, fit_id)
        assert fit["status"] == "failed" and reason in fit["error"], fit
        assert run_fit(server.http)["active"]
    return f'failed with "{fit["error"]}"; the next fit ran'


def worker_is_paused(store):
    """A worker is paused, and wakes with a result"""
    with (
        Server(store.environment, "--no-worker") as server,
        Command(store.environment, "worker") as paused,
        store.open() as database,
    ):
        post_ratings(server.http)
        fit_id = start_fit(server.http, **LONG)
        wait_for_fit(server.http, fit_id, is_sampling)
        with database.write():  # whoever is paused with SQLite's one lock stops every writer
            pause(paused.process)
        post_ratings(server.http, prefix="later")  # so that the two results differ
        with Command(store.environment, "worker"):
            fit = wait_for_fit(server.http, fit_id)
        assert (fit["status"], fit["attempts"], fit["users"]) == ("succeeded", 2, 80), fit
        checksum = store.checksum(fit_id)
        paused.process.resume()
        eventually(lambda: "taken over" in paused.output)
        assert wait_for_fit(server.http, fit_id) == fit and store.checksum(fit_id) == checksum
        server.http.get(f"/admin/fits/{fit_id}/draws").raise_for_status()
        assert run_fit(server.http)["attempts"] == 1
    return "another took over, the late result was refused, and the first worker ran the next fit"


def fit_is_cancelled(store):
    """A running fit is cancelled"""
    with Server(store.environment) as server:
        post_ratings(server.http)
        fit_id = start_fit(server.http, **ENDLESS)
        wait_for_fit(server.http, fit_id, is_sampling)
        child = only_child(only_child(server.process))
        started = time.monotonic()
        assert server.http.post(f"/admin/fits/{fit_id}/cancel").json()["status"] == "cancelled"
        eventually(lambda: is_gone(child), 2)
        return f"its process was gone in {time.monotonic() - started:.2f} s"
