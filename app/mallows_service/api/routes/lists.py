"""What the active fit says."""

from typing import Annotated, TypeVar

from fastapi import Query, Request, Response

from mallows.data.statements import Statements
from mallows_service.api.auth import Role
from mallows_service.api.parameters import ItemInPath, UserInPath
from mallows_service.api.problems import documented
from mallows_service.api.routing import caller_of, database_of, guarded_router, replies_of
from mallows_service.errors import NotFoundError
from mallows_service.schemas import lists
from mallows_service.schemas.list_options import (
    AskOptions,
    Filters,
    Page,
    Pair,
    PreferencesPage,
    RecommendOptions,
)
from mallows_service.serving import answers
from mallows_service.serving.listable_items import ListableItems
from mallows_service.serving.preferences import preferences

router = guarded_router(Role.USER, "lists")

Options = TypeVar("Options", bound=Filters)

NO_SUCH_ITEM = documented(NotFoundError)


@router.get("/recommend/{user:id}", response_model=lists.Recommendations)
async def recommend(
    request: Request, user: UserInPath, options: Annotated[RecommendOptions, Query()]
) -> Response:
    """Items that the user has not assessed, the best first. An unknown user gets the consensus."""
    return await replies_of(request).compute(
        request,
        lambda listable, said: answers.recommend(listable, user, [said], options),
        options,
    )


@router.post("/recommend", response_model=lists.Recommendations)
async def recommend_for(
    request: Request,
    body: lists.RecommendRequest,
    query: Annotated[RecommendOptions, Query()],
) -> Response:
    """The same for an anonymous visitor or a group. Options in the body replace the query's."""
    caller_of(request).require_user(*body.users)
    replies = replies_of(request)
    options = _overridden(query, body)
    users = sorted(set(body.users))

    def answer(listable: ListableItems, _: object) -> lists.Recommendations:
        members = [*map(replies.view.statements, users)] or [_said_in(request, body, listable)]
        return answers.recommend(listable, users[0] if len(users) == 1 else None, members, options)

    return await replies.compute(request, answer)


@router.get("/ranking/{user:id}", response_model=lists.UserRanking)
async def get_ranking(
    request: Request, user: UserInPath, page: Annotated[Page, Query()]
) -> Response:
    """The user's pure CP ranking, with the items that they assessed left in."""
    return await replies_of(request).compute(
        request, lambda listable, said: answers.ranking(listable, user, said, page), page
    )


@router.get("/compare/{user:id}", response_model=lists.Probability, responses=NO_SUCH_ITEM)
async def compare(request: Request, user: UserInPath, pair: Annotated[Pair, Query()]) -> Response:
    """The probability that the user ranks item a above item b."""
    return await replies_of(request).compute(
        request,
        lambda listable, said: answers.compare(
            listable, user, said, pair.a, pair.b, _sees_hidden(request)
        ),
    )


@router.get("/ask/{user:id}", response_model=lists.Questions)
async def ask(
    request: Request, user: UserInPath, filters: Annotated[AskOptions, Query()]
) -> Response:
    """The comparisons that would teach the most, among items that the user is likely to know."""
    return await replies_of(request).compute(
        request, lambda listable, said: answers.ask(listable, user, said, filters), filters
    )


@router.post("/ask", response_model=lists.Questions)
async def ask_for(
    request: Request, body: lists.AskRequest, query: Annotated[AskOptions, Query()]
) -> Response:
    """The same for an anonymous visitor. Options in the body replace the query's."""
    filters = _overridden(query, body)
    return await replies_of(request).compute(
        request,
        lambda listable, _: answers.ask(listable, None, _said_in(request, body, listable), filters),
    )


@router.get("/similar/{item:id}", response_model=lists.Similar, responses=NO_SUCH_ITEM)
async def get_similar(
    request: Request, item: ItemInPath, filters: Annotated[Filters, Query()]
) -> Response:
    """Items that people assess together with this one. There are none until it is in a fit."""
    return await replies_of(request).compute(
        request,
        lambda listable, _: answers.similar(listable, item, filters, _sees_hidden(request)),
        filters,
    )


@router.get("/consensus", response_model=lists.Consensus)
async def get_consensus(request: Request, page: Annotated[Page, Query()]) -> Response:
    """Each cluster's CP consensus."""
    return await replies_of(request).compute(
        request, lambda listable, _: answers.consensus(listable, page), page
    )


@router.get("/preferences/{user:id}")
def get_preferences(
    request: Request, user: UserInPath, page: Annotated[PreferencesPage, Query()]
) -> lists.Preferences:
    """The pairwise preferences that the user's statements imply, and what was overruled."""
    return preferences(user, replies_of(request).view.statements(user), page.n, page.offset)


def _overridden(query: Options, body: Options) -> Options:
    return query.model_copy(update={name: getattr(body, name) for name in body.model_fields_set})


def _sees_hidden(request: Request) -> bool:
    return not caller_of(request).is_visitor


def _said_in(request: Request, body: lists.Visitor, listable: ListableItems) -> Statements:
    limit = database_of(request).settings.max_user_preferences
    return answers.statements_in(listable, body, limit, _sees_hidden(request))
