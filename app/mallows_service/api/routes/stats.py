"""Counts of what is stored."""

from fastapi import Request

from mallows_service.api.auth import Role
from mallows_service.api.routing import database_of, guarded_router
from mallows_service.schemas.statements import Stats
from mallows_service.storage.listing import read_stats

router = guarded_router(Role.ADMIN, "stats")


@router.get("/admin/stats")
def get_stats(request: Request) -> Stats:
    with database_of(request).read() as connection:
        return read_stats(connection)
