"""/docs in a browser."""

import pytest
from playwright.sync_api import expect

from tests.conftest import ADMIN_KEY
from tests.helpers.nginx import USUAL, nginx

pytestmark = pytest.mark.sqlite_only


def execute(page, operation_id, **typed):
    """The reply that the page shows."""
    operation = page.locator(f".opblock[id$='-{operation_id}']")
    if not operation.get_by_role("button", name="Execute").is_visible():
        operation.locator(".opblock-summary-control").click()
        operation.get_by_role("button", name="Try it out").click()
    for name, value in typed.items():
        operation.locator(f"[data-param-name={name}] input").fill(value)
    operation.get_by_role("button", name="Execute").click()
    return operation.locator(".live-responses-table")


def test_the_examples_run_as_shown_behind_a_prefix_and_with_no_other_host(site, page):
    site.stock()
    with nginx(USUAL, site.url) as url:
        page.goto(f"{url}/docs")
        page.get_by_role("button", name="Authorize").first.click()
        first_box = page.locator(".auth-container").first
        expect(first_box).to_contain_text("adminKey")
        first_box.locator("input").fill(ADMIN_KEY)
        first_box.locator(".authorize").click()
        first_box.locator(".btn-done").click()

        expect(execute(page, "recommend")).to_contain_text('"user": "10"')
        expect(execute(page, "recommend", user="é 1%")).to_contain_text('"user": "é 1%"')
        expect(execute(page, "recommend_for")).to_contain_text('"source"')
        expect(execute(page, "add_ratings")).to_contain_text('"received": 1')
        expect(page.locator(".errors-wrapper")).to_have_count(0)
