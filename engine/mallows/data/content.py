"""What is known of an item before anybody has picked it up."""

from collections.abc import Sequence
from typing import NamedTuple


class Content(NamedTuple):
    title: str | None = None
    tags: Sequence[str] = ()
