"""The dashboard under a newcomer's hands."""

import re
import threading

import pytest
from playwright.sync_api import expect

from mallows_service.fits import activation
from mallows_service.imports import importing
from tests.helpers.dashboard import (
    PHONE,
    button,
    card,
    choose,
    double_click,
    fault,
    figure,
    go,
    listed,
    press,
    ready,
    tab_to,
    titles,
    visit,
)

pytestmark = pytest.mark.sqlite_only

in_firefox = pytest.mark.parametrize("browser", ["firefox"], indirect=True)
# The two treat a chosen file differently.
in_both = pytest.mark.parametrize("browser", ["firefox", "chromium"], indirect=True)


@pytest.fixture
def hold(site, monkeypatch):
    """Makes a function of the server wait, until the event that this returns is set."""
    gate = threading.Event()

    def hold(module, name):
        real = getattr(module, name)
        monkeypatch.setattr(module, name, lambda *a, **k: gate.wait() and real(*a, **k))
        return gate

    yield hold
    gate.set()


def posts_to(page, route):
    """A list that grows with each such request."""
    sent = []
    page.on("request", lambda r: r.method == "POST" and route in r.url and sent.append(r))
    return sent


@in_both
def test_uploading(site, page, tmp_path, hold):
    sent, ratings = posts_to(page, "admin/imports"), tmp_path / "ratings.csv"
    visit(page, site.url, "/upload")
    page.get_by_label("Kind").select_option("items")
    choose(page, tmp_path / "movies.csv", "movieId,title\n1,Toy Story\n2,Heat")
    double_click(button(page, "Import"))
    expect(card(page, "movies.csv")).to_contain_text("2 rows of items")
    expect(fault(page, "File")).to_be_empty()
    assert len(sent) == 1

    # The kind follows the file, and a failure is told wherever the admin has gone.
    rows = ["user,item,rating", *(f"{u},1,{'bad' if u < 7 else 4}" for u in range(20))]
    gate = hold(importing, "import_file")
    choose(page, ratings, "\n".join(rows))
    press(page, "Import")
    expect(card(page, "ratings.csv")).to_be_visible()
    page.get_by_role("link", name="Overview", exact=True).click()
    expect(card(page, "Get started")).to_be_visible()
    gate.set()
    expect(page.get_by_role("alert")).to_contain_text("Importing failed")
    go(page, "/upload")
    expect(card(page, "ratings.csv")).to_contain_text("7 rows of 20 cannot be read")
    expect(card(page, "ratings.csv").get_by_role("listitem")).to_contain_text(
        [f"Line {line}:" for line in range(2, 9)]
    )

    # A mended file is asked for again, and the skip concerns the rows that were listed.
    ratings.write_text("\n".join([*rows[:1], *rows[8:], "20,1,5"]))
    press(page, "Import")
    expect(fault(page, "File")).to_contain_text("Choose the file")
    press(page, "Skip them and import 13 rows")
    expect(figure(card(page, "ratings.csv"), "Skipped")).to_have_text("7")
    assert site.admin.get_stats().ratings == 13
    ready(page)
    page.reload()
    expect(page.locator(".badge")).to_have_text(["Imported", "Not imported", "Imported"])


@in_both
def test_a_file_that_changes_once_chosen_is_sent_whole_or_asked_for_again(site, page, tmp_path):
    path = tmp_path / "ratings.csv"
    visit(page, site.url, "/upload")
    choose(page, path, "user,item,rating\nann,tea,4")
    page.get_by_label("File", exact=True).evaluate("input => input.files[0].size")
    path.write_text("user,item,rating\nann,tea,4.5\nbob,tea,2")
    press(page, "Import")
    expect(page.locator("main")).to_contain_text(re.compile("Choose it again|2 rows of ratings"))
    assert [row.rating for row in site.admin.list_ratings().ratings] in ([], [4.5, 2])


@in_firefox
def test_an_action_happens_once_and_its_wait_and_failure_are_seen(site, page, hold):
    site.stock()
    site.fit()
    site.fit()
    sent = posts_to(page, "admin/fits")
    page.set_viewport_size(PHONE)
    visit(page, site.url, "/fits")
    expect(button(page, "Start fit")).to_be_visible()  # which moves what is below it
    double_click(button(page, "Activate fit 1"))
    assert site.admin.get_fit(1).pinned
    double_click(button(page, "Release fit 1"))
    assert not site.admin.get_fit(1).pinned
    assert len(sent) == 2

    queued = site.admin.create_fit().id
    gate = hold(activation, "activate_fit")
    page.route("**/cancel?*", lambda route: route.fulfill(status=502, body="Bad gateway"))
    press(page, f"Cancel fit {queued}")
    expect(page.get_by_text(f"Cancelling fit {queued} failed")).to_be_in_viewport(ratio=1)
    ready(page)
    page.get_by_role("button", name="Activate").click()
    expect(page.get_by_text("Activating fit")).to_be_in_viewport(ratio=1)
    gate.set()
    expect(page.locator("#activity")).to_be_empty()


@in_firefox
def test_a_field_is_marked_in_plain_words(site, page):
    site.admin.add_items({"item": item} for item in range(600))
    visit(page, site.url, "/fits")
    page.get_by_label("Min item ratings").fill("1,000")
    page.get_by_label("Clusters", exact=True).fill("many")
    press(page, "Start fit")
    expect(fault(page, "Min item ratings")).to_contain_text("no comma")
    expect(fault(page, "Clusters")).to_have_text("Give a whole number from 1 up to 32, or “auto”.")
    expect(page.get_by_label("Clusters", exact=True)).to_be_focused()

    page.get_by_label("Min item ratings").fill("1")  # the default, which is not sent
    page.get_by_label("Clusters", exact=True).fill("")
    page.get_by_text("More options").click()
    page.get_by_label("Leap size").fill("3")
    page.get_by_label("Max items").fill("50")
    page.get_by_text("More options").click()
    press(page, "Start fit")
    expect(page.get_by_text("Leap size applies only to Moves “thesis”.")).to_be_in_viewport()

    typed = {"Leap size": "", "Max items": "", "Goal": "buy, add to cart", "Liked from": "3.5"}
    for label, text in (typed | {"Clusters": "Auto"}).items():
        page.get_by_label(label, exact=True).fill(text)
    page.get_by_label("Mistakes").select_option("no")
    page.get_by_label("Warm start").check()
    ready(page)
    double_click(button(page, "Start fit"))
    expect(fault(page, "Clusters")).to_contain_text("On 600 it may run very long")
    assert site.admin.list_fits().fits == []
    press(page, "Start fit")
    expect(card(page, "Summary")).to_contain_text("Waiting for a worker")
    assert site.admin.get_fit(1).options == {
        "clusters": "auto",
        "goal": ["buy", "add to cart"],
        "liked_from": 3.5,
        "mistakes": False,
        "warm_start": True,
    }


@in_firefox
def test_counts_follow_and_every_user_can_be_found(site, page):
    site.stock()
    site.fit()
    visit(page, site.url, "/")
    expect(figure(page, "Ratings")).to_have_text("300")
    site.admin.add_ratings([{"user": "Zoe", "item": "1", "rating": 3}])
    expect(figure(page, "Ratings")).to_have_text("301")

    go(page, "/users")
    press(page, "Next")
    expect(page.get_by_text("49–61 of 61")).to_be_visible()
    expect(page.get_by_role("link", name="Zoe")).to_be_visible()
    page.get_by_label("User id").fill("zo")
    expect(page.locator(".users a")).to_have_text(["Zoe"])
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", level=1)).to_have_text("No such user")
    expect(page.locator(".users a")).to_have_text(["Zoe"])
    page.get_by_label("User id").fill("10 ")
    page.keyboard.press("Enter")
    expect(listed(page)).to_have_text(titles(site.admin.recommend("10")))


@in_firefox
def test_trying_it_on_a_phone(site, page):
    site.stock()
    site.fit(clusters=2)
    site.admin.add_items([{"item": "w", "title": "WALL·E"}, {"item": "s", "title": "Spider-Man"}])
    stored, matches = site.admin.get_stats(), card(page, "Rate").get_by_role("listitem")
    page.set_viewport_size(PHONE)
    visit(page, site.url, "/try")
    page.get_by_label("Search items").fill("film")  # a tag
    expect(card(page, "Rate")).to_contain_text("1–6 of 8")
    press(page, "Next")
    expect(matches).to_have_count(2)
    for words, title in ("wall-e", "WALL·E"), ("spiderman", "Spider-Man"), ("toy", "Toy Story"):
        page.get_by_label("Search items").fill(words)
        expect(matches).to_have_text([title])

    assert min(button(page, "2 of 5").bounding_box()[side] for side in ("width", "height")) >= 44
    press(page, "2 of 5")
    tab_to(page, button(page, "5 of 5"))
    page.keyboard.press("Space")
    press(page, "Undo Toy Story: 5")
    expect(button(page, "2 of 5")).to_have_attribute("aria-pressed", "true")

    ratings = [{"item": "1", "rating": 2}]
    [first] = site.admin.ask_for(ratings=ratings, n=1).questions
    expect(page.locator(".choice")).to_have_text([first.a_title, first.b_title])
    press(page, f"I don't know this one: {first.a_title}")
    [second] = site.admin.ask_for(ratings=ratings, exclude=[first.a], n=1).questions
    expect(page.locator(".choice")).to_have_text([second.a_title, second.b_title])
    double_click(page.locator(".choice").last)
    comparisons = [{"winner": second.b, "loser": second.a}]
    after = titles(site.admin.recommend_for(ratings=ratings, comparisons=comparisons))
    expect(page.locator(".glimpse li")).to_contain_text(after[:3])
    expect(page.locator(".glimpse")).to_be_in_viewport(ratio=1)

    page.reload()
    expect(card(page, "Your answers").locator("li span")).to_have_text(
        [f"{second.b_title} over {second.a_title}", f"{first.a_title}: not known", "Toy Story: 2"]
    )
    expect(listed(page)).to_have_text(after)
    assert site.admin.get_stats() == stored
