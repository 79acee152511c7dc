"""`mallows serve` and `mallows worker`."""

from typing import Annotated

import typer

Host = Annotated[str, typer.Option(help="The address to listen on; 0.0.0.0 means all.")]
Port = Annotated[int, typer.Option(min=0, max=65535, help="The port to listen on.")]


def serve(
    host: Host = "127.0.0.1",
    port: Port = 8000,
    workers: Annotated[int, typer.Option(min=1, max=256, help="How many API processes.")] = 1,
    worker: Annotated[bool, typer.Option(help="Also run a fit worker, and keep it alive.")] = True,
) -> None:
    """Migrate the database, then run the API and a fit worker."""
    from mallows_service.api import server
    from mallows_service.settings import load_settings

    server.serve(load_settings(), host, port, workers, with_worker=worker)


def worker() -> None:
    """Run fit jobs only. Any number of workers may share a database."""
    from mallows_service.fits.worker import run_worker
    from mallows_service.settings import load_settings
    from mallows_service.storage.migrate import open_database

    settings = load_settings()
    open_database(settings).close()
    run_worker(settings)
