"""Every other route, on a small and a large store, never answered from the reply cache."""

from statistics import median

from benchmarks.serving.load import connected
from benchmarks.serving.stores import MOVIE_JOB, serving, simulated
from mallows_service.cli.demo_store import movielens_files
from tests.helpers.processes import run_fit

REPEATS = 5
LARGE = "1 million ratings of 50,000 items"


def requests(items, repeat):
    """(what, method, path, body). Each repeat has its own user and item; removals come last."""
    user, item, other = str(10 + repeat), items[repeat], items[50 + repeat]
    rated = [{"item": name, "rating": place % 5} for place, name in enumerate(items[:20])]
    compared = [{"user": user, "winner": item, "loser": other}]
    spread = "&".join(f"item={name}" for name in items[:: -len(items) // 20])
    reads = {
        "/recommend": f"/recommend/{user}",
        "/recommend, 100 items": f"/recommend/{user}?n=100",
        "/recommend, from place 1,000": f"/recommend/{user}?offset=1000",
        "/recommend, by tag": f"/recommend/{user}?tag=Comedy",
        "/recommend, 3 candidates": f"/recommend/{user}?item={item}&item={other}&item={items[-1]}",
        "/recommend, 20 candidates from all depths": f"/recommend/{user}?{spread}",
        "/ranking": f"/ranking/{user}",
        "/ranking, 20 candidates from all depths": f"/ranking/{user}?{spread}",
        "/ranking, 10,000 items": f"/ranking/{user}?n=10000",
        "/compare": f"/compare/{user}?a={item}&b={other}",
        "/ask": f"/ask/{user}",
        "/trending": f"/trending?n={10 + repeat}",
        "/similar": f"/similar/{item}",
        "/consensus": f"/consensus?top={repeat + 1}",
        "/preferences": f"/preferences/{user}",
        "/items": "/items",
        "/items, searched": "/items?q=story+w1",
        "/items/{item}": f"/items/{item}",
        "/ratings": "/ratings",
        "/ratings, of a user": f"/ratings?user={user}",
        "/ratings, of an item": f"/ratings?item={item}",
        "/ratings, from row 100,000": "/ratings?offset=100000",
        "/admin/stats": "/admin/stats",
    }
    for what, path in reads.items():
        yield f"GET {what}", "GET", path, None
    for path, detail, body in (
        ("/recommend", ", anonymous", {"ratings": rated}),
        ("/recommend", ", group of 5", {"users": [100 + 5 * repeat + k for k in range(5)]}),
        ("/tokens", "", {"user": user}),
        ("/comparisons", "", {"comparisons": compared}),
        ("/rankings", "", {"rankings": [{"user": user, "items": items[:20]}]}),
        ("/items", "", {"items": [{"item": f"new {repeat}"}]}),
    ):
        yield f"POST {path}{detail}", "POST", path, body
    yield "GET /recommend, after those writes", "GET", f"/recommend/{user}", None
    yield "GET /comparisons", "GET", "/comparisons", None
    yield "GET /rankings", "GET", "/rankings", None
    yield "DELETE /ratings", "DELETE", f"/ratings?user={user}&item={item}", None
    yield "DELETE /users/{user}", "DELETE", f"/users/{user}", None
    yield "DELETE /items/{item}", "DELETE", f"/items/{items[90 + repeat]}", None
    yield "GET /recommend, after an item is deleted", "GET", "/recommend/1", None


def time_routes(server, options):
    times = {}
    with connected(server) as connection:
        for _ in range(REPEATS):
            elapsed, _ = connection.timed("GET", "/recommend/1")
            times.setdefault("GET /recommend, before any fit", []).append(elapsed)
    fit = run_fit(server.http, **options)
    with connected(server) as connection:
        pages = (f"/consensus?n=10000&offset={at}" for at in range(0, fit["items"], 10_000))
        ranked = (connection.timed("GET", page)[1]["clusters"][0]["items"] for page in pages)
        items = [entry["item"] for page in ranked for entry in page]
        for repeat in range(REPEATS):
            for what, *request in requests(items, repeat):
                times.setdefault(what, []).append(connection.timed(*request)[0])
    return {what: f"{median(each):.1f}" for what, each in times.items()}


def measure(postgres):
    """Rows of (route, median ms on the movie job, on all movies, on the large store)."""
    columns = []
    for files, options in (
        (movielens_files(), MOVIE_JOB),
        (movielens_files(), {}),
        (simulated(10_000, 50_000, 1_000_000), {"iterations": 40, "chains": 2}),
    ):
        with serving(postgres, files) as server:
            columns.append(time_routes(server, options))
    for what in columns[0]:
        yield what, *(column[what] for column in columns)
