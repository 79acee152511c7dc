"""Tables with a row for each person: a column for each item or each choice, or a list in a cell."""

import re
from fnmatch import fnmatchcase

from mallows.data.columns import plain
from mallows_service.imports.reader.layouts.layout import Layout, Spread, width_of
from mallows_service.imports.reader.layouts.names import Expected, Vocabulary, split_list
from mallows_service.imports.reader.layouts.questions import Question, questions_among
from mallows_service.imports.reader.layouts.ranks_or_ratings import kind_of_numbers
from mallows_service.imports.reader.layouts.surveys import Heading
from mallows_service.imports.reader.table import Row
from mallows_service.imports.report import shown, shown_list, shown_row
from mallows_service.schemas.imports import Kind

ROW_LABEL = re.compile(r"|id|name|index|unnamed0")
RANKED = re.compile("rank|^order$|preference|ballot|choices|^items$")


def wide_layout(heading: Heading, sample: list[Row], expected: Expected) -> Layout | None:
    """None if the table is not such a one."""
    vocabulary = expected.vocabularies.get("rankings") or expected.vocabularies.get("ratings")
    if vocabulary is None or not vocabulary.chosen.keys() <= {"user", "timestamp", "items"}:
        return None
    header, width = heading.names, width_of(heading.names)
    places = _person_and_time(heading, sample, vocabulary)
    if (question := _question(heading, sample, places, expected)) is None:
        return None

    kind: Kind | None = "rankings"
    is_list = question.answers in ("list", "full list")
    if question.answers == "numbers":
        kind = kind_of_numbers(
            list(question.columns), sample, places.get("user"), heading, expected
        )
    elif is_list and expected.kind != "rankings" and not _is_ranked(question, heading):
        return None  # such as a catalogue's tags, or a shopper's basket
    elif expected.kind == "ratings":
        raise ValueError(f"{shown_row(header)} are the columns of rankings; use `kind=rankings`")
    if kind is None:
        return None
    is_labelled = 0 not in {*question.columns, *places.values()} and not heading.is_survey
    if is_labelled and "user" not in places and "user" in vocabulary.fields:
        raise ValueError("if the first column holds the users, use `columns=user=1`")

    if is_list:
        places["items"] = min(question.columns)
        return Layout(kind, header, width, places, None, {}, heading.is_survey, heading.zone)
    numbers: Spread = "ranks" if kind == "rankings" else "ratings"
    spread: Spread = "choices" if question.answers == "choices" else numbers
    labelled = question.columns
    return Layout(kind, header, width, places, spread, labelled, heading.is_survey, heading.zone)


def _person_and_time(heading: Heading, sample: list[Row], words: Vocabulary) -> dict[str, int]:
    header = heading.names
    found = {name: places[0] for name, places in words.candidates(header).items()}
    user = heading.respondent_column(sample) if heading.is_survey else None
    if user is None and "user" in found and not heading.is_bookkeeping(found["user"]):
        user = found["user"]
    if user is None and ROW_LABEL.fullmatch(plain(header[0])):
        user = 0
    guessed = {"user": user, "timestamp": heading.time_column()}
    places = {name: p for name, p in guessed.items() if p is not None and name in words.fields}
    places |= {name: found[name] for name in words.chosen if name in found} | words.numbered()
    for name in words.chosen:
        if not 0 <= places.get(name, -1) < width_of(header):
            raise ValueError(f"no column of {shown_row(header)} is the {name}")
    return places


def _question(
    heading: Heading, sample: list[Row], places: dict[str, int], expected: Expected
) -> Question | None:
    header = heading.names
    if "items" in places:
        return Question("list", {places["items"]: None})
    free = [place for place in range(width_of(header)) if place not in places.values()]
    if wanted := split_list(expected.options.item_columns):
        free = sorted({place for pattern in wanted for place in _matching(pattern, header)})
    else:
        free = [place for place in free if not heading.is_bookkeeping(place)]
    questions = questions_among(free, heading, sample)
    if len(questions) > 1 and (expected.kind or heading.is_survey):
        firsts = shown_list([header[min(question.columns)] for question in questions])
        raise ValueError(
            f"several questions could be meant, starting at {firsts}; "
            "name the columns of one with `item_columns`, such as `item_columns=Q1_*`"
        )
    if not questions and (expected.kind == "rankings" or heading.texts):
        raise ValueError(f"no column of {shown_row(header)} holds ranks, choices or a list")
    return questions[0] if len(questions) == 1 else None


def _matching(pattern: str, header: Row) -> list[int]:
    literal = pattern.casefold().replace("[", "[[]").replace("?", "[?]")
    names = enumerate(str(name).strip().casefold() for name in header)
    if not (places := [place for place, name in names if fnmatchcase(name, literal)]):
        raise ValueError(f"`item_columns`: there is no column {shown(pattern)}")
    return places


def _is_ranked(lists: Question, heading: Heading) -> bool:
    if heading.is_survey and lists.answers == "full list":
        return True
    return bool(RANKED.search(plain(heading.names[min(lists.columns)])))
