"""Storing, listing and removing what users said. Each kind has the same three routes."""

from typing import Annotated, Any

from fastapi import Query, Request

from mallows_service.api.auth import Role
from mallows_service.api.routing import caller_of, database_of, guarded_router, writer_of
from mallows_service.errors import InvalidError
from mallows_service.schemas.fields import Reply
from mallows_service.schemas.kinds import KINDS, Kind
from mallows_service.schemas.statements import Removed, Selection, Stored
from mallows_service.storage.listing import list_statements
from mallows_service.storage.removal import remove_statements
from mallows_service.storage.writing import Submission

MAX_TOKEN_ROWS = 1_000

router = guarded_router(Role.USER, "statements")


def _add_routes(kind: Kind) -> None:
    path = f"/{kind.name}"
    # FastAPI reads the annotations when a route is added, so they may depend on the kind.
    batch: Any = kind.batch
    removal: Any = Annotated[kind.removal, Query()]

    @router.post(
        path,
        name=f"add_{kind.name}",
        description=f"Store {kind.name}, all or none. {kind.rule} Unknown items are created.",
    )
    async def add(request: Request, body: batch) -> Stored:
        return await _store(request, kind, getattr(body, kind.name))

    @router.get(path, name=f"list_{kind.name}", response_model=kind.page)
    def list_(request: Request, selection: Annotated[Selection, Query()]) -> Reply:
        caller_of(request).require_user(selection.user)
        caller_of(request).require_page(selection.n)
        with database_of(request).read() as connection:
            return list_statements(connection, kind, selection)

    @router.delete(
        path,
        name=f"delete_{kind.name}",
        description=f"Remove the user's {kind.name}, or only what they say about one item.",
    )
    async def delete(request: Request, which: removal) -> Removed:
        caller_of(request).require_user(which.user)
        removed = await writer_of(request).run(remove_statements, [kind], which.user, which.item)
        return Removed(removed=removed)


for _kind in KINDS.values():
    _add_routes(_kind)


async def _store(request: Request, kind: Kind, rows: list[Any]) -> Stored:
    caller = caller_of(request)
    submission = Submission(kind, rows, by_token=caller.is_visitor)
    if caller.is_visitor:
        caller.require_user(*submission.cells["user"])
        if len(submission.items) > MAX_TOKEN_ROWS * len(kind.item_fields):
            raise InvalidError(
                f"a user token may send at most {MAX_TOKEN_ROWS} rows, or ranked items, at a time"
            )
    return Stored(received=len(rows), stored=await writer_of(request).store(submission))
