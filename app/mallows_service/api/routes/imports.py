"""POST /admin/imports."""

import tempfile
from http import HTTPStatus
from pathlib import Path
from typing import Annotated

from fastapi import Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect

from mallows_service.api.auth import Role
from mallows_service.api.problems import MEDIA_TYPE
from mallows_service.api.routing import database_of, guarded_router
from mallows_service.errors import InvalidError, MalformedError, UnavailableError, UnsupportedError
from mallows_service.imports import importing
from mallows_service.imports.reader.formats.unpacking import check_size
from mallows_service.imports.report import BadRowsError
from mallows_service.schemas.imports import ImportOptions, ImportProblem, ImportReport

CHILD_BYTES = 256_000
"""A smaller file is done before a process would have started."""
FILE = {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}
REFUSAL = {"schema": ImportProblem.model_json_schema(ref_template="#/components/schemas/{model}")}
del REFUSAL["schema"]["$defs"]  # the document has them already

router = guarded_router(Role.ADMIN, "imports", "/admin/imports")


@router.post(
    "",
    response_model=ImportReport,
    responses={422: {"description": InvalidError.__doc__, "content": {MEDIA_TYPE: REFUSAL}}},
    openapi_extra={"requestBody": {"required": True, "content": FILE}},
)
async def import_file(
    request: Request, options: Annotated[ImportOptions, Query()]
) -> ImportReport | Response:
    """Load the file that is the body, in any form that `mallows import` reads."""
    try:
        return await _import_body(request, options)
    except BadRowsError as error:
        problem = ImportProblem(
            title=HTTPStatus(error.status).phrase,
            status=error.status,
            detail=str(error),
            bad_rows=list(error.first),
            bad_row_count=error.bad,
            good_row_count=error.good,
        )
        return Response(problem.model_dump_json(), error.status, media_type=MEDIA_TYPE)


async def _import_body(request: Request, options: ImportOptions) -> ImportReport:
    if request.headers.get("content-type", "").lower().startswith("multipart/"):
        raise UnsupportedError("send the file itself as the body, as in `curl --data-binary @FILE`")
    database = database_of(request)
    most = database.settings.max_import_mb * 1e6
    check_size(int(request.headers.get("content-length", 0)), most)
    try:
        with tempfile.NamedTemporaryFile(prefix="mallows-upload-") as upload:
            async for chunk in request.stream():
                check_size(upload.tell() + len(chunk), most)
                upload.write(chunk)
            upload.flush()
            path = Path(upload.name)
            if upload.tell() < CHILD_BYTES:
                return await run_in_threadpool(importing.import_file, database, path, options)
            settings = database.settings
            return await run_in_threadpool(importing.import_in_child, settings, path, options)
    except ClientDisconnect:
        raise MalformedError("the upload was cut short") from None
    except OSError as error:
        raise UnavailableError(f"the upload cannot be kept on disk: {error.strerror}") from error
