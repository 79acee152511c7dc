"""From preferences to a summary of their posterior."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from mallows.data.preferences.table import DISLIKED, LIKED, Preferences
from mallows.models.chains import Clock, run_chains
from mallows.models.interface import Diagnostics
from mallows.models.personal.features import Features, features_of
from mallows.models.personal.fitting.ensemble import MOST_SWEEPS, TRACES, Ensemble
from mallows.models.personal.fitting.item_side import ItemSide, Regressors
from mallows.models.personal.fitting.moments import taste_rank
from mallows.models.personal.fitting.probes import PROBES, choose_probes
from mallows.models.personal.fitting.records import Records
from mallows.models.personal.fitting.sharding import WORK_OF_A_USER, Part, divide, shard_count
from mallows.models.personal.fitting.summarising import summarise
from mallows.models.personal.fitting.user_side import Shard
from mallows.models.personal.fitting.warm_start import LastState
from mallows.models.personal.latent.evidence import gives_order
from mallows.models.personal.latent.top_lists import spelled_out_sizes
from mallows.models.personal.summary import Summary, conceal
from mallows.numerics.arrays import Floats, Ints
from mallows.numerics.runtime import Runtime
from mallows.numerics.shards import keep_shards
from mallows.options import FitOptions

TRACED_DRAWS = 1000


class Sampled(NamedTuple):
    summary: Summary
    traces: Floats
    """(chain, draw, one of TRACES), and then the rate of mistakes if there were votes."""
    last: LastState
    diagnostics: Diagnostics


def has_order(preferences: Preferences) -> bool:
    """One user's like and another's dislike are an order too, by way of the bar."""
    liking = preferences.liking
    divided = LIKED in liking and DISLIKED in liking
    won = preferences.vote[:, 2:4].any() or preferences.voterless[:, 2:4].any()
    ordered = gives_order(preferences._replace(vote=preferences.vote[:0])).any()
    return bool(divided or won or ordered) and preferences.n_items > 1


def sample(
    preferences: Preferences,
    options: FitOptions,
    runtime: Runtime,
    earlier: tuple[LastState, Ints] | None,
) -> Sampled:
    """`earlier` is where another fit ended, with each item's index in that fit."""
    clock, rng = Clock(options.max_seconds), np.random.default_rng(options.seed)
    runtime.report("features", 0.0)
    assessors, counts = _counts(preferences)
    features = features_of(preferences, assessors)
    parts = divide(preferences, features.users)
    regressors = _regressors(features, parts)
    has_bar, rank = len(preferences.liking) > 0, taste_rank(options.factors)
    probes, seeds = choose_probes(parts, counts, has_bar, rng), rng.integers(2**63, size=len(parts))

    streams = rng.spawn(options.chains)
    if earlier and earlier[0].suits(options.chains, options.factors, earlier[1], counts):
        sides = [
            earlier[0].resume(at, earlier[1], regressors, own) for at, own in enumerate(streams)
        ]
    else:
        sides = [ItemSide.cold(regressors, options.factors, own) for own in streams]
    weights = np.append(counts, has_bar * preferences.n_users)
    records = Records(rank, weights, may_discard=not options.fixed_iterations)

    def recipe(shard: int) -> Callable[[], Shard]:
        return parts[shard].recipe(probes.users[shard], int(seeds[shard]))

    with keep_shards(runtime, len(parts), recipe) as shards:
        ensemble = Ensemble(shards, sides, regressors, probes, records, counts.sum(), clock)
        diagnostics = run_chains(ensemble, options, runtime, clock, MOST_SWEEPS)

    series = records.series()[..., PROBES:]
    summary = conceal(summarise(records.moments(), features, counts, rank, has_bar), assessors)
    summary = summary._replace(vote_rates=series[..., len(TRACES) :].mean(axis=(0, 1), dtype=float))
    has_votes = len(preferences.vote) + len(preferences.voterless) > 0
    traces = series[:, :: -(-series.shape[1] // TRACED_DRAWS), : len(TRACES) + has_votes]
    return Sampled(summary, traces.copy(), LastState.of(sides, assessors), diagnostics)


def memory_needed(preferences: Preferences, options: FitOptions) -> int:
    """Bytes at the peak: the shards, their sums for the items, and a round's moments."""
    strangers, size = int(preferences.voterless[:, 2:].sum()), options.factors + 1
    users = preferences.n_users + strangers
    entries = int(spelled_out_sizes(preferences).sum()) + 2 * strangers
    pairs = len(preferences.edge) + len(preferences.vote) + strangers
    shards = shard_count(entries + WORK_OF_A_USER * users, preferences.n_items)
    per_item = options.chains * (2 * shards * size * (size + 3) + 60 * (size + 30))
    per_user = options.chains * 4 * (size + 16) + 700
    per_entry = options.chains * 4 + 40
    return per_entry * entries + 100 * pairs + per_user * users + per_item * preferences.n_items


def _counts(preferences: Preferences) -> tuple[Ints, Ints]:
    """How many known users assessed each item, and how many people did in all."""
    n, votes = preferences.n_items, preferences.voterless
    assessors = np.bincount(preferences.item, minlength=n)
    strangers = np.bincount(votes[:, :2].ravel(), votes[:, 2:].sum(axis=1).repeat(2), n)
    return assessors, assessors + strangers.astype(np.int64)


def _regressors(features: Features, parts: list[Part]) -> Regressors:
    def gram(table: Floats) -> Floats:
        wide = table.astype(np.float64)
        return wide.T @ wide

    user_gram = np.sum([gram(part.features[part.users]) for part in parts], axis=0)
    return Regressors(features.items, gram(features.items), user_gram)
