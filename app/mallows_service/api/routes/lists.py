"""What the active fit says."""

from typing import Annotated, TypeVar

from fastapi import Query, Request, Response

from mallows.data.statements import Statements
from mallows_service.api.auth import Role
from mallows_service.api.parameters import ItemInPath, Offset, PageSize, UserInPath
from mallows_service.api.problems import documented
from mallows_service.api.routing import caller_of, database_of, guarded_router, replies_of
from mallows_service.errors import NotFoundError
from mallows_service.schemas import lists
from mallows_service.schemas.fields import TextId
from mallows_service.serving import answers
from mallows_service.serving.listable_items import ListableItems
from mallows_service.serving.preferences import preferences

router = guarded_router(Role.USER, "lists")

Options = TypeVar("Options", bound=lists.Filters)

NO_SUCH_ITEM = documented(NotFoundError)


@router.get("/recommend/{user:id}", response_model=lists.Recommendations)
async def recommend(
    request: Request, user: UserInPath, options: Annotated[lists.RecommendOptions, Query()]
) -> Response:
    """Items that the user has not assessed, the best first. An unknown user gets the consensus."""
    return await replies_of(request).compute(
        request,
        lambda shelf, said: answers.recommend(shelf, user, [said], options),
        lambda reply: answers.is_settled(reply, options),
    )


@router.post("/recommend", response_model=lists.Recommendations)
async def recommend_for(
    request: Request,
    body: lists.RecommendRequest,
    query: Annotated[lists.RecommendOptions, Query()],
) -> Response:
    """The same for an anonymous visitor or a group. Options in the body replace the query's."""
    caller_of(request).require_user(*body.users)
    replies = replies_of(request)
    options = _overridden(query, body)
    users = sorted(set(body.users))

    def answer(shelf: ListableItems, _: object) -> lists.Recommendations:
        members = [*map(replies.reader.statements, users)] or [_said_in(request, body, shelf)]
        return answers.recommend(shelf, users[0] if len(users) == 1 else None, members, options)

    return await replies.compute(request, answer)


@router.get("/ranking/{user:id}", response_model=lists.UserRanking)
async def get_ranking(
    request: Request, user: UserInPath, page: Annotated[lists.Page, Query()]
) -> Response:
    """The user's pure CP ranking, with the items that they assessed left in."""
    return await replies_of(request).compute(
        request, lambda shelf, said: answers.ranking(shelf, user, said, page)
    )


@router.get("/compare/{user:id}", response_model=lists.Probability, responses=NO_SUCH_ITEM)
async def compare(request: Request, user: UserInPath, a: TextId, b: TextId) -> Response:
    """The probability that the user ranks item a above item b."""
    return await replies_of(request).compute(
        request, lambda shelf, said: answers.compare(shelf, user, said, a, b, _sees_hidden(request))
    )


@router.get("/ask/{user:id}", response_model=lists.Questions)
async def ask(
    request: Request, user: UserInPath, filters: Annotated[lists.AskOptions, Query()]
) -> Response:
    """The comparisons that would teach the most, among items that the user is likely to know."""
    return await replies_of(request).compute(
        request, lambda shelf, said: answers.ask(shelf, user, said, filters)
    )


@router.post("/ask", response_model=lists.Questions)
async def ask_for(
    request: Request, body: lists.AskRequest, query: Annotated[lists.AskOptions, Query()]
) -> Response:
    """The same for an anonymous visitor. Options in the body replace the query's."""
    filters = _overridden(query, body)
    return await replies_of(request).compute(
        request,
        lambda shelf, _: answers.ask(shelf, None, _said_in(request, body, shelf), filters),
    )


@router.get("/similar/{item:id}", response_model=lists.Similar, responses=NO_SUCH_ITEM)
async def get_similar(
    request: Request, item: ItemInPath, filters: Annotated[lists.Filters, Query()]
) -> Response:
    """Items that people assess together with this one. There are none until it is in a fit."""
    return await replies_of(request).compute(
        request, lambda shelf, _: answers.similar(shelf, item, filters, _sees_hidden(request))
    )


@router.get("/consensus", response_model=lists.Consensus)
async def get_consensus(request: Request, page: Annotated[lists.Page, Query()]) -> Response:
    """Each cluster's CP consensus."""
    return await replies_of(request).compute(
        request, lambda shelf, _: answers.consensus(shelf, page)
    )


@router.get("/preferences/{user:id}")
def get_preferences(
    request: Request, user: UserInPath, n: PageSize = 100, offset: Offset = 0
) -> lists.Preferences:
    """The pairwise preferences that the user's statements imply, and what was overruled."""
    return preferences(user, replies_of(request).reader.statements(user), n, offset)


def _overridden(query: Options, body: Options) -> Options:
    return query.model_copy(update={name: getattr(body, name) for name in body.model_fields_set})


def _sees_hidden(request: Request) -> bool:
    return not caller_of(request).is_visitor


def _said_in(request: Request, body: lists.Visitor, shelf: ListableItems) -> Statements:
    limit = database_of(request).settings.max_user_preferences
    return answers.statements_in(shelf, body, limit, _sees_hidden(request))
