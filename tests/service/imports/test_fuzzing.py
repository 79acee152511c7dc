"""Whatever the bytes, staging ends in rows that are all accounted for, or in a message.

FUZZ_EXAMPLES=100000 makes a long run with a fresh seed.
"""

import csv
import io
import os
import tempfile
from contextlib import suppress
from pathlib import Path

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from mallows_service.errors import InvalidError, TooLargeError
from mallows_service.imports.loader.rankings import rows_of_file
from mallows_service.imports.loader.spool import Stash
from mallows_service.imports.loader.staging import stage
from mallows_service.imports.reader.layouts.names import FIELDS
from mallows_service.imports.reader.reading import read_file
from mallows_service.imports.report import ReportDraft
from mallows_service.schemas.imports import ImportOptions
from mallows_service.schemas.kinds import RANKINGS
from tests.helpers.sample_files import json_lines, read
from tests.service.imports.test_reading import FORMS

LONG_RUN = int(os.environ.get("FUZZ_EXAMPLES", 0))
fuzzed = settings(
    max_examples=LONG_RUN or 120,
    derandomize=not LONG_RUN,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)

NAMES = sorted({name for fields in FIELDS.values() for name in fields})
TRAPS = [
    *(
        "",
        " ",
        "1",
        "2",
        "3",
        "0",
        "-1",
        "2.0",
        "1,234",
        "1e999",
        "9" * 400,
        "²",
        "٣",
        "nan",
        "true",
    ),
    *("Total", "a b", "# c", '"', "'=", "\0", "\r", "[]", '["a",null]', "{}", '{"a":1}', "45316"),
    *("20240125", "20240231", "01/02/03", "1 Jan 99999", "0001-01-01 00:00+23:59", "1:1 +99:99"),
]
CELLS = st.sampled_from(TRAPS) | st.sampled_from(TRAPS[2:5]) | st.text(max_size=4)
VALUES = st.recursive(
    CELLS | st.none() | st.booleans() | st.integers() | st.floats(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(CELLS, inner, max_size=2),
    max_leaves=3,
)
HEADERS = st.lists(st.sampled_from(NAMES) | CELLS, max_size=5) | st.sampled_from(
    [list(fields[:size]) for fields in FIELDS.values() for size in (3, 4, 6)]
    + [
        ["user", "items"],
        ["user", "1st", "2nd"],
        ["a", "b", "winner"],
        ["Timestamp", "q [a]", "q [b]"],
    ]
)
OPTIONS = (
    st.fixed_dictionaries({"skip_bad_rows": st.just(True)})
    | st.fixed_dictionaries(
        {"kind": st.sampled_from([None, *FIELDS]), "skip_bad_rows": st.booleans()}
    )
    | st.fixed_dictionaries(
        {"kind": st.sampled_from([None, *FIELDS])},
        optional={
            **dict.fromkeys(
                ["header", "likes", "order_only", "quotes", "skip_bad_rows"], st.booleans()
            ),
            "columns": st.sampled_from(
                ["user", "user=0", "item=9,user=a", "item,item", "items=2", "="]
            ),
            "attributes": st.sampled_from(NAMES),
            "encoding": st.sampled_from(["utf-8", "utf-16", "idna", "hex", "unicode_escape"]),
            "missing": st.sampled_from(["0", "NA"]),
            "user": st.just("ann"),
            "item_columns": st.sampled_from(["*", "[", "a,b"]),
            "dates": st.just("day-first"),
        },
    )
)


@st.composite
def tables(draw):
    header = draw(HEADERS)
    if draw(st.booleans()):
        rows = st.lists(VALUES | CELLS, min_size=len(header), max_size=len(header))
        records = [dict(zip(header, row, strict=True)) for row in draw(st.lists(rows, max_size=4))]
        return json_lines(*records).encode()
    full = {"min_size": len(header), "max_size": len(header)}
    plain = st.permutations([str(n + 1) for n in range(len(header))])
    rows = plain | st.lists(CELLS, **full) | st.lists(CELLS, max_size=5)
    mark = draw(st.sampled_from([",", ";", "\t", " ", "|", "::"]))
    return "\n".join(map(mark.join, [header, *draw(st.lists(rows, max_size=5))])).encode()


@st.composite
def damaged(draw):
    content = FORMS[draw(st.sampled_from(list(FORMS)))]
    content = bytearray(content.encode() if isinstance(content, str) else content)
    for _ in range(draw(st.integers(1, 3))):
        start = draw(st.integers(0, len(content)))
        content[start : start + draw(st.integers(0, 3))] = draw(st.binary(max_size=3))
    return bytes(content)


def check(content, options):
    """Whether the file was taken."""
    options = ImportOptions(**options)
    draft = ReportDraft(options.skip_bad_rows)
    with tempfile.NamedTemporaryFile() as file, suppress(InvalidError, TooLargeError):
        file.write(content)
        file.flush()
        batches = read_file(Path(file.name), options, 1e6, draft)
        staged = stage(batches, stash := Stash(io.BytesIO()), draft, 100, lambda *_: None)
        kept = sum(len(stash.get(offset)) for offset in staged.catalogue)
        for kind, offset in staged.parts:
            rows = stash.get(offset)
            kept += rows_of_file(rows).sum() if kind is RANKINGS else len(rows)
        report = draft.report()
        assert report.read == kept + report.repeated + report.skipped
        assert report.model_dump_json()
        return True
    return False


def share_taken(files):
    """About a tenth. A reader that refused every file would pass every other check."""
    outcomes = []

    @fuzzed
    @given(files, OPTIONS)
    def run(content, options):
        outcomes.append(check(content, options))

    run()
    return sum(outcomes) / len(outcomes)


def test_odd_tables():
    assert 0 < share_taken(tables()) < 1


def test_damaged_files():
    assert 0 < share_taken(damaged()) < 1


IDS = st.text('ab07é ,;|:"#', min_size=1, max_size=5).map(lambda text: f"x{text}y")


@fuzzed
@given(
    st.lists(
        st.tuples(IDS, IDS, st.integers(-20, 20).map(lambda n: n / 4)), min_size=1, max_size=5
    ),
    st.sampled_from(",;\t| "),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "latin-1"]),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_what_a_csv_writer_wrote_is_read_back(rows, separator, encoding, quoting):
    writer = csv.writer(out := io.StringIO(), delimiter=separator, quoting=quoting)
    writer.writerows([("user", "item", "rating"), *rows])
    named = encoding if encoding == "latin-1" else None  # a heap of accents could be any script
    read_back = read(out.getvalue().encode(encoding), encoding=named)
    assert [tuple(row.values()) for row in read_back] == rows
