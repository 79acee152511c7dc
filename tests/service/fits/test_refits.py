from types import SimpleNamespace

import pytest

from mallows_service.fits import refits
from mallows_service.fits.activation import activate_fit
from mallows_service.fits.leases import claim
from mallows_service.fits.queue import request_fit
from tests.helpers.worker_steps import all_fits, change_data, let_pass, publish, start


def is_due(database):
    with database.read() as connection:
        return refits.refit_is_due(connection, database.settings)


@pytest.fixture
def watch(database, monkeypatch):
    """Lets an idle worker watch the store for some seconds, and gives the fits that wait."""
    clock = SimpleNamespace(now=0, monotonic=lambda: clock.now)
    monkeypatch.setattr(refits, "time", clock)
    refitter = refits.Refitter(database)

    def watch(seconds, changes_a_second=0):
        for _ in range(seconds):
            change_data(database, changes_a_second)
            refitter.check()
            clock.now += 1
        return [fit for fit in all_fits(database).values() if fit.status == "queued"]

    return watch


def test_a_refit_needs_both_enough_change_and_enough_time(database):
    assert not is_due(database)
    change_data(database, 1000)
    assert is_due(database)
    publish(database)
    change_data(database, 10)
    assert not is_due(database)
    let_pass(database, 301)
    assert is_due(database)

    publish(database)
    change_data(database, 9)
    let_pass(database, 3600)
    assert not is_due(database)
    let_pass(database, 86_400)
    assert is_due(database)

    publish(database)
    let_pass(database, 10 * 86_400)
    assert not is_due(database)


def test_a_store_that_doubled_does_not_wait_unless_a_fit_is_pinned(database):
    change_data(database, 10)
    fit = publish(database)
    change_data(database, 10)
    assert is_due(database)
    activate_fit(database, fit.id, pin=True)
    assert not is_due(database)


def test_writing_and_deleting_the_same_rows_neither_hastens_refits_nor_dulls_them(database):
    change_data(database, 1000)
    publish(database)
    change_data(database, 1_000_000, rows=0)
    assert not is_due(database)
    let_pass(database, 301)
    assert is_due(database)
    publish(database)
    change_data(database, 10)
    let_pass(database, 301)
    assert is_due(database)


def test_a_failure_is_not_repeated_on_the_same_data_until_a_day_has_passed(database, watch):
    change_data(database, 10)
    watch(10)
    claim(database).fail("too few")
    let_pass(database, 3600)
    assert not is_due(database)
    let_pass(database, 86_400)
    assert is_due(database)


def test_an_admins_failed_fit_neither_delays_refits_nor_lends_them_its_options(database, watch):
    change_data(database, 10)
    watch(10)
    start(database, min_item_ratings=10**6).fail("no item is left")
    (fit,) = watch(10)
    assert fit.automatic and fit.options == {}


def test_a_refit_waits_for_a_pause_and_repeats_the_last_options_that_worked(database, watch):
    publish(database, min_item_ratings=5)
    start(database, min_item_ratings=10**6).fail("no item is left")
    assert not watch(10, changes_a_second=100)
    (fit,) = watch(10)
    assert fit.automatic and fit.options == {"min_item_ratings": 5}
    assert claim(database).options == {"min_item_ratings": 5, "warm_start": True}


@pytest.mark.sqlite_only
def test_writes_that_never_pause_do_not_put_a_refit_off_for_ever(watch):
    assert len(watch(40, changes_a_second=1)) == 1


@pytest.mark.sqlite_only
def test_refits_can_be_turned_off(database, watch):
    database.settings = database.settings.model_copy(update={"auto_refit": False})
    assert not watch(40, changes_a_second=1)


def test_an_admins_request_never_waits_behind_an_automatic_fit(database, watch):
    change_data(database, 10)
    (waiting,) = watch(10)
    adopted = request_fit(database, {})
    assert (adopted.id, adopted.automatic) == (waiting.id, False)

    claim(database).fail("too few")
    change_data(database, 100)
    watch(10)
    running = claim(database)
    asked = request_fit(database, {"seed": 1})
    assert all_fits(database)[running.fit_id].status == "cancelled"
    assert claim(database).fit_id == asked.id
