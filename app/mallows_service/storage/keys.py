"""The admin key, the API key and the secret that signs user tokens.

The database holds the keys' hashes and the secret, so that all hosts agree. A key that the
environment does not give is generated once, into a file that only its owner can read.
"""

import hashlib
import os
import secrets
import tempfile
from pathlib import Path

from sqlalchemy import Connection, select

from mallows_service.errors import SetupError
from mallows_service.settings import Settings
from mallows_service.storage import tables
from mallows_service.storage.database import Database
from mallows_service.storage.sql import upsert

KEY_NAMES = ("admin", "api")
TOKEN_SECRET = "tokens"


def variable(name: str) -> str:
    return f"MALLOWS_{name.upper()}_KEY"


def key_file(settings: Settings) -> Path:
    return settings.data_dir / "keys.env"


def digest(key: str) -> str:
    return hashlib.sha256(key.encode()).hexdigest()


def read_secrets(connection: Connection) -> dict[str, str]:
    return {row.name: row.value for row in connection.execute(select(tables.secrets))}


def ensure_keys(database: Database, replace: bool = True) -> dict[str, str]:
    """Make sure that the store has keys, and return those that this host knows, by name.

    A key in the environment replaces the stored one, or without `replace` only fills a gap.
    """
    settings = database.settings
    given = given_keys(settings)
    with database.read() as connection:
        stored = read_secrets(connection)
    differs = any(stored.get(name) != digest(key) for name, key in given.items())
    if len(stored) <= len(KEY_NAMES) or (replace and differs):
        stored = _store_keys(database, given, replace)
    known = [*_read_file(settings).items(), *given.items()]
    return {name: key for name, key in known if digest(key) == stored[name]}


def rotate_key(database: Database, name: str) -> str:
    if name in given_keys(database.settings):
        raise SetupError(f"{variable(name)} is set: to rotate it, change it and restart")
    with database.write() as connection:
        _lock(connection)
        key = _generate(database.settings, name)
        _store(connection, name, digest(key))
    return key


def rotate_token_secret(database: Database) -> None:
    with database.write() as connection:
        _store(connection, TOKEN_SECRET, secrets.token_hex(32))


def _store_keys(database: Database, given: dict[str, str], replace: bool) -> dict[str, str]:
    settings = database.settings
    with database.write() as connection:
        _lock(connection)
        stored = read_secrets(connection)
        stored.setdefault(TOKEN_SECRET, secrets.token_hex(32))
        for name in KEY_NAMES:
            if name in given and (replace or name not in stored):
                stored[name] = digest(given[name])
            elif name not in stored:
                stored[name] = digest(_read_file(settings).get(name) or _generate(settings, name))
        if stored["admin"] == stored["api"]:
            raise SetupError("MALLOWS_ADMIN_KEY and MALLOWS_API_KEY must differ")
        for name, value in stored.items():
            _store(connection, name, value)
    return stored


def given_keys(settings: Settings) -> dict[str, str]:
    keys = {"admin": settings.admin_key, "api": settings.api_key}
    return {name: key.get_secret_value() for name, key in keys.items() if key is not None}


def _lock(connection: Connection) -> None:
    if connection.dialect.name == "postgresql":
        connection.exec_driver_sql("LOCK TABLE secrets IN EXCLUSIVE MODE")


def _store(connection: Connection, name: str, value: str) -> None:
    statement = upsert(connection.dialect.name, tables.secrets).values(name=name, value=value)
    connection.execute(
        statement.on_conflict_do_update(index_elements=["name"], set_={"value": value})
    )


def _read_file(settings: Settings) -> dict[str, str]:
    path = key_file(settings)
    lines = path.read_text().split() if path.exists() else []
    values = dict(line.split("=", 1) for line in lines if "=" in line)
    return {name: values[variable(name)] for name in KEY_NAMES if variable(name) in values}


def _generate(settings: Settings, name: str) -> str:
    """A new key, safely on disk before the database learns of it."""
    keys = _read_file(settings) | {name: f"mallows_{name}_{secrets.token_hex(24)}"}
    settings.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile("w", dir=settings.data_dir, delete=False) as file:  # mode 600
        file.writelines(f"{variable(known)}={key}\n" for known, key in keys.items())
        file.flush()
        os.fsync(file.fileno())
    Path(file.name).replace(key_file(settings))
    return keys[name]
