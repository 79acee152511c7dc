"""The personal model behind the interface that ranking and the service use."""

import time
from collections.abc import Mapping
from typing import ClassVar, Self

import numpy as np

from mallows.data.preferences.orders import orders_of
from mallows.data.preferences.table import Preferences
from mallows.models.interface import Cluster, Diagnostics, Estimate, UserPosterior, WarmStart
from mallows.models.personal.chains import run_chains
from mallows.models.personal.features import features_of
from mallows.models.personal.item_moments import Tiles
from mallows.models.personal.moments import taste_rank
from mallows.models.personal.padded_rows import padded_copy
from mallows.models.personal.posterior import PinnedRanking, ScoreRanking
from mallows.models.personal.rounds import TRACES, one_blas_thread
from mallows.models.personal.scores import Scores
from mallows.models.personal.summary import Summary, indifferent, summarise
from mallows.models.personal.sweep import data_of
from mallows.models.personal.top_lists import gives_order, spell_out_top_lists, spelled_out_size
from mallows.models.personal.user import user_scores
from mallows.numerics.arrays import Array, Floats
from mallows.numerics.runtime import Runtime
from mallows.options import FitOptions, ModelName

TRACED_DRAWS = 1000


class PersonalModel:
    name: ClassVar[ModelName] = "personal"
    mistake_rate: Estimate | None = None

    def __init__(self, summary: Summary, traces: Floats) -> None:
        self._summary = summary._replace(loadings=padded_copy(summary.loadings))
        self._tiles = Tiles.of(self._summary)
        self._traces = traces

    @classmethod
    def require_room(cls, preferences: Preferences, options: FitOptions, runtime: Runtime) -> None:
        runtime.require_memory(
            _memory_needed(preferences, options),
            "try fewer chains or factors, or a lower max_items",
        )

    @classmethod
    def fit(
        cls,
        preferences: Preferences,
        options: FitOptions,
        runtime: Runtime,
        start: WarmStart | None = None,
    ) -> tuple[Self, Diagnostics]:
        deadline = time.monotonic() + options.max_seconds
        cls.require_room(preferences, options, runtime)
        runtime.report("features", 0.0)
        rank, users = taste_rank(options.factors), np.flatnonzero(gives_order(preferences))
        with one_blas_thread():
            features = features_of(preferences)
            if len(users) == 0:
                no_traces = np.zeros((options.chains, 0, len(TRACES)), np.float32)
                model = cls(indifferent(preferences.n_items, features, rank), no_traces)
                return model, Diagnostics(True, 1.0, 0.0, "convergence", 0)
            rng = np.random.default_rng(options.seed)
            orders = orders_of(spell_out_top_lists(preferences.select(users), rng))
            data = data_of(orders, features.users[users], features.items)
            moments, traces, diagnostics = run_chains(data, options, runtime, rng, deadline)
        summary = summarise(moments, features, data.counts, rank)
        return cls(summary, traces[:, :: -(-traces.shape[1] // TRACED_DRAWS)]), diagnostics

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array]) -> Self:
        return cls(Summary(*(arrays[name] for name in Summary._fields)), arrays["traces"])

    def arrays(self) -> dict[str, Array]:
        return {**self._summary._asdict(), "traces": self._traces}

    def traces(self) -> dict[str, Floats]:
        return {name: self._traces[:, :, column] for column, name in enumerate(TRACES)}

    def clusters(self) -> list[Cluster]:
        """One: the consensus of the average user."""
        mean = self._summary.means[:, 0].astype(np.float64)
        scores = Scores.independent(mean, self._summary.consensus_sd)
        return [Cluster(1.0, ScoreRanking(scores, np.ones(len(mean), np.bool_)))]

    def user(self, preferences: Preferences) -> UserPosterior:
        scores = user_scores(self._summary, self._tiles, preferences)
        if preferences.has_known_ranks[0]:
            return PinnedRanking(scores, preferences.item, preferences.rank)
        return ScoreRanking(scores, np.ones(preferences.n_items, np.bool_))

    def memberships(self, preferences: Preferences) -> Floats:
        return np.ones(1)


def _memory_needed(preferences: Preferences, options: FitOptions) -> int:
    """Bytes at the peak: the data, two states of each chain, and a round's moments."""
    per_row = 8 * (options.factors + 2 + 16) * options.chains + 500
    per_item = 160 * (options.factors + 10) * options.chains
    per_entry = 60 + 16 * options.chains
    return (
        per_entry * (spelled_out_size(preferences) + len(preferences.edge))
        + per_row * (preferences.n_users + preferences.n_items)
        + per_item * preferences.n_items
    )
