"""The words of a title, in any script."""

import re
import unicodedata

UNSPACED = re.compile(
    "([\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"  # Thai, Lao, Burmese and Khmer
    "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\U00020000-\U000323af]+)"  # kana, Han and Hangul
)
HAN = re.compile("[\u3400-\u9fff\U00020000-\U000323af]")
STEM = 5
MOST_CHARACTERS = 300


class _Plain(dict[int, str]):
    """Drops accents, and turns all but letters, digits and vowel signs into spaces."""

    def __missing__(self, code: int) -> str:
        letter = chr(code)
        plain = letter if unicodedata.category(letter)[0] in "LMN" else " "
        self[code] = "" if 0x300 <= code < 0x370 or letter in "'’" else plain
        return self[code]


_PLAIN = _Plain()


def words_of(title: str) -> set[str]:
    """Whole words and their stems. Scripts that use no spaces give pairs of characters."""
    text = unicodedata.normalize("NFKD", title[:MOST_CHARACTERS]).casefold().translate(_PLAIN)
    parts = UNSPACED.split(unicodedata.normalize("NFC", text))
    words = set(" ".join(parts[::2]).split())
    words |= {word[:STEM] for word in words if word.isalpha()}
    for run in parts[1::2]:
        words.update(run[at : at + 2] for at in range(max(len(run) - 1, 1)))
        words.update(HAN.findall(run))
    return words
