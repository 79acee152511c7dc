"""From statements to a fit: choose the items, then fit a rank model and the pick model."""

from collections.abc import Mapping
from itertools import compress
from typing import TypeVar

import numpy as np

from mallows.data.content import Content
from mallows.data.history import FIRST_EVENT_TYPE, history_of
from mallows.data.labels import Label
from mallows.data.liking import Liking
from mallows.data.preferences.combine import combine
from mallows.data.preferences.votes import allows_mistakes
from mallows.data.statements import Statements
from mallows.errors import OptionError
from mallows.models.interface import Model, WarmStart
from mallows.models.picks import PickModel
from mallows.numerics.arrays import Bools
from mallows.numerics.runtime import Runtime
from mallows.options import OWN_OPTIONS, FitOptions
from mallows.recommend.fitted import Counts, Fitted
from mallows.recommend.selection import choose_items, choose_model

Kind = TypeVar("Kind", bound=Fitted)


def fit_models(
    kind: type[Kind],
    statements: Statements,
    options: FitOptions,
    runtime: Runtime,
    contents: Mapping[Label, Content],
    previous: Fitted | None,
    keep_unassessed: bool,
) -> Kind:
    runtime.report("preferences", 0.0)
    goal, types = _goal(statements.event_types, options), statements.event_types
    liking = Liking.learn(statements, options.liked_from)
    combined = combine(statements, mistakes=allows_mistakes(statements, options.mistakes))
    assessors, overruled = combined.assessors(), combined.count_overruled()
    kept = choose_items(assessors, options, keep_unassessed)
    items = list(compress(statements.items, kept))
    index = np.where(kept, np.cumsum(kept) - 1, -1).astype(np.int32)
    preferences = combined.preferences(index, len(items), liking)
    history = history_of(combined, liking, index, len(items), types)
    del combined
    if not preferences.sizes.all():
        preferences = preferences.select(np.flatnonzero(preferences.sizes))
    chosen = choose_model(preferences, options, runtime)

    described = [contents.get(item, Content()) for item in items]
    picks = PickModel.fit(history, described, goal, runtime.part(0.02, 0.2), options.seed)
    counts = Counts(
        users=int(preferences.informative.sum()),
        assessors=int(np.count_nonzero(np.diff(history.start))),
        items=len(items),
        assessments=len(preferences.item),
        events=int(np.count_nonzero(history.kind >= FIRST_EVENT_TYPE)),
        overruled=overruled,
    )
    del history

    start = _warm_start(previous, chosen, items, options)
    model, diagnostics = chosen.fit(preferences, options, runtime.part(0.2, 1.0), start)
    runtime.report("sampling", 1.0)
    by_count = np.argsort(-assessors, kind="stable")
    left_out = [statements.items[i] for i in by_count[(~kept & (assessors > 0))[by_count]]]
    return kind(
        items, assessors[kept], left_out, model, picks, liking, types, options, diagnostics, counts
    )


def _goal(event_types: list[str], options: FitOptions) -> Bools | None:
    """Which kinds of row in a history count as a pick."""
    if options.goal is None:
        return None
    if not set(options.goal) & set(event_types):
        found = ", ".join(map(repr, event_types[:20]))
        raise OptionError(
            f"goal names {options.goal[0]!r}, and "
            + (f"the events have only the types {found}" if found else "there are no events")
        )
    return np.array([False] * FIRST_EVENT_TYPE + [name in options.goal for name in event_types])


def _warm_start(
    previous: Fitted | None, chosen: type[Model], items: list[Label], options: FitOptions
) -> WarmStart | None:
    """Only a fit of the same model, with the same options for it, can lend its state."""
    if not options.warm_start or previous is None or not previous.has_order:
        return None
    own = set(OWN_OPTIONS[chosen.name])
    alike = previous.options.model_dump(include=own) == options.model_dump(include=own)
    if not alike or not isinstance(previous.model, chosen):
        return None
    earlier = previous.locate(items)
    earlier[earlier >= previous.n_fitted] = -1  # its rank model never met the items added to it
    return WarmStart(previous.model, earlier)
