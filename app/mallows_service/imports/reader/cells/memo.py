"""A column holds few different values, so each is parsed once."""

from collections.abc import Callable, Sequence
from typing import Any

Parser = Callable[[Any], Any]

MAX_ENTRIES = 1 << 19
# Others cannot be keys, or would be taken for an equal key: `True` is no id, though it equals 1.
REMEMBERED = {str, int, float, type(None)}


class Memo(dict[Any, Any]):
    def __init__(self, parse: Parser) -> None:
        self._parse = parse

    def __call__(self, cell: Any) -> Any:
        return self[cell] if type(cell) in REMEMBERED else self._parse(cell)

    def __missing__(self, cell: Any) -> Any:
        if len(self) >= MAX_ENTRIES:
            self.clear()
        value = self[cell] = self._parse(cell)
        return value

    def parse_all(self, cells: Sequence[Any]) -> list[Any]:
        parse = self.__getitem__ if REMEMBERED.issuperset(map(type, cells)) else self
        return list(map(parse, cells))
