"""Reading a JSON body within its limits. Routes that take files read `request.stream()`."""

import zlib
from typing import Any

from anyio import to_thread
from fastapi import Request
from fastapi.exceptions import RequestValidationError
from pydantic import TypeAdapter, ValidationError
from pydantic_core import from_json
from starlette.requests import ClientDisconnect

from mallows_service.errors import InvalidError, MalformedError, TooLargeError, UnsupportedError
from mallows_service.schemas.limits import MAX_JSON_VALUES

QUICK_BYTES = 16_384
"""A body of this size is checked sooner than a thread could be woken to do it."""
MAX_ERRORS = 10_000


class CheckedRequest(Request):
    """Hands FastAPI a body that is already parsed and validated, whatever type it claimed."""

    def __init__(self, request: Request, content: Any) -> None:
        headers = [(b"content-type", b"application/json"), *request.scope["headers"]]
        super().__init__({**request.scope, "headers": headers}, request.receive)
        self._content = content

    async def body(self) -> bytes:
        return b"" if self._content is None else b"checked"

    async def json(self) -> Any:
        return self._content


async def check_body(request: Request, schema: TypeAdapter[Any], limit: int) -> CheckedRequest:
    body = await _read(request, limit)
    if not body:
        return CheckedRequest(request, None)
    if len(body) <= QUICK_BYTES:
        return CheckedRequest(request, _parse(body, schema))
    return CheckedRequest(request, await to_thread.run_sync(_parse, body, schema))


async def _read(request: Request, limit: int) -> bytes:
    too_large = TooLargeError(
        f"the body is larger than {limit} bytes (MALLOWS_MAX_BODY_MB); "
        "send smaller batches, or a file to /admin/imports"
    )
    encoding = request.headers.get("content-encoding", "identity").lower()
    if encoding not in ("identity", "gzip"):
        raise UnsupportedError("Content-Encoding must be gzip or identity")
    if int(request.headers.get("content-length", 0)) > limit:
        raise too_large
    received = bytearray()
    try:
        async for chunk in request.stream():
            received += chunk
            if len(received) > limit:
                raise too_large
    except ClientDisconnect:
        raise MalformedError("the connection closed before the body ended") from None
    body = bytes(received)
    if encoding == "gzip":
        body = await to_thread.run_sync(_gunzip, body, limit + 1)
    if len(body) > limit:
        raise too_large
    return body


def _gunzip(body: bytes, most: int) -> bytes:
    try:
        return zlib.decompressobj(wbits=31).decompress(body, most)
    except zlib.error:
        raise MalformedError("the body is not valid gzip") from None


def _parse(body: bytes, schema: TypeAdapter[Any]) -> Any:
    if sum(map(body.count, (b",", b"[", b"{"))) > MAX_JSON_VALUES:
        raise TooLargeError(f"the body holds more than {MAX_JSON_VALUES} values")
    try:
        content = from_json(body.removeprefix(b"\xef\xbb\xbf"))
    except ValueError as error:
        raise InvalidError(f"the body is not valid JSON: {error}") from None
    try:
        return schema.validate_python(content)
    except ValidationError as error:
        if error.error_count() > MAX_ERRORS:
            raise InvalidError(f"the body has {error.error_count()} invalid fields") from None
        errors = error.errors(include_url=False, include_input=False)
        raise RequestValidationError([{**e, "loc": ("body", *e["loc"])} for e in errors]) from None
