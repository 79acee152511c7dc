"""The dashboard in a real browser."""

import numpy as np
import pytest
from playwright.sync_api import expect

from mallows_service.fits.leases import claim
from tests.conftest import ADMIN_KEY, API_KEY
from tests.helpers.site import MOVIES

pytestmark = pytest.mark.sqlite_only

MARKUP = "<script>window.ran = true</script><img src=x onerror='window.ran = true'>"


@pytest.fixture
def visit(site, page):
    """Opens a view, signed in."""
    page.goto(f"{site.url}/dashboard#key={ADMIN_KEY}")
    expect(page.get_by_role("navigation")).to_be_visible()

    def visit(route):
        page.goto(f"{site.url}/dashboard#{route}")
        page.reload()

    return visit


def card(page, title):
    return page.get_by_role("region", name=title, exact=True)


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def listed(page, title="Recommended"):
    return card(page, title).locator("li b")


def titles(reply):
    return [entry.title for entry in reply.items]


def figure(scope, name):
    return scope.locator(f"dt:text-is('{name}') + dd")


def tab_to(page, target):
    expect(target).to_be_visible()
    for _ in range(80):
        if target.evaluate("element => element === document.activeElement"):
            return
        page.keyboard.press("Tab")
    pytest.fail(f"the Tab key never reaches {target}")


def upload(page, text):
    file = {"name": "ratings.csv", "mimeType": "text/csv", "buffer": text.encode()}
    page.get_by_label("File", exact=True).set_input_files(file)
    button(page, "Import").click()


def test_signing_in_and_out(site, page):
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    page.goto(site.url)
    for key, complaint in ("nö ключ", "not valid"), (API_KEY, "not the admin"), ("x", "not valid"):
        page.get_by_label("Admin key").fill(key)
        page.keyboard.press("Enter")
        expect(page.get_by_role("alert")).to_contain_text(complaint)

    page.goto(f"{site.url}/dashboard/#key={ADMIN_KEY}")
    expect(card(page, "Get started")).to_be_visible()
    assert page.url == f"{site.url}/dashboard"
    assert not any(ADMIN_KEY in url.partition("#")[0] for url in asked)
    page.reload()
    button(page, "Sign out").click()
    assert page.evaluate("sessionStorage.length + localStorage.length") == 0

    page.keyboard.type(ADMIN_KEY + "\n")
    expect(card(page, "Get started")).to_be_visible()
    page.evaluate("sessionStorage.setItem(sessionStorage.key(0), 'a-rotated-key')")
    expect(page.get_by_role("alert")).to_contain_text("no longer valid")


def test_from_an_empty_store_to_recommendations(site, page, visit):
    site.start_worker()
    page.get_by_role("link", name="Upload a file").click()
    rows = [f"{u};{item};{-i}" for u in range(9) for i, item in enumerate("abcd") if u or i > 1]
    text = "\n".join(["user;item;rating", *rows, "9;a;splendid"])
    upload(page, text)
    expect(page.get_by_role("alert")).to_contain_text("splendid")
    assert site.admin.get_stats().ratings == 0

    page.get_by_label("Skip bad rows").select_option("yes")
    upload(page, text)
    expect(figure(card(page, "Report"), "Stored")).to_have_text("34")
    expect(card(page, "Report")).to_contain_text("Line 36")

    page.get_by_role("link", name="See the overview").click()
    expect(figure(page, "Ratings")).to_have_text("34")
    button(page, "Fit now").click()
    expect(card(page, "Summary").get_by_text("Active", exact=True)).to_be_visible()
    expect(listed(page, "Consensus")).to_have_text(list("abcd"))
    page.get_by_role("link", name="Overview").click()
    expect(card(page, "Active fit")).to_contain_text("Converged")
    page.get_by_role("link", name="Users").click()
    page.get_by_role("link", name="0", exact=True).click()
    expect(listed(page)).to_have_text(["a", "b"])


def test_starting_watching_and_cancelling_a_fit(site, page, visit):
    visit("/fits")
    page.get_by_label("Clusters", exact=True).fill("many")
    button(page, "Start fit").click()
    expect(page.get_by_role("alert")).to_contain_text("clusters")

    page.get_by_label("Clusters", exact=True).fill("1")  # the default, which would select a model
    page.get_by_text("More options").click()
    page.get_by_label("Max seconds").fill("12.5")
    page.keyboard.press("Enter")
    expect(card(page, "Summary")).to_contain_text("Waiting for a worker")
    assert site.admin.get_fit(1).options == {"max_seconds": 12.5}

    tab_to(page, button(page, "Cancel fit 1"))
    claim(site.database).renew("sampling", 0.4)
    expect(card(page, "Summary")).to_contain_text("Sampling · 40%")
    page.keyboard.press("Enter")  # the focus has outlived the update
    expect(card(page, "Summary")).to_contain_text("Cancelled")
    assert site.admin.get_fit(1).status == "cancelled"


def test_going_back_to_a_fit_and_reading_it(site, page, visit):
    site.stock()
    site.fit(clusters="auto", max_clusters=3)
    site.fit()
    visit("/fits")
    button(page, "Activate fit 1").click()
    expect(page.get_by_role("row", name="Fit 1")).to_contain_text("Active, pinned")

    stale = {"fit": 2, "clusters": []}  # as a server answers while it loads the other
    page.route("**/consensus?*", lambda route: route.fulfill(json=stale), times=1)
    page.get_by_role("link", name="Fit 1").click()
    expect(card(page, "Clusters").get_by_role("listitem")).to_have_count(2)
    clusters = site.admin.get_consensus().clusters
    expect(listed(page, "Cluster 2")).to_have_text(titles(clusters[1]))
    expect(card(page, "Elbow").locator(".dot")).to_have_count(3)
    expect(card(page, "Traces").locator("figure").first.locator("polyline")).to_have_count(2)
    with page.expect_download() as download:
        button(page, "Download draws").click()
    assert np.load(download.value.path())["rho"].shape[2:] == (2, len(MOVIES))

    button(page, "Release fit 1").click()
    expect(card(page, "Consensus")).to_contain_text("Only the active fit")
    assert site.admin.get_fit(2).active


def test_a_user(site, page, visit):
    site.stock()
    site.fit()
    user = "a/b?c#d &é"
    site.admin.add_ratings({"user": user, "item": i, "rating": r} for i, r in [(1, 2), (318, 4.5)])
    site.admin.add_comparisons([{"user": user, "winner": 858, "loser": 50}])
    visit("/users")
    page.get_by_label("User id").fill(user)
    page.keyboard.press("Enter")
    reply = site.admin.recommend(user)
    expect(listed(page)).to_have_text(titles(reply))
    for entry, row in zip(reply.items, card(page, "Recommended").locator("li").all(), strict=True):
        expect(row).to_contain_text("{}–{}".format(*entry.rank_interval))
        expect(row).to_contain_text("100%")  # there are fewer than ten items
        for reason in entry.because[:2]:
            expect(row).to_contain_text(MOVIES[reason])
    expect(listed(page, "Ratings")).to_have_text(["4.5", "2"])
    expect(card(page, "Comparisons")).to_contain_text("The Godfather over The Usual Suspects")

    with page.expect_request(lambda request: '"interest":0' in (request.post_data or "")):
        page.get_by_label("Preference").check()
    expect(listed(page)).to_have_text(titles(site.admin.recommend(user, interest=0)))


def test_trying_it_by_keyboard_stores_nothing(site, page, visit):
    site.stock()
    site.fit(clusters=2)
    stored = site.admin.get_stats()
    tab_to(page, page.get_by_role("link", name="Try it"))
    page.keyboard.press("Enter")
    expect(listed(page)).to_have_text(titles(site.admin.recommend_for()))

    tab_to(page, page.get_by_label("Search items"))
    page.keyboard.type("toy")
    expect(card(page, "Rate").get_by_role("listitem")).to_have_text(["Toy Story"])
    tab_to(page, button(page, "5 of 5"))
    page.keyboard.press("Space")
    ratings = [{"item": "1", "rating": 5}]
    expect(listed(page)).to_have_text(titles(site.admin.recommend_for(ratings=ratings)))

    [question] = site.admin.ask_for(ratings=ratings, n=1).questions
    expect(page.locator(".choices b")).to_have_text([question.a_title, question.b_title])
    tab_to(page, page.locator(".choices button").last)
    page.keyboard.press("Enter")
    comparisons = [{"winner": question.b, "loser": question.a}]
    after = site.admin.recommend_for(ratings=ratings, comparisons=comparisons)
    expect(listed(page)).to_have_text(titles(after))

    tab_to(page, button(page, "Undo Toy Story: 5"))
    page.keyboard.press("Enter")
    expect(listed(page)).to_have_text(titles(site.admin.recommend_for(comparisons=comparisons)))
    assert site.admin.get_stats() == stored


def test_markup_stays_text_and_every_view_fits_a_phone(site, page, visit):
    site.stock()
    site.admin.add_items({"item": item, "title": MARKUP, "tags": ["x" * 200]} for item in MOVIES)
    site.fit()
    page.set_viewport_size({"width": 360, "height": 700})

    def check(words):
        expect(page.get_by_text(words).first).to_be_visible()
        expect(page.locator(".loading, main script, main img")).to_have_count(0)
        assert page.evaluate("[window.ran, document.documentElement.scrollWidth]") == [None, 360]

    for route in "/", "/fits?id=1", "/users?id=10", "/try", f"/users?id={MARKUP}":
        visit(route)
        check(MARKUP)
    visit("/fits")
    check("Active")
    visit("/upload")
    upload(page, "user,item,rating\nann,tea,5\nbob,tea,<script>x</script>")
    check("<script>x</script>")


def test_a_view_recovers_from_an_outage(site, page, visit):
    page.route("**/recommend?*", lambda route: route.abort())
    visit("/users?id=ann")
    expect(page.get_by_role("alert")).to_contain_text("does not answer")
    page.unroute_all()
    button(page, "Try again").click()
    expect(card(page, "Recommended")).to_contain_text("no fit yet")
    expect(page.get_by_role("alert")).to_have_count(0)


def test_the_policy_forbids_parsing_text_as_html(site, browser):
    with browser.new_context() as context:
        page = context.new_page()
        page.goto(f"{site.url}/dashboard")
        with pytest.raises(Exception, match="TrustedHTML"):
            page.evaluate("document.body.innerHTML = '<b>text</b>'")


def test_a_proxy_may_add_a_prefix(site, page):
    def forward(route):
        rest = route.request.url.partition("/recommender/")[2]
        if rest:
            route.fulfill(response=route.fetch(url=f"{site.url}/{rest}"))
        else:
            route.abort()

    page.route("**/*", forward)
    page.goto(f"{site.url}/recommender/dashboard#key={ADMIN_KEY}")
    expect(card(page, "Get started")).to_be_visible()
    page.unroute_all(behavior="ignoreErrors")
