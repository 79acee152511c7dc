"""Running the API, in one process or several, beside a supervised worker."""

import logging
import os
import signal
import socket
import sys
import tempfile
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import partial

import uvicorn
from starlette.types import ASGIApp
from uvicorn.supervisors import Multiprocess

from mallows_service.errors import SetupError
from mallows_service.fits.worker import run_worker
from mallows_service.runtime.logs import configure_logging
from mallows_service.runtime.processes import end_with_parent
from mallows_service.runtime.supervisor import supervised
from mallows_service.settings import Settings
from mallows_service.storage.keys import ensure_keys, key_file
from mallows_service.storage.migrate import open_database

log = logging.getLogger(__name__)

DRAIN_SECONDS = 20
KEEP_ALIVE_SECONDS = 620
"""Longer than proxies and load balancers keep an idle connection, which is up to 600 s. Whoever
closes first may lose a request that is on its way, and only the proxy knows when one is."""


def serve(
    settings: Settings,
    host: str,
    port: int,
    workers: int = 1,
    with_worker: bool = True,
    on_listening: Callable[[str], object] = lambda url: None,
) -> None:
    """Serve until SIGTERM or Ctrl+C, and then finish the requests that have begun."""
    configure_logging(settings)
    with open_database(settings) as database:  # here a fault is one clear line, not one a process
        ensure_keys(database)
    if key_file(settings).exists():
        log.info("The keys are in %s; `mallows keys show` prints them", key_file(settings))
    config = uvicorn.Config(
        partial(_create_app, settings),
        factory=True,
        workers=workers,
        log_config=None,
        access_log=False,
        server_header=False,
        timeout_keep_alive=KEEP_ALIVE_SECONDS,
        timeout_graceful_shutdown=DRAIN_SECONDS,
        timeout_worker_healthcheck=60,  # a process that is starting on a busy machine is not hung
    )
    with ExitStack() as stack, suppress(KeyboardInterrupt):
        # Once uvicorn has drained it raises the signal again, which must not skip our clean-up.
        signal.signal(signal.SIGTERM, lambda *_: sys.exit())
        listener = stack.enter_context(_listen(host, port))
        if with_worker:
            stack.enter_context(supervised("worker", run_worker, settings))
        url = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
        log.info("Listening on %s", url)
        on_listening(url)
        if workers == 1:
            uvicorn.Server(config).run([listener])
        else:
            folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="mallows-metrics-"))
            os.environ["PROMETHEUS_MULTIPROC_DIR"] = folder
            Multiprocess(config, [listener]).run()


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        raise SetupError(f"cannot listen on {host}, port {port}: {error.strerror}") from None


def _create_app(settings: Settings) -> ASGIApp:
    configure_logging(settings)
    end_with_parent(signal.SIGTERM)
    from mallows_service.api.app import create_app  # a supervisor of several never loads it

    return create_app(settings)
