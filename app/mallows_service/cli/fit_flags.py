"""Every field of `FitOptions` as a flag."""

from typing import TYPE_CHECKING

import typer

from mallows_service.cli.schema_flags import command_with_flags, given

if TYPE_CHECKING:
    from mallows.options import FitOptions

CommandWithFitFlags = command_with_flags("mallows.options:FitOptions", "Fit options")


def given_options(context: typer.Context) -> "FitOptions":
    from mallows.options import FitOptions

    return given(context, FitOptions)
