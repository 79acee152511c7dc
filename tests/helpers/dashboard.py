"""Finding and pressing things on the dashboard's pages, and stores for it to show."""

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.conftest import ADMIN_KEY

PHONE = {"width": 360, "height": 700}


def visit(page, url, route):
    """Signs in, and opens a view."""
    page.goto(f"{url}/dashboard#key={ADMIN_KEY}")
    expect(page.get_by_role("navigation")).to_be_visible()
    go(page, route)


def go(page, route):
    page.evaluate("route => { location.hash = route }", route)


def card(page, title):
    return page.get_by_role("region", name=title, exact=True).first


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def ready(page):
    """Waits until the view takes another action."""
    expect(page.locator("main[aria-busy]")).to_have_count(0)


def press(page, name):
    ready(page)
    button(page, name).click()


def double_click(target):
    """The clicks are far enough apart for a quick server to answer between them."""
    ready(target.page)
    target.click(trial=True)
    box = target.bounding_box()
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    target.page.mouse.click(x, y, click_count=2, delay=50)
    ready(target.page)


def tab_to(page, target):
    expect(target).to_be_visible()
    for _ in range(80):
        if target.evaluate("element => element === document.activeElement"):
            return
        page.keyboard.press("Tab")
    pytest.fail(f"the Tab key never reaches {target}")


def listed(page, title="Recommended"):
    return card(page, title).locator("li b")


def titles(reply):
    return [entry.title or entry.item for entry in reply.items]


def figure(scope, name):
    return scope.locator(f"dt:text-is('{name}') + dd")


def fault(page, label):
    """What is said to be wrong with a field."""
    return page.get_by_label(label, exact=True).locator("xpath=..").locator(".fault")


def choose(page, path, text=None):
    if text is not None:
        path.write_text(text)
    page.get_by_label("File", exact=True).set_input_files(path)


def stock_shop(site):
    """300 users, each of whom buys six things from one of four aisles."""
    generator = np.random.default_rng(0)
    site.admin.add_items({"item": item, "title": f"Ware {item}"} for item in range(60))
    site.admin.add_events(
        {"user": user, "item": item, "type": "purchase", "timestamp": 1.6e9 + day * 86400}
        for user in range(300)
        for item, day in zip(
            (user % 4 * 15 + generator.choice(15, 6, replace=False)).tolist(),
            generator.uniform(0, 100, 6).tolist(),
            strict=True,
        )
    )
