"""`mallows demo`, as a newcomer runs it."""

import json
import re
import shlex
import socket

import httpx
import pytest

from mallows_service.cli.demo_store import free_port
from mallows_service.errors import SetupError
from tests.helpers.processes import Command, eventually


def wait_for(demo, words):
    eventually(lambda: words in demo.output or demo.process.poll() is not None, seconds=600)
    assert words in demo.output
    return demo.output


def test_demo(tmp_path):
    environment = {
        "MALLOWS_DATA_DIR": str(tmp_path),
        "MALLOWS_DATABASE_URL": f"sqlite:///{tmp_path}/real.db",
    }
    with Command(environment, "demo", "--port", 0) as demo:
        output = wait_for(demo, "API docs")
        assert "GroupLens" in output
        assert re.search(r"644 users and 151 items.*\n.*It converged", output)
        _, _, header, url = shlex.split(re.search("curl .*", output)[0])
        served = httpx.get(url, headers=dict([header.split(": ")]), timeout=120).json()
        pure, default = output.split("(the default)")
        assert (served["source"], served["fit"]) == ("posterior", 2) and "9,066 items" in output
        assert all(f" {entry['item']} " in default for entry in served["items"])
        assert "Godfather, The (1972)" in pure

        root, key = re.search(r"(\S+)/dashboard#key=(\S+)", output).groups()
        stats = httpx.get(f"{root}/admin/stats", headers={"Authorization": f"Bearer {key}"})
        assert stats.json()["ratings"] == 100_004
        assert demo.output.count(key) == 1

    environment["MALLOWS_ADMIN_KEY"] = "a-key-of-the-real-store"
    with Command(environment, "demo", "--port", 0, "--json") as again:
        output = wait_for(again, "\n}")
        printed = json.loads(output[output.index("{") :])["recommendations"]
        assert printed["fit"] == served["fit"]
        for ours, theirs in zip(printed["items"], served["items"], strict=True):
            assert ours["item"] == theirs["item"]
            assert ours["score"] == pytest.approx(theirs["score"], rel=1e-5)  # BLAS threads vary
        assert not re.search("Loaded|Fitting|a-key-of-the-real-store", output)
    assert not (tmp_path / "real.db").exists()


def test_a_busy_port(monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as busy:
        port = busy.getsockname()[1]
        monkeypatch.setattr("mallows_service.cli.demo_store.PORTS", range(port, port + 20))
        assert free_port("127.0.0.1", None) > port
        with pytest.raises(SetupError, match="--port"):
            free_port("127.0.0.1", port)
