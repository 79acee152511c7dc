"""The service on a real port, for browsers and examples. Threads start faster than processes."""

import socket
import threading
from contextlib import ExitStack, contextmanager

import numpy as np
import uvicorn

from mallows.numerics.runtime import Runtime
from mallows.options import FitOptions
from mallows.recommend.recommender import Recommender
from mallows_service.api.app import create_app
from mallows_service.client import Client
from mallows_service.fits.leases import claim
from mallows_service.fits.worker import work
from mallows_service.storage.reading import read_snapshot
from tests.conftest import ADMIN_KEY
from tests.helpers.processes import eventually
from tests.helpers.worker_steps import publish

MOVIES = {
    "318": "The Shawshank Redemption",
    "858": "The Godfather",
    "50": "The Usual Suspects",
    "296": "Pulp Fiction",
    "593": "The Silence of the Lambs",
    "260": "Star Wars",
    "356": "Forrest Gump",
    "1": "Toy Story",
}


@contextmanager
def in_thread(run, stop):
    thread = threading.Thread(target=run, daemon=True)
    thread.start()
    try:
        yield thread
    finally:
        stop()
        thread.join()


class Site(ExitStack):
    """Use it in a `with`. `admin` is a client with the admin key."""

    def __init__(self, settings):
        super().__init__()
        self._app = create_app(settings)

    def __enter__(self):
        listener = self.enter_context(socket.create_server(("127.0.0.1", 0)))
        self.url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        server = uvicorn.Server(uvicorn.Config(self._app, log_config=None, access_log=False))
        running = in_thread(
            lambda: server.run([listener]), lambda: setattr(server, "should_exit", True)
        )
        thread = self.enter_context(running)
        eventually(lambda: server.started or not thread.is_alive())
        self.database = self._app.state.database
        self.admin = self.enter_context(Client(self.url, ADMIN_KEY, timeout=120, trust_env=False))
        return self

    def start_worker(self):
        """It computes the fits that are asked for, each in a real child process."""
        stop, database = threading.Event(), self.database
        self.enter_context(
            in_thread(lambda: work(database, lambda: claim(database), stop), stop.set)
        )

    def stock(self):
        """Made-up ratings by users 0 to 59. Most like MOVIES in order; a third, in reverse."""
        generator, movies = np.random.default_rng(0), list(MOVIES)
        self.admin.add_items({"item": i, "title": t, "tags": ["Film"]} for i, t in MOVIES.items())
        self.admin.add_ratings(
            {"user": user, "item": movies[at], "rating": 5 - at / 2 if user % 3 else 1 + at / 2}
            for user in range(60)
            for at in generator.choice(len(movies), 5, replace=False).tolist()
        )

    def fit(self, **options):
        """A short fit, made active with no worker."""
        quick = FitOptions(iterations=300, chains=2, **options)
        recommender = Recommender.fit(read_snapshot(self.database), quick, Runtime())
        return publish(self.database, recommender)
