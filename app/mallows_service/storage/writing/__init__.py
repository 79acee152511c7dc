"""The one way to store statements, be they from a request, a file or another user."""

from mallows_service.storage.writing.requests import Submission, store

__all__ = ["Submission", "store"]
