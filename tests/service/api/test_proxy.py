"""The service behind a proxy. The client's tests cover ids, and the browser's cover pages."""

import time
from contextlib import closing
from http.client import HTTPConnection

import httpx
import pytest

from tests.conftest import ADMIN_KEY
from tests.helpers.calls import bearer
from tests.helpers.nginx import nginx
from tests.helpers.pages import ROOT, blocks_of
from tests.helpers.processes import Server

pytestmark = pytest.mark.sqlite_only


def test_the_documented_nginx_passes_large_files_and_keeps_its_prefix(site):
    [block] = blocks_of(ROOT / "docs" / "operations.md", "nginx")
    with (
        nginx(block.code, site.url) as url,
        httpx.Client(base_url=url, headers=bearer(ADMIN_KEY), timeout=None) as http,
    ):
        padded = b'{"ratings": []}'.ljust(2_000_000)
        assert http.post("/ratings", content=padded).is_success
        queued = http.post("/admin/fits")
        assert http.get(queued.url.join(queued.headers["Location"])).json() == queued.json()
        assert http.get("/", follow_redirects=True).url == f"{url}/dashboard"


def test_an_idle_connection_outlasts_uvicorns_five_seconds(environment):
    with (
        Server(environment, "--no-worker") as server,
        closing(HTTPConnection("127.0.0.1", server.port)) as connection,
    ):
        for pause in 0, 5.5:
            time.sleep(pause)
            connection.request("GET", "/health/live")
            assert connection.getresponse().read() == b'{"status":"ok"}'
