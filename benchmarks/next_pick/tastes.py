"""Invented visitors to movielens-small, whose lists should read as a person would expect."""

from collections import Counter

import numpy as np

from benchmarks.reporting import verdict
from mallows.data.statements import Statements
from mallows.numerics.runtime import Runtime
from mallows.options import FitOptions
from mallows.recommend.recommender import Recommender

LARGE_GENRE, WELL_KNOWN, FANS = 350, 100, 10
TODAY, YEAR = 1.79e9, 365 * 86400


def fit_films(store):
    return Recommender.fit(store.statements, FitOptions(), Runtime(), store.contents)


def visitor(fit, films, stars, times=None):
    return fit.user(Statements.from_labels(([0] * len(films), films, [stars] * len(films), times)))


def best_known(fit, contents, genre):
    by_fame = (fit.items[at] for at in np.argsort(-fit.assessors, kind="stable"))
    return [film for film in by_fame if genre in contents[film].tags][:WELL_KNOWN]


def genre_rows(fit, contents):
    """Films of the genre in the top ten, after five stars for eight of them."""
    sizes, rng = (
        Counter(tag for film in fit.items for tag in contents[film].tags),
        np.random.default_rng(0),
    )
    for genre in (genre for genre, size in sizes.most_common() if size >= LARGE_GENRE):
        films = best_known(fit, contents, genre)

        def count(own, times, genre=genre):
            entries = visitor(fit, own, 5, times).recommend()
            return sum(genre in contents[entry.item].tags for entry in entries)

        paces = None, np.full(8, TODAY), TODAY + 60 * np.arange(8)
        famous = min(count(films[:8], times) for times in paces)
        drawn = [count(rng.permutation(films)[:8].tolist(), paces[fan % 3]) for fan in range(FANS)]
        yield genre, famous, np.mean(drawn), min(drawn), verdict(min(famous, *drawn) >= 6)


def change_rows(fit, contents):
    """Eight films of one genre twenty years ago, and eight of another now."""
    for old, new in ("Children", "Horror"), ("Horror", "Children"):
        films = best_known(fit, contents, old)[:8] + best_known(fit, contents, new)[:8]
        entries = visitor(fit, films, 5, np.repeat([TODAY - 20 * YEAR, TODAY], 8)).recommend()
        counts = (sum(tag in contents[entry.item].tags for entry in entries) for tag in (old, new))
        yield f"{old}, then {new}", *counts


def neighbour_rows(fit):
    """The mean place of a well known film's ten nearest, after that one rating."""
    places = {"none": [], 0.5: [], 5: []}
    for film in (fit.items[at] for at in np.argsort(-fit.assessors, kind="stable")[:300:10]):
        near = {item for item, _ in fit.similar(film)}
        for stars, found in places.items():
            user = fit.user() if stars == "none" else visitor(fit, [film], stars)
            listed = [entry.item for entry in user.recommend(1000) if entry.item != film]
            found += [listed.index(item) + 1 if item in listed else 1000 for item in near]
    return [(stars, round(np.mean(found))) for stars, found in places.items()]
