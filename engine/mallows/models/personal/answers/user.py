"""One user's taste z and scores y, drawn at request time by the moves that the fit uses."""

import zlib
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from mallows.data.preferences.table import Preferences
from mallows.models.personal.answers.item_scores import Tiles
from mallows.models.personal.answers.ranks import FEW_ITEMS
from mallows.models.personal.answers.scores import Scores
from mallows.models.personal.answers.taste import Taste, bar_row
from mallows.models.personal.features import history_features
from mallows.models.personal.fitting.regression import REBOUND
from mallows.models.personal.latent.evidence import (
    Evidence,
    evidence_of,
    gives_evidence,
    starting_scores,
)
from mallows.models.personal.latent.moves import move_scores
from mallows.models.personal.latent.noise import Noise, refill
from mallows.models.personal.latent.votes import VoteRates
from mallows.models.personal.padded_rows import add_scaled, dot
from mallows.models.personal.summary import Summary
from mallows.numerics.arrays import Floats
from mallows.numerics.compiling import hot_kernel

WARM_UP = 12
FEWEST_DRAWS, MOST_DRAWS, DRAWS_OF_FEW_ITEMS = 48, 160, 1024
WORK = 6000
"""Draws × items. A long history pins the taste down, so it needs fewer draws."""
WORK_ON_PAIRS, MOST_THINNING = 20_000, 4
"""Comparisons and votes mix more slowly than tiers, so a draw takes up to so many sweeps."""


class _Step(NamedTuple):
    """The regression of a user's scores on their items' loadings, which no sweep changes."""

    design: Floats
    """The last column holds the scores' prior means."""
    covariance: Floats
    steps: Floats
    """Its rows, weighted by standard normals, add up to the noise of an over-relaxed step."""
    precision: float
    """Of the leniency."""


def user_scores(summary: Summary, tiles: Tiles, preferences: Preferences) -> Scores:
    if not summary.has_bar:
        preferences = preferences._replace(liking=preferences.liking[:0])
    said = (
        preferences.item,
        preferences.tier,
        preferences.edge,
        preferences.vote,
        preferences.liking,
    )
    seed = zlib.crc32(np.concatenate(said, axis=None, dtype="<i4").tobytes())
    rng = np.random.Generator(np.random.SFC64(seed))
    features = history_features(
        preferences.item, summary.projection, summary.offset, summary.lengths
    )
    variances = np.ones(summary.loadings.shape[1])
    variances[-2:] = summary.bar_noise[0] ** 2 if summary.has_bar else 1, 0
    prior = Taste(summary, tiles, features, 0 * variances, np.diag(variances))
    if not gives_evidence(preferences)[0]:
        deviations = rng.standard_normal((MOST_DRAWS, len(variances)))
        deviations -= deviations.mean(axis=0)
        nothing = np.zeros(0, int), np.zeros((MOST_DRAWS, 0)), np.zeros(MOST_DRAWS)
        return Scores(prior, deviations, *nothing, True, seed)

    evidence, pairs = evidence_of(preferences, rng), len(preferences.edge) + len(preferences.vote)
    items, has_known_ranks = evidence.orders.item, preferences.has_known_ranks[0]
    taste, rows, drawn, bars = _draw(prior, evidence, pairs, rng)
    if has_known_ranks and preferences.n_items > FEW_ITEMS:
        kept = np.zeros(0, int)  # listed items have their ranks, and the unlisted were a sample
    else:
        kept = np.lexsort((-taste.scores(items)[0], -evidence.liking, evidence.orders.tier))
    is_sorted = not pairs and not has_known_ranks
    deviations = rows - rows.mean(axis=0)
    return Scores(taste, deviations, items[kept], drawn.take(kept, axis=1), bars, is_sorted, seed)


def _draw(
    prior: Taste, evidence: Evidence, pairs: int, rng: np.random.Generator
) -> tuple[Taste, Floats, Floats, Floats]:
    """The posterior taste, and draws of the user's row, of their scores and of their bar."""
    summary, features, items = prior.summary, prior.features, evidence.orders.item
    bar = bar_row(summary)
    bar_mean = summary.bar_means @ features if summary.has_bar else 0
    design = summary.loadings.take(items, axis=0) - bar
    design[:, -1] = np.einsum("if,f->i", summary.means.take(items, axis=0), features) - bar_mean
    precision = 1 / prior.covariance.diagonal()[:-1]
    if len(summary.doubt):
        # The loadings are uncertain, and were fitted in part to this very user. As in a mean-field
        # update, their variance shrinks the taste; else a long history is overconfident.
        precision[:-1] += summary.doubt[items].sum()
    known, root = design[:, :-1].astype(np.float64), np.zeros((len(bar), len(bar)), np.float32)
    factor = lapack.dpotrf(known.T @ known + np.diag(precision), lower=True)[0]
    root[:-1, :-1] = lapack.dtrtri(factor, lower=True)[0]
    covariance = root.T @ root

    draws = min(max(WORK // len(items), FEWEST_DRAWS), MOST_DRAWS)
    thinning = min(max(WORK_ON_PAIRS // (draws * pairs), 1), MOST_THINNING) if pairs else 1
    if len(summary.noise) <= FEW_ITEMS:  # every rank is counted in the draws
        draws, thinning = DRAWS_OF_FEW_ITEMS, MOST_THINNING
    centres, rows = np.zeros((2, draws, len(bar)), np.float32)
    drawn = np.empty((draws, len(items)), np.float32)
    odds, scores = VoteRates(*summary.vote_rates).log_odds(), starting_scores(evidence, rng)
    step = _Step(design, covariance, root * (1 - REBOUND**2) ** 0.5, float(precision[-1]))
    scratch = np.zeros_like(root[:2]), np.empty_like(scores), Noise.room_for(len(items))
    _run_chain(evidence, odds, scores, step, scratch, thinning, centres, rows, drawn, rng)

    # Given y the row is normal. Averaging those normals leaves far less error than its draws have.
    mean = centres.mean(axis=0)
    covariance += (centres - mean).T @ (centres - mean) / draws
    bars = rows @ bar + bar_mean
    drawn += bars[:, None]
    return prior._replace(mean=mean, covariance=covariance), rows, drawn, bars


@hot_kernel
def _run_chain(
    evidence: Evidence,
    odds: Floats,
    scores: Floats,
    step: _Step,
    scratch: tuple[Floats, Floats, Noise],
    thinning: int,
    centres: Floats,
    rows: Floats,
    drawn: Floats,
    rng: np.random.Generator,
) -> None:
    """Fill in each draw's row and scores, and the mean of the row given those scores.

    `state` holds the user's row, and under it the vector b of its regression.
    """
    (design, covariance, steps, precision), (state, means, noise) = step, scratch
    size, width = design.shape
    for sweep in range(-WARM_UP * thinning, len(rows) * thinning):
        draw = max(sweep, 0) // thinning
        leniency = np.float64(state[0, width - 2])
        state[0, width - 2], state[0, width - 1] = 0, 1
        refill(noise, size, rng)
        for entry in range(size):
            means[entry] = dot(state, 0, design, entry)
        state[0, width - 2] = move_scores(
            evidence, odds, 0, means, leniency, precision, noise.drops, noise.picks, scores, rng
        )
        for column in range(width):
            state[1, column] = centres[draw, column] = 0
            state[0, column] *= -REBOUND
        for entry in range(size):
            add_scaled(state, 1, scores[entry] - design[entry, width - 1], design, entry)
            drawn[draw, entry] = scores[entry]
        for unknown in range(width - 1):
            add_scaled(centres, draw, state[1, unknown], covariance, unknown)
            add_scaled(state, 0, rng.standard_normal(), steps, unknown)
        add_scaled(state, 0, 1 + REBOUND, centres, draw)
        for column in range(width - 1):
            rows[draw, column] = state[0, column]
