"""`mallows recommend`."""

from typing import TYPE_CHECKING, Annotated

import typer

from mallows_service.cli.output import JsonFlag, print_json, print_table

if TYPE_CHECKING:
    from mallows_service.schemas.lists import Recommendations

NOTES = {
    "posterior": "from fit {fit}",
    "consensus": "the consensus of fit {fit}, as nothing usable is known of this user",
    "popular": "the most liked items, as there is no fit yet (run `mallows fit`)",
}


def recommend(
    user: Annotated[str, typer.Argument(help="The user's id.")],
    n: Annotated[int, typer.Option("--n", "-n", help="How many items.")] = 10,
    offset: Annotated[int, typer.Option(help="Items to skip.")] = 0,
    top: Annotated[int, typer.Option(help="Give the chance of being among this many best.")] = 10,
    interest: Annotated[
        float | None, typer.Option(help="From 0, the pure CP ranking, to 1.")
    ] = None,
    tag: Annotated[list[str] | None, typer.Option(help="Only items with this tag.")] = None,
    exclude: Annotated[list[str] | None, typer.Option(help="Not this item.")] = None,
    item: Annotated[list[str] | None, typer.Option(help="Only this item; repeat it.")] = None,
    json: JsonFlag = False,
) -> None:
    """Print a user's recommendations. Needs no server."""
    from pydantic import TypeAdapter

    from mallows_service.fits.loading import load_active
    from mallows_service.schemas.fields import TextId
    from mallows_service.schemas.list_options import RecommendOptions
    from mallows_service.serving import answers
    from mallows_service.serving.store_view import StoreView
    from mallows_service.settings import load_settings
    from mallows_service.storage.migrate import open_database

    TypeAdapter(dict[str, TextId]).validate_python({"user": user})
    options = RecommendOptions(
        n=n,
        offset=offset,
        top=top,
        interest=interest,
        tag=tag or [],
        exclude=exclude or [],
        item=item or None,
    )
    with open_database(load_settings()) as database:
        view = StoreView(database)
        listable = view.listable(load_active(database))
        found = answers.recommend(listable, user, [view.statements(user)], options)
    if json:
        print_json(found)
    else:
        print_recommendations(found, top)


def print_recommendations(found: "Recommendations", top: int = 10) -> None:
    print(f"For user {found.user}: {NOTES[found.source].format(fit=found.fit)}")
    if not found.items:
        print("No unassessed item is left to list.")
        return
    rows = [
        [entry.rank, entry.item, entry.title]
        + (
            [f"{entry.p_top:.1%}", f"{entry.mean_rank:.1f}", "{}-{}".format(*entry.rank_interval)]
            if entry.rank_interval
            else []
        )
        for entry in found.items
    ]
    print_table(["", "Item", "Title", f"P(top {top})", "Mean rank", "90% interval"], rows)
