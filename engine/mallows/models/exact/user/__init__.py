"""Answering for one user, from the stored draws."""
