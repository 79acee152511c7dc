"""What commands print: results to standard output, errors to standard error."""

import re
import sys
from collections.abc import Iterable, Sequence
from typing import Annotated, Any

import typer

JsonFlag = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]


def print_json(result: Any) -> None:
    """Print a pydantic model, a dataclass or plain data."""
    from pydantic_core import to_json

    print(to_json(result, indent=2, inf_nan_mode="null").decode())


def print_table(headers: Sequence[str], rows: Iterable[Sequence[object]], title: str = "") -> None:
    """Cells stay text: neither markup nor terminal codes in them take effect."""
    from rich.box import SIMPLE_HEAD
    from rich.console import Console
    from rich.table import Table

    table = Table(*headers, title=printable(title), title_justify="left", box=SIMPLE_HEAD)
    for row in rows:
        table.add_row(*("" if cell is None else printable(str(cell)) for cell in row))
    width = None if sys.stdout.isatty() else 200
    Console(markup=False, emoji=False, highlight=False, width=width).print(table)


def print_error(message: str) -> None:
    print(f"Error: {message}", file=sys.stderr)


def printable(text: str) -> str:
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text)


def describe(error: Exception) -> str | None:
    """The message for an error that the user can mend; None for a fault of ours."""
    from pydantic import ValidationError

    from mallows.errors import MallowsError
    from mallows_service.errors import ServiceError, UnavailableError
    from mallows_service.schemas.problems import causes_of, summarise

    if isinstance(error, UnavailableError):
        cause = str(error.__cause__ or "").partition("\n")[0]
        return str(error) if cause in str(error) else f"{error} ({cause})"
    if isinstance(error, ValidationError):
        return summarise(causes_of(error.errors()))
    if isinstance(error, ServiceError | MallowsError | OSError):
        return str(error)
    return None
