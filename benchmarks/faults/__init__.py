"""Faults, staged with real processes. `python -m benchmarks.faults` runs all; tests run a few.

A scenario takes a `Store`, asserts what must hold, and returns a sentence on what it saw.
"""
