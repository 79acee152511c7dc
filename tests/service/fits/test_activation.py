import pytest
from hypothesis import HealthCheck, given
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st
from sqlalchemy import select

from mallows_service.fits.activation import activate_fit, release_fit
from mallows_service.fits.leases import claim
from mallows_service.fits.loading import load_active
from mallows_service.fits.records import locked
from mallows_service.fits.refits import enqueue_refit
from mallows_service.storage.tables import fit_chunks
from tests.helpers.worker_steps import (
    active_id,
    all_fits,
    change_data,
    let_pass,
    publish,
    small_recommender,
    start,
    store,
)


@pytest.fixture
def environment(environment):
    return environment | {"MALLOWS_KEEP_FITS": "3"}


def test_an_unconverged_fit_is_served_only_for_want_of_a_converged_one(database):
    first, second = publish(database, converged=False), publish(database, converged=False)
    assert first.active and second.active and second.note == "It did not converge."
    good, poor = publish(database), publish(database, converged=False)
    assert good.active and good.note is None
    assert (
        not poor.active and poor.note == "It did not converge. Fit 3 converged, and stayed active."
    )
    start(database).fail("no data")
    assert active_id(database) == good.id
    assert activate_fit(database, poor.id, pin=False).active
    assert publish(database).active


@pytest.mark.parametrize(
    ("seconds", "changes", "stale"), [(86_000, 99, False), (86_500, 0, True), (0, 100, True)]
)
def test_an_unconverged_fit_replaces_a_stale_one(database, seconds, changes, stale):
    change_data(database, 100)
    publish(database)
    let_pass(database, seconds)
    change_data(database, changes)
    assert publish(database, converged=False).active == stale


@pytest.mark.parametrize(
    ("columns", "replaces"),
    [
        ({"items": 5}, False),
        ({"items": 1, "results": {"events": 900}}, False),
        ({"items": 5, "results": {"events": 900}}, True),
    ],
)
@pytest.mark.sqlite_only
def test_a_fit_that_learnt_from_nobody_never_replaces_a_good_one(database, columns, replaces):
    publish(database)
    let_pass(database, 10 * 86_400)
    lease = start(database)
    store(lease, converged=False, users=0, **columns)
    fit = lease.publish()
    assert fit.active == replaces and "not converge" not in (fit.note or "")


@pytest.mark.parametrize(("items", "replaces"), [(2, False), (500, True)])
@pytest.mark.sqlite_only
def test_in_a_grown_store_a_fit_with_no_order_must_cover_as_many_items(database, items, replaces):
    publish(database, small_recommender())
    change_data(database, 1000)
    lease = start(database)
    store(lease, converged=False, users=0, items=items)
    assert lease.publish().active == replaces


def test_a_slow_fit_does_not_replace_one_that_was_asked_for_later(database):
    slow = start(database)
    quick = publish(database, seed=1)
    assert not store(slow)
    assert "asked for later" in slow.publish().note
    assert active_id(database) == quick.id


def test_a_pin_holds_until_released_and_then_the_best_fit_is_served(database):
    first, _ = publish(database), publish(database)
    assert activate_fit(database, first.id, pin=True).pinned
    good, poor = publish(database), publish(database, converged=False)
    assert not good.active and not poor.active and "pinned" in good.note
    released = release_fit(database, first.id)
    assert not released.active and not released.pinned
    assert active_id(database) == good.id


def test_pruning_spares_the_active_fit_and_the_admins_options(database):
    pinned, admins = publish(database), publish(database, chains=2)
    activate_fit(database, pinned.id, pin=True)
    for _ in range(5):
        with locked(database) as connection:
            enqueue_refit(connection)
        lease = claim(database)
        store(lease)
        assert lease.publish().options == {"chains": 2}
    assert set(all_fits(database)) == {pinned.id, admins.id, 5, 6, 7}
    with database.read() as connection:
        assert set(connection.scalars(select(fit_chunks.c.fit_id))) == set(all_fits(database))


@pytest.mark.sqlite_only
@hypothesis_settings(
    max_examples=10,
    deadline=None,
    derandomize=True,
    suppress_health_check=[HealthCheck.function_scoped_fixture],  # each goes on from the last
)
@given(st.lists(st.sampled_from(["good", "poor", "fail", "pin", "release"]), max_size=6))
def test_whatever_happens_one_whole_fit_is_served(database, steps):
    publish(database)
    for step in steps:
        fits = all_fits(database)
        before = fits[active_id(database)]
        if step == "pin":
            oldest = min(fit.id for fit in fits.values() if fit.status == "succeeded")
            before = activate_fit(database, oldest, pin=True)
        elif step == "release":
            before = release_fit(database, before.id) if before.pinned else before
        elif step == "fail":
            start(database).fail("no")
        else:
            publish(database, converged=step == "good")
        after = all_fits(database)[load_active(database).id]
        assert after.id == before.id if before.pinned else after.id >= before.id
        assert after.converged or not before.converged
