"""The simple methods that a model has to beat."""

from collections.abc import Callable

import numpy as np

from mallows.data.history import FIRST_EVENT_TYPE, history_of
from mallows.data.preferences.combine import combine
from mallows.data.preferences.entries import owners
from mallows.evaluation.answers import locate, scored_answer
from mallows.evaluation.cases import Case, pick_kinds
from mallows.evaluation.metrics import Answer
from mallows.evaluation.trial import Trial
from mallows.models.picks import Trends
from mallows.numerics.arrays import Array, Floats

COMMON_REPEATS = 0.05
"""If more of the picks return to an item, baselines list items that the user has events for."""


def baseline_answers(trial: Trial, cases: list[Case], top: int) -> dict[str, list[Answer]]:
    """Popularity; trending, if rows have times; and buy again, if people return to items."""
    n_items, types = len(trial.whole.items), trial.whole.event_types
    combined = combine(trial.training, mistakes=trial.mistakes)
    history = history_of(combined, trial.liking, np.arange(n_items), n_items, types)
    goal = pick_kinds(types, trial.options.goal)
    keys = owners(history.start) * np.int64(n_items) + history.item
    pickers = np.bincount(np.unique(keys[goal[history.kind]]) % n_items, minlength=n_items)
    votes = combined.table.voterless
    leads = votes[:, 2:4] - votes[:, 3:1:-1]
    popularity = pickers + np.bincount(votes[:, :2].ravel(), leads.ravel(), n_items)

    is_event = history.kind >= FIRST_EVENT_TYPE
    returns = goal[history.kind[is_event]]
    returns[np.unique(keys[is_event], return_index=True)[1]] = False
    repeats = returns.sum() > COMMON_REPEATS * goal[history.kind].sum()
    trends = Trends.of(history, goal).scores

    def own_counts(case: Case) -> Floats:
        events = case.history.events
        items = locate(trial.index, case.history.items)[events.item]
        return trends + np.bincount(items, goal[FIRST_EVENT_TYPE + events.type], n_items)

    methods: dict[str, Callable[[Case], Array]] = {"popularity": lambda _: popularity}
    if len(history.time) and history.time.min() < history.time.max():
        methods["trending"] = lambda _: trends
    if repeats:
        methods["buy again"] = own_counts
    return {
        name: [scored_answer(scores(case), trial, case, top, repeats) for case in cases]
        for name, scores in methods.items()
    }
