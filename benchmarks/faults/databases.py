"""Databases that go away, fill up, are damaged, or must forget."""

import io
import os
import subprocess
import tempfile
import time
from contextlib import ExitStack, contextmanager, suppress
from itertools import count
from pathlib import Path

import numpy as np
from sqlalchemy import select, text, update

from benchmarks.faults.store import LONG, QUICK, Store, is_sampling, post_ratings, served_fit
from mallows_service.storage.migrate import upgrade
from mallows_service.storage.tables import fit_chunks, metadata
from tests.helpers.postgres import Postgres
from tests.helpers.processes import Command, Server, eventually, run_fit, start_fit, wait_for_fit


class SkippedError(Exception):
    """The scenario does not apply here."""


def postgres_restarts(store):
    """Postgres crashes during a fit, and comes back"""
    if store.postgres is None:
        raise SkippedError("Postgres only")
    with Server(store.environment) as server:
        http = server.http
        post_ratings(http)
        fit_id = start_fit(http, **LONG)
        wait_for_fit(http, fit_id, is_sampling)
        store.postgres.stop("immediate")
        try:
            for reply in (http.get("/recommend/user-0"), http.post("/admin/fits"), _rate(http, 1)):
                detail = _refusal(reply)
            _refusal(http.get("/health/ready"))
            assert http.get("/health/live").is_success
            assert "mallows_database_up 0" in http.get("/metrics").text
            time.sleep(6)  # longer than the lease
        finally:
            store.postgres.start()
        assert http.get("/health/ready").is_success and _rate(http, 1).is_success
        fit = wait_for_fit(http, fit_id)
        assert (fit["status"], fit["attempts"], served_fit(http)) == ("succeeded", 1, fit_id)
    return f'503 "{detail}", not ready; then all recovered, and the fit finished in one attempt'


def disk_fills(store):
    """The disk fills, and is freed"""
    with _small_disk() as disk, ExitStack() as stack:
        variables, postgres = store.variables | {"MALLOWS_DATA_DIR": str(disk / "store")}, None
        if store.postgres:
            postgres = stack.enter_context(Postgres(parent=disk))
            variables["MALLOWS_DATABASE_URL"] = postgres.url()
        http = stack.enter_context(Server(Store(variables, postgres).environment)).http
        post_ratings(http)
        served = run_fit(http, **QUICK)["id"]
        fit_id = start_fit(http, **LONG)
        wait_for_fit(http, fit_id, is_sampling)
        with suppress(OSError), (disk / "ballast").open("wb", buffering=0) as ballast:
            while True:
                ballast.write(bytes(2**20))

        batches = next(n for n in count() if not (reply := _rate(http, 1000, n)).is_success)
        detail = _refusal(reply)
        _refusal(http.get("/health/ready"))
        time.sleep(6)  # the fit ends meanwhile, and cannot be stored
        _refusal(http.get("/health/ready"))
        assert served_fit(http) == served

        (disk / "ballast").unlink()
        eventually(lambda: http.get("/health/ready").is_success, 30)
        assert http.get("/admin/stats").json()["ratings"] == 600 + 1000 * batches
        assert _rate(http, 1000, batches).is_success
        assert wait_for_fit(http, fit_id)["status"] == "succeeded"
    return f'503 "{detail}", not ready, reads went on; then all recovered, and the fit was stored'


def fit_is_damaged(store):
    """The active fit's stored draws are damaged"""
    with Server(store.environment) as server:
        post_ratings(server.http)
        good, damaged = (run_fit(server.http, seed=seed)["id"] for seed in (1, 2))
    with store.open() as database, database.write() as connection:
        chunk = (fit_chunks.c.fit_id == damaged) & (fit_chunks.c.position == 0)
        data = bytearray(connection.scalar(select(fit_chunks.c.data).where(chunk)))
        data[len(data) // 2] ^= 1
        connection.execute(update(fit_chunks).where(chunk).values(data=bytes(data)))
    with Server(store.environment, "--no-worker") as server:
        assert served_fit(server.http) == good
        fit = wait_for_fit(server.http, damaged)
        assert fit["status"] == "failed" and "damaged" in server.output
    return f'the fit before it was served, and it failed with "{fit["error"]}"'


def database_is_newer(store):
    """The database is from a newer version"""
    with store.open() as database:
        upgrade(database)
        with database.write() as connection:
            connection.execute(text("UPDATE alembic_version SET version_num = 'future'"))
    for arguments in (["serve", "--port", 0], ["worker"], ["fit"]):
        with Command(store.environment, *arguments) as command:
            assert command.process.wait(60) == 1
            assert "'future', from a newer version" in command.output
            assert "Traceback" not in command.output
    return "serve, worker and fit refused it, naming its revision"


def user_is_erased(store):
    """A user is erased after fits of both models"""
    user = "to-be-forgotten-0"
    with Server(store.environment) as server:
        http = server.http
        post_ratings(http)
        post_ratings(http, users=1, prefix="to-be-forgotten")
        fitted = [run_fit(http, model=model)["id"] for model in ("mallows", "personal")]
        assert http.get(f"/recommend/{user}").json()["source"] == "posterior"
        http.delete(f"/users/{user}").raise_for_status()
        for fit_id in fitted:
            http.post(f"/admin/fits/{fit_id}/activate").raise_for_status()
            erased, stranger = (http.get(f"/recommend/{name}").json() for name in (user, "nobody"))
            assert erased["items"] == stranger["items"]
        assert user not in server.output
    with store.open() as database, database.read() as connection:
        for table in metadata.sorted_tables:
            assert user not in repr(connection.execute(select(table)).all()), table.name
        for fit_id in fitted:
            chunks = select(fit_chunks.c.data).where(fit_chunks.c.fit_id == fit_id)
            data = b"".join(connection.scalars(chunks.order_by(fit_chunks.c.position)))
            assert user.encode() not in data and user.encode("utf-32-le") not in data
            for name, array in np.load(io.BytesIO(data)).items():
                assert 41 not in array.shape, f"{name} may have a row for each of the 41 users"
    return (
        "they get a stranger's list; no table, fit or log has their id, and no array a row a user"
    )


def _rate(http, size, batch=0):
    rows = [{"user": f"batch-{batch}", "item": item, "rating": 1} for item in range(size)]
    return http.post("/ratings", json={"ratings": rows})


def _refusal(reply):
    assert reply.status_code == 503 and "Retry-After" in reply.headers, reply.text
    return reply.json()["detail"]


@contextmanager
def _small_disk():
    with tempfile.TemporaryDirectory(prefix="mallows-disk-") as folder:
        mount = ["mount", "-t", "tmpfs", "-o", "size=200m", "tmpfs", folder]
        if os.geteuid() != 0 or subprocess.run(mount).returncode:
            raise SkippedError("needs the right to mount a small file system")
        try:
            yield Path(folder)
        finally:
            subprocess.run(["umount", "--lazy", folder], check=True)
