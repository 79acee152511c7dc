"""Finding the programs that tests run."""

import os
import shutil

import pytest


def required(name):
    """The program's path. Without it the test skips, or under CI fails."""
    if path := shutil.which(name) or shutil.which(name, path="/usr/sbin"):
        return path
    give_up = pytest.fail if os.environ.get("CI") else pytest.skip
    return give_up(f"{name} is not installed")
