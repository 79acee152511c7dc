"""Replay the Dockerfile and the compose file's commands, with no Docker engine.

Run it as root, with the image's Python as an argument: `python -m benchmarks.image python3.13`.
The image's folders move under a temporary one, and every address becomes a loopback port.
"""

import json
import os
import re
import secrets
import shlex
import shutil
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

import httpx

from benchmarks.faults.store import post_ratings, served_fit
from benchmarks.reporting import print_table
from tests.helpers.deployment import ROOT, compose_config, instructions
from tests.helpers.postgres import Postgres, free_port
from tests.helpers.processes import Command, eventually, run_fit


class Image:
    """The result of the Dockerfile's steps."""

    def __init__(self, root, python):
        self.root, self.folder, self.account = root, root, {}
        self.variables = {"PATH": f"{root}/bin:/usr/bin:/bin"}
        (root / "bin").mkdir()
        (root / "bin" / "python").symlink_to(python)
        for verb, text in instructions():
            self._replay(verb, self.moved(text))

    def moved(self, text):
        return re.sub(r"(?<![\w/])/(opt|data|source)\b", rf"{self.root}/\1", text)

    def _replay(self, verb, text):
        match verb:
            case "WORKDIR":
                self.folder = Path(text)
                self.folder.mkdir(exist_ok=True)
            case "COPY" if not text.startswith("--from"):
                *sources, target = text.split()
                for source in sources:
                    copy = shutil.copytree if (ROOT / source).is_dir() else shutil.copy
                    copy(ROOT / source, self.folder / target)
            case "RUN":  # with the host's settings, which say how to reach a package index
                variables = os.environ | self.variables
                subprocess.run(
                    text, shell=True, check=True, cwd=self.folder, env=variables, stdout=2
                )
            case "ENV":
                text = text.replace("$PATH", self.variables["PATH"])
                self.variables |= dict(pair.split("=", 1) for pair in shlex.split(text))
            case "USER":
                user, group = map(int, text.split(":"))
                self.account = {"user": user, "group": group, "extra_groups": []}
                shutil.rmtree(self.root / "source")  # the last stage does not have it
            case "HEALTHCHECK":
                self.health_check = json.loads(text.partition("CMD")[2])
            case "CMD":
                self.command = json.loads(text)

    def run(self, command, variables=None):
        program, *arguments = (word.replace("0.0.0.0", "127.0.0.1") for word in command)
        return Command(
            {},
            *arguments,
            program=shutil.which(program, path=self.variables["PATH"]),
            env=self.variables | (variables or {}),
            cwd=self.folder,
            **self.account,
        )

    def is_healthy(self, port):
        with self.run([word.replace("8000", port) for word in self.health_check]) as check:
            return check.process.wait() == 0


def fit_and_recommend(image, port, key):
    eventually(lambda: image.is_healthy(port), every=1)
    headers = {"Authorization": f"Bearer {key()}"}
    with httpx.Client(
        base_url=f"http://127.0.0.1:{port}", headers=headers, trust_env=False
    ) as http:
        post_ratings(http)
        fit = run_fit(http, model="mallows")
        assert served_fit(http) == fit["id"]
    return f"healthy; fitted in {fit['seconds']:.0f} s, and recommended"


def default_command(image):
    def generated_key():
        with image.run(["mallows", "keys", "show", "--json"]) as keys:
            keys.process.wait()
            return json.loads(keys.output)["admin_key"]

    port = str(free_port())
    assert not image.is_healthy(port)
    with image.run([*image.command, "--port", port]) as server:
        seen = fit_and_recommend(image, port, generated_key)
        server.process.terminate()
        assert server.process.wait(30) == 0
    return seen


def compose_services(image):
    port, dask_port = str(free_port()), str(free_port())
    given = {
        name: secrets.token_hex(16)
        for name in ("POSTGRES_PASSWORD", "MALLOWS_ADMIN_KEY", "MALLOWS_API_KEY")
    }
    services = compose_config(given | {"MALLOWS_DASK_ADDRESS": "tcp://dask-scheduler:8786"})
    del services["postgres"]
    additions = {
        "api": ["--port", port],
        "dask-scheduler": ["--port", dask_port, "--dashboard-address", "127.0.0.1:0"],
        "dask-worker": ["--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0"],
    }
    with Postgres() as postgres, ExitStack() as stack:
        text = json.dumps(services).replace("dask-scheduler:8786", f"127.0.0.1:{dask_port}")
        text = text.replace("postgresql://mallows@postgres/mallows", postgres.create_database())
        for name, service in json.loads(text).items():
            command = service["command"] + additions.get(name, [])
            stack.enter_context(image.run(command, service.get("environment")))
        return fit_and_recommend(image, port, lambda: given["MALLOWS_ADMIN_KEY"])


def replay(python):
    with tempfile.TemporaryDirectory(prefix="mallows-image-") as folder:
        Path(folder).chmod(0o755)
        image = Image(Path(folder), python)
        size = sum(path.lstat().st_size for path in Path(folder, "opt").rglob("*"))
        yield "The Dockerfile's steps", f"{size / 1e6:.0f} MB installed"
        yield "Its command, as its user, on SQLite", default_command(image)
        yield "The compose services, with Postgres and Dask", compose_services(image)


if __name__ == "__main__":
    interpreter = shutil.which(sys.argv[1] if sys.argv[1:] else "python3")
    print_table(["Replayed", "Result"], replay(Path(interpreter).resolve()))
