"""Whether a user would pick an item up at all, judged by what people assess together."""

from mallows.models.picks.ease import DEFAULT_WEIGHT, Interest

__all__ = ["DEFAULT_WEIGHT", "Interest"]
