"""How often the top ten holds the next pick."""

from typing import NamedTuple, Self

import numpy as np

from mallows.models.picks.answers.user import UserPicks
from mallows.models.picks.history.pulls import Queries
from mallows.models.picks.history.rows import one_user
from mallows.models.picks.scoring.scorer import Scorer
from mallows.numerics.arrays import Floats, Ints

TOP = 10


class Accuracy(NamedTuple):
    picks: int
    hit_rate: float
    trending_hit_rate: float

    @classmethod
    def of(cls, scorer: Scorer, queries: Queries, picked: Ints) -> Self:
        repeats, hits = bool(scorer.signals.kinds.repeats), np.zeros(2)
        for first, stop, item in zip(queries.first, queries.stop, picked.tolist(), strict=True):
            own = UserPicks(scorer, one_user(queries.history, first, stop), repeats).log_pick
            hits += (
                _is_hit(own, item),
                _is_hit(np.where(own > -np.inf, scorer.strangers, own), item),
            )
        return cls(len(picked), *(hits / max(len(picked), 1)).tolist())


def _is_hit(scores: Floats, item: int) -> bool:
    return bool(scores[item] > -np.inf and np.count_nonzero(scores > scores[item]) < TOP)
