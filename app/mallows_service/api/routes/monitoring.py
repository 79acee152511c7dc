"""/health and /metrics."""

from fastapi import APIRouter, FastAPI, Request, Response
from fastapi.responses import PlainTextResponse

from mallows_service.api.auth import Role
from mallows_service.api.problems import documented
from mallows_service.api.routing import database_of, guarded_router
from mallows_service.errors import UnavailableError
from mallows_service.monitoring.health import check_database
from mallows_service.monitoring.metrics import Metrics
from mallows_service.monitoring.requests import Observer
from mallows_service.schemas.health import Health

health = APIRouter(prefix="/health", tags=["operations"])
metrics = guarded_router(Role.API, "operations")


def add_monitoring(app: FastAPI) -> None:
    app.include_router(health)
    app.include_router(metrics)
    app.state.metrics = Metrics()
    # `add_middleware` would put it inside the handler of crashes, whose replies need an id most.
    build = app.build_middleware_stack
    app.build_middleware_stack = lambda: Observer(build(), app.state.metrics)  # type: ignore[method-assign]


@health.get("/live", operation_id="check_live")
async def check_live() -> Health:
    """The process answers. If it does not, restart it."""
    return Health()


@health.get("/ready", operation_id="check_ready", responses=documented(UnavailableError))
def check_ready(request: Request) -> Health:
    """The database answers and is not known to refuse writes. No fit is needed."""
    check_database(database_of(request))
    return Health()


@metrics.get("/metrics", response_class=PlainTextResponse)
def get_metrics(request: Request) -> Response:
    """Metrics in Prometheus's text format."""
    text = request.app.state.metrics.render(database_of(request))
    return Response(text, media_type="text/plain; version=0.0.4")
