"""The web page of docs/clients.md, unchanged, on an origin of its own."""

import json
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect

from tests.helpers.pages import ROOT, blocks_of
from tests.helpers.site import in_thread

pytestmark = pytest.mark.sqlite_only


@pytest.fixture
def shop(tmp_path):
    """The origin of a site that serves the example."""
    [example] = blocks_of(ROOT / "docs" / "clients.md", "html")
    (tmp_path / "index.html").write_text(example.code)
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    server = ThreadingHTTPServer(("127.0.0.1", 0), handler)
    with server, in_thread(server.serve_forever, server.shutdown):
        yield f"http://127.0.0.1:{server.server_port}"


@pytest.fixture
def environment(environment, shop):
    return environment | {"MALLOWS_CORS_ORIGINS": shop}


def test_the_page_lists_what_its_token_opens(site, shop, page, tmp_path):
    site.stock()
    site.fit()
    token = site.admin.create_token("10").token

    def open_as(user):
        session = {"api": site.url, "user": user, "token": token}
        (tmp_path / "session").write_text(json.dumps(session))
        page.goto(shop)

    open_as("10")
    expected = [entry.title for entry in site.admin.recommend("10").items]
    expect(page.get_by_role("listitem")).to_contain_text(expected)
    open_as("11")
    expect(page.locator("body")).to_contain_text("opens only the data of user '10'")
