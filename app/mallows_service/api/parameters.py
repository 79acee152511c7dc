"""Path and query parameters that several routes share."""

from typing import Annotated

from fastapi import Path, Query
from starlette.convertors import PathConvertor, register_url_convertor

from mallows_service.schemas.fields import TextId
from mallows_service.schemas.limits import MAX_OFFSET, MAX_PAGE


class IdConvertor(PathConvertor):
    """`{user:id}` matches anything, line breaks too, so that a bad id is named and not a 404."""

    regex = "(?s:.*)"


register_url_convertor("id", IdConvertor())

UserInPath = Annotated[TextId, Path(description="The user's id.")]
ItemInPath = Annotated[TextId, Path(description="The item's id.")]
PageSize = Annotated[int, Query(ge=1, le=MAX_PAGE, description="The most entries to return.")]
Offset = Annotated[int, Query(ge=0, le=MAX_OFFSET, description="Entries to skip.")]
