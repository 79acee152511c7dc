import subprocess
import sys
from datetime import UTC, date, datetime
from zoneinfo import ZoneInfo

import pytest

from mallows.data.times import DateOrderError, TimeReader, read_time

DAY = datetime(2024, 1, 25, tzinfo=UTC).timestamp()
HOUR = 3600


@pytest.mark.parametrize(
    ("value", "seconds"),
    [
        ("20240125", DAY),
        ("20240125103000", DAY + 10.5 * HOUR),
        (20240125, 20240125),
        (date(2024, 1, 25), DAY),
        (datetime(2024, 1, 25, 9), DAY + 9 * HOUR),
        ("2024-01-25T09:00+02:00", DAY + 7 * HOUR),
        ("2024/01/25 9:00:00 AM GMT+1", DAY + 8 * HOUR),
        ("2024/01/25 9:00:00 PM GMT+5:30", DAY + 15.5 * HOUR),
        ("Thu Jan 25 09:00:00 EST 2024", DAY + 14 * HOUR),
        ("25 Jan 2024", DAY),
        (str(int(DAY)), DAY),
        (DAY * 1e3, DAY),
        (int(DAY) * 10**9, DAY),
    ],
)
def test_a_time_means_the_same_however_it_is_written(value, seconds):
    assert read_time(value) == seconds


@pytest.mark.parametrize(
    "value", [True, None, [], "", "soon", "Jan 2024", "25 Jan 2024 9:00 IST", float("nan"), 10**400]
)
def test_what_is_no_time_is_refused(value):
    with pytest.raises(ValueError, match=r"^(is not|names a zone)"):
        read_time(value)


def test_a_column_shows_how_it_is_written():
    assert TimeReader(["25/01/2024"]).read("02/01/2024") == DAY - 23 * 24 * HOUR
    assert TimeReader([45316]).read(45316.5) == DAY + 12 * HOUR
    assert TimeReader([20240125]).read(20240125) == DAY
    with pytest.raises(DateOrderError):
        read_time("02/01/2024")


def test_a_zone_applies_only_to_times_that_name_none():
    reader = TimeReader([], zone=ZoneInfo("America/Denver"))
    assert reader.read("2024-01-25 09:00") == reader.read("25 Jan 2024 9:00 AM") == DAY + 16 * HOUR
    assert reader.read("25 Jan 2024 9:00 UTC") == DAY + 9 * HOUR


def test_the_machines_zone_plays_no_part_and_numpy_is_not_needed(monkeypatch):
    monkeypatch.setenv("TZ", "Asia/Tokyo")
    code = (
        "import sys, mallows.data.times as t\n"
        "print(t.read_time('2024-01-25'), 'numpy' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == f"{DAY} False\n"
