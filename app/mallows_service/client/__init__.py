"""A typed client of the API. It imports httpx and pydantic, and nothing of the server."""

from mallows_service.client.admin import AdminCalls
from mallows_service.client.connection import ApiError
from mallows_service.client.lists import ListCalls
from mallows_service.client.store import StoreCalls

__all__ = ["ApiError", "Client"]


class Client(ListCalls, StoreCalls, AdminCalls):
    """A method for each operation, named as in the OpenAPI document.

    Use it in a `with`, or call `close`. Threads may share one.
    """
