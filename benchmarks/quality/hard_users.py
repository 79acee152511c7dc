"""What one user at the limits costs the data layer: python -m benchmarks.quality.hard_users"""

import time
import tracemalloc

import numpy as np

from benchmarks.reporting import print_table, verdict
from mallows.data.history import history_of
from mallows.data.liking import Liking
from mallows.data.preferences.combine import combine
from mallows.data.statements import Statements

LIKING = Liking(0.5, 0.25, has_bar=True)


def hard_users(n, seed=0):
    """Statements of each shape, with up to n of each kind. Negative items are not in the fit."""
    rng, half = np.random.default_rng(seed), n // 2
    every, first, unknown = np.arange(n), np.arange(half), np.full(half, -1)

    def said(winners, losers, ratings=None, listed=None, places=None):
        def rows(*columns):
            return np.zeros(len(columns[0]), int), *columns, rng.permutation(len(columns[0]))

        return Statements.from_labels(
            () if ratings is None else rows(every, ratings),
            rows(np.hstack(winners), np.hstack(losers)),
            () if listed is None else rows(listed, places, np.zeros(n, bool))[:-1],
        )

    def some(count=n):
        return rng.integers(count, size=n)

    near = np.sort(some(half))
    return {
        "through one unknown item": said([first, unknown], [unknown, half + first]),
        "along unknown items": said([first, -1 - first], [-1 - first, -2 - first]),
        "a chain": said([every], [every + 1]),
        "a ring": said([every], [(every + 1) % n]),
        "a chain with many ways back": said([first, half - first // 9], [first + 1, first // 7]),
        "a braid": said([near], [near + 1 + some(40)]),
        "random votes": said([some(n // 20)], [some(n // 20)]),
        "all kinds, at random": said(
            [some()], [some()], rng.random(n), rng.permutation(n), every + 1
        ),
        "all kinds, apart": said(
            [n + every], [2 * n + every], rng.random(n), 3 * n + every, every + 1
        ),
        "all kinds, agreeing": said([near], [near + 1 + some(half)], -every, every, every + 1),
        "ratings above an unknown item": said([first, unknown], [unknown, n + first], -every // 9),
        "two huge ties": said([[0]], [[-1]], some(5), every, 1 + every % 2),
    }


def read_for_a_list(statements):
    known = np.array(statements.items) >= 0
    index = np.where(known, np.cumsum(known) - 1, -1).astype(np.int32)
    combined = combine(statements)
    history_of(combined, LIKING, index, known.sum(), [])
    return combined.preferences(index, int(known.sum()), LIKING)


def read_pairs(statements):
    combined = combine(statements)
    return combined.pairs(1000, 10_000), combined.overruled(0, 10_000)


def cost(function, statements):
    began = time.process_time()
    function(statements)
    seconds = time.process_time() - began
    tracemalloc.start()
    function(statements)
    megabytes = tracemalloc.get_traced_memory()[1] / 1e6
    tracemalloc.stop()
    return seconds, megabytes


def rows():
    for statements in hard_users(400).values():  # compiles
        read_for_a_list(statements), read_pairs(statements)
    for name, statements in hard_users(50_000).items():
        costs = [cost(function, statements) for function in (read_for_a_list, read_pairs)]
        cells = [f"{seconds:.2f} s, {megabytes:.0f} MB" for seconds, megabytes in costs]
        yield name, *cells, verdict((np.max(costs, axis=0) <= (0.5, 60)).all())


if __name__ == "__main__":
    print_table(("CPU time and memory", "For a list", "For the pairs", "≤ 0.5 s, 60 MB"), rows())
