"""Requests, replies and refusals, whatever the route."""

from collections.abc import Mapping
from typing import Any, Self, TypeVar
from urllib.parse import urlencode

import httpx
from pydantic import BaseModel, ValidationError

from mallows_service.schemas.fields import ID_IN_QUERY, ID_PLACEHOLDER
from mallows_service.schemas.problems import Problem

Model = TypeVar("Model", bound=BaseModel)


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
    def __init__(self, url: str, key: str, *, timeout: float | None = 30, **options: Any) -> None:
        """`key` is the admin key, the API key or a user token. `options` go to `httpx.Client`."""
        self.http = httpx.Client(base_url=url, timeout=timeout, **options)
        self.http.headers["Authorization"] = f"Bearer {key}"

    def close(self) -> None:
        self.http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _get(self, reply: type[Model], path: str, **query: Any) -> Model:
        return self._call(reply, "GET", path, query)

    def _delete(self, reply: type[Model], path: str, **query: Any) -> Model:
        return self._call(reply, "DELETE", path, query)

    def _post(self, reply: type[Model], path: str, schema: type[BaseModel], **fields: Any) -> Model:
        # A field that was left out must stay out: it keeps its stored value, or selects no model.
        body = schema.model_validate(fields).model_dump_json(exclude_unset=True)
        headers = {"Content-Type": "application/json"}
        return self._call(reply, "POST", path, {}, content=body, headers=headers)

    def _call(
        self, reply: type[Model], method: str, path: str, query: Mapping[str, Any], **options: Any
    ) -> Model:
        given = {name: value for name, value in query.items() if value is not None}
        url = httpx.URL(path).copy_merge_params(given)
        return reply.model_validate_json(self._send(method, url, **options))

    def _send(self, method: str, url: httpx.URL | str, **options: Any) -> bytes:
        response = self.http.request(method, url, **options)
        if not response.is_success:
            wait = response.headers.get("Retry-After", "")
            raise ApiError(_problem_in(response), int(wait) if wait.isdecimal() else None)
        return response.content


def about(route: str, label: str) -> str:
    """The address of a route that ends in an id. A proxy may alter a path, but not a query."""
    return f"{route}/{ID_PLACEHOLDER}?{urlencode({ID_IN_QUERY: label})}"


def _problem_in(response: httpx.Response) -> Problem:
    try:
        return Problem.model_validate_json(response.content)
    except ValidationError:  # a proxy answered, and not the API
        status, title = response.status_code, response.reason_phrase
        return Problem(status=status, title=title, detail=response.text[:200])
