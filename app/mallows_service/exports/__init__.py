"""The store, written to files."""
