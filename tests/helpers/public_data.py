"""Public data sets that are not part of the project; tests that need one skip without it."""

import os
from pathlib import Path

import pytest

FOLDER = Path(os.environ.get("PUBLIC_DATA", Path(__file__).parents[3] / "shared" / "data"))


def public_file(name):
    path = FOLDER / name
    if not path.exists():
        pytest.skip(f"{name} is not in {FOLDER}; point PUBLIC_DATA at the folder that holds it")
    return path
