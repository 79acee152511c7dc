"""`mallows patch`."""

from typing import Annotated, Any

import typer

from mallows_service.cli.output import JsonFlag, print_json


def patch(
    item: Annotated[str, typer.Argument(help="It is created if it is new.")],
    changes: Annotated[
        list[str],
        typer.Argument(
            metavar="NAME=VALUE...",
            help="A value is read as JSON if it can be, and else as text. `null` removes one.",
        ),
    ],
    json: JsonFlag = False,
) -> None:
    """Change some attributes of an item, and keep the others."""
    from mallows_service.schemas.items import NewItem
    from mallows_service.settings import load_settings
    from mallows_service.storage.items import store_items
    from mallows_service.storage.migrate import open_database

    given = NewItem(item=item, attributes=dict(map(_attribute, changes)))
    with open_database(load_settings()) as database, database.write() as connection:
        created, changed = store_items(connection, [given], patch=True)
    if json:
        print_json({"received": 1, "stored": created + changed})
    else:
        print(
            f"{item!r} {'is new' if created else 'has changed' if changed else 'was so already'}."
        )


def _attribute(change: str) -> tuple[str, Any]:
    from pydantic_core import from_json

    name, equals, value = change.partition("=")
    if not (name and equals):
        raise typer.BadParameter(f"{change!r} is not NAME=VALUE")
    try:
        return name, from_json(value, allow_inf_nan=False)
    except ValueError:
        return name, value
