import os
import subprocess
import sys
from pathlib import Path

import pytest
from jsonschema_rs import validate

from mallows_service.api.examples import BODIES
from tests.helpers.calls import get, rate
from tests.helpers.fitting import fit_now
from tests.helpers.processes import Server

CHECKS = (
    "not_a_server_error,status_code_conformance,content_type_conformance,"
    "response_headers_conformance,response_schema_conformance"
)
THOROUGH = bool(os.environ.get("THOROUGH"))


@pytest.mark.sqlite_only
def test_operations_have_clean_ids_and_document_their_errors(client):
    paths = get(client, "/openapi.json")["paths"]
    operations = [operation for path in paths.values() for operation in path.values()]
    names = [operation["operationId"] for operation in operations]
    assert len(set(names)) == len(names)
    assert all(name.isidentifier() and "__" not in name for name in names)
    for operation in operations:
        for status, response in operation["responses"].items():
            assert status <= "400" or list(response["content"]) == ["application/problem+json"]


def example_of(schema):
    fields = schema["properties"].items()
    by_field = {name: field["examples"][0] for name, field in fields if "examples" in field}
    return schema.get("examples", [by_field])[0]


@pytest.mark.sqlite_only
def test_every_body_has_an_example_that_works(client):
    document = get(client, "/openapi.json")
    schemas = document["components"]["schemas"]
    for name, example in BODIES.items():
        validate(document | schemas[name], example)
    for path, operations in document["paths"].items():
        for method, operation in operations.items():
            if body := operation.get("requestBody", {}).get("content", {}).get("application/json"):
                example = example_of(schemas[body["schema"]["$ref"].rpartition("/")[2]])
                assert example
                assert client.request(method, path, json=example).is_success, path


@pytest.mark.sqlite_only
def test_every_get_and_delete_works_with_the_examples_of_its_parameters(client):
    rate(client, "10", {"858": 5, "318": 3, "1": 1})
    fit_now(client)
    paths = get(client, "/openapi.json")["paths"]
    for method in "get", "delete":
        for path in (path for path in paths if method in paths[path]):
            given = {"path": {}, "query": {}}
            for parameter in paths[path][method].get("parameters", ()):
                if "example" in parameter:
                    given[parameter["in"]][parameter["name"]] = parameter["example"]
            reply = client.request(method, path.format_map(given["path"]), params=given["query"])
            assert reply.is_success, path


def test_schemathesis_finds_no_fault(backend, client, environment, tmp_path):
    """A short run. With THOROUGH=1 it takes minutes, adds boundary cases, and tries SQLite too."""
    if backend == "sqlite" and not THOROUGH:
        pytest.skip("Postgres is the stricter of the two; set THOROUGH=1 to try both")
    rate(client, "10", {"858": 5, "318": 3, "1": 1})
    rate(client, "0", {"858": 1, "50": 3, "0": 2})
    fit_now(client)
    effort = ["-n", "100"] if THOROUGH else ["-n", "5", "--phases", "examples,fuzzing"]
    with Server(environment, "--no-worker") as server:
        command = [
            Path(sys.executable).with_name("schemathesis"),
            *("run", f"{server.url}/openapi.json", "--checks", CHECKS, "--seed", "0", *effort),
            *("--header", f"Authorization: {server.headers['Authorization']}"),
            *("--suppress-health-check", "all", "--max-redirects", "0"),
        ]
        run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout + run.stderr
