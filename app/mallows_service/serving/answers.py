"""The other questions that a frontend can ask, with their answers before the first fit."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from mallows.data.labels import Label
from mallows.data.statements import Statements
from mallows.recommend.questions import best_known
from mallows_service.errors import InvalidError
from mallows_service.schemas import lists
from mallows_service.schemas.list_options import (
    AskOptions,
    Page,
    Pair,
    SimilarOptions,
    TrendingOptions,
)
from mallows_service.serving.candidates import NONE_LISTED, Candidates, own_items
from mallows_service.serving.listable_items import ListableItems


def ranking(listable: ListableItems, user: str, said: Statements, page: Page) -> lists.UserRanking:
    """Items outside the fit have no rank, so they appear only if named, or if there is no fit."""
    candidates = Candidates(listable, page)
    if listable.recommender is None:
        items = listable.unranked(candidates.fillers(page.n, page.offset, NONE_LISTED))
        return lists.UserRanking(user=user, fit=None, source="popular", items=items)
    ranker, rules = listable.user(said), (candidates.allowed, candidates.families)
    items = listable.listed(ranker.ranking(page.n, page.offset, page.top, *rules))
    if page.item:
        fitted = np.ones(listable.recommender.n_fitted, np.bool_)
        items += listable.unranked(candidates.fillers(page.n, page.offset, fitted))
    return lists.UserRanking(
        user=user,
        fit=listable.fit_id,
        source=ranker.source(interest=0),
        items=items,
        memberships=ranker.memberships(),
    )


def trending(listable: ListableItems, options: TrendingOptions) -> lists.Trending:
    candidates, page = Candidates(listable, options), (options.n, options.offset)
    found: list[tuple[Label, float]] = []
    if listable.recommender is not None:
        entries = listable.recommender.trending(
            *page, candidates.allowed, candidates.families, options.variety
        )
        found = [(entry.item, entry.score or 0) for entry in entries]
    if len(found) < options.n:
        fillers = candidates.fillers(*page, candidates.allowed)
        found += [(item, listable.shares.get(item, 0)) for _, item in fillers]
    return lists.Trending(fit=listable.fit_id, items=_scored(listable, found, options.offset))


def similar(
    listable: ListableItems, item: str, options: SimilarOptions, hidden_too: bool
) -> lists.Similar:
    listable.catalogue.find(item, hidden_too)
    found = []
    if listable.recommender is not None:
        candidates = Candidates(listable, options)
        rules = candidates.allowed, candidates.families, options.variety
        found = listable.recommender.similar(item, options.n, *rules)
    return lists.Similar(item=item, fit=listable.fit_id, items=_scored(listable, found))


def consensus(listable: ListableItems, page: Page) -> lists.Consensus:
    if (recommender := listable.recommender) is None:
        return lists.Consensus(fit=None, clusters=[])
    candidates, rate = Candidates(listable, page), recommender.model.mistake_rate
    rules = candidates.allowed, candidates.families
    clusters = [
        lists.Cluster(weight=weight, alpha=alpha and alpha._asdict(), items=listable.listed(items))
        for weight, items, alpha in recommender.consensus(page.n, page.offset, page.top, *rules)
    ]
    return lists.Consensus(
        fit=listable.fit_id, clusters=clusters, mistake_rate=rate and rate._asdict()
    )


def compare(
    listable: ListableItems, user: str, said: Statements, pair: Pair, hidden_too: bool
) -> lists.Probability:
    a, b = (listable.catalogue.find(item, hidden_too).item for item in (pair.a, pair.b))
    if a == b:
        raise InvalidError("a and b are the same item")
    probability, fit = None, listable.fit
    if fit and fit.recommender.has_order and (fit.recommender.locate([a, b]) >= 0).all():
        probability = listable.user(said).compare(a, b)
    return lists.Probability(user=user, fit=listable.fit_id, a=a, b=b, probability=probability)


def ask(
    listable: ListableItems, user: str | None, said: Statements, options: AskOptions
) -> lists.Questions:
    """Before the first fit, they pair off trending items that the user has not assessed."""
    candidates = Candidates(listable, options)
    pairs: Sequence[tuple[Label, Label, float | None]]
    if (recommender := listable.recommender) is None:
        assessed = own_items([said], events_too=False)
        ids = [item for _, item in candidates.fillers(2 * options.n, 0, NONE_LISTED, assessed)]
        pairs = [(a, b, None) for a, b in zip(ids[::2], ids[1::2], strict=False)]
    else:
        allowed = best_known(recommender.assessors, candidates.allowed, candidates.families)
        pairs = listable.user(said).ask(options.n, allowed)
        if not recommender.has_order:
            pairs = [(a, b, None) for a, b, _ in pairs]
    named = [(listable.catalogue.entry(a), listable.catalogue.entry(b), p) for a, b, p in pairs]
    questions = [
        lists.Question(a=a.item, b=b.item, a_title=a.title, b_title=b.title, probability=chance)
        for a, b, chance in named
    ]
    return lists.Questions(user=user, fit=listable.fit_id, questions=questions)


def _scored(
    listable: ListableItems, found: Iterable[tuple[Label, float]], offset: int = 0
) -> list[Any]:
    return [
        listable.described(item) | {"rank": rank, "score": score}
        for rank, (item, score) in enumerate(found, offset + 1)
    ]
