"""What version 0.1.0 stored opens whole, and gives the answers that it gave then."""

import gzip
import json
import subprocess
from pathlib import Path

import pytest

import mallows
from tests.helpers.calls import get, ids, rate
from tests.helpers.fitting import fit_now
from tests.released.answers import FUTURE, library_answers, served_answers, stored_rows

FILES = Path(__file__).with_name("0.1.0")


def unpacked(name):
    return gzip.decompress((FILES / f"{name}.gz").read_bytes())


ANSWERS = json.loads(unpacked("answers.json"))


@pytest.fixture
def serve(environment, request):
    """Restores a store, and starts the API on it with no keys but the stored ones."""

    def serve(name):
        if name.endswith(".sql"):
            postgres = request.getfixturevalue("postgres")
            url = postgres.direct(environment["MALLOWS_DATABASE_URL"])  # a dump SETs its session
            command = [postgres.binaries / "psql", "-qX", "-v", "ON_ERROR_STOP=1", url]
            subprocess.run(command, input=unpacked(name), check=True, stdout=subprocess.DEVNULL)
        else:
            folder = Path(environment["MALLOWS_DATA_DIR"])
            folder.mkdir(mode=0o700)
            (folder / "mallows.db").write_bytes(unpacked(name))
        del environment["MALLOWS_ADMIN_KEY"], environment["MALLOWS_API_KEY"]
        return request.getfixturevalue("client")

    return serve


def assert_same_rows(found, released):
    """Rows may have gained fields, and a time in the future may have been mended."""
    for kind, rows in released.items():
        fields = [name for name in rows[0] if name != "timestamp"] if rows else []
        old, new = ({repr([r[f] for f in fields]): r for r in all} for all in (rows, found[kind]))
        assert (len(found[kind]), new.keys()) == (len(rows), old.keys())
        for key, row in old.items():
            if row.get("timestamp") != FUTURE:
                assert new[key].get("timestamp") == row.get("timestamp")


def assert_same_answers(found, released):
    """The order is the same. The probabilities are simulated, and the released ones err by 0.09."""
    assert found["draws"].items() >= released["draws"].items()
    for user, entries in found["lists"].items():
        items, chances = zip(*entries, strict=True)
        old_items, old_chances = zip(*released["lists"][user], strict=True)
        assert items == old_items, user
        assert chances == pytest.approx(old_chances, abs=0.15), user


def assert_served_as_released(client, released):
    assert_same_rows(stored_rows(client), released["rows"])
    for fit, answers in released["fits"].items():
        found = served_answers(client, int(fit))
        assert found["record"] == answers["record"]
        assert_same_answers(found, answers)
        assert get(client, "/recommend/u1")["source"] == "posterior"
        assert ids(get(client, "/similar/tea"))
        assert get(client, "/ask/u1")["questions"]
        assert get(client, "/consensus")["clusters"]
        assert get(client, f"/admin/fits/{fit}/traces")["traces"]


def test_a_store_of_every_kind(serve, backend):
    name = {"sqlite": "store.db", "postgres": "store.sql"}[backend]
    client = serve(name)
    assert_served_as_released(client, ANSWERS[name])

    assert rate(client, "a new user", {"tea": 5, "a new item": 1})["stored"] == 2
    assert fit_now(client, model="personal") == get(client, "/recommend/a new user")["fit"] == 3


@pytest.mark.sqlite_only
def test_a_released_fit_gives_alpha(serve, command):
    client = serve("store.db")
    [fit] = [fit["id"] for fit in get(client, "/admin/fits")["fits"] if fit["model"] == "mallows"]
    alphas = [cluster["alpha"] for cluster in get(client, f"/admin/fits/{fit}")["clusters"]]
    assert alphas and all(0 < a["interval"][0] < a["mean"] < a["interval"][1] for a in alphas)
    printed = json.loads(command("consensus", "--fit", fit, "--json"))
    assert [cluster["alpha"] for cluster in printed["clusters"]] == alphas


@pytest.mark.sqlite_only
def test_a_store_whose_likes_were_kept_as_equal_ratings(serve):
    client = serve("likes.db")
    assert_same_rows(stored_rows(client), ANSWERS["likes.db"]["rows"])
    found = served_answers(client, 1)
    assert found["draws"].items() >= ANSWERS["likes.db"]["fits"]["1"]["draws"].items()

    def first_for_a_fan_of_beer():
        return ids(get(client, "/recommend/fan"))[0]

    rate(client, "fan", {"beer": 1, "secret": 1})
    liked_with_beer = {"茶", "juice", "water"}
    assert first_for_a_fan_of_beer() in liked_with_beer
    fit_now(client)
    assert first_for_a_fan_of_beer() in liked_with_beer


def test_an_export(client):
    reply = client.post("/admin/imports", content=(FILES / "export.jsonl").read_bytes())
    assert reply.is_success, reply.text
    assert_same_rows(stored_rows(client), ANSWERS["store.db"]["rows"])


@pytest.mark.parametrize("model", ["mallows", "personal"])
@pytest.mark.parametrize("with_users", [True, False])
def test_a_saved_fit(model, with_users, tmp_path):
    released = ANSWERS[model]
    fit = mallows.load(FILES / f"{model}{'' if with_users else '-no-users'}.fit")
    fit.save(tmp_path / "again.fit", users=with_users)
    for loaded in fit, mallows.load(tmp_path / "again.fit"):
        found = library_answers(loaded)
        assert (loaded.model, found["items"]) == (model, released["items"])
        assert found["users"] == (released["users"] if with_users else [])
        assert_same_answers(found, released)
        assert loaded.new_user(ratings={"tea": 5}).recommend()
        assert loaded.similar("tea")
