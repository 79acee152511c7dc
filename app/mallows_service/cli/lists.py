"""`mallows recommend`, `trending` and `consensus`. None of them needs a server."""

import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING, Annotated

import typer
from typer.core import TyperCommand

from mallows_service.cli.list_tables import print_consensus, print_recommendations, print_trending
from mallows_service.cli.output import JsonFlag, print_json
from mallows_service.cli.schema_flags import command_with_flags, given
from mallows_service.errors import ConflictError, InvalidError

if TYPE_CHECKING:
    from mallows_service.serving.store_view import StoreView
    from mallows_service.storage.database import Database

SURVEY = 100
"""The table of a consensus shows all items if there are no more than this."""


def add_commands(app: typer.Typer) -> None:
    def taking(options: str) -> type[TyperCommand]:
        return command_with_flags(f"mallows_service.schemas.list_options:{options}", "The list")

    app.command(cls=taking("RecommendOptions"))(recommend)
    app.command(cls=taking("TrendingOptions"))(trending)
    app.command(cls=taking("ConsensusOptions"))(consensus)


def recommend(
    context: typer.Context,
    user: Annotated[str | None, typer.Argument(help="The user's id.")] = None,
    everybody: Annotated[
        bool, typer.Option("--all", help="Print every user's list, a JSON line each.")
    ] = False,
    json: JsonFlag = False,
) -> None:
    """Print a user's recommendations, or everybody's."""
    from pydantic import TypeAdapter

    from mallows_service.fits.loading import load_active
    from mallows_service.schemas.fields import TextId
    from mallows_service.schemas.list_options import RecommendOptions
    from mallows_service.serving import recommendations
    from mallows_service.serving.everybody import everybodys_lists

    if everybody == (user is not None):
        raise InvalidError("give either a user's id or --all")
    TypeAdapter(dict[str, TextId | None]).validate_python({"user": user})
    options = given(context, RecommendOptions)
    with _opened() as (database, view):
        if user is None:
            with closing(everybodys_lists(database, options)) as blocks:
                sys.stdout.buffer.writelines(blocks)
            return
        listable = view.listable(load_active(database))
        found = recommendations.recommend(listable, user, [view.statements(user)], options)
    if json:
        print_json(found)
    else:
        entry = listable.catalogue.entry
        print_recommendations(found, options.top, lambda item: entry(item).title or item)


def trending(context: typer.Context, json: JsonFlag = False) -> None:
    """Print what is picked most just now."""
    from mallows_service.fits.loading import load_active
    from mallows_service.schemas.list_options import TrendingOptions
    from mallows_service.serving import answers

    options = given(context, TrendingOptions)
    with _opened() as (database, view):
        found = answers.trending(view.listable(load_active(database)), options)
    if json:
        print_json(found)
    else:
        print_trending(found)


def consensus(context: typer.Context, json: JsonFlag = False) -> None:
    """Print each cluster's weight, α and CP consensus, with intervals."""
    from mallows_service.fits.loading import load_active, load_fit
    from mallows_service.schemas.list_options import ConsensusOptions
    from mallows_service.serving import answers
    from mallows_service.serving.listable_items import ListableItems

    options = given(context, ConsensusOptions)
    with _opened() as (database, view):
        fit = load_active(database) if options.fit is None else load_fit(database, options.fit)
        if fit is None:
            raise ConflictError("there is no fit yet; run `mallows fit`")
        if (
            not json
            and "n" not in options.model_fields_set
            and len(fit.recommender.items) <= SURVEY
        ):
            options.n = SURVEY
        found = answers.consensus(ListableItems(view.catalogue(), fit), options)
    if json:
        print_json(found)
    else:
        print_consensus(found, options.top)


@contextmanager
def _opened() -> "Iterator[tuple[Database, StoreView]]":
    from mallows_service.serving.store_view import StoreView
    from mallows_service.settings import load_settings
    from mallows_service.storage.migrate import open_database

    with open_database(load_settings()) as database:
        yield database, StoreView(database)
