"""Every error as RFC 9457 problem details."""

import inspect
import logging
from collections.abc import Mapping, Sequence
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.middleware.errors import ServerErrorMiddleware
from starlette.routing import Match, Mount

from mallows.errors import DataError, OptionError
from mallows_service.errors import ServiceError, UnavailableError
from mallows_service.schemas.problems import Cause, Problem, causes_of, summarise

MEDIA_TYPE = "application/problem+json"
METHODS = ("GET", "POST", "PATCH", "DELETE")

log = logging.getLogger(__name__)


def problem(
    status: int,
    detail: str,
    headers: Mapping[str, str] | None = None,
    causes: Sequence[Cause] = (),
) -> Response:
    detail = detail.encode(errors="replace").decode()
    body = Problem(title=HTTPStatus(status).phrase, status=status, detail=detail, errors=[*causes])
    return Response(body.model_dump_json(), status, headers, MEDIA_TYPE)


def documented(*errors: type[ServiceError]) -> dict[int | str, dict[str, Any]]:
    """The `responses` of a route that may raise these."""
    content = {MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}}
    return {
        error.status: {"description": inspect.getdoc(error), "content": content} for error in errors
    }


def add_handlers(app: FastAPI) -> None:
    @app.exception_handler(ServiceError)
    async def refused(_: Request, error: ServiceError) -> Response:
        if isinstance(error, UnavailableError):
            log.warning("%s (%s)", error, error.__cause__)
        return problem(error.status, str(error), error.headers)

    @app.exception_handler(DataError)
    @app.exception_handler(OptionError)
    async def refused_by_engine(_: Request, error: Exception) -> Response:
        return problem(422, str(error))

    @app.exception_handler(RequestValidationError)
    async def invalid(_: Request, error: RequestValidationError) -> Response:
        causes = causes_of([{**e, "loc": e["loc"][1:] or e["loc"]} for e in error.errors()])
        return problem(422, summarise(causes), causes=causes)

    @app.exception_handler(HTTPException)
    async def unroutable(request: Request, error: HTTPException) -> Response:
        if error.status_code == HTTPStatus.METHOD_NOT_ALLOWED:
            return problem(error.status_code, error.detail, {"Allow": _allowed_methods(request)})
        return problem(error.status_code, error.detail, error.headers)

    async def crashed(_: Request, error: Exception) -> Response:
        return problem(500, "the server met an unexpected error, which is in its log")

    # As the first middleware it is the innermost, so that a 500 gets a request id and CORS headers.
    app.add_middleware(ServerErrorMiddleware, handler=crashed)


def _allowed_methods(request: Request) -> str:
    """The router would name only those of the first route with this path."""
    scope = {"type": "http", "path": request.scope["path"], "headers": []}
    allowed = {
        method
        for method in METHODS
        for route in request.app.routes
        if not isinstance(route, Mount)
        and route.matches(scope | {"method": method})[0] is Match.FULL
    } or {"GET"}  # a static file
    return ", ".join(sorted(allowed | {"HEAD"} if "GET" in allowed else allowed))
