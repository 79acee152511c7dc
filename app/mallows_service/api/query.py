"""The rules that every query follows: nothing in it is ignored, and it may carry the path's id."""

from collections import Counter
from collections.abc import Awaitable, Callable, Mapping
from typing import Any
from urllib.parse import urlencode

from fastapi import Request
from fastapi.exceptions import RequestValidationError
from fastapi.openapi.utils import get_openapi
from fastapi.routing import APIRoute
from pydantic import BaseModel, ValidationError

from mallows_service.schemas.fields import ID_IN_QUERY, ID_PLACEHOLDER

ID_PARAMETER = {
    "name": ID_IN_QUERY,
    "in": "query",
    "required": False,
    "description": f"The id, if the path has `{ID_PLACEHOLDER}` in its place. Proxies and browsers "
    "alter paths that hold slashes or only dots, but never a query.",
    "schema": {"type": "string"},
}


def with_id_in_path(request: Request, name: str) -> Request:
    """Turn `/users/-?id=ann` into `/users/ann`, so that nothing later knows the difference."""
    if request.path_params[name] != ID_PLACEHOLDER:
        return request
    query = request.query_params
    if len(labels := query.getlist(ID_IN_QUERY)) != 1:
        return request
    others = [pair for pair in query.multi_items() if pair[0] != ID_IN_QUERY]
    changes = {
        "path": request.scope["path"].removesuffix(ID_PLACEHOLDER) + labels[0],
        "path_params": {name: labels[0]},
        "query_string": urlencode(others).encode(),
    }
    return Request({**request.scope, **changes}, request.receive)


def parameters_of(route: APIRoute) -> dict[str, bool]:
    """The names that the route documents for its query, and whether each may be repeated."""
    [path] = get_openapi(title=route.name, version="1", routes=[route])["paths"].values()
    return {
        parameter["name"]: _is_list(parameter["schema"])
        for operation in path.values()
        for parameter in operation.get("parameters", ())
        if parameter["in"] == "query"
    }


def check_query(request: Request, known: Mapping[str, bool]) -> None:
    """A mistyped filter would otherwise give an unfiltered list, or remove too much."""
    counts = Counter(name for name, _ in request.query_params.multi_items())
    for name, count in counts.items():
        if name not in known:
            message = f"is not a known parameter; this route takes {', '.join(known) or 'none'}"
        elif count > 1 and not known[name]:
            message = "may be given only once"
        elif name == ID_IN_QUERY:
            message = f"needs {ID_PLACEHOLDER!r} in place of the id in the path"
        else:
            continue
        raise RequestValidationError([{"type": "query", "loc": ("query", name), "msg": message}])


def query_reader(schema: type[BaseModel]) -> Callable[[Request], Awaitable[BaseModel]]:
    """FastAPI would inspect the type of every field at every request, which takes half a ms."""
    fields = schema.model_json_schema()["properties"]
    repeatable = {name for name, field in fields.items() if _is_list(field)}

    async def read_query(request: Request) -> BaseModel:
        given = request.query_params
        try:
            return schema.model_validate(
                {name: given.getlist(name) if name in repeatable else given[name] for name in given}
            )
        except ValidationError as error:
            errors = [{**e, "loc": ("query", *e["loc"])} for e in error.errors(include_input=False)]
            raise RequestValidationError(errors) from None

    return read_query


def _is_list(schema: Mapping[str, Any]) -> bool:
    return schema.get("type") == "array" or any(map(_is_list, schema.get("anyOf", ())))
