"""`mallows evaluate`."""

from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from mallows.library.progress import progress_bar
from mallows_service.cli.fit_flags import given_options
from mallows_service.cli.output import JsonFlag, print_json, print_table

if TYPE_CHECKING:
    from mallows.evaluation import Evaluation, Result

SPLITS = {"future": "the newest", "random": "a random", "time": "each user's newest"}
LISTS = {
    "ndcg": "NDCG",
    "recall": "Recall",
    "coverage": "Coverage",
    "disliked_hits": "Disliked hits",
    "expected_hits": "Expected / real hits",
}
PREFERENCES = {
    "pair_accuracy": "Pair accuracy",
    "calibration_error": "Calibration error",
    "like_auc": "AUC of p_like",
    "like_calibration_error": "Its calibration error",
}


def evaluate(
    context: typer.Context,
    split: Annotated[
        Literal["future", "random", "time"] | None,
        typer.Option(
            help="Hold out the newest rows (the default if rows have times), rows at random, "
            "or each user's newest."
        ),
    ] = None,
    held_out: Annotated[
        float | None, typer.Option(help="The share to hold out: 0.1 for future, otherwise 0.2.")
    ] = None,
    top: Annotated[int, typer.Option(min=1, help="The length of the lists to score.")] = 10,
    max_users: Annotated[int, typer.Option(min=1, help="Score a sample of this many.")] = 1000,
    max_picks: Annotated[int, typer.Option(min=1, help="Replay a sample of this many.")] = 3000,
    interest: Annotated[
        float | None, typer.Option(min=0, max=1, help="The weight to score beside 0.")
    ] = None,
    json: JsonFlag = False,
) -> None:
    """Score both models and the baselines on held-out rows of the store. Nothing is stored."""
    from mallows import evaluation
    from mallows.numerics.runtime import Runtime
    from mallows_service.settings import load_settings
    from mallows_service.storage.migrate import open_database
    from mallows_service.storage.reading import read_contents, read_snapshot

    options = given_options(context)
    with open_database(load_settings()) as database:
        statements = read_snapshot(database)
        with database.read() as connection:
            contents: dict[Any, Any] = read_contents(connection)
    with progress_bar() as show:
        report = evaluation.evaluate(
            statements,
            options,
            Runtime(report=show),
            contents,
            split=split,
            held_out=held_out,
            top=top,
            max_users=max_users,
            max_picks=max_picks,
            interest=interest,
        )
    if json:
        print_json(report)
    else:
        _print_report(report)


def _print_report(report: "Evaluation") -> None:
    print(
        f"Held out {SPLITS[report.split]} {report.held_out:.0%} of the rows, and scored "
        f"{report.users:,} users and {report.picks:,} picks on {report.items:,} items.\n"
        "Each figure is ± one standard error.\n"
    )
    lists = {
        result.method
        + ("" if result.interest is None else f", interest {result.interest:g}"): result
        for result in report.results
    }
    _print_measures(f"Lists of {report.top}", lists, LISTS)
    _print_measures("Preferences", {each.method: each for each in report.results}, PREFERENCES)
    for model in dict.fromkeys(each.method for each in report.results if each.converged is False):
        print(f"The {model} model had not converged.")
    for model, reason in report.skipped.items():
        print(f"The {model} model was left out: {reason}.")


def _print_measures(title: str, results: dict[str, "Result"], headers: dict[str, str]) -> None:
    """Leave out the measures that no method has."""
    columns = {
        header: cells
        for name, header in headers.items()
        if any(cells := [_figure(result, name) for result in results.values()])
    }
    if columns:
        print_table(("Method", *columns), zip(results, *columns.values(), strict=True), title)


def _figure(result: "Result", name: str) -> str:
    value, error = getattr(result.metrics, name), getattr(result.standard_errors, name)
    return "" if value is None else f"{value:.3f}" + ("" if error is None else f" ± {error:.3f}")
