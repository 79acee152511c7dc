import threading

import numba
import pytest
from fastapi.testclient import TestClient
from sqlalchemy import delete, update

from mallows.recommend import archive
from mallows.recommend.recommender import Recommender
from mallows_service.api.app import create_app
from mallows_service.fits.loading import load_fit
from mallows_service.runtime import processes
from mallows_service.serving import active_fit, kernel_loading, preferences
from mallows_service.storage.tables import fit_chunks
from tests.helpers.calls import get, problem, rate
from tests.helpers.processes import eventually
from tests.helpers.worker_steps import all_fits, publish, small_recommender, start, store


def served(client):
    return get(client, "/recommend/someone")["fit"]


@pytest.fixture
def gate(monkeypatch):
    """While it is closed, no fit finishes loading."""
    gate, preload = threading.Event(), Recommender.preload
    monkeypatch.setattr(Recommender, "preload", lambda self: gate.wait(30) and preload(self))
    small_recommender()
    gate.set()
    yield gate
    gate.set()


@pytest.fixture(autouse=True)
def _patient_requests(monkeypatch):
    monkeypatch.setattr(active_fit, "WAIT_SECONDS", 120)  # the first load may have to compile


def test_the_very_next_request_is_served_from_the_active_fit(client, database):
    assert served(client) is None
    for _ in range(3):
        assert publish(database).id == served(client)
    assert client.post("/admin/fits/1/activate").json()["pinned"]
    assert served(client) == 1
    client.post("/admin/fits/1/release")
    assert served(client) == 3


def test_a_fit_is_loaded_before_it_is_published_while_the_old_one_serves(client, database, gate):
    old = publish(database)
    assert served(client) == old.id
    lease = start(database)
    store(lease)
    gate.clear()
    eventually(lambda: lease.renew("publishing", 1) == 1)
    assert served(client) == old.id
    gate.set()
    eventually(lambda: lease.renew("publishing", 1) == 0)
    assert served(client) == old.id
    gate.clear()
    assert lease.publish().id == served(client)


@pytest.mark.sqlite_only
def test_a_load_that_drags_on_does_not_hold_requests_up(client, database, gate, monkeypatch):
    old = publish(database)
    assert served(client) == old.id
    monkeypatch.setattr(active_fit, "WAIT_SECONDS", 0.2)
    gate.clear()
    new = publish(database)
    assert served(client) == old.id
    gate.set()
    eventually(lambda: served(client) == new.id)


@pytest.mark.parametrize("damage", [update(fit_chunks).values(data=b"x"), delete(fit_chunks)])
def test_a_damaged_fit_is_reported_and_replaced(settings, database, damage, caplog):
    good, damaged = publish(database), publish(database, seed=7)
    with database.write() as connection:
        connection.execute(
            damage.where(fit_chunks.c.fit_id == damaged.id, fit_chunks.c.position == 1)
        )
    headers = {"Authorization": f"Bearer {settings.admin_key.get_secret_value()}"}
    with TestClient(create_app(settings), headers=headers) as client:
        assert served(client) == good.id
        assert "damaged" in problem(client.post(f"/admin/fits/{damaged.id}/activate"), 409)
    fits = all_fits(database)
    assert fits[damaged.id].status == "failed" and "damaged" in fits[damaged.id].error
    assert fits[3].status == "queued" and fits[3].automatic
    assert "damaged" in caplog.text


@pytest.mark.sqlite_only
def test_a_fit_from_a_newer_version_is_left_for_newer_processes(client, database, caplog):
    old = publish(database)
    assert served(client) == old.id
    lease = start(database)
    store(lease, archive.pack({"version": archive.VERSION + 1}, {}))
    new = lease.publish()
    assert served(client) == old.id
    assert all_fits(database)[new.id].active
    assert "upgrade mallows" in caplog.text


@pytest.mark.sqlite_only
def test_another_process_compiles_first_only_if_a_kernel_is_not_cached(database, monkeypatch):
    fit, helpers = load_fit(database, publish(database).id), []
    fit.recommender.preload()
    kernel = numba.njit(lambda: 1)

    def spawn(*arguments, **options):
        assert not kernel.signatures
        helpers.append(processes.ChildProcess(*arguments, **options))
        return helpers[-1]

    monkeypatch.setattr(kernel_loading, "ChildProcess", spawn)
    kernel_loading.load_kernels(fit, database.settings)
    assert not helpers
    monkeypatch.setattr(Recommender, "preload", lambda _: kernel())
    kernel_loading.load_kernels(fit, database.settings)
    assert [helper.process.exitcode for helper in helpers] == [0] and kernel.signatures


@pytest.mark.sqlite_only
def test_preferences_before_a_fit_leave_compiling_to_another_process(client, monkeypatch):
    kernel, combine, helpers = numba.njit(lambda: 1), preferences.combine, []

    def spawn(*arguments, **options):
        assert not kernel.signatures
        helpers.append(processes.ChildProcess(*arguments, **options))
        return helpers[-1]

    monkeypatch.setattr(kernel_loading, "ChildProcess", spawn)
    monkeypatch.setattr(preferences, "combine", lambda *a, **k: kernel() and combine(*a, **k))
    rate(client, "ann", {"a": 5, "b": 1})
    assert get(client, "/preferences/ann")["preferences"] == [{"winner": "a", "loser": "b"}]
    assert [helper.process.exitcode for helper in helpers] == [0]
