"""Issuing user tokens."""

import math
import time

from fastapi import Request

from mallows_service.api.auth import Role
from mallows_service.api.routing import guarded_router
from mallows_service.schemas.tokens import NewToken, Token
from mallows_service.storage.listing import moment

router = guarded_router(Role.API, "tokens")


@router.post("/tokens")
async def create_token(request: Request, body: NewToken) -> Token:
    """A credential for a visitor's browser. It opens that user's own routes and the catalogue."""
    expires_at = math.ceil(time.time()) + body.expires_in
    token = request.app.state.credentials.issue_token(body.user, expires_at)
    return Token(token=token, expires_at=moment(expires_at))
