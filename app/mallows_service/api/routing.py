"""Routers that check the credential before a byte of the body is read."""

from collections.abc import Callable, Coroutine
from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.routing import APIRoute
from pydantic import TypeAdapter

from mallows_service.api.auth import Caller, Role
from mallows_service.api.body import check_body
from mallows_service.api.problems import documented
from mallows_service.api.replies import Replies
from mallows_service.api.writer import Writer
from mallows_service.errors import (
    ForbiddenError,
    InvalidError,
    MalformedError,
    TooLargeError,
    UnauthorizedError,
    UnavailableError,
    UnsupportedError,
)
from mallows_service.storage.database import Database

SCHEMES = {Role.USER: "userToken", Role.API: "apiKey", Role.ADMIN: "adminKey"}


def guarded_router(role: Role, tag: str, prefix: str = "") -> APIRouter:
    """A router whose routes need at least this role. A function's name is its operation id."""

    class GuardedRoute(APIRoute):
        def __init__(self, path: str, endpoint: Callable[..., Any], **options: Any) -> None:
            security: list[Any] = [{name: []} for who, name in SCHEMES.items() if who >= role]
            options["openapi_extra"] = {"security": security} | (options["openapi_extra"] or {})
            if "POST" in options["methods"]:
                of_bodies = documented(MalformedError, TooLargeError, UnsupportedError)
                options["responses"] = of_bodies | options["responses"]
            super().__init__(path, endpoint, **options)

        def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
            handle = super().get_route_handler()
            body_type: Any = self.body_field and self.body_field.field_info.annotation
            schema = body_type and TypeAdapter(body_type)

            async def guard(request: Request) -> Response:
                caller = request.app.state.credentials.identify(
                    request.headers.get("authorization")
                )
                caller.require(role)
                if "user" in request.path_params:
                    caller.require_user(request.path_params["user"])
                request.scope["caller"] = caller
                if schema is not None:
                    limit = int(request.app.state.settings.max_body_mb * 1e6)
                    request = await check_body(request, schema, limit)
                elif (reply := await replies_of(request).cached(request)) is not None:
                    return reply  # before FastAPI parses the query, which would double the cost
                return await handle(request)

            return guard

    return APIRouter(
        prefix=prefix,
        tags=[tag],
        route_class=GuardedRoute,
        generate_unique_id_function=lambda route: route.name,
        responses=documented(UnauthorizedError, ForbiddenError, InvalidError, UnavailableError),
    )


# Plain functions, not FastAPI dependencies, each of which costs as much as a cached reply does.


def caller_of(request: Request) -> Caller:
    caller: Caller = request.scope["caller"]
    return caller


def database_of(request: Request) -> Database:
    database: Database = request.app.state.database
    return database


def writer_of(request: Request) -> Writer:
    writer: Writer = request.app.state.writer
    return writer


def replies_of(request: Request) -> Replies:
    replies: Replies = request.app.state.replies
    return replies
