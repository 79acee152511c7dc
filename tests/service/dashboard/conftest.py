import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

PATIENCE_MS = 60_000
"""Only keeps a broken test from hanging."""


@pytest.fixture(scope="module")  # no wider: while it lasts, `asyncio.run` fails in this thread
def browser():
    if (chromium := shutil.which("chromium")) is None:
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up("Chromium is not installed: chromium is not on the PATH")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def page(site, browser):
    """A tab. An uncaught error, a breach of the policy or a call to another host fails the test."""
    faults = []

    def check_message(message):
        if message.type == "error" and not message.text.startswith("Failed to load resource"):
            faults.append(message.text)

    def check_request(request):
        if not request.url.startswith(("http://127.0.0.1:", "data:", "blob:")):
            faults.append(request.url)

    with browser.new_context(reduced_motion="reduce") as context:
        context.set_default_timeout(PATIENCE_MS)
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.on("console", check_message)
        page.on("request", check_request)
        yield page
    assert faults == []
