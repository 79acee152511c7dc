"""`mallows fit`."""

import logging
import sys
from typing import TYPE_CHECKING

import typer

from mallows_service.cli.fit_flags import given_options
from mallows_service.cli.output import JsonFlag, print_json

if TYPE_CHECKING:
    from mallows.options import FitOptions
    from mallows_service.schemas.fits import Fit
    from mallows_service.storage.database import Database


def fit(context: typer.Context, json: JsonFlag = False) -> None:
    """Fit the stored data and wait. It needs no server; a running one switches to the new fit."""
    from mallows_service.settings import load_settings
    from mallows_service.storage.migrate import open_database

    options = given_options(context)
    with open_database(load_settings()) as database:
        result = fit_with_progress(database, options)
    if json:
        print_json(result)
    else:
        print(summarise(result))


def fit_with_progress(database: "Database", options: "FitOptions") -> "Fit":
    """Show a bar on a terminal, and elsewhere a line for each stage. Raise unless it succeeds."""
    from mallows.library.progress import progress_bar
    from mallows_service.fits.foreground import fit_and_wait

    # The outcome is reported below, so the worker's own warnings would only repeat it.
    logging.getLogger("mallows_service.fits").addHandler(logging.NullHandler())
    stages = set()
    with progress_bar() as draw:

        def show(fit: "Fit") -> None:
            stage = fit.stage or "starting"
            draw(stage, fit.progress)
            if stage not in stages and not sys.stderr.isatty():
                stages.add(stage)
                print(f"Fit {fit.id}: {stage} ({fit.progress:.0%})", file=sys.stderr)

        return fit_and_wait(database, options.model_dump(exclude_unset=True), show)


def summarise(fit: "Fit") -> str:
    assert fit.diagnostics is not None
    rhat, ess = fit.diagnostics.max_rhat or float("inf"), fit.diagnostics.min_ess or 0
    return (
        f"Fit {fit.id}: the {fit.model} model, {fit.users:,} users and {fit.items:,} items, "
        f"in {fit.seconds:.1f} s.\n"
        f"R-hat is at most {rhat:.3f} and ESS at least {ess:,.0f}. {fit.note or 'It converged.'}"
        + ("\nRecommendations now come from it." if fit.active else "")
    )
