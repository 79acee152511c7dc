"""The recommendation service: API, storage, fit jobs and command line."""
