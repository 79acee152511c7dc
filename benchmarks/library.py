"""What the engine spends outside the samplers: python -m benchmarks.library

Times are CPU seconds of this process, once compiled.
"""

import time

import numpy as np
from threadpoolctl import threadpool_limits

import mallows
from benchmarks import data_sets
from benchmarks.reporting import print_table, verdict
from mallows.data.preferences.combine import combine
from mallows.data.statements import Statements
from mallows.library.inputs import read_statements


def seconds(function, *arguments):
    start = time.process_time()
    function(*arguments)
    return time.process_time() - start


def row(job, measured, target=None):
    goal = "" if target is None else f"≤ {1000 * target:g} ms: {verdict(measured <= target)}"
    return job, f"{1000 * measured:,.2f} ms", goal


def prepare(data):
    return combine(read_statements(**data)).preferences()


def preparation():
    rng = np.random.default_rng(0)
    prepare({"ratings": [(0, 0, 1)], "comparisons": [(0, 0, 1)], "top_lists": {1: [0]}})
    ranks = rng.random((100_000, 100)).argsort() + 1
    yield row("Prepare 100,000 rankings of 100 items", seconds(prepare, {"rankings": ranks}), 1)
    del ranks
    for count in 10**6, 10**7:
        ratings = rng.integers((count // 140, 10_000, 5), size=(count, 3))
        yield row(f"Prepare {count:,} ratings", seconds(prepare, {"ratings": ratings}))
    comparisons = rng.integers((10_000, 1000, 1000), size=(10**6, 3))
    yield row(
        "Prepare 1,000,000 random comparisons", seconds(prepare, {"comparisons": comparisons})
    )

    def one_user(columns):
        combine(Statements.from_labels(columns)).preferences()

    columns = ["u"] * 100, [f"item {i}" for i in range(100)], rng.random(100).tolist(), [0] * 100
    typical = np.median([seconds(one_user, columns) for _ in range(200)])
    yield row("Prepare one user's 100 ratings", typical, 0.0002)


def serving(name, ratings):
    fit = mallows.fit(ratings=ratings, iterations=None if name == "movie job" else 60)
    fit.recommender.preload()
    users = [fit.user(label) for label in fit.users[:: len(fit.users) // 20]]
    heaviest = fit.user(ratings.user.value_counts().idxmax())
    scattered = fit.items[:: len(fit.items) // 5]
    requests = {
        "recommend": (users, lambda user: user.recommend()),
        "recommend, heaviest user": ([heaviest] * 3, lambda user: user.recommend()),
        "ranking": (users, lambda user: user.ranking(10)),
        "ranking of scattered items": (users[:3], lambda user: user.ranking(items=scattered)),
        "ask": (users, lambda user: user.ask()),
        "group of five": (range(5), lambda first: fit.group(users[first : first + 5])),
    }
    with threadpool_limits(1):
        for request, (cases, call) in requests.items():
            median = np.median([seconds(call, case) for case in cases])
            yield row(f"{name}: {request}", median)


def main():
    print_table(("Job", "Time", "Target"), preparation())
    jobs = {
        "movie job": data_sets.movie_job(),
        "movielens-small": data_sets.movielens(),
        "100,000 items": data_sets.long_tailed(3000, 100_000, 400_000),
    }
    rows = (row[:2] for job in jobs.items() for row in serving(*job))
    print_table(("Request, given the user's posterior", "Median"), rows)


if __name__ == "__main__":
    main()
