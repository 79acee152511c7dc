"""The README and the docs, as a Markdown parser sees them."""

import re
from pathlib import Path
from typing import NamedTuple

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])


class Block(NamedTuple):
    language: str
    code: str
    line: int
    """Of the opening fence, from 1."""


def _tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text())


def blocks_of(page, language=None):
    fences = [Block(t.info, t.content, t.map[0] + 1) for t in _tokens(page) if t.type == "fence"]
    return [block for block in fences if language in (None, block.language)]


def links_of(page):
    inline = [child for token in _tokens(page) for child in token.children or ()]
    return [link for token in inline if (link := token.attrGet("href") or token.attrGet("src"))]


def anchors_of(page):
    """Those that GitHub gives the headings."""
    tokens = _tokens(page)
    titles = [tokens[at + 1].content for at, t in enumerate(tokens) if t.type == "heading_open"]
    return {re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles}
