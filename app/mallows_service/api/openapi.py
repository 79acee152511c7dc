"""What the generated OpenAPI document lacks: the credentials, the shape of errors, and examples."""

from typing import Any

from fastapi import FastAPI

from mallows_service.api.examples import BODIES, refusal_example
from mallows_service.api.problems import MEDIA_TYPE
from mallows_service.schemas.problems import Problem

DESCRIPTION = """\
Post ratings, comparisons or rankings, and read each user's recommendations with the posterior
probability behind them.

An id is 1 to 255 characters with no control characters; a JSON integer means its decimal string.
Errors are RFC 9457 problem details.
"""

CREDENTIALS = {
    "userToken": "From `POST /tokens`. Opens one user's own routes and the catalogue.",
    "apiKey": "`MALLOWS_API_KEY`. Reads and writes all data, so keep it on your servers.",
    "adminKey": "`MALLOWS_ADMIN_KEY`. Also opens `/admin`.",
}

NOT_HTTP = "The server refused the request before the API saw it, as it does a URL over 64 KB."


class Api(FastAPI):
    def openapi(self) -> dict[str, Any]:
        document = super().openapi()
        components = document.setdefault("components", {})
        components["securitySchemes"] = {
            name: {"type": "http", "scheme": "bearer", "description": description}
            for name, description in CREDENTIALS.items()
        }
        problem = Problem.model_json_schema(ref_template="#/components/schemas/{model}")
        components.setdefault("schemas", {}).update(problem.pop("$defs"), Problem=problem)
        for name, example in BODIES.items():
            components["schemas"][name]["examples"] = [example]
        for operations in document["paths"].values():
            for operation in operations.values():
                for status, response in operation["responses"].items():
                    if MEDIA_TYPE in response.get("content", {}):
                        response["content"][MEDIA_TYPE]["example"] = refusal_example(int(status))
                refusal = operation["responses"].setdefault("400", {"description": NOT_HTTP})
                refusal.setdefault("content", {})["text/plain"] = {"schema": {"type": "string"}}
        return document
