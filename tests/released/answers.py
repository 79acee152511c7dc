"""The questions that are put to a release, and later to today's code, as plain data."""

import hashlib
import io

import numpy as np

from tests.helpers.calls import get
from tests.helpers.processes import eventually

FUTURE = "2999-01-01T00:00:00Z"
KINDS = ("items", "ratings", "comparisons", "rankings")
USERS = ("u0", "u1", "u2", "fast clock", "chooser", "waverer", "sorter", "https://idp.example/u/1")
FIT_FIELDS = ("status", "model", "options", "users", "items", "created_at", "finished_at")


def stored_rows(http):
    return {kind: get(http, f"/{kind}", n=10_000)[kind] for kind in KINDS}


def served_answers(http, fit):
    """Activates the fit."""
    record = http.post(f"/admin/fits/{fit}/activate?pin=false").raise_for_status().json()
    eventually(
        lambda: get(http, "/consensus")["fit"] == fit, 900, every=0.1
    )  # it may have to compile
    draws = np.load(io.BytesIO(http.get(f"/admin/fits/{fit}/draws").content))
    lists = {user: get(http, "/recommend", user, interest=0, top=2) for user in (*USERS, "nobody")}
    assert {reply["fit"] for reply in lists.values()} == {fit}
    return {
        "record": {field: record[field] for field in FIT_FIELDS},
        "draws": _digests(draws),
        "lists": {
            user: [(entry["item"], entry["p_top"]) for entry in reply["items"]]
            for user, reply in lists.items()
        },
    }


def library_answers(fit):
    users = {str(user): fit.user(user) for user in fit.users if user in (*USERS, "lister")}
    users["visitor"] = fit.new_user(ratings={"tea": 1, "milk": 3, "beer": 5})
    return {
        "items": list(fit.items),
        "users": list(fit.users),
        "draws": _digests(fit.draws()),
        "lists": {
            name: [(entry.item, entry.p_top) for entry in user.recommend(interest=0, top=2)]
            for name, user in users.items()
        },
    }


def _digests(arrays):
    return {
        name: hashlib.sha256(repr(np.asarray(arrays[name]).tolist()).encode()).hexdigest()
        for name in arrays
    }
