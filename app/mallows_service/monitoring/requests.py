"""Every request gets an id, a log line and a place in the metrics."""

import logging
import os
import re
from time import perf_counter

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from mallows_service.monitoring.metrics import Metrics
from mallows_service.runtime.logs import request_id, write_line

log = logging.getLogger(__name__)

HEADER = b"x-request-id"
USABLE_ID = re.compile(rb"[\w.:=-]{1,128}")
METHODS = {"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"}
POLLED = {"/health/live", "/health/ready", "/metrics"}


class Observer:
    """ASGI middleware. It records the route's pattern, never the path, the query or a header, so
    neither a key nor the id of a user who may later be erased can reach a log."""

    def __init__(self, app: ASGIApp, metrics: Metrics) -> None:
        self._app = app
        self._metrics = metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        started, identity, status = perf_counter(), _identify(scope), 500
        request_id.set(identity.decode())

        async def send_with_id(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"] = [*message.get("headers", ()), (HEADER, identity)]
            await send(message)

        try:
            await self._app(scope, receive, send_with_id)
        finally:
            self._record(scope, status, perf_counter() - started)

    def _record(self, scope: Scope, status: int, seconds: float) -> None:
        method = scope["method"] if scope["method"] in METHODS else "other"
        route = getattr(scope.get("route"), "path_format", "other")
        self._metrics.count_request(method, route, status, seconds)
        if status >= 500 or (log.isEnabledFor(logging.INFO) and route not in POLLED):
            fields = {
                "method": method,
                "route": route,
                "status": status,
                "ms": round(seconds * 1000, 2),
                "request_id": request_id.get(),
            }
            write_line("error" if status >= 500 else "info", "request", fields)


def _identify(scope: Scope) -> bytes:
    """The id that a proxy or the client gave, or a new one."""
    for name, value in scope["headers"]:
        if name == HEADER and USABLE_ID.fullmatch(value):
            return bytes(value)
    return os.urandom(8).hex().encode()
