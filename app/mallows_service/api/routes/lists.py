"""What the active fit says."""

from typing import TypeVar

from fastapi import Request, Response

from mallows.data.statements import Statements
from mallows_service.api.auth import Role
from mallows_service.api.parameters import ItemInPath, UserInPath
from mallows_service.api.problems import documented
from mallows_service.api.routing import caller_of, database_of, guarded_router, replies_of
from mallows_service.errors import ConflictError, InvalidError, NotFoundError
from mallows_service.schemas import lists
from mallows_service.schemas.list_options import (
    AskOptions,
    ConsensusOptions,
    Filters,
    Page,
    Pair,
    PreferencesPage,
    RecommendOptions,
    SimilarOptions,
    TrendingOptions,
)
from mallows_service.serving import answers, recommendations
from mallows_service.serving.listable_items import ListableItems
from mallows_service.serving.preferences import preferences
from mallows_service.serving.visitors import statements_in

router = guarded_router(Role.USER, "lists")

Options = TypeVar("Options", bound=Filters)

NO_SUCH_ITEM = documented(NotFoundError)


@router.get("/recommend/{user:id}", response_model=lists.Recommendations)
async def recommend(request: Request, user: UserInPath, query: RecommendOptions) -> Response:
    """Items that the user has not assessed, the best first. A stranger gets what is trending."""
    return await replies_of(request).compute(
        request,
        lambda listable, said: recommendations.recommend_with_rivals(listable, user, said, query),
        query,
    )


@router.post("/recommend", response_model=lists.Recommendations)
async def recommend_for(
    request: Request, body: lists.RecommendRequest, query: RecommendOptions
) -> Response:
    """The same for a visitor, a user with a cart, or a group. The body overrides the query."""
    caller_of(request).require_user(*body.users)
    replies, options, users = replies_of(request), _overridden(query, body), sorted(set(body.users))

    def answer(listable: ListableItems, _: object) -> lists.Recommendations:
        members = [*map(replies.view.statements, users)]
        if body.longest or not members:
            members = [_said_in(request, body, listable, *members)]
        user = users[0] if len(users) == 1 else None
        return recommendations.recommend(listable, user, members, options)

    return await replies.compute(request, answer, options)


@router.get("/trending", response_model=lists.Trending)
async def get_trending(request: Request, query: TrendingOptions) -> Response:
    """What is picked most just now. It needs no fit, and follows new rows within seconds."""
    return await replies_of(request).compute(
        request, lambda listable, _: answers.trending(listable, query), query
    )


@router.get("/similar/{item:id}", response_model=lists.Similar, responses=NO_SUCH_ITEM)
async def get_similar(request: Request, item: ItemInPath, query: SimilarOptions) -> Response:
    """Items that are picked with this one, or described like it. There are none before a fit."""
    hidden_too = _sees_hidden(request)
    return await replies_of(request).compute(
        request, lambda listable, _: answers.similar(listable, item, query, hidden_too), query
    )


@router.get("/ranking/{user:id}", response_model=lists.UserRanking)
async def get_ranking(request: Request, user: UserInPath, query: Page) -> Response:
    """The user's pure CP ranking, with the items that they assessed left in."""
    return await replies_of(request).compute(
        request, lambda listable, said: answers.ranking(listable, user, said, query), query
    )


@router.get("/compare/{user:id}", response_model=lists.Probability, responses=NO_SUCH_ITEM)
async def compare(request: Request, user: UserInPath, query: Pair) -> Response:
    """The probability that the user ranks item a above item b."""
    hidden_too = _sees_hidden(request)
    return await replies_of(request).compute(
        request, lambda listable, said: answers.compare(listable, user, said, query, hidden_too)
    )


@router.get("/ask/{user:id}", response_model=lists.Questions)
async def ask(request: Request, user: UserInPath, query: AskOptions) -> Response:
    """The comparisons that would teach the most, among items that the user is likely to know."""
    return await replies_of(request).compute(
        request, lambda listable, said: answers.ask(listable, user, said, query), query
    )


@router.post("/ask", response_model=lists.Questions)
async def ask_for(request: Request, body: lists.AskRequest, query: AskOptions) -> Response:
    """The same for a visitor. The body overrides the query."""
    options = _overridden(query, body)

    def answer(listable: ListableItems, _: object) -> lists.Questions:
        return answers.ask(listable, None, _said_in(request, body, listable), options)

    return await replies_of(request).compute(request, answer, options)


@router.get(
    "/consensus", response_model=lists.Consensus, responses=documented(NotFoundError, ConflictError)
)
async def get_consensus(request: Request, query: ConsensusOptions) -> Response:
    """Each cluster's weight, α and CP consensus, and the rate of mistakes."""
    replies = replies_of(request)

    def answer(listable: ListableItems, _: object) -> lists.Consensus:
        if query.fit is not None and query.fit != listable.fit_id:
            caller_of(request).require(Role.API)  # loading a fit is no work for a token to order
            listable = replies.view.stored_fit(query.fit)
        return answers.consensus(listable, query)

    return await replies.compute(request, answer, query)


@router.get("/preferences/{user:id}", response_model=lists.Preferences)
async def get_preferences(request: Request, user: UserInPath, query: PreferencesPage) -> Response:
    """The pairwise preferences that the user's statements imply, and what was overruled."""
    caller_of(request).require_page(query.n)
    return await replies_of(request).compute(
        request, lambda listable, said: preferences(listable.fit, user, said, query)
    )


def _overridden(query: Options, body: Options) -> Options:
    given = body.model_fields_set & type(query).model_fields.keys()
    return query.model_copy(update={name: getattr(body, name) for name in given})


def _sees_hidden(request: Request) -> bool:
    return not caller_of(request).is_visitor


def _said_in(
    request: Request, body: lists.Visitor, listable: ListableItems, stored: Statements | None = None
) -> Statements:
    if body.longest > (limit := database_of(request).settings.max_user_preferences):
        raise InvalidError(
            f"more than {limit} ratings, comparisons or events (MALLOWS_MAX_USER_PREFERENCES)"
        )
    return statements_in(body, listable.catalogue, _sees_hidden(request), stored)
