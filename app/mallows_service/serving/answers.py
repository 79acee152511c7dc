"""Each question that a frontend can ask of a fit, with the answer for when there is none yet."""

import time
from collections.abc import Sequence

from mallows.data.labels import Label
from mallows.data.statements import Statements
from mallows.numerics.arrays import Bools
from mallows_service.errors import InvalidError
from mallows_service.schemas import lists
from mallows_service.serving.listable_items import ListableItems
from mallows_service.storage.writing import seconds

ANONYMOUS = ""


def recommend(
    shelf: ListableItems,
    user: str | None,
    members: Sequence[Statements],
    options: lists.RecommendOptions,
) -> lists.Recommendations:
    """What to show one person or a group next. Nothing that any member assessed is listed."""
    allowed = shelf.catalogue.allowed(options)
    source: lists.Source = "popular"
    entries = []
    if shelf.fit is not None:
        recommender = shelf.fit.recommender
        people = [shelf.person(said) for said in members]
        page = options.n, options.offset, options.top, options.interest, shelf.over_fit(allowed)
        entries = (
            people[0].recommend(*page) if len(people) == 1 else recommender.group(people, *page)
        )
        known = any(person.source(options.interest) == "posterior" for person in people)
        source = "posterior" if known else "consensus"
    items = shelf.listed(entries)
    if len(items) < options.n:
        items += shelf.fillers(allowed & ~_assessed(shelf, members), options)
    return lists.Recommendations(user=user, fit=shelf.fit_id, source=source, items=items)


def is_settled(reply: lists.Recommendations, page: lists.Page) -> bool:
    """Whether it is a full first page of fitted items, on which no item further down bears."""
    return not page.offset and len(reply.items) == page.n and reply.items[-1].in_fit


def ranking(
    shelf: ListableItems, user: str, said: Statements, page: lists.Page
) -> lists.UserRanking:
    """Items outside the fit have no rank, so they appear only if named, or if there is no fit."""
    allowed = shelf.catalogue.allowed(page)
    if shelf.fit is None:
        items = shelf.fillers(allowed, page)
        return lists.UserRanking(user=user, fit=None, source="popular", items=items)
    person = shelf.person(said)
    entries = person.ranking(page.n, page.offset, page.top, shelf.over_fit(allowed))
    return lists.UserRanking(
        user=user,
        fit=shelf.fit_id,
        source=person.source(interest=0),
        items=shelf.listed(entries) + (shelf.fillers(allowed, page) if page.item else []),
        memberships=person.memberships(),
    )


def consensus(shelf: ListableItems, page: lists.Page) -> lists.Consensus:
    if shelf.fit is None:
        return lists.Consensus(fit=None, clusters=[])
    allowed = shelf.over_fit(shelf.catalogue.allowed(page))
    found = shelf.fit.recommender.consensus(page.n, page.offset, page.top, allowed)
    clusters = [lists.Cluster(weight=weight, items=shelf.listed(items)) for weight, items in found]
    return lists.Consensus(fit=shelf.fit_id, clusters=clusters)


def compare(
    shelf: ListableItems, user: str, said: Statements, a: str, b: str, hidden_too: bool
) -> lists.Probability:
    if shelf.catalogue.find(a, hidden_too) is shelf.catalogue.find(b, hidden_too):
        raise InvalidError("a and b are the same item")
    probability = None
    if shelf.fit is not None and (shelf.fit.recommender.locate([a, b]) >= 0).all():
        probability = shelf.person(said).compare(a, b)
    return lists.Probability(user=user, fit=shelf.fit_id, a=a, b=b, probability=probability)


def ask(
    shelf: ListableItems, user: str | None, said: Statements, filters: lists.AskOptions
) -> lists.Questions:
    """Before the first fit, the questions pair off popular items that the user has not assessed."""
    allowed = shelf.catalogue.allowed(filters)
    pairs: Sequence[tuple[Label, Label, float | None]]
    if shelf.fit is None:
        fresh = allowed & ~_assessed(shelf, [said])
        ids = [entry.item for entry in shelf.fillers(fresh, lists.Page(n=2 * filters.n))]
        pairs = [(a, b, None) for a, b in zip(ids[::2], ids[1::2], strict=False)]
    else:
        pairs = shelf.person(said).ask(filters.n, shelf.over_fit(allowed))
    named = [(shelf.catalogue.find(a), shelf.catalogue.find(b), p) for a, b, p in pairs]
    questions = [
        lists.Question(a=a.item, b=b.item, a_title=a.title, b_title=b.title, probability=chance)
        for a, b, chance in named
    ]
    return lists.Questions(user=user, fit=shelf.fit_id, questions=questions)


def similar(
    shelf: ListableItems, item: str, filters: lists.Filters, hidden_too: bool
) -> lists.Similar:
    shelf.catalogue.find(item, hidden_too)
    found = []
    if shelf.fit is not None:
        allowed = shelf.over_fit(shelf.catalogue.allowed(filters))
        found = shelf.fit.recommender.similar(item, filters.n, allowed)
    items = [
        lists.SimilarItem(**shelf.described(other), rank=rank, score=score)
        for rank, (other, score) in enumerate(found, 1)
    ]
    return lists.Similar(item=item, fit=shelf.fit_id, items=items)


def statements_in(
    shelf: ListableItems, request: lists.Visitor, limit: int, hidden_too: bool
) -> Statements:
    """What an anonymous visitor says in the request itself."""
    if max(len(request.ratings), len(request.comparisons)) > limit:
        raise InvalidError(
            f"more than {limit} ratings or comparisons (MALLOWS_MAX_USER_PREFERENCES)"
        )

    def label(item: str) -> str:
        """No id has a control character, so this makes a hidden item one that no fit knows."""
        return item if hidden_too or shelf.is_visible(item) else f"\n{item}"

    now = time.time()
    rated = [
        (ANONYMOUS, label(r.item), r.rating, seconds(r.timestamp, now)) for r in request.ratings
    ]
    compared = [
        (ANONYMOUS, label(c.winner), label(c.loser), seconds(c.timestamp, now))
        for c in request.comparisons
    ]
    return Statements.from_labels(
        tuple(zip(*rated, strict=True)), tuple(zip(*compared, strict=True))
    )


def _assessed(shelf: ListableItems, members: Sequence[Statements]) -> Bools:
    return shelf.catalogue.mask(item for statements in members for item in statements.items)
