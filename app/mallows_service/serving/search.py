"""Finding items by words, whatever their case, accents and punctuation."""

import re
import unicodedata
from collections.abc import Sequence
from itertools import repeat
from operator import contains

import numpy as np

from mallows.numerics.arrays import Array, Bools, Ints

_INSIDE_A_WORD = re.compile(r"(?<=\w)[^\w\s]+(?=\w)")
_TAGS_FOLLOW = "\t"


def searchable(item: str, title: str | None, tags: Sequence[str]) -> str:
    """What a search looks through. "Spider-Man" is there as "spiderman" too."""
    names = _fold(f" {title or ''} \n {item} ")
    return _with_joined(names) + _TAGS_FOLLOW + _with_joined(_fold(" ".join(tags)))


def search(query: str, texts: Array, among: Bools, exact: int) -> Ints:
    """The marked texts that hold every word of the query, the closest first.

    `exact` leads if it is found. Then come titles that start with the query, names that hold it at
    the start of a word, other names, and last the items that only their tags make fit.
    """
    found, words = np.flatnonzero(among), _fold(query).split()
    if not words:
        return found
    for word in set(words):
        found = found[_holding(texts[found].tolist(), word)]
    names = [text.partition(_TAGS_FOLLOW)[0] for text in texts[found].tolist()]
    phrase = " " + " ".join(words)
    begins = np.fromiter(map(str.startswith, names, repeat(_spellings(phrase))), np.bool_)
    length = np.fromiter(map(str.find, names, repeat("\r")), np.int64)
    named, phrased = _holding(names, max(words, key=len)), _holding(names, phrase)
    return found[np.lexsort((length, ~named, ~phrased, ~begins, found != exact))]


def _holding(texts: list[str], words: str) -> Bools:
    holds = np.zeros(len(texts), np.bool_)
    for spelling in _spellings(words):
        holds |= np.fromiter(map(contains, texts, repeat(spelling)), np.bool_, len(texts))
    return holds


def _spellings(words: str) -> tuple[str, ...]:
    return tuple({words, _INSIDE_A_WORD.sub("", words), _INSIDE_A_WORD.sub(" ", words)})


def _with_joined(text: str) -> str:
    joined = _INSIDE_A_WORD.sub("", text)
    return f"{joined}\r{text if text != joined else ''}"


def _fold(text: str) -> str:
    if text.isascii():
        return text.lower()
    letters = unicodedata.normalize("NFKD", text.casefold())
    return "".join(letter for letter in letters if not unicodedata.combining(letter))
