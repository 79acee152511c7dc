"""A worker's steps without its processes, for tests that only need a fit to read from."""

from mallows_service.fits.child import Chunk, Failure, Result
from mallows_service.fits.computation import compute
from mallows_service.fits.leases import claim


def fit_now(client, **options):
    """Fit the client's store, activate the fit, and return its id."""
    database = client.app.state.database
    fit = client.post("/admin/fits", json={"iterations": 200, "chains": 2, **options}).json()["id"]
    lease, messages = claim(database, fit), []
    compute(database.settings, lease.options, messages.append)
    for message in messages:
        assert not isinstance(message, Failure), message
        if isinstance(message, Chunk):
            lease.store_chunk(*message)
        elif isinstance(message, Result):
            lease.seal(message.columns)
    lease.publish()
    assert client.post(f"/admin/fits/{fit}/activate").is_success
    return fit
