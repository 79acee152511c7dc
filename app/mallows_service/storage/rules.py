"""The former home of the running totals."""

from mallows_service.storage.counts import count_changes, total_changes

__all__ = ["count_changes", "total_changes"]
