import re
from pathlib import Path

import pytest

from mallows.options import FitOptions
from mallows_service.errors import SetupError
from mallows_service.settings import Settings, load_settings

PAGE = Path(__file__).parents[2] / "docs" / "settings.md"


def test_the_docs_give_every_setting_and_its_default():
    rows = dict(re.findall(r"^\| `MALLOWS_(\w+)` \| (.*?) \|", PAGE.read_text(), re.MULTILINE))
    assert set(rows) == {name.upper() for name in Settings.model_fields}
    for name, field in Settings.model_fields.items():
        if type(field.default) in (int, float):
            assert float(re.sub(r"[`,]", "", rows[name.upper()].split()[0])) == field.default, name


def test_a_bad_setting_is_named_but_not_shown(monkeypatch):
    monkeypatch.setenv("MALLOWS_API_KEY", "two words")
    with pytest.raises(SetupError, match="MALLOWS_API_KEY") as caught:
        load_settings()
    assert "two words" not in str(caught.value)


@pytest.mark.sqlite_only
def test_a_command_reports_an_error_with_no_traceback(mallows, environment):
    environment["MALLOWS_LOCK_TIMEOUT"] = "soon"
    run = mallows("db", "upgrade")
    assert (run.returncode, run.stdout) == (1, "")
    assert run.stderr.startswith("Error: MALLOWS_LOCK_TIMEOUT")


def test_the_docs_give_every_fit_option_and_its_default():
    rows = dict(re.findall(r"^\| `([a-z_]+)` \| `?(.*?)`? \|", PAGE.read_text(), re.MULTILINE))
    assert rows == {name: str(field.default) for name, field in FitOptions.model_fields.items()}
