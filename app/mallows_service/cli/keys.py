"""`mallows keys`."""

import sys
from enum import StrEnum
from typing import Annotated

import typer

from mallows_service.cli.output import JsonFlag, print_json

app = typer.Typer(help="Show or replace the keys.", no_args_is_help=True)


class Secret(StrEnum):
    admin = "admin"
    api = "api"
    tokens = "tokens"


@app.command()
def show(json: JsonFlag = False) -> None:
    """Print the keys that this host knows, generating them if the store is new."""
    from mallows_service.settings import load_settings
    from mallows_service.storage.keys import KEY_NAMES, ensure_keys, given_keys, variable
    from mallows_service.storage.migrate import open_database

    with open_database(load_settings()) as database:
        keys = ensure_keys(database, replace=False)
    for name, key in given_keys(database.settings).items():
        if keys.get(name) != key:
            print(
                f"Warning: {variable(name)} is set here, but is not the store's key. "
                "A server that starts with it will store it in that key's place.",
                file=sys.stderr,
            )
    if json:
        print_json({f"{name}_key": keys.get(name) for name in KEY_NAMES})
        return
    for name in KEY_NAMES:
        unknown = f"# The {name} key was set elsewhere; `mallows keys rotate {name}` replaces it."
        print(f"{variable(name)}={keys[name]}" if name in keys else unknown)


@app.command()
def rotate(
    secret: Annotated[Secret, typer.Argument(help="A key, or the secret that signs user tokens.")],
    json: JsonFlag = False,
) -> None:
    """Replace a key, or revoke all user tokens. Running servers follow within a second."""
    from mallows_service.settings import load_settings
    from mallows_service.storage.keys import rotate_key, rotate_token_secret, variable
    from mallows_service.storage.migrate import open_database

    with open_database(load_settings()) as database:
        if secret is Secret.tokens:
            rotate_token_secret(database)
            result, line = {"tokens": "revoked"}, "Every user token is revoked."
        else:
            key = rotate_key(database, secret.value)
            result, line = {f"{secret.value}_key": key}, f"{variable(secret.value)}={key}"
    if json:
        print_json(result)
    else:
        print(line)
