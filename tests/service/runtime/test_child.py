import gzip
import os

import pytest

from mallows_service.errors import SetupError, UnavailableError
from mallows_service.runtime.child import call_in_child, in_child
from mallows_service.settings import load_settings

DIED = UnavailableError("it died")


def test_values_come_back_from_another_process():
    assert call_in_child(os.getppid, if_it_dies=DIED) == os.getpid()
    assert list(in_child(iter, [1, None, 2], if_it_dies=DIED)) == [1, None, 2]


def test_a_refusal_is_passed_on(monkeypatch):
    monkeypatch.setenv("MALLOWS_TOKEN_RATE", "fast")
    with pytest.raises(SetupError, match="MALLOWS_TOKEN_RATE"):
        call_in_child(load_settings, if_it_dies=DIED)


def test_a_crash_is_reported_even_if_it_looks_like_a_broken_pipe(capfd):
    with pytest.raises(UnavailableError, match="it died"):
        call_in_child(gzip.decompress, gzip.compress(b"text")[:-9], if_it_dies=DIED)
    assert "EOFError" in capfd.readouterr().err
