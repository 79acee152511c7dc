"""The dashboard and the API docs: static pages that need no key and ask no other host."""

from pathlib import Path

from fastapi import APIRouter, FastAPI, Response
from fastapi.responses import FileResponse, RedirectResponse
from fastapi.staticfiles import StaticFiles
from starlette.types import Scope

DASHBOARD = Path(__file__).parents[2] / "dashboard"

POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)
# Under Trusted Types with no policy, the browser refuses to parse any string as HTML.
DASHBOARD_POLICY = (
    f"{POLICY}; img-src 'self'; require-trusted-types-for 'script'; trusted-types 'none'"
)
DOCS_POLICY = f"{POLICY}; img-src 'self' data:"

# `no-cache` has browsers check each file's ETag, so that an upgrade never mixes two versions.
HEADERS = {
    "Cache-Control": "no-cache",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Content-Security-Policy": DASHBOARD_POLICY,
}

router = APIRouter(include_in_schema=False)


class Assets(StaticFiles):
    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        response.headers.update(HEADERS)
        return response


def add_pages(app: FastAPI) -> None:
    """Every address in the pages is relative, so a proxy may serve them under a prefix."""
    app.include_router(router)
    app.mount("/dashboard", Assets(directory=DASHBOARD))
    app.mount("/docs", Assets(packages=[("fastapi_offline", "static")]))  # Swagger UI's files


@router.get("/dashboard")
async def show_dashboard() -> Response:
    return FileResponse(DASHBOARD / "index.html", headers=HEADERS)


@router.get("/docs")
async def show_docs() -> Response:
    headers = HEADERS | {"Content-Security-Policy": DOCS_POLICY}
    return FileResponse(DASHBOARD / "docs.html", headers=headers)


@router.get("/")
async def leave_root() -> Response:
    return RedirectResponse("dashboard")


@router.get("/dashboard/")
async def drop_slash() -> Response:
    return RedirectResponse("../dashboard")
