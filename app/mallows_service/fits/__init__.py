"""Fits as jobs: a queue in the database, the workers that drain it, and the fit being served."""
