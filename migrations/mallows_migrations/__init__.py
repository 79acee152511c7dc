"""Alembic's environment and revisions."""

HEAD = "0002"
"""The newest revision, named here so that a start on a current database need not load Alembic."""
