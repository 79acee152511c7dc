"""Install the package into a clean environment outside the checkout, and use it there.

python -m tests.helpers.check_install dist/*.whl
python -m tests.helpers.check_install dist/*.whl --lowest
python -m tests.helpers.check_install git+file://$PWD --python python3.13
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from contextlib import chdir, suppress
from pathlib import Path

import httpx

from tests.helpers.postgres import free_port
from tests.helpers.processes import Command, eventually

CHECKOUT = Path(__file__).parents[2]
KEY = "a-key-for-the-install-check"
# Everybody prefers earlier letters. User 0 has rated only the last two.
RATINGS = [(u, item, -i) for u in range(20) for i, item in enumerate("abcde") if u or i > 2]
EXPECTED = ["a", "b", "c"]
# Quick tests that reach every dependency. The whole suite runs on the pinned versions.
TESTS = ["service/api/test_guards.py", "service/imports/test_reading.py", "released"]
TEST_TOOLS = ["pytest", "hypothesis", "openpyxl"]


def run(*command):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def lowest_versions():
    """The least of each dependency that pyproject.toml allows, and the newest of theirs."""
    uv = Path(sys.executable).with_name("uv")
    options = ["--resolution", "lowest-direct", "--python", "venv/bin/python", "--quiet"]
    run(uv, "pip", "compile", CHECKOUT / "pyproject.toml", *options, "--output-file", "lowest.txt")
    return Path("lowest.txt")


def check_with_tests(programs):
    paths = [CHECKOUT / "tests" / path for path in TESTS]
    options = ["-q", "-p", "no:cacheprovider"]
    subprocess.run([programs / "pytest", *options, *paths], check=True)


def check_contents(python):
    """Nothing but our three packages may land in a user's environment, and all of their files."""
    listing = "import importlib.metadata as m; print(*m.files('mallows-recommender'), sep='\\n')"
    installed = set(run(python, "-c", listing).split())
    tracked = run("git", "-C", CHECKOUT, "ls-files", "engine", "app", "migrations").split()
    expected = {path.partition("/")[2] for path in tracked}
    assert expected <= installed, f"not installed: {expected - installed}"
    roots = {path.partition("/")[0] for path in installed if ".dist-info" not in path}
    assert roots == {"..", "mallows", "mallows_service", "mallows_migrations"}, roots


def check_commands(mallows):
    Path("ratings.csv").write_text("".join(f"{u},{item},{value}\n" for u, item, value in RATINGS))
    assert json.loads(run(mallows, "import", "ratings.csv", "--json"))["stored"] == len(RATINGS)
    assert json.loads(run(mallows, "fit", "--json"))["diagnostics"]["converged"]
    check_list(json.loads(run(mallows, "recommend", "0", "--interest", "0", "--json")))


def check_server(mallows):
    port = free_port()
    headers = {"Authorization": f"Bearer {KEY}"}
    http = httpx.Client(base_url=f"http://127.0.0.1:{port}", headers=headers, timeout=120)
    with http, Command({}, "serve", "--port", port, program=mallows) as server:

        def is_ready():
            assert server.process.poll() is None, "the server has exited"
            with suppress(httpx.TransportError):
                return http.get("/health/ready").is_success

        eventually(is_ready)
        check_list(http.get("/recommend/0?interest=0").json())
        for page in ("/docs", "/dashboard"):
            http.get(page, follow_redirects=True).raise_for_status()


def check_list(reply):
    assert reply["source"] == "posterior", reply
    assert [entry["item"] for entry in reply["items"]] == EXPECTED, reply


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", help="a wheel, or anything else that pip installs")
    parser.add_argument("--python", default=sys.executable)
    versions = parser.add_mutually_exclusive_group()
    versions.add_argument("--unpinned", action="store_true", help="take the newest dependencies")
    versions.add_argument("--lowest", action="store_true", help="take the oldest that are allowed")
    options = parser.parse_args()
    source = Path(options.source).resolve() if Path(options.source).exists() else options.source
    for name in [name for name in os.environ if name.startswith(("MALLOWS_", "PYTHONPATH"))]:
        del os.environ[name]
    with tempfile.TemporaryDirectory(prefix="mallows-install-") as folder, chdir(folder):
        os.environ.update(MALLOWS_API_KEY=KEY, NUMBA_CACHE_DIR=f"{folder}/kernels")
        programs = Path(folder, "venv", "bin")
        run(options.python, "-m", "venv", "venv")
        pins = lowest_versions() if options.lowest else CHECKOUT / "constraints.txt"
        install = [programs / "pip", "install", "--quiet", "--disable-pip-version-check"]
        install += [] if options.unpinned else ["--constraint", pins]
        run(*install, source)
        check_contents(programs / "python")
        check_commands(programs / "mallows")
        check_server(programs / "mallows")
        if options.lowest:
            run(*install, *TEST_TOOLS)
            check_with_tests(programs)
        print(f"{options.source} works on {run(programs / 'python', '--version')}", end="")


if __name__ == "__main__":
    main()
