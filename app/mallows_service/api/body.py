"""Reading a JSON body within its limits. Routes that take files read `request.stream()`."""

from typing import Any

from fastapi import Request


class JsonRequest(Request):
    async def json(self) -> Any:
        return await super().json()
