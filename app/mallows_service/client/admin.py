"""Imports and fits, which need the admin key."""

import time
from os import PathLike
from pathlib import Path

from mallows.options import FitOptions
from mallows_service.client.connection import Connection, accepted, address
from mallows_service.schemas.fits import Fit, FitList, FitTraces
from mallows_service.schemas.imports import ImportOptions, ImportProblem, ImportReport
from mallows_service.schemas.statements import Stats

POLL_SECONDS = 0.25


class AdminCalls(Connection):
    def get_stats(self) -> Stats:
        return self._get(Stats, "/admin/stats")

    def import_file(
        self, path: str | PathLike[str], options: ImportOptions | None = None
    ) -> ImportReport:
        """Stream a file to the server, once, and wait for as long as the import takes.

        If it is refused, the error's `problem` is an `ImportProblem`, which lists the bad rows.
        """
        url = address("/admin/imports", options.model_dump(exclude_unset=True) if options else {})
        with Path(path).open("rb") as file:
            response = self.http.post(url, content=file, timeout=None)
        return ImportReport.model_validate_json(accepted(response, ImportProblem).content)

    def create_fit(self, options: FitOptions | None = None) -> Fit:
        """Queue a fit, and return at once."""
        return self._post(Fit, "/admin/fits", options)

    def wait_for_fit(self, fit: int, timeout: float | None = None) -> Fit:
        """The fit once it has ended, well or not. A `TimeoutError` leaves it running."""
        started = time.monotonic()
        while not (latest := self.get_fit(fit)).finished:
            if timeout is not None and time.monotonic() - started >= timeout:
                raise TimeoutError(f"fit {fit} is still {latest.status} after {timeout} s")
            time.sleep(POLL_SECONDS)
        return latest

    def list_fits(self) -> FitList:
        return self._get(FitList, "/admin/fits")

    def get_fit(self, fit: int) -> Fit:
        return self._get(Fit, f"/admin/fits/{fit:d}")

    def cancel_fit(self, fit: int) -> Fit:
        return self._post(Fit, f"/admin/fits/{fit:d}/cancel")

    def activate_fit(self, fit: int, *, pin: bool = True) -> Fit:
        """Serve this fit. While it is pinned, no other replaces it."""
        return self._post(Fit, f"/admin/fits/{fit:d}/activate?pin={pin:d}")

    def release_fit(self, fit: int) -> Fit:
        return self._post(Fit, f"/admin/fits/{fit:d}/release")

    def get_fit_traces(self, fit: int, points: int | None = None) -> FitTraces:
        return self._get(FitTraces, f"/admin/fits/{fit:d}/traces", points=points)

    def get_fit_draws(self, fit: int) -> bytes:
        """The contents of an `.npz` file."""
        return self._send("GET", f"/admin/fits/{fit:d}/draws")
