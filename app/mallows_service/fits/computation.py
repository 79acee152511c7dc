"""What the child does: from the stored statements to the bytes of a fit."""

import hashlib
import logging
from collections.abc import Callable
from dataclasses import asdict
from typing import Any

from pydantic import ValidationError
from pydantic_core import to_jsonable_python

from mallows.errors import MallowsError
from mallows.numerics.runtime import Runtime
from mallows.options import FitOptions
from mallows.recommend.recommender import Recommender
from mallows_service.errors import ServiceError, UnavailableError
from mallows_service.fits.cluster import open_executor
from mallows_service.fits.messages import Chunk, Crash, Failure, Message, Progress, Result
from mallows_service.settings import Settings
from mallows_service.storage.database import Database
from mallows_service.storage.reading import read_snapshot

log = logging.getLogger(__name__)

CHUNK_BYTES = 2**21


def compute(settings: Settings, options: dict[str, Any], send: Callable[[Message], None]) -> None:
    try:
        recommender = _fit(settings, FitOptions(**options), send)
        send(Progress("storing", 0.98))
        recommender.preload()  # compiled here, API processes need only load the kernels
        send_draws(recommender, send)
    except UnavailableError as error:
        send(Crash(str(error)))
    except (MallowsError, ServiceError, ValidationError) as error:
        send(Failure(str(error)))
    except MemoryError:
        send(Failure("memory ran out; try a higher min_item_ratings or a lower max_items"))
    except Exception as error:
        log.exception("A fit met an unexpected error")
        send(Failure(f"an unexpected {type(error).__name__}, which is in the worker's log"))


def _fit(settings: Settings, options: FitOptions, send: Callable[[Message], None]) -> Recommender:
    with Database(settings) as database:
        statements = read_snapshot(database)
    with open_executor(settings.dask_address) as executor:
        runtime = Runtime(executor, lambda stage, share: send(Progress(stage, float(share))))
        return Recommender.fit(statements, options, runtime.part(0.02, 0.98))


def send_draws(recommender: Recommender, send: Callable[[Message], None]) -> None:
    data = recommender.to_bytes()
    for position, start in enumerate(range(0, len(data), CHUNK_BYTES)):
        send(Chunk(position, data[start : start + CHUNK_BYTES]))
    columns = {
        "checksum": hashlib.sha256(data).hexdigest(),
        "model": recommender.model.name,
        "users": recommender.counts.users,
        "items": recommender.counts.items,
        "diagnostics": to_jsonable_python(asdict(recommender.diagnostics), inf_nan_mode="null"),
    }
    send(Result(columns))
