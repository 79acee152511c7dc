"""/health and /metrics."""

from fastapi import Request, Response
from fastapi.responses import PlainTextResponse

from mallows_service.api.auth import Role
from mallows_service.api.problems import documented
from mallows_service.api.routing import database_of, guarded_router
from mallows_service.errors import UnavailableError
from mallows_service.monitoring.health import check_database
from mallows_service.schemas.health import Health

health = guarded_router(Role.ANYONE, "operations", "/health")
metrics = guarded_router(Role.API, "operations")


@health.get("/live")
async def check_live() -> Health:
    """The process answers. If it does not, restart it."""
    return Health()


@health.get("/ready", responses=documented(UnavailableError))
def check_ready(request: Request) -> Health:
    """The database answers and is not known to refuse writes. No fit is needed."""
    check_database(database_of(request))
    return Health()


@metrics.get("/metrics", response_class=PlainTextResponse)
def get_metrics(request: Request) -> Response:
    """Metrics in Prometheus's text format."""
    text = request.app.state.metrics.render(database_of(request))
    return Response(text, media_type="text/plain; version=0.0.4")
