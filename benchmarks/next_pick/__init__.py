"""Fit on the past, and ask about the future: `python -m benchmarks.next_pick`."""
