"""A typed client of the API. It imports httpx and pydantic, and nothing of the server."""

from mallows_service.client.client import Client
from mallows_service.client.connection import ApiError

__all__ = ["ApiError", "Client"]
