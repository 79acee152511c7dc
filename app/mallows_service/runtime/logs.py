"""Logs on standard error: a JSON object a line or, on a terminal, a line for people."""

import logging
import os
import sys
import time
import traceback
from contextlib import suppress
from contextvars import ContextVar
from functools import lru_cache
from typing import Any

from pydantic_core import to_json

from mallows_service.settings import Settings

request_id: ContextVar[str | None] = ContextVar("request_id", default=None)

_ON_TERMINAL = os.isatty(2)


def configure_logging(settings: Settings) -> None:
    """Send the log of every library our way. Only our own lines go below the level of warnings."""
    level = logging.getLevelNamesMapping()[settings.log_level.upper()]
    logging.basicConfig(handlers=[_Handler()], level=max(level, logging.WARNING), force=True)
    logging.getLogger("mallows_service").setLevel(level)
    logging.captureWarnings(True)


def write_line(level: str, message: str, fields: dict[str, Any]) -> None:
    """Requests are logged by this alone, since `logging` would take several times as long."""
    second, fraction = divmod(time.time(), 1)
    if _ON_TERMINAL:
        details = (f"{name}={value}" for name, value in fields.items())
        line = " ".join([f"{_spell(second)[11:]} {level:7}", message, *details])
    else:
        moment = f"{_spell(second)}.{int(fraction * 1000):03}Z"
        line = to_json({"time": moment, "level": level, "message": message, **fields}).decode()
    with suppress(OSError):  # a full disk or a closed pipe is no reason to fail a request
        sys.stderr.write(line + "\n")


class _Handler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        fields: dict[str, Any] = {}
        if not _ON_TERMINAL:
            fields |= {"logger": record.name, "pid": record.process}
        if identity := request_id.get():
            fields["request_id"] = identity
        if record.exc_info and record.exc_info[1]:
            fields["exception"] = _encodable(
                "".join(traceback.format_exception(record.exc_info[1]))
            )
        write_line(record.levelname.lower(), _encodable(record.getMessage().strip()), fields)


def _encodable(text: str) -> str:
    return text.encode(errors="backslashreplace").decode()


@lru_cache(1)
def _spell(second: float) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(second))
