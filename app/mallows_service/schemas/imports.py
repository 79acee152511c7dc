"""How a file is to be read, and what came of it."""

from typing import Literal

from pydantic import Field

from mallows_service.schemas.fields import Reply, Schema, TextId

Kind = Literal["ratings", "items", "comparisons", "rankings", "events"]


class ImportOptions(Schema):
    """Most files need only `kind`. The rest settle what a file leaves open."""

    kind: Kind | None = None
    """What the rows are. The default is ratings; an export or a MovieLens zip says so itself."""
    skip_bad_rows: bool = False
    """Store the good rows and report the others. By default one bad row stops everything."""
    columns: TextId | None = None
    """Each field's column, by name or by number from 1: `user=customer,item=sku,rating=4`."""
    attributes: TextId | None = None
    """Columns of an item file to keep as attributes, with commas between."""
    likes: bool = False
    """Every row is a rating of 1, so no rating column is needed."""
    order_only: bool = False
    """Ranks give only the order of the ranked items, not their places among all items."""
    header: bool | None = None
    """Whether a row names the columns."""
    separator: Literal[",", ";", "|", "::", "tab", "space"] | None = None
    """What stands between cells."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark."""
    dates: Literal["day-first", "month-first"] | None = None
    """How to read a date such as 01/02/2024."""
    encoding: TextId | None = None
    """Needed only if the text is not UTF-8, UTF-16, UTF-32, Latin-1 or Windows-1252."""
    sheet: TextId | None = None
    """The sheet of a workbook, or the file of a zip archive."""


class LineNote(Reply):
    line: int
    message: str


class Counts(Reply):
    """Each row that was read is counted under exactly one of the other five."""

    read: int = 0
    stored: int = 0
    """New to the store."""
    replaced: int = 0
    """Took the place of something stored."""
    unchanged: int = 0
    """The store had the same, or something newer."""
    repeated: int = 0
    """Gave way to a newer row of the same file."""
    skipped: int = 0
    """Bad rows."""


class ImportReport(Counts):
    kinds: dict[Kind, Counts] = Field({})
    read_as: list[str] = Field([])
    """The format and the columns that were found."""
    problems: list[LineNote] = Field([])
    """The first skipped rows, each with its cause."""
    ignored: list[LineNote] = Field([])
    """The first titles and footers that were passed over."""
