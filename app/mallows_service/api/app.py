"""The application."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version

from fastapi import FastAPI

from mallows_service.api.auth import Credentials
from mallows_service.api.problems import add_handlers
from mallows_service.keys import ensure_keys
from mallows_service.settings import Settings, load_settings
from mallows_service.storage.migrate import open_database


def create_app(settings: Settings | None = None) -> FastAPI:
    """The API. It opens and migrates the database when it starts."""
    app = FastAPI(title="mallows", version=version("mallows-recommender"), lifespan=_lifespan)
    app.state.settings = settings or load_settings()
    add_handlers(app)
    return app


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    with open_database(app.state.settings) as database:
        ensure_keys(database)
        app.state.database = database
        app.state.credentials = Credentials(database)
        yield
