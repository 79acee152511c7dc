"""The account that an import keeps of its rows."""

from collections.abc import Iterable

from mallows_service.errors import InvalidError
from mallows_service.schemas.imports import Counts, ImportReport, Kind, LineNote

MAX_NOTES = 100
MAX_NAMED = 5


def shown(cell: object) -> str:
    """A cell for a message: short, and free of control characters."""
    text = str(cell)
    return repr(text[:60] + "…" * (len(text) > 60))


def shown_row(cells: Iterable[object]) -> str:
    return shown(" ".join(str(cell) for cell in cells if cell not in ("", None)))


class ReportDraft:
    def __init__(self, skip_bad_rows: bool) -> None:
        self._skip_bad_rows = skip_bad_rows
        self._report = ImportReport()
        self.may_be_empty = False
        """Only an export can vouch that it has no rows on purpose."""

    def of(self, kind: Kind) -> Counts:
        return self._report.kinds.setdefault(kind, Counts())

    def describe(self, reading: str) -> None:
        if reading not in self._report.read_as and len(self._report.read_as) < MAX_NOTES:
            self._report.read_as.append(reading)

    def ignore(self, line: int, what: str) -> None:
        if len(self._report.ignored) < MAX_NOTES:
            self._report.ignored.append(LineNote(line=line, message=what))

    def reject(self, kind: Kind, line: int, cause: str, rows: int = 1) -> None:
        """Note bad rows. Unless they may be skipped, a handful is enough to give up."""
        self.of(kind).skipped += rows
        if len(self._report.problems) < MAX_NOTES:
            self._report.problems.append(LineNote(line=line, message=cause))
        if len(self._report.problems) >= MAX_NAMED and not self._skip_bad_rows:
            raise self._refusal()

    def require_storable(self) -> None:
        """Refuse a file with no good rows, or with bad ones unless they may be skipped."""
        any_good = any(counts.read > counts.skipped for counts in self._report.kinds.values())
        if self._report.problems and not (self._skip_bad_rows and any_good):
            raise self._refusal()
        if not any_good and not self.may_be_empty:
            raise InvalidError("the file has no rows of data")

    def report(self) -> ImportReport:
        kinds = self._report.kinds.values()
        totals = {name: sum(getattr(kind, name) for kind in kinds) for name in Counts.model_fields}
        return self._report.model_copy(update=totals)

    def _refusal(self) -> InvalidError:
        first = sorted(self._report.problems, key=lambda note: note.line)[:MAX_NAMED]
        causes = "".join(f"line {note.line}: {note.message}\n" for note in first)
        advice = "" if self._skip_bad_rows else " To keep the good rows, use skip-bad-rows."
        return InvalidError(f"{causes}Nothing was stored.{advice}")
