"""The reply of a health check that passed. One that fails is a 503 that names the cause."""

from typing import Literal

from mallows_service.schemas.fields import Reply


class Health(Reply):
    status: Literal["ok"] = "ok"
