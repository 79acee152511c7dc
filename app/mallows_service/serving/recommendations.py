"""What to show a user or a group next."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from mallows.data.statements import Statements
from mallows.numerics.arrays import Ints
from mallows.recommend.audience import Audience, interest_weight
from mallows_service.schemas import lists
from mallows_service.schemas.list_options import (
    RecommendOptions,
)
from mallows_service.serving.candidates import NONE_LISTED, Candidates, own_items
from mallows_service.serving.listable_items import ListableItems

MOST_RIVALS = 1000
ROUNDING = 1e-4


class WithRivals(NamedTuple):
    reply: lists.Answer
    rivals: Ints | None
    """The only items, besides those shown, whose passing or failing a filter could change it."""


def recommend(
    listable: ListableItems,
    user: str | None,
    members: Sequence[Statements],
    options: RecommendOptions,
) -> lists.Recommendations:
    """What to show one user or a group next. Nothing that any member assessed is listed."""
    return _recommend(listable, user, members, options)[0]


def recommend_with_rivals(
    listable: ListableItems, user: str, said: Statements, options: RecommendOptions
) -> WithRivals:
    """So that a cached list outlasts the selling out of items that are nowhere near it."""
    reply, audience, candidates = _recommend(listable, user, [said], options)
    score = reply.items[-1].score if len(reply.items) == options.n else None
    if not (audience and score and options.where) or options.variety:
        return WithRivals(reply, None)
    # Since p_like is at most 1, a score is at most p_pick^interest.
    power = interest_weight(options.interest) if audience.fit.has_order else 1
    repeats = audience.fit.picks.repeats if options.repeats is None else options.repeats
    may_reach = audience.next_pick(repeats).log_pick >= (math.log(score) - ROUNDING) / power
    rivals = listable.positions[may_reach if options.offset else may_reach & ~candidates.allowed]
    return WithRivals(reply, rivals if len(rivals) <= MOST_RIVALS else None)


def _recommend(
    listable: ListableItems,
    user: str | None,
    members: Sequence[Statements],
    options: RecommendOptions,
) -> tuple[lists.Recommendations, Audience | None, Candidates]:
    candidates, recommender = Candidates(listable, options), listable.recommender
    source: lists.Source = "popular"
    items, listed, repeats, audience = [], NONE_LISTED, options.repeats, None
    if recommender is not None:
        users = [listable.user(said) for said in members]
        audience = users[0] if len(users) == 1 else recommender.group(users)
        repeats = recommender.picks.repeats if repeats is None else repeats
        page = options.n, options.offset, options.top, options.interest
        rules = candidates.allowed, repeats, options.variety, candidates.families
        items = listable.listed(audience.recommend(*page, *rules))
        listed = audience.listable(repeats)
        known = any(each.source(options.interest) == "posterior" for each in users)
        source = "posterior" if known else "consensus"
    if len(items) < options.n:
        own = own_items(members, events_too=not repeats)
        items += listable.unranked(candidates.fillers(options.n, options.offset, listed, own))
    reply = lists.Recommendations(user=user, fit=listable.fit_id, source=source, items=items)
    return reply, audience, candidates
