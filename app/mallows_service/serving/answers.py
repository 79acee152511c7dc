"""Each question that a frontend can ask of a fit, with the answer for when there is none yet."""

import time
from collections.abc import Sequence

from mallows.data.labels import Label
from mallows.data.statements import Statements
from mallows_service.errors import InvalidError
from mallows_service.schemas import lists
from mallows_service.schemas.list_options import AskOptions, Filters, Page, RecommendOptions
from mallows_service.serving.listable_items import ListableItems

ANONYMOUS = "visitor"


def recommend(
    listable: ListableItems,
    user: str | None,
    members: Sequence[Statements],
    options: RecommendOptions,
) -> lists.Recommendations:
    """What to show one person or a group next. Nothing that any member assessed is listed."""
    allowed = listable.catalogue.allowed(options)
    source: lists.Source = "popular"
    entries = []
    if listable.fit is not None:
        recommender = listable.fit.recommender
        people = [listable.person(said) for said in members]
        page = options.n, options.offset, options.top, options.interest, listable.over_fit(allowed)
        entries = (
            people[0].recommend(*page) if len(people) == 1 else recommender.group(people, *page)
        )
        known = any(person.source(options.interest) == "posterior" for person in people)
        source = "posterior" if known else "consensus"
    items = listable.listed(entries)
    if len(items) < options.n:
        items += listable.fillers(
            listable.catalogue.allowed(options, (i for said in members for i in said.items)),
            options,
        )
    return lists.Recommendations(user=user, fit=listable.fit_id, source=source, items=items)


def ranking(listable: ListableItems, user: str, said: Statements, page: Page) -> lists.UserRanking:
    """Items outside the fit have no rank, so they appear only if named, or if there is no fit."""
    allowed = listable.catalogue.allowed(page)
    if listable.fit is None:
        items = listable.fillers(allowed, page)
        return lists.UserRanking(user=user, fit=None, source="popular", items=items)
    person = listable.person(said)
    entries = person.ranking(page.n, page.offset, page.top, listable.over_fit(allowed))
    return lists.UserRanking(
        user=user,
        fit=listable.fit_id,
        source=person.source(interest=0),
        items=listable.listed(entries) + (listable.fillers(allowed, page) if page.item else []),
        memberships=person.memberships(),
    )


def consensus(listable: ListableItems, page: Page) -> lists.Consensus:
    if listable.fit is None:
        return lists.Consensus(fit=None, clusters=[])
    allowed = listable.over_fit(listable.catalogue.allowed(page))
    found = listable.fit.recommender.consensus(page.n, page.offset, page.top, allowed)
    clusters = [
        lists.Cluster(weight=weight, items=listable.listed(items)) for weight, items in found
    ]
    return lists.Consensus(fit=listable.fit_id, clusters=clusters)


def compare(
    listable: ListableItems, user: str, said: Statements, a: str, b: str, hidden_too: bool
) -> lists.Probability:
    if listable.catalogue.find(a, hidden_too) is listable.catalogue.find(b, hidden_too):
        raise InvalidError("a and b are the same item")
    probability = None
    if listable.fit is not None and (listable.fit.recommender.locate([a, b]) >= 0).all():
        probability = listable.person(said).compare(a, b)
    return lists.Probability(user=user, fit=listable.fit_id, a=a, b=b, probability=probability)


def ask(
    listable: ListableItems, user: str | None, said: Statements, filters: AskOptions
) -> lists.Questions:
    """Before the first fit, the questions pair off popular items that the user has not assessed."""
    allowed = listable.catalogue.allowed(filters)
    pairs: Sequence[tuple[Label, Label, float | None]]
    if listable.fit is None:
        fresh = listable.catalogue.allowed(filters, said.items)
        ids = [entry.item for entry in listable.fillers(fresh, Page(n=2 * filters.n))]
        pairs = [(a, b, None) for a, b in zip(ids[::2], ids[1::2], strict=False)]
    else:
        pairs = listable.person(said).ask(filters.n, listable.over_fit(allowed))
    named = [(listable.catalogue.find(a), listable.catalogue.find(b), p) for a, b, p in pairs]
    questions = [
        lists.Question(a=a.item, b=b.item, a_title=a.title, b_title=b.title, probability=chance)
        for a, b, chance in named
    ]
    return lists.Questions(user=user, fit=listable.fit_id, questions=questions)


def similar(
    listable: ListableItems, item: str, filters: Filters, hidden_too: bool
) -> lists.Similar:
    listable.catalogue.find(item, hidden_too)
    found = []
    if listable.fit is not None:
        allowed = listable.over_fit(listable.catalogue.allowed(filters))
        found = listable.fit.recommender.similar(item, filters.n, allowed)
    items = [
        lists.SimilarItem(**listable.described(other), rank=rank, score=score)
        for rank, (other, score) in enumerate(found, 1)
    ]
    return lists.Similar(item=item, fit=listable.fit_id, items=items)


def statements_in(
    listable: ListableItems, request: lists.Visitor, limit: int, hidden_too: bool
) -> Statements:
    """What an anonymous visitor says in the request itself."""
    if max(len(request.ratings), len(request.comparisons)) > limit:
        raise InvalidError(
            f"more than {limit} ratings or comparisons (MALLOWS_MAX_USER_PREFERENCES)"
        )

    def label(item: str) -> str:
        """No id has a control character, so this makes a hidden item one that no fit knows."""
        return item if hidden_too or listable.catalogue.is_visible(item) else f"\n{item}"

    now = time.time()
    rated = [
        (ANONYMOUS, label(r.item), r.rating, r.timestamp.timestamp() if r.timestamp else now)
        for r in request.ratings
    ]
    compared = [
        (
            ANONYMOUS,
            label(c.winner),
            label(c.loser),
            c.timestamp.timestamp() if c.timestamp else now,
        )
        for c in request.comparisons
    ]
    return Statements.from_labels(
        tuple(zip(*rated, strict=True)), tuple(zip(*compared, strict=True))
    )
