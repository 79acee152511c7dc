"""Other recommenders. Each gives a table of scores, users by items, for each of its settings."""

from contextlib import redirect_stderr
from importlib.util import find_spec
from io import StringIO
from itertools import product

import numpy as np
from scipy import sparse


def installed_peers():
    peers = {"EASE": (ease, "scipy"), "implicit ALS": (als, "implicit"), "myFM": (myfm, "myfm")}
    return {name: peer for name, (peer, package) in peers.items() if find_spec(package)}


def ease(trial):
    """Steck's closed form at full rank, by Woodbury's identity."""
    for unliked, penalty in product((0, 0.4), (50, 200, 500)):
        history = _history(trial, unliked).toarray()
        solved = np.linalg.solve(history @ history.T + penalty * np.eye(len(history)), history)
        leverage = np.einsum("ui,ui->i", history, solved)
        yield history - penalty * solved / (1 - leverage)


def als(trial):
    from implicit.cpu.als import AlternatingLeastSquares

    for unliked, (factors, penalty) in product((0, 0.4), ((8, 10), (32, 30), (64, 60))):
        model = AlternatingLeastSquares(factors, penalty, alpha=5, random_state=0)
        model.fit(sparse.csr_matrix(_history(trial, unliked)), show_progress=False)
        yield model.user_factors @ model.item_factors.T


def myfm(trial, sweeps=300):
    yield myfm_scores(*fit_myfm(trial, sweeps))


def fit_myfm(trial, sweeps):
    """Bayesian SVD++ of rank 10, with who rated what on both sides."""
    from myfm import MyFMRegressor, RelationBlock

    known, rated = trial.training.ratings, _history(trial, 1)
    sides = [_identity_and_history(rated), _identity_and_history(rated.T.tocsr())]
    blocks = list(map(RelationBlock, (known.user, known.item), sides))
    shapes = [*rated.shape, *rated.T.shape]
    with redirect_stderr(StringIO()):  # its progress bar
        model = MyFMRegressor(rank=10).fit(
            None, known.value, blocks, n_iter=sweeps, group_shapes=shapes
        )
    return model, *sides


def myfm_scores(model, users, items):
    """Its predictions, less the terms that are the same for all of a user's items."""
    cut, squares = users.shape[1], items.power(2)
    total = np.zeros((users.shape[0], items.shape[0]))
    for weights, factors in zip(model.w_samples, model.V_samples, strict=True):
        traits = items @ factors[cut:]
        within = (traits**2).sum(axis=1) - squares @ (factors[cut:] ** 2).sum(axis=1)
        total += users @ factors[:cut] @ traits.T
        total += items @ weights[cut:] + within / 2
    return total


def _history(trial, unliked):
    user, item, stars, _ = trial.training.ratings
    weights = np.where(stars >= trial.liking.threshold, 1.0, unliked)
    shape = len(trial.whole.users), len(trial.whole.items)
    history = sparse.csr_array((weights, (user, item)), shape)
    history.eliminate_zeros()
    return history


def _identity_and_history(rated):
    scaled = sparse.diags(1 / np.sqrt(np.maximum(rated.sum(axis=1), 1))) @ rated
    return sparse.csr_matrix(sparse.hstack((sparse.identity(rated.shape[0]), scaled)))
