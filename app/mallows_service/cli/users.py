"""`mallows users` and `mallows merge`."""

from typing import Annotated

import typer

from mallows_service.cli.output import JsonFlag, print_json, print_table


def users(
    words: Annotated[str, typer.Argument(help="Words to find in the id.")] = "",
    n: Annotated[int, typer.Option("-n", "--n", min=1, help="The most users to show.")] = 100,
    offset: Annotated[int, typer.Option(min=0, help="Users to skip.")] = 0,
    json: JsonFlag = False,
) -> None:
    """Search or list the users, each with how much they said."""
    from mallows_service.schemas.users import User
    from mallows_service.settings import load_settings
    from mallows_service.storage.migrate import open_database
    from mallows_service.storage.users import list_users

    with open_database(load_settings()) as database, database.read() as connection:
        page = list_users(connection, words, n, offset)
    if json:
        print_json(page)
    else:
        rows = (list(user.model_dump().values()) for user in page.users)
        title = f"{len(page.users):,} of {page.total:,} users"
        print_table([name.title() for name in User.model_fields], rows, title)


def merge(
    source: Annotated[str, typer.Argument(metavar="FROM", help="The user who ceases to exist.")],
    into: Annotated[str, typer.Argument(help="The user who gets their statements.")],
    json: JsonFlag = False,
) -> None:
    """Move all that one user said to another."""
    from mallows_service.schemas.users import Merge
    from mallows_service.settings import load_settings
    from mallows_service.storage.merging import merge_users
    from mallows_service.storage.migrate import open_database

    wanted = Merge.model_validate({"from": source, "into": into})
    with open_database(load_settings()) as database:
        merged = merge_users(database, wanted.source, wanted.into)
    if json:
        print_json(merged)
    else:
        print(
            f"Moved {merged.moved:,} statements, of which {merged.stored:,} were new to {into!r}."
        )
