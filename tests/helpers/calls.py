"""Short forms of the requests that tests make most."""

from urllib.parse import quote


def bearer(credential):
    return {"Authorization": f"Bearer {credential}"}


def token_for(client, user):
    return bearer(post(client, "/tokens", user=user)["token"])


def post(client, path, **body):
    reply = client.post(path, json=body)
    assert reply.status_code == 200, reply.text
    return reply.json()


def get(client, path, id=None, **query):
    reply = client.get(path if id is None else f"{path}/{quote(id, safe='')}", params=query)
    assert reply.status_code == 200, reply.text
    return reply.json()


def rate(client, user, ratings, **more):
    rows = [{"user": user, "item": item, "rating": r, **more} for item, r in ratings.items()]
    return post(client, "/ratings", ratings=rows)


def prefer(client, user, *pairs, **more):
    rows = [{"user": user, "winner": winner, "loser": loser, **more} for winner, loser in pairs]
    return post(client, "/comparisons", comparisons=rows)


def rank(client, user, items, **more):
    return post(client, "/rankings", rankings=[{"user": user, "items": list(items), **more}])


def pick(client, user, items, **more):
    return post(client, "/events", events=[{"user": user, "item": item, **more} for item in items])


def ids(reply):
    return [entry["item"] for entry in reply["items"]]


def problem(reply, status):
    """The detail of a reply that must be problem details with this status."""
    assert reply.status_code == status, reply.text
    assert reply.headers["content-type"] == "application/problem+json"
    assert reply.json()["status"] == status
    return reply.json()["detail"]
