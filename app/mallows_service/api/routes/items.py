"""The catalogue."""

from collections.abc import Sequence
from typing import Annotated

from fastapi import Query, Request

from mallows_service.api.auth import Role
from mallows_service.api.parameters import ItemInPath, Offset, PageSize
from mallows_service.api.problems import documented
from mallows_service.api.routing import caller_of, guarded_router, replies_of, writer_of
from mallows_service.errors import NotFoundError
from mallows_service.schemas.fields import TextId
from mallows_service.schemas.items import Item, ItemChanges, ItemPage, NewItem, NewItems
from mallows_service.schemas.limits import MAX_QUERY_LENGTH, MAX_TAGS
from mallows_service.schemas.statements import Removed, Stored
from mallows_service.storage.database import Database
from mallows_service.storage.items import store_items
from mallows_service.storage.removal import remove_item

readers = guarded_router(Role.USER, "items")
writers = guarded_router(Role.API, "items")

Words = Annotated[
    str,
    Query(
        max_length=MAX_QUERY_LENGTH,
        description="Words to find in the title, id or tags, whatever their case and accents.",
    ),
]
Tags = Annotated[
    Sequence[TextId], Query(max_length=MAX_TAGS, description="Only items with all of these tags.")
]


@writers.post("/items")
async def add_items(request: Request, body: NewItems) -> Stored:
    """Create items, or change the fields that are given."""
    stored = await writer_of(request).run(_store, body.items)
    return Stored(received=len(body.items), stored=stored)


@writers.patch("/items")
async def change_items(request: Request, body: ItemChanges) -> Stored:
    """As `POST /items`, but only the attributes that are named change, and null removes one."""
    stored = await writer_of(request).run(_store, body.items, patch=True)
    return Stored(received=len(body.items), stored=stored)


@readers.get("/items")
def list_items(
    request: Request, q: Words = "", tag: Tags = (), n: PageSize = 100, offset: Offset = 0
) -> ItemPage:
    """Search or list the items. A user token does not see hidden ones."""
    caller_of(request).require_page(n)
    catalogue = replies_of(request).view.catalogue()
    found = catalogue.search(q, tag, hidden_too=not caller_of(request).is_visitor)
    page = [Item.model_validate(catalogue.entries[at]._asdict()) for at in found[offset:][:n]]
    return ItemPage(items=page, total=len(found))


@readers.get("/items/{item:id}", responses=documented(NotFoundError))
def get_item(request: Request, item: ItemInPath) -> Item:
    catalogue = replies_of(request).view.catalogue()
    entry = catalogue.find(item, hidden_too=not caller_of(request).is_visitor)
    return Item.model_validate(entry._asdict())


@writers.delete("/items/{item:id}", responses=documented(NotFoundError))
async def delete_item(request: Request, item: ItemInPath) -> Removed:
    """Remove the item and all that was said of it. To keep that, hide the item instead."""
    return Removed(removed=await writer_of(request).run(remove_item, item))


def _store(database: Database, items: list[NewItem], patch: bool = False) -> int:
    with database.write() as connection:
        return sum(store_items(connection, items, patch))
