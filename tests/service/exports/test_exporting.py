"""An export gives the store back, and none of its text is a formula."""

import csv
import io
import re

import pytest

from mallows_service.errors import InvalidError
from mallows_service.exports.exporting import export_csv
from mallows_service.schemas.kinds import KINDS
from mallows_service.settings import Settings
from mallows_service.storage.migrate import open_database
from tests.helpers.sample_files import exported, json_lines, load, stored

FORMULAS = ["=1+1", "+A1", "-2+3", "@SUM(A1)", "'=x", "a,=1+1", 'a;"=1+1', "x\\", '\\",=1']
IDS = [*FORMULAS, "007", "7", "7.0", "NA", "Total", "a/b", "né\u2028e", "user"]
TIMES = [0, -5.5, 45316, 20240125, 1706178600.123456, "3000-01-01T00:00:00Z"]


@pytest.fixture
def source(tmp_path):
    """A SQLite store with awkward rows of every kind."""
    with open_database(Settings(data_dir=tmp_path / "source")) as database:
        items = [
            {"item": name, "title": f"{name}\n{name}", "tags": ["a|b", name], "hidden": i < 2}
            | {"attributes": {name: [1, -2.5, None, name]}}
            for i, name in enumerate(IDS)
        ]
        load(database, json_lines({"item": "bare"}, *items), kind="items")
        people = [{"user": name, "timestamp": TIMES[i % 6]} for i, name in enumerate(IDS)]
        load(database, json_lines(*(p | {"item": p["user"], "rating": -1.234} for p in people)))
        pairs = [{"winner": "7", "loser": "007"}] * 2 + [
            {"winner": "007", "loser": "7", "tie": True}
        ]
        voters = [*people, {"user": None}]
        load(database, json_lines(*(p | q for p in voters for q in pairs)), kind="comparisons")
        events = [p | {"item": "7", "type": p["user"]} for p in people]
        load(database, json_lines(*events, *[{"user": "7", "item": "NA"}] * 3), kind="events")
        lists = [
            {"items": ["=1+1", None, ["7", "+A1"], None, "NA"], "top": True},
            {"items": ["NA", "007"]},
        ]
        rankings = (p | lists[i % 2] for i, p in enumerate(people))
        load(database, json_lines(*rankings), kind="rankings")
        yield database


def as_csv(database, kind):
    export_csv(database, out := io.StringIO(newline=""), kind)
    return out.getvalue()


def test_round_trip_into_either_database(source, database):
    load(
        source, json_lines({"item": " padded ", "title": ""}, {"item": "1.23457E+15"}), kind="items"
    )
    report = load(database, exported(source))
    assert report.read == report.stored == 7 * len(IDS) + 9
    assert exported(database) == exported(source)
    assert load(source, exported(source)).unchanged == report.read
    assert sorted(stored(database, "ratings", "user", "item")) == sorted(zip(IDS, IDS, strict=True))


@pytest.mark.sqlite_only
def test_round_trip_through_csv(source, database):
    for kind in ("items", *KINDS):
        load(database, as_csv(source, kind), kind=kind)
    assert exported(database) == exported(source)


def test_no_cell_is_a_formula(source):
    texts = [exported(source), *(as_csv(source, k) for k in ("items", *KINDS))]
    readers = [csv.reader(io.StringIO(text, newline="")) for text in texts]
    readers.append(csv.reader(texts[0].split("\n"), delimiter=";"))
    risky = [
        cell for rows in readers for row in rows for cell in row if re.match(r"\s*[=+@-]", cell)
    ]
    assert set(risky) == {"-1.234", "-2.5"}


@pytest.mark.sqlite_only
def test_an_export_that_is_cut_short_or_too_new_is_refused(source, database):
    whole = exported(source)
    with pytest.raises(InvalidError, match="cut short"):
        load(database, "".join(whole.splitlines(keepends=True)[:5]))
    with pytest.raises(InvalidError, match="newer version"):
        load(database, whole.replace('"mallows_export":2', '"mallows_export":3'))
    assert load(database, exported(database)).read == 0
