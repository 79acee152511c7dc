"""Answers to read requests: the active fit, applied to the store as it is now."""
