"""Whether this process can do its work."""

import os

from sqlalchemy import delete, insert, select

from mallows_service.storage.database import Database
from mallows_service.storage.tables import ACTIVE_FIT_ID, probes

PROBE_BYTES = 2**18


def check_database(database: Database) -> None:
    """Raise `UnavailableError` unless it answers and, after a fault, shows that it takes writes.

    A full disk still serves reads, and even small writes into space that is already allotted.
    """
    with database.read() as connection:
        connection.execute(select(ACTIVE_FIT_ID))
    if database.has_faulted:
        with database.write() as connection:
            connection.execute(insert(probes), {"data": os.urandom(PROBE_BYTES)})
        with database.write() as connection:
            connection.execute(delete(probes))
        database.has_faulted = False
