"""Real `mallows` processes on one store, for tests and benchmarks."""

import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import httpx
import psutil

from tests.helpers.postgres import free_port

MALLOWS = Path(sys.executable).with_name("mallows")


def eventually(condition, seconds=120, every=0.02):
    """The condition's first true value. The limit only keeps a broken test from hanging."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still false after {seconds} s: {condition}"
        time.sleep(every)
    return value


def is_gone(process):
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def spawned_by(process):
    """The workers, API processes or fit processes that this one started itself."""
    found = []
    for child in process.children():
        with suppress(psutil.NoSuchProcess):
            if "--multiprocessing-fork" in child.cmdline():
                found.append(child)
    return found


class Command:
    """A command in the background. Use it in a `with`, which ends it and all that it started."""

    def __init__(self, environment, *arguments, program=MALLOWS, **options):
        self._output = tempfile.NamedTemporaryFile("a", prefix="mallows-log-")  # noqa: SIM115
        self.process = psutil.Popen(
            [program, *map(str, arguments)],
            stdin=subprocess.DEVNULL,
            stdout=self._output,
            stderr=self._output,
            **{"env": os.environ | environment} | options,
        )

    @property
    def output(self):
        return Path(self._output.name).read_text()

    @property
    def log(self):
        return [json.loads(line) for line in self.output.split("\n")[:-1]]

    def __enter__(self):
        return self

    def __exit__(self, failure, *_):
        with suppress(psutil.NoSuchProcess):
            for process in [self.process, *self.process.children(recursive=True)]:
                with suppress(psutil.NoSuchProcess):
                    process.kill()
        self.process.wait()
        if failure:
            print(self.output[-4000:], file=sys.stderr)
        self._output.close()


class Server(Command):
    """`mallows serve` on a free port of the loopback interface. `http` has the admin key."""

    def __init__(self, environment, *arguments):
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.headers = {"Authorization": f"Bearer {environment.get('MALLOWS_ADMIN_KEY', '?')}"}
        self.http = httpx.Client(
            base_url=self.url, headers=self.headers, timeout=120, trust_env=False
        )
        super().__init__(environment, "serve", "--port", self.port, *arguments)

    def __enter__(self):
        try:
            self.wait_until_live()
        except BaseException as error:
            self.__exit__(error)
            raise
        return self

    def __exit__(self, *failure):
        self.http.close()
        super().__exit__(*failure)

    def wait_until_live(self):
        eventually(self._is_live)

    def _is_live(self):
        assert self.process.poll() is None, "the server has exited"
        with suppress(httpx.TransportError):
            return self.http.get("/health/live").is_success


def start_fit(http, **options):
    reply = http.post("/admin/fits", json=options)
    assert reply.status_code == 202, reply.text
    return reply.json()["id"]


def wait_for_fit(http, fit_id, until=lambda fit: fit["finished_at"], seconds=300):
    """The fit, once it has ended or meets another condition."""

    def reached():
        fit = http.get(f"/admin/fits/{fit_id}").json()
        return "id" in fit and until(fit) and fit

    return eventually(reached, seconds, every=0.05)


def run_fit(http, **options):
    fit = wait_for_fit(http, start_fit(http, **options), seconds=3600)
    assert fit["status"] == "succeeded", fit
    return fit
