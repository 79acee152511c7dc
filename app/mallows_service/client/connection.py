"""Requests, replies and refusals, whatever the route."""

import time
from collections.abc import Iterable, Mapping
from typing import Any, Self, TypeVar
from urllib.parse import urlencode

import httpx
from pydantic import BaseModel, ValidationError

from mallows_service.schemas.fields import ID_IN_QUERY, ID_PLACEHOLDER
from mallows_service.schemas.problems import Problem

Model = TypeVar("Model", bound=BaseModel)
Rows = Iterable[Model | Mapping[str, Any]]
"""Instances of a schema, or mappings with its fields."""

PASSING = {429, 502, 503, 504}
"""Refusals that another try may overcome."""
RETRY_SECONDS = 1


class ApiError(Exception):
    """The server refused a request. Failures of the network are httpx's own errors."""

    def __init__(self, problem: Problem, retry_after: int | None = None) -> None:
        super().__init__(problem, retry_after)
        self.problem = problem
        self.status = problem.status
        self.retry_after = retry_after
        """Seconds to wait before another try, after a 429 or a 503."""

    def __str__(self) -> str:
        return f"{self.status} {self.problem.title}: {self.problem.detail}"


class Connection:
    def __init__(
        self, url: str, key: str, *, timeout: float | None = 30, retries: int = 0, **options: Any
    ) -> None:
        """`key` is the admin key, the API key or a user token. `options` go to `httpx.Client`.

        A request is sent again, up to `retries` times, if the network fails or the server is busy.
        """
        self.http = httpx.Client(base_url=url, timeout=timeout, **options)
        self.http.headers["Authorization"] = f"Bearer {key}"
        self._retries = retries

    def close(self) -> None:
        self.http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _get(self, reply: type[Model], path: str, **query: Any) -> Model:
        return reply.model_validate_json(self._send("GET", address(path, query)))

    def _delete(self, reply: type[Model], path: str, **query: Any) -> Model:
        return reply.model_validate_json(self._send("DELETE", address(path, query)))

    def _post(
        self, reply: type[Model], path: str, body: BaseModel | None = None, method: str = "POST"
    ) -> Model:
        # A field that was left out must stay out: it keeps its stored value, or selects no model.
        content = body and body.model_dump_json(exclude_unset=True, by_alias=True)
        headers = {"Content-Type": "application/json"}
        return reply.model_validate_json(self._send(method, path, content=content, headers=headers))

    def _send(self, method: str, url: httpx.URL | str, **options: Any) -> bytes:
        for _ in range(self._retries):
            try:
                return accepted(self.http.request(method, url, **options)).content
            except httpx.TransportError:
                time.sleep(RETRY_SECONDS)
            except ApiError as error:
                if error.status not in PASSING:
                    raise
                time.sleep(RETRY_SECONDS if error.retry_after is None else error.retry_after)
        return accepted(self.http.request(method, url, **options)).content


def address(path: str, query: Mapping[str, Any]) -> httpx.URL:
    given = {name: value for name, value in query.items() if value is not None}
    return httpx.URL(path).copy_merge_params(given)


def about(route: str, label: str) -> str:
    """The address of a route that ends in an id. A proxy may alter a path, but not a query."""
    return f"{route}/{ID_PLACEHOLDER}?{urlencode({ID_IN_QUERY: label})}"


def accepted(response: httpx.Response, refusal: type[Problem] = Problem) -> httpx.Response:
    """Raises `ApiError` unless the request succeeded."""
    if response.is_success:
        return response
    try:
        problem = refusal.model_validate_json(response.read())
    except ValidationError:  # a proxy answered, and not the API
        status, title = response.status_code, response.reason_phrase
        problem = refusal(status=status, title=title, detail=response.text[:200])
    wait = response.headers.get("Retry-After", "")
    raise ApiError(problem, int(wait) if wait.isdecimal() else None)
