"""Every error as RFC 9457 problem details."""

import inspect
import logging
from collections.abc import Mapping, Sequence
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from mallows.errors import DataError, OptionError
from mallows_service.errors import ServiceError, UnavailableError
from mallows_service.schemas.problems import Cause, Problem, causes_of, summarise

MEDIA_TYPE = "application/problem+json"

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
    async def unroutable(_: Request, error: HTTPException) -> Response:
        return problem(error.status_code, error.detail, error.headers)

    @app.exception_handler(Exception)
    async def crashed(_: Request, error: Exception) -> Response:
        return problem(500, "the server met an unexpected error, which is in its log")
