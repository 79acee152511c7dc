"""From a history to a score for each item."""
