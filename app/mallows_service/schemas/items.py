"""The catalogue."""

from typing import Annotated, Any

from pydantic import AfterValidator, Field, StrictBool
from pydantic_core import to_json

from mallows_service.schemas.fields import Id, Reply, Schema, Text
from mallows_service.schemas.limits import (
    MAX_ATTRIBUTES_BYTES,
    MAX_ATTRIBUTES_DEPTH,
    MAX_BATCH,
    MAX_TAGS,
)


def _check_nesting(value: Any, depth: int) -> None:
    if isinstance(value, dict | list):
        if depth > MAX_ATTRIBUTES_DEPTH:
            raise ValueError(f"attributes may nest at most {MAX_ATTRIBUTES_DEPTH} deep")
        for inner in value.values() if isinstance(value, dict) else value:
            _check_nesting(inner, depth + 1)
    elif isinstance(value, float) and value - value != 0:
        raise ValueError("numbers in attributes must be finite")


def check_attributes(attributes: dict[str, Any]) -> dict[str, Any]:
    _check_nesting(attributes, 1)
    if len(to_json(attributes)) > MAX_ATTRIBUTES_BYTES:
        raise ValueError(f"attributes may take at most {MAX_ATTRIBUTES_BYTES} bytes as JSON")
    return attributes


class NewItem(Schema):
    """Fields that are left out keep their stored values."""

    item: Id
    title: Text | None = None
    tags: list[Id] = Field([], max_length=MAX_TAGS)
    hidden: StrictBool = False
    """A hidden item is in no list, but what users said of it still counts."""
    attributes: Annotated[dict[str, Any], AfterValidator(check_attributes)] = Field({})
    """Any JSON that replies should carry, such as a picture's address."""


class NewItems(Schema):
    items: list[NewItem] = Field(
        max_length=MAX_BATCH,
        fail_fast=True,
        examples=[[{"item": "858", "title": "The Godfather", "tags": ["Crime", "Drama"]}]],
    )


class ItemChanges(Schema):
    items: list[NewItem] = Field(
        max_length=MAX_BATCH,
        fail_fast=True,
        examples=[[{"item": "858", "attributes": {"stock": 3, "offer": None}}]],
    )


class Item(Reply):
    item: str
    title: str | None
    tags: list[str]
    hidden: bool
    attributes: dict[str, Any]


class ItemPage(Reply):
    items: list[Item]
    total: int
