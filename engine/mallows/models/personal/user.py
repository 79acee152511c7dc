"""One user's taste z and scores y, drawn at request time by the moves that the fit uses."""

import zlib

import numpy as np

from mallows.data.preferences.orders import Orders, orders_of
from mallows.data.preferences.table import Preferences
from mallows.models.personal.features import history_features
from mallows.models.personal.item_moments import Tiles
from mallows.models.personal.latent import move_scores, starting_scores
from mallows.models.personal.padded_rows import add_scaled, padded_rows
from mallows.models.personal.ranks import FEW_ITEMS
from mallows.models.personal.regression import (
    HELD,
    empty_system,
    factorise,
    observe,
    redraw_row,
    start_system,
)
from mallows.models.personal.scores import Scores
from mallows.models.personal.summary import Summary
from mallows.models.personal.top_lists import gives_order, spell_out_top_lists
from mallows.numerics.arrays import Floats
from mallows.numerics.compiling import hot_kernel, kernel

WARM_UP = 12
FEWEST_DRAWS, MOST_DRAWS, DRAWS_OF_FEW_ITEMS = 48, 160, 1024
WORK = 6000
"""Draws × items. A long history pins the taste down, so it needs fewer draws."""


def user_scores(summary: Summary, tiles: Tiles, preferences: Preferences) -> Scores:
    said = preferences.item, preferences.tier, preferences.edge
    seed = zlib.crc32(np.concatenate(said, axis=None, dtype="<i4").tobytes())
    rng = np.random.default_rng(seed)
    features = history_features(preferences.item, summary.projection, summary.offset)
    has_known_ranks = preferences.has_known_ranks[0]

    width = summary.loadings.shape[1]
    if gives_order(preferences)[0]:
        orders = orders_of(spell_out_top_lists(preferences, rng))
        items = orders.item
        prior_mean = np.einsum("if,f->i", summary.means.take(items, axis=0), features)
        taste, covariance, tastes, drawn = _draw(orders, summary.loadings, prior_mean, rng)
    else:
        items, drawn = np.zeros(0, np.int32), np.zeros((MOST_DRAWS, 0))
        taste, covariance = np.zeros(width), np.eye(width)
        tastes = rng.standard_normal((MOST_DRAWS, width), np.float32)
    mean, spread = tiles.moments(features, taste, covariance)

    if has_known_ranks and preferences.n_items > FEW_ITEMS:
        kept = np.zeros(0, int)  # listed items have their ranks, and the unlisted were a sample
    elif len(items) == len(preferences.item):
        kept = np.lexsort((-mean[items], preferences.tier))
    else:
        kept = np.arange(len(items))
    return Scores(
        mean,
        spread,
        summary.noise,
        summary.loadings,
        tastes - tastes.mean(axis=0),
        items[kept],
        drawn.take(kept, axis=1),
        len(preferences.edge) == 0 and not has_known_ranks,
        seed,
    )


def _draw(
    orders: Orders, loadings: Floats, prior_mean: Floats, rng: np.random.Generator
) -> tuple[Floats, Floats, Floats, Floats]:
    """The mean and covariance of z, and draws of z and of y. Rows are laid out as in a sweep."""
    size, width = len(orders.item), loadings.shape[1]
    items = padded_rows(size, width)
    items[:], items[:, -2], items[:, -1] = loadings.take(orders.item, axis=0), prior_mean, 1
    user = padded_rows(1, width)
    user[0, -2] = 1
    precision = np.ones(width, np.float32)
    precision[-2:] = HELD, 0
    system = empty_system(width)
    _start_regression(system, precision, user, items)
    covariance = np.linalg.inv(system[:-1].astype(np.float64))

    draws = min(max(WORK // size, FEWEST_DRAWS), MOST_DRAWS)
    draws = DRAWS_OF_FEW_ITEMS if len(loadings) <= FEW_ITEMS else draws
    local = orders._replace(item=np.arange(size, dtype=np.int32))
    scores = starting_scores(local, rng)
    run = _run_chain(local, scores, user, items, system, precision, WARM_UP + draws, rng)
    evidence, tastes, drawn = (rows[WARM_UP:] for rows in run)
    return (*_pooled_normal(evidence, covariance), tastes, drawn)


@kernel
def _pooled_normal(evidence: Floats, covariance: Floats) -> tuple[Floats, Floats]:
    """Given y, z is normal. Averaging those normals leaves far less error than z's draws have."""
    draws, width = evidence.shape
    centres, mean = np.zeros((draws, width)), np.zeros(width)
    for draw in range(draws):
        for row in range(width):
            for column in range(width):
                centres[draw, column] += evidence[draw, row] * covariance[row, column]
        for column in range(width):
            mean[column] += centres[draw, column] / draws
    for draw in range(draws):
        for row in range(width):
            gap = (centres[draw, row] - mean[row]) / draws
            for column in range(width):
                covariance[row, column] += gap * (centres[draw, column] - mean[column])
    return mean, covariance


@hot_kernel
def _start_regression(system: Floats, precision: Floats, user: Floats, items: Floats) -> None:
    start_system(system, precision, user, 0)
    for entry in range(len(items)):
        observe(system, items, entry, 0.0)


@kernel
def _run_chain(
    orders: Orders,
    scores: Floats,
    user: Floats,
    items: Floats,
    system: Floats,
    precision: Floats,
    sweeps: int,
    rng: np.random.Generator,
) -> tuple[Floats, Floats, Floats]:
    """Each sweep's vector b of the regression, user's row, and scores less the intercept."""
    size, width = items.shape
    evidence, tastes = np.zeros((sweeps, width), np.float32), np.empty((sweeps, width), np.float32)
    drawn, means = np.empty((sweeps, size)), np.empty(size)
    factorise(system, precision)
    for draw in range(sweeps):
        user[0, width - 1] += move_scores(orders, 0, user, items, scores, means, rng)
        evidence[draw, width - 2] = HELD
        for entry in range(size):
            add_scaled(evidence, draw, scores[entry], items, entry)
        for column in range(width):
            system[width, column] = evidence[draw, column]
        redraw_row(system, user, 0, rng)
        for column in range(width):
            tastes[draw, column] = user[0, column]
        for entry in range(size):
            drawn[draw, entry] = scores[entry] - user[0, width - 1]
    return evidence, tastes, drawn
