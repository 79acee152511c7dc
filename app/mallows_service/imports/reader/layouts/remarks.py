"""Rows that hold no data: titles, footers, rules and comments."""

import re
from collections.abc import Iterator

from mallows_service.errors import InvalidError
from mallows_service.imports.limits import MAX_NOTE_ROWS
from mallows_service.imports.reader.table import Block, Row, filled
from mallows_service.imports.report import ReportDraft, shown_row

SUMMARY = re.compile(
    r"((grand |sub)?totals?|sum|count|average|mean)( (rows|records|ratings|items))?(:.*)?",
    re.IGNORECASE,
)
RULE_OR_COMMENT = re.compile(r"[-=+_*:| ]{3,}|#+ .*|```\w*")
LETTER = re.compile(r"[^\W\d_]")


def is_remark(row: Row) -> bool:
    """A ruled line or a comment, which may stand anywhere."""
    return bool(RULE_OR_COMMENT.fullmatch(" ".join(map(str, filled(row)))))


def is_title(row: Row, least: int) -> bool:
    """Words, in too few cells to be data."""
    cells = filled(row)
    is_short = len(cells) == 1 or (len(cells) < least and re.search("[ :=]", str(cells[0])))
    return is_remark(row) or bool(is_short and LETTER.search(str(cells[0])))


def without_footers(
    blocks: Iterator[Block], least: int, width: int, draft: ReportDraft
) -> Iterator[Block]:
    """Footers are told by their words, so a last row that is merely cut short stays an error."""
    last = next(blocks)
    for block in blocks:
        if len(block.rows) > MAX_NOTE_ROWS or len(last.rows) > 100 * MAX_NOTE_ROWS:
            yield last
            last = block
        else:
            last = Block(last.lines + block.lines, last.rows + block.rows, block.done)
    end = len(last.rows)
    while end > max(0, len(last.rows) - MAX_NOTE_ROWS) and _is_footer(last, end - 1, least, width):
        end -= 1
    for line, row in zip(last.lines[end:], last.rows[end:], strict=True):
        draft.ignore(line, f"a footer: {shown_row(row)}")
    yield Block(last.lines[:end], last.rows[:end], last.done)


def _is_footer(block: Block, index: int, least: int, width: int) -> bool:
    cells = filled(block.rows[index])
    label = str(cells[0]).strip()
    if SUMMARY.fullmatch(label):
        if len(cells) == width and label.lower() in ("total", "sum"):
            where = f"line {block.lines[index]}: {shown_row(cells)}"
            raise InvalidError(f"{where} may be data or a total; remove it, or move it up")
        return len(cells) < width or ":" in label
    if len(cells) >= min(least, width) or not LETTER.search(label + str(cells[-1])):
        return is_remark(cells)
    start = index
    while start and len(filled(block.rows[start - 1])) < least:
        start -= 1
    if start and block.lines[index] - block.lines[start - 1] > index - start + 1:
        # A blank line parts it from the table. Where one cell is a whole row, it must be a phrase.
        return " " in label or ":" in label or (len(cells) == 1 and least > 2)
    ids_have_spaces = any(" " in str(row[0]).strip() for row in block.rows[:start])
    return label[0] in "(#" or (" " in label and not ids_have_spaces)
