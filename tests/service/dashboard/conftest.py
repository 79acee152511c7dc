import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.helpers.programs import required

PATIENCE_MS = 20_000
"""Only keeps a broken test from hanging."""


@pytest.fixture(scope="module")  # no wider: while it lasts, `asyncio.run` fails in this thread
def browser(request):
    """Chromium, unless a test asks for "firefox" by indirect parametrization."""
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        if getattr(request, "param", None) == "firefox":
            # This channel speaks WebDriver BiDi, and so needs no patched build.
            program = shutil.which("firefox") or required("firefox-esr")
            launched = playwright.firefox.launch(channel="moz-firefox", executable_path=program)
        else:
            # The shell is the same engine with no windows, which makes a tab much cheaper.
            program = shutil.which("chromium-headless-shell") or required("chromium")
            launched = playwright.chromium.launch(executable_path=program, args=["--disable-gpu"])
        with launched:
            yield launched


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
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", check_message)
        page.on("request", check_request)
        yield page
    assert faults == []
