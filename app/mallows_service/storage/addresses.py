"""Where MALLOWS_DATABASE_URL points. No message repeats it, since it may hold a password."""

import re
from pathlib import Path
from urllib.parse import parse_qsl, unquote

from mallows_service.errors import SetupError
from mallows_service.settings import Settings

SQLITE_URL = re.compile(r"sqlite(?:\+\w+)?:///(?P<path>(?!:memory:)[^?]+)(?:\?.*)?")
POSTGRES_URL = re.compile(
    r"postgres(?:ql)?(?:\+\w+)?://(?:(?P<user>[^:/]*)(?::(?P<password>[^@]*))?@)?"
    r"(?P<hosts>[^/?]*)(?:/(?P<dbname>[^?]*))?(?:\?(?P<query>.*))?"
)

# A silent network must end in an error, not a wait without end.
POSTGRES_DEFAULTS = {
    "connect_timeout": "3",
    "keepalives_idle": "10",
    "keepalives_interval": "5",
    "tcp_user_timeout": "20000",
    "application_name": "mallows",
    "client_encoding": "utf8",
}
FOR_OTHER_CLIENTS = {"supa", "connection_limit", "pool_timeout"}
"""Hosts put these in their URLs for Prisma's sake or their own."""


def address_of(settings: Settings) -> Path | dict[str, str]:
    """A SQLite file, or the parameters of a connection to Postgres: libpq's, and `pgbouncer`."""
    if settings.database_url is None:
        return settings.data_dir.resolve() / "mallows.db"
    url = settings.database_url.get_secret_value()
    if match := SQLITE_URL.fullmatch(url):
        return Path(unquote(match["path"])).resolve()
    if match := POSTGRES_URL.fullmatch(url):
        return _postgres_parameters(match)
    raise SetupError("MALLOWS_DATABASE_URL must be postgresql://… or sqlite:///FILE")


def _postgres_parameters(url: re.Match[str]) -> dict[str, str]:
    from psycopg import ProgrammingError, conninfo, pq  # slow to import, and SQLite needs none

    query = [pair for pair in parse_qsl(url["query"] or "") if pair[0] not in FOR_OTHER_CLIENTS]
    known = {option.keyword.decode() for option in pq.Conninfo.get_defaults()} | {"pgbouncer"}
    for name, _ in query:
        if name not in known:
            raise SetupError(f"MALLOWS_DATABASE_URL has {name!r}, which Postgres does not know")
    hosts = url["hosts"]
    if with_ports := [
        at for name, at in query if name == "host" and re.fullmatch(r"[^:/]+:\d+", at)
    ]:
        hosts = ",".join(with_ports)  # as SQLAlchemy writes several hosts
        query = [pair for pair in query if pair[0] != "host"]
    try:
        places = {k: str(v) for k, v in conninfo.conninfo_to_dict(f"postgresql://{hosts}").items()}
    except ProgrammingError:
        raise SetupError("MALLOWS_DATABASE_URL does not name its hosts as HOST:PORT,…") from None
    named = {name: unquote(url[name]) for name in ("user", "password", "dbname") if url[name]}
    return POSTGRES_DEFAULTS | places | named | dict(query)
