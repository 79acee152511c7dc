"""Finding, merging and erasing users."""

from typing import Annotated

from fastapi import Query, Request

from mallows_service.api.auth import Role
from mallows_service.api.parameters import Offset, PageSize, UserInPath
from mallows_service.api.routing import database_of, guarded_router, writer_of
from mallows_service.schemas.fields import NO_CONTROLS
from mallows_service.schemas.limits import MAX_ID_LENGTH
from mallows_service.schemas.statements import Removed
from mallows_service.schemas.users import Merge, Merged, UserPage
from mallows_service.storage import merging, removal, users

own = guarded_router(Role.USER, "users")
everyones = guarded_router(Role.API, "users")

Words = Annotated[
    str,
    Query(max_length=MAX_ID_LENGTH, pattern=NO_CONTROLS, description="Words to find in the id."),
]


@everyones.get("/users")
def list_users(request: Request, q: Words = "", n: PageSize = 100, offset: Offset = 0) -> UserPage:
    """Search or list the users, by id, each with how much they said. An exact match is first."""
    with database_of(request).read() as connection:
        return users.list_users(connection, q, n, offset)


@everyones.post("/merges")
async def merge_users(request: Request, body: Merge) -> Merged:
    """Move all that one user said to another, as when a visitor signs in. It is all or nothing."""
    return await writer_of(request).run(merging.merge_users, body.source, body.into)


@own.delete("/users/{user:id}")
async def delete_user(request: Request, user: UserInPath) -> Removed:
    """Erase the user and all that they said. Stored fits hold nothing that is keyed to a user."""
    return Removed(removed=await writer_of(request).run(removal.erase_user, user))
