"""Tables with a header."""

from mallows_service.imports.reader.layouts import kinds
from mallows_service.imports.reader.layouts.layout import Layout, width_of
from mallows_service.imports.reader.layouts.names import Expected, Vocabulary, places_of, split_list
from mallows_service.imports.reader.layouts.surveys import Heading
from mallows_service.imports.reader.layouts.wide import wide_layout
from mallows_service.imports.reader.table import Row
from mallows_service.imports.report import shown, shown_row


def layout_under(heading: Heading, sample: list[Row], expected: Expected) -> Layout:
    header, vocabulary = heading.names, expected.likeliest
    if expected.kind:
        kinds.refuse_other_kind(header, vocabulary)
    kind = expected.kind or kinds.statements_under(header, expected)
    if kind and expected.vocabularies[kind].is_header(header) and not expected.options.item_columns:
        return _column_per_field(heading, expected.vocabularies[kind], expected)
    if wide := wide_layout(heading, sample, expected):
        return wide
    if kinds.is_catalogue(header, expected):
        vocabulary = expected.vocabularies["items"]
    elif not expected.kind:  # a refusal, in the words of the kind that comes nearest
        nearest = (vocabulary, expected.vocabularies.get("comparisons", vocabulary))
        vocabulary = max(nearest, key=lambda words: len(words.candidates(header)))
    return _column_per_field(heading, vocabulary, expected)


def _column_per_field(heading: Heading, vocabulary: Vocabulary, expected: Expected) -> Layout:
    header, width = heading.names, width_of(heading.names)
    found = vocabulary.candidates(header)
    if "loser" in found:
        found = {name: found[name] for name in found if name not in ("left", "right")}
    for name, rivals in found.items():
        if len(rivals) > 1:
            both = " and ".join(shown(header[place]) for place in rivals[:2])
            raise ValueError(f"both {both} could be the {name}; {kinds.HOW_TO_NAME}")
    places = {name: found[name][0] for name in found} | vocabulary.numbered()

    met = (names for names in vocabulary.needs if places.keys() >= set(names))
    for name in (*next(met, vocabulary.needs[0]), *vocabulary.chosen):
        if not 0 <= places.get(name, -1) < width:
            advice = kinds.advice(header, name, expected)
            raise ValueError(f"no column of {shown_row(header)} is the {name}; {advice}")
    if vocabulary.kind != "items" or not vocabulary.options.attributes:
        return Layout(vocabulary.kind, header, width, places, zone=heading.zone)
    names = split_list(vocabulary.options.attributes)
    attributes: dict[int, object] = {_attribute_column(name, header): name for name in names}
    return Layout("items", header, width, places, "attributes", attributes)


def _attribute_column(name: str, header: Row) -> int:
    if not (found := places_of(name, header)):
        raise ValueError(f"there is no column {shown(name)} to keep as an attribute")
    return found[0]
