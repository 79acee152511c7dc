"""Errors that the service raises on purpose.

The API sends one as RFC 9457 problem details, and the command line prints its message.
"""

from collections.abc import Mapping
from typing import ClassVar


class ServiceError(Exception):
    """The message is for the caller: it names the field or row, and the cause."""

    status: ClassVar[int] = 500
    headers: Mapping[str, str] = {}


class SetupError(ServiceError):
    """The settings, the data folder or the database do not allow the service to start."""


class MalformedError(ServiceError):
    """The body cannot be decoded."""

    status = 400


class UnauthorizedError(ServiceError):
    """The credential is missing, wrong or expired."""

    status = 401
    headers: Mapping[str, str] = {"WWW-Authenticate": "Bearer"}


class ForbiddenError(ServiceError):
    """The credential does not open this route, user or item."""

    status = 403


class NotFoundError(ServiceError):
    """There is no such thing."""

    status = 404


class ConflictError(ServiceError):
    """The present state does not allow this."""

    status = 409


class TooLargeError(ServiceError):
    """The body is past its size limit."""

    status = 413


class UnsupportedError(ServiceError):
    """The body's type or encoding is not one that the route reads."""

    status = 415


class InvalidError(ServiceError):
    """A field or row is invalid, or past a limit. Nothing was stored."""

    status = 422


class TooManyRequestsError(ServiceError):
    """The token's user has sent too many requests. Try again after `Retry-After` seconds."""

    status = 429

    def __init__(self, message: str, retry_after: int) -> None:
        super().__init__(message)
        self.headers = {"Retry-After": str(retry_after)}


class UnavailableError(ServiceError):
    """The database is down, full or busy. Try again after `Retry-After` seconds."""

    status = 503
    headers: Mapping[str, str] = {"Retry-After": "2"}


class BusyError(UnavailableError):
    """Another write holds a lock that this one needs."""
