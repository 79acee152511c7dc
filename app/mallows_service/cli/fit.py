"""`mallows fit`."""

import logging
import sys
from typing import TYPE_CHECKING

import typer

from mallows_service.cli.fit_flags import given_options
from mallows_service.cli.list_tables import with_interval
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
    counts = {"users": fit.users, "items": fit.items, "events": fit.events}
    size = " and ".join(f"{count:,} {noun}" for noun, count in counts.items() if count)
    what = f"the {fit.model} model" if fit.has_order else "the pick model alone"
    lines = [f"Fit {fit.id}: {what}, {size}, in {fit.seconds:.1f} s."]
    if fit.has_order:
        rhat, ess = fit.diagnostics.max_rhat or float("inf"), fit.diagnostics.min_ess or 0
        verdict = " It converged." * fit.converged
        lines.append(f"R-hat is at most {rhat:.3f} and ESS at least {ess:,.0f}.{verdict}")
    if alphas := [with_interval(cluster.alpha, ".3g") for cluster in fit.clusters if cluster.alpha]:
        lines.append(f"Alpha is {'; '.join(alphas)}.")
    if fit.mistake_rate:
        lines.append(f"The rate of mistakes is {with_interval(fit.mistake_rate, '.1%')}.")
    if fit.overruled:
        lines.append(f"Statements that newer ones overruled: {fit.overruled:,}.")
    if hits := fit.accuracy:
        lines.append(
            f"Its top 10 held {hits.hit_rate:.1%} of {hits.picks:,} picks that it had not seen; "
            f"trending held {hits.trending_hit_rate:.1%}."
        )
    closing = [fit.note, "Recommendations now come from it." * fit.active]
    return "\n".join(filter(None, [*lines, *closing]))
