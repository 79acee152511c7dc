"""A fit of what a test has posted, with no worker process."""

from mallows.numerics.runtime import Runtime
from mallows.options import FitOptions
from mallows.recommend.recommender import Recommender
from mallows_service.storage.reading import read_contents, read_snapshot
from tests.helpers.worker_steps import publish


def fit_now(client, **options):
    """The id of the new active fit."""
    database = client.app.state.database
    quick = FitOptions(iterations=200, chains=2, **options)
    with database.read() as connection:
        contents = read_contents(connection)
    fitted = Recommender.fit(read_snapshot(database), quick, Runtime(), contents)
    fitted.preload()  # as a worker does, or the API would wait for another process to compile
    return publish(database, fitted).id
