"""Storing, listing and removing what users said."""

from collections.abc import Callable
from dataclasses import replace
from typing import Annotated, TypeVar

from fastapi import Query, Request
from sqlalchemy import Connection, Table

from mallows_service.api.auth import Role
from mallows_service.api.parameters import UserInPath
from mallows_service.api.routing import caller_of, database_of, guarded_router, writer_of
from mallows_service.schemas.statements import (
    ComparisonPage,
    NewComparisons,
    NewRankings,
    NewRatings,
    RankingPage,
    RatingPage,
    Removal,
    Removed,
    Selection,
    Stored,
)
from mallows_service.storage import listing, removal, tables
from mallows_service.storage.writing import Submission

router = guarded_router(Role.USER, "statements")

Selected = Annotated[Selection, Query()]
Which = Annotated[Removal, Query()]
Listed = TypeVar("Listed")


@router.post("/ratings")
async def add_ratings(request: Request, body: NewRatings) -> Stored:
    """Store ratings, all or none. The newest rating of a pair wins; unknown items are created."""
    return await _store(request, Submission(ratings=body.ratings))


@router.get("/ratings")
def list_ratings(request: Request, selection: Selected) -> RatingPage:
    return _list(request, listing.list_ratings, selection)


@router.delete("/ratings")
async def delete_ratings(request: Request, which: Which) -> Removed:
    return await _remove(request, tables.ratings, which)


@router.post("/comparisons")
async def add_comparisons(request: Request, body: NewComparisons) -> Stored:
    """Store comparisons, all or none. Where they contradict, the newer overrule the older."""
    return await _store(request, Submission(comparisons=body.comparisons))


@router.get("/comparisons")
def list_comparisons(request: Request, selection: Selected) -> ComparisonPage:
    return _list(request, listing.list_comparisons, selection)


@router.delete("/comparisons")
async def delete_comparisons(request: Request, which: Which) -> Removed:
    return await _remove(request, tables.comparisons, which)


@router.post("/rankings")
async def add_rankings(request: Request, body: NewRankings) -> Stored:
    """Store rankings, all or none. A user has one: the newest."""
    return await _store(request, Submission(rankings=body.rankings))


@router.get("/rankings")
def list_rankings(request: Request, selection: Selected) -> RankingPage:
    return _list(request, listing.list_rankings, selection)


@router.delete("/rankings")
async def delete_rankings(request: Request, which: Which) -> Removed:
    """Remove the user's ranking, or take one item out of it."""
    return await _remove(request, tables.rankings, which)


@router.delete("/users/{user:id}")
async def delete_user(request: Request, user: UserInPath) -> Removed:
    """Erase the user and all that they said. Stored fits hold nothing that is keyed to a user."""
    return Removed(removed=await writer_of(request).run(removal.erase_user, user))


async def _store(request: Request, submission: Submission) -> Stored:
    caller = caller_of(request)
    if caller.is_visitor:
        caller.require_user(*submission.users())
        submission = replace(submission, may_create_items=False)
    return Stored(received=len(submission), stored=await writer_of(request).store(submission))


def _list(
    request: Request, read: Callable[[Connection, Selection], Listed], selection: Selection
) -> Listed:
    caller_of(request).require_user(selection.user)
    with database_of(request).read() as connection:
        return read(connection, selection)


async def _remove(request: Request, table: Table, which: Removal) -> Removed:
    caller_of(request).require_user(which.user)
    removed = await writer_of(request).run(
        removal.remove_statements, [table], which.user, which.item
    )
    return Removed(removed=removed)
