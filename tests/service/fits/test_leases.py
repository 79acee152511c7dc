from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import func, select

from mallows_service.fits.leases import LeaseLostError, claim
from mallows_service.fits.loading import load_active
from mallows_service.fits.queue import cancel_fit, request_fit
from mallows_service.storage.database import Database
from mallows_service.storage.tables import fit_chunks
from tests.helpers.worker_steps import all_fits, let_pass, publish, start, store


def take_over(database):
    let_pass(database, 60)
    assert claim(database) is None
    let_pass(database, 60)
    return claim(database)


def count_chunks(database):
    with database.read() as connection:
        return connection.scalar(select(func.count()).select_from(fit_chunks))


def test_racing_workers_take_each_fit_once_and_in_order(database, settings):
    queued = [request_fit(database, {"seed": seed}).id for seed in range(12)]

    def drain(_):
        with Database(settings) as own:
            return [lease.fit_id for lease in iter(lambda: claim(own), None)]

    with ThreadPoolExecutor(4) as threads:
        taken = list(threads.map(drain, range(4)))
    assert sorted(fit for ids in taken for fit in ids) == queued
    assert all(ids == sorted(ids) for ids in taken)


def test_a_worker_keeps_its_fit_through_any_length_of_outage(database):
    lease = start(database)
    for _ in range(3):
        let_pass(database, 3600)
        assert claim(database) is None  # a rival is the first to write again
        lease.renew("sampling", 0.5)
    fit = all_fits(database)[lease.fit_id]
    assert (fit.status, fit.stage, fit.progress, fit.attempts) == ("running", "sampling", 0.5, 1)


def test_nothing_that_a_replaced_worker_writes_counts(database):
    late = start(database)
    late.store_chunk(0, b"the start of a result")
    lease = take_over(database)
    assert (lease.fit_id, lease.attempt, count_chunks(database)) == (late.fit_id, 2, 0)

    for write in (
        lambda: late.renew("sampling", 0.9),
        lambda: late.store_chunk(1, b"more"),
        lambda: late.seal({"checksum": "0"}),
        lambda: late.fail("no"),
        lambda: late.crash("no"),
        late.hand_back,
        late.publish,
    ):
        with pytest.raises(LeaseLostError):
            write()
    store(lease)
    assert load_active(database) is None
    assert lease.publish().active
    assert load_active(database).id == lease.fit_id


def test_a_fit_that_keeps_losing_its_worker_fails_with_the_reason(database):
    first = start(database)
    assert take_over(database) and take_over(database)
    assert take_over(database) is None
    fit = all_fits(database)[first.fit_id]
    assert fit.status == "failed"
    assert "3 times" in fit.error and "worker stopped answering" in fit.error


def test_orderly_restarts_are_not_held_against_a_fit(database):
    lease = start(database)
    for _ in range(5):
        lease.hand_back()
        lease = claim(database)
    lease.crash("once")
    assert claim(database).attempt == 7


def test_a_cancelled_fit_is_never_published_and_leaves_no_draws(database):
    served = publish(database)
    lease = start(database)
    store(lease)
    cancel_fit(database, lease.fit_id)
    with pytest.raises(LeaseLostError):
        lease.publish()
    assert (load_active(database).id, count_chunks(database)) == (served.id, 3)
