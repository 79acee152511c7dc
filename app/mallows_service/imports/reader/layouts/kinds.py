"""Which kind of rows a header announces, and what to advise if it announces none."""

import re

from mallows.data.columns import EVENT_TYPE, plain
from mallows_service.imports.reader.layouts.names import Expected, Vocabulary
from mallows_service.imports.reader.table import Row, filled
from mallows_service.imports.report import shown_row
from mallows_service.schemas.imports import ImportOptions, Kind

HOW_TO_NAME = "name the columns with `columns`"
AS_EVENTS = "if the rows are purchases, views or likes, use `kind=events` or `likes=true`"


def statements_under(header: Row, expected: Expected) -> Kind | None:
    """The kind of statement whose columns are all there."""
    kinds = [kind for kind, words in expected.vocabularies.items() if _settles(words, header)]
    if kinds[:1] == ["ratings"] and "events" in kinds and "value" in map(plain, header):
        return "events"  # what a purchase was worth is no rating of it
    return kinds[0] if kinds else None


def is_catalogue(header: Row, expected: Expected) -> bool:
    """Whether items are described, and nothing suggests that someone judged them."""
    if "items" not in expected.vocabularies:
        return False
    described = expected.vocabularies["items"].candidates(header)
    judged = _found("ratings", header) & {"user", "rating"}
    return "item" in described and len(described) > 1 and not judged and not expected.options.user


def refuse_other_kind(header: Row, vocabulary: Vocabulary) -> None:
    """Naming the columns is the way to insist."""
    kind, options = vocabulary.kind, vocabulary.options
    if options.columns or options.item_columns or options.likes or options.type:
        return
    if not _settles(vocabulary, header):
        shown_kind = statements_under(header, Expected(None, ImportOptions()))
        if shown_kind not in (None, kind):
            remedy = AS_EVENTS if shown_kind == "events" else f"use `kind={shown_kind}`"
            raise ValueError(
                f"{shown_row(header)} are the columns of {shown_kind}, not of {kind}; "
                f"{remedy}, or else {HOW_TO_NAME}"
            )


def advice(header: Row, missing: str, expected: Expected) -> str:
    """The likely remedies for a header in which no column is the `missing` field."""
    found, remedies = _found("ratings", header), []
    one_person = Expected(expected.kind, ImportOptions(user="someone"))
    if missing == "rating" and found >= {"user", "item"}:
        remedies.append(AS_EVENTS)
    if missing == "user" and one_person.is_header(header) and found - {"item"}:
        remedies.append("if the rows are one person's, name them with `user`")
    if expected.kind != "items" and "item" in _found("items", header) and "user" not in found:
        remedies.append("if these are items, use `kind=items`")
    if remedies:
        return "; ".join([*remedies, f"or else {HOW_TO_NAME}"])
    return f"{HOW_TO_NAME}, give the `kind`, or use `header=false` if this row is data"


def _settles(vocabulary: Vocabulary, header: Row) -> bool:
    if vocabulary.kind == "items" or not vocabulary.is_header(header):
        return False
    if vocabulary.kind != "events":
        return True
    # Any other column could be a rating by a name that we do not know.
    names = [name for name in map(plain, filled(header)) if name not in ("id", "index")]
    is_all_known = len(names) == len(vocabulary.candidates(header))
    return is_all_known or any(re.fullmatch(EVENT_TYPE, name) for name in names)


def _found(kind: Kind, header: Row) -> set[str]:
    return set(Vocabulary(kind, ImportOptions()).candidates(header))
