import numpy as np
import pytest

from benchmarks.data_sets import long_tailed
from mallows.data.preferences.combine import combine
from mallows.data.statements import Statements
from mallows.errors import TooLargeError
from mallows.models.personal import PersonalModel
from mallows.models.personal.fitting import ensemble, records, sampling
from mallows.models.personal.fitting.moments import moments_of_draw, pool
from mallows.models.personal.fitting.priors import Prior
from mallows.numerics.runtime import Runtime
from mallows.options import FitOptions


@pytest.fixture(scope="module")
def ratings():
    frame = long_tailed(users=150, items=70, count=3000)
    return combine(Statements.from_labels((*frame.to_numpy().T, None))).preferences()


def fit(preferences, runtime=None, **options):
    return PersonalModel.fit(preferences, FitOptions(**options), runtime or Runtime())


def test_a_fit_converges_and_two_seeds_agree(ratings):
    reports = []
    first, diagnostics = fit(ratings, Runtime(report=lambda *report: reports.append(report)))
    second, _ = fit(ratings, seed=1)

    assert (diagnostics.converged, diagnostics.stopped_by) == (True, "convergence")
    stages, shares = zip(*reports, strict=True)
    assert set(stages) == {"features", "warm-up", "sampling"}
    assert list(shares) == sorted(shares) and 0 < shares[-1] <= 1
    user = ratings.select(np.array([3]))
    assert np.abs(first.user(user).mean_rank - second.user(user).mean_rank).mean() < 1


def test_a_fixed_run_keeps_what_follows_its_burn_in_and_admits_to_being_short(ratings):
    model, diagnostics = fit(ratings, iterations=23, burn_in=7, chains=3)
    assert (diagnostics.converged, diagnostics.stopped_by) == (False, "iterations")
    assert diagnostics.iterations == 23
    assert {trace.shape for trace in model.traces().values()} == {(3, 16)}


def test_a_long_run_thins_its_traces(ratings, monkeypatch):
    monkeypatch.setattr(records, "MOST_TRACED_ROUNDS", 4)
    model, _ = fit(ratings, iterations=160, burn_in=0, chains=1)
    assert model.traces()["taste_spread"].shape == (1, 40)


def test_a_run_that_never_converges_ends_and_drops_its_first_third(ratings, monkeypatch):
    monkeypatch.setattr(ensemble, "STANDARD", ensemble.STANDARD._replace(min_ess=10**6))
    monkeypatch.setattr(sampling, "MOST_SWEEPS", 300)
    model, diagnostics = fit(ratings, chains=1)
    assert (diagnostics.converged, diagnostics.stopped_by) == (False, "iterations")
    assert 150 <= model.traces()["taste_spread"].shape[1] <= 200


@pytest.mark.parametrize("iterations", [None, 10**9])
def test_the_time_limit_still_gives_a_usable_fit(ratings, iterations):
    model, diagnostics = fit(ratings, max_seconds=1e-3, iterations=iterations)
    assert (diagnostics.converged, diagnostics.stopped_by) == (False, "max_seconds")
    assert np.isfinite(model.user(ratings.select(np.array([0]))).mean_rank).all()


def test_a_fit_too_large_for_memory_is_refused(ratings):
    with pytest.raises(TooLargeError, match="max_items"):
        fit(ratings, Runtime(memory=10**5))


@pytest.mark.parametrize("factors", [1, 40])
def test_nothing_stored_has_a_row_for_a_user(ratings, factors):
    model, _ = fit(ratings, iterations=20, factors=factors)
    for array in model.arrays().values():
        assert ratings.n_users not in array.shape
        assert np.isfinite(array).all()


def test_pooled_moments_ignore_how_the_factors_are_rotated():
    rng = np.random.default_rng(0)
    items, coefficients = rng.normal(size=(30, 4)), rng.normal(size=(2, 3))
    draws = []
    for _ in range(5):
        turn = np.linalg.qr(rng.normal(size=(3, 3))).Q
        turned = np.column_stack((items[:, :3] @ turn, items[:, 3]))
        draws.append(
            moments_of_draw(
                turned, Prior(np.column_stack((coefficients @ turn, [0.5, 0])), np.full(4, 4.0))
            )
        )
    pooled = pool([pool(draws[:4], 3, np.ones(31)), draws[4]], 3, np.arange(31))

    centred = np.vstack((items, [0, 0, 0, -0.5])) - items.mean(axis=0)  # the last is the bar
    covariance = centred[:, :3] @ centred[:, :3].T / 4
    np.testing.assert_allclose(pooled.loadings @ pooled.loadings.T, covariance, atol=1e-4)
    consensus = centred @ [*coefficients[0], 1]
    np.testing.assert_allclose(pooled.means[:, 0], consensus, atol=1e-4)
