"""Every page's examples run, and its links lead somewhere.

A page's `sh` blocks run as one script and its `python` blocks as another, in a folder that holds
only its `csv` blocks. Commands that install, deploy or never end go in `bash` blocks, whose syntax
alone is checked. The browser tests run the `html` block, and `make typescript` the `ts` one.
"""

import json
import os
import re
import subprocess
import sys
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest

from tests.helpers.pages import PAGES, ROOT, anchors_of, blocks_of, links_of
from tests.helpers.site import Site

USUAL_ADDRESS = r"http://(127\.0\.0\.1|localhost):8000"
NOT_RUN = {"", "text", "bash", "json", "csv", "html", "ts", "nginx", "math", "mermaid"}
STRICT = 'set -eo pipefail; curl() { command curl --fail-with-body --no-progress-meter "$@"; }'
RUNNERS = {"sh": ("bash", STRICT), "python": (sys.executable, "")}

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def script_of(page, language):
    """The blocks, each on the lines that it has in the page, so that errors point there."""
    lines = [RUNNERS[language][1]]
    for block in blocks_of(page, language):
        lines += [""] * (block.line - len(lines)) + block.code.splitlines()
    return "\n".join(lines) + "\n"


def save_tables(page, folder):
    """Each `csv` block, under the last file name that the page gives before it."""
    lines = page.read_text().splitlines()
    for block in blocks_of(page, "csv"):
        *_, name = re.findall(r"`([\w-]+\.csv)`", "\n".join(lines[: block.line]))
        (folder / name).write_text(block.code)


@pytest.mark.sqlite_only
@pytest.mark.parametrize(
    ("page", "language"),
    [(page, language) for page in PAGES for language in RUNNERS if blocks_of(page, language)],
    ids=lambda value: getattr(value, "name", value),
)
def test_examples_run(page, language, settings, environment, tmp_path):
    folder, script = tmp_path / "folder", script_of(page, language)
    folder.mkdir()
    save_tables(page, folder)
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    variables = os.environ | environment | {"PATH": path}
    with Site(settings) as site:
        site.stock()
        if re.search(USUAL_ADDRESS, script):
            site.fit()
            site.start_worker()
        (tmp_path / page.name).write_text(re.sub(USUAL_ADDRESS, site.url, script))
        command = [RUNNERS[language][0], tmp_path / page.name]
        run = subprocess.run(command, cwd=folder, env=variables, capture_output=True, timeout=600)
    assert run.returncode == 0, (run.stdout[-2000:] + run.stderr[-4000:]).decode(errors="replace")


@each_page
def test_other_blocks_are_well_formed(page):
    assert {block.language for block in blocks_of(page)} <= NOT_RUN | set(RUNNERS)
    for block in blocks_of(page, "bash"):
        subprocess.run(["bash", "-n"], input=block.code, text=True, check=True)
    for block in blocks_of(page, "json"):
        json.loads(block.code)


@each_page
def test_relative_links_resolve(page):
    def resolves(link):
        target = page.parent / unquote(link.path) if link.path else page
        exists = target.exists() and target.resolve().is_relative_to(ROOT)
        return exists and (not link.fragment or unquote(link.fragment) in anchors_of(target))

    links = [link for link in map(urlsplit, links_of(page)) if not link.scheme]
    assert [link.geturl() for link in links if not resolves(link)] == []
