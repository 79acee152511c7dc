"""`mallows evaluate`."""

from typing import TYPE_CHECKING, Annotated, Literal

import typer

from mallows.library.progress import progress_bar
from mallows_service.cli.fit_flags import given_options
from mallows_service.cli.output import JsonFlag, print_json, print_table

if TYPE_CHECKING:
    from mallows.evaluation import Evaluation


def evaluate(
    context: typer.Context,
    split: Annotated[
        Literal["random", "time"], typer.Option(help="Hold out at random, or each user's newest.")
    ] = "random",
    held_out: Annotated[float, typer.Option(help="The share of the data to hold out.")] = 0.2,
    top: Annotated[int, typer.Option(min=1, help="The length of the lists to score.")] = 10,
    max_users: Annotated[int, typer.Option(min=1, help="Score a sample of this many.")] = 1000,
    interest: Annotated[
        float | None, typer.Option(min=0, max=1, help="The weight to score beside 0.")
    ] = None,
    json: JsonFlag = False,
) -> None:
    """Score both models and popularity on a held-out part of the stored data. Nothing is stored."""
    from mallows import evaluation
    from mallows.numerics.runtime import Runtime
    from mallows_service.settings import load_settings
    from mallows_service.storage.migrate import open_database
    from mallows_service.storage.reading import read_snapshot

    options = given_options(context)
    with open_database(load_settings()) as database:
        statements = read_snapshot(database)
    with progress_bar() as show:
        report = evaluation.evaluate(
            statements,
            options,
            Runtime(report=show),
            split=split,
            held_out=held_out,
            top=top,
            max_users=max_users,
            interest=interest,
        )
    if json:
        print_json(report)
    else:
        _print_report(report)


def _print_report(report: "Evaluation") -> None:
    headers = "Pair accuracy", f"NDCG@{report.top}", "Recall", "Coverage", "Calibration error"
    rows = [
        (
            result.method,
            result.interest,
            *(None if value is None else f"{value:.3f}" for value in vars(result.metrics).values()),
            {True: "yes", False: "no", None: None}[result.converged],
        )
        for result in report.results
    ]
    title = (
        f"{report.held_out:.0%} held out {'at random' if report.split == 'random' else 'by time'}; "
        f"{report.users:,} users scored on {report.items:,} items"
    )
    print_table(("Method", "Interest", *headers, "Converged"), rows, title)
    for model, reason in report.skipped.items():
        print(f"The {model} model was left out: {reason}.")
