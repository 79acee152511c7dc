"""Ten chosen questions against ten random ones: python -m benchmarks.ask

People who were left out of the fit start as strangers and answer from their ratings, so both kinds
of question are drawn from the items that they rated; equal ratings give no answer. The score is the
share of their differently rated pairs that their mean ranks then put in order, the pairs asked
about included. The last column is the share of unrestricted questions whose two items they had
rated, chosen against random.
"""

import argparse

import numpy as np
import pandas as pd

import mallows
from benchmarks import data_sets
from benchmarks.reporting import print_table, verdict

QUESTIONS = 10
LEAST_RATINGS = 10


def three_camps():
    """Complete rankings of 60 items from a Mallows mixture, as ratings."""
    rng = np.random.default_rng(0)
    camps = [rng.permutation(60) + 1 for _ in range(3)]
    ranks = pd.DataFrame(mallows.sample_rankings(camps, alpha=4, size=600, seed=rng))
    return (-ranks).stack().reset_index().set_axis(data_sets.COLUMNS, axis=1)


JOBS = [
    ("movie job", data_sets.movie_job, "mallows"),
    ("movie job", data_sets.movie_job, "personal"),
    ("movielens-small", data_sets.movielens, "personal"),
    ("sushi", data_sets.sushi, "mallows"),
    ("sushi", data_sets.sushi, "personal"),
    ("simulated mixture", three_camps, "mallows", 3),
    ("simulated mixture", three_camps, "personal"),
]


def answering(fit, stars, pairs):
    answers = [(a, b) if stars[a] > stars[b] else (b, a) for a, b in pairs if stars[a] != stars[b]]
    return fit.new_user(comparisons=answers)


def pair_accuracy(user, stars):
    mean_ranks = user.mean_ranks()
    given, ranks = np.array([(rating, mean_ranks[item]) for item, rating in stars.items()]).T
    agreement = np.sign(ranks - ranks[:, None])[given[:, None] > given]
    return (1 + agreement.mean()) / 2


def random_pairs(items, rng):
    pairs = set()
    while len(pairs) < QUESTIONS:
        pairs.add(tuple(items[at] for at in sorted(rng.choice(len(items), 2, replace=False))))
    return sorted(pairs)


def asked_in_turn(fit, stars):
    asked = []
    for _ in range(QUESTIONS):
        questions = answering(fit, stars, asked).ask(QUESTIONS, items=stars)
        asked += [pair for q in questions if (pair := tuple(sorted(q[:2]))) not in asked][:1]
    return asked


def try_person(fit, stars, rng):
    stranger = fit.new_user()
    interviews = (
        [],
        random_pairs(list(stars), rng),
        [question[:2] for question in stranger.ask(QUESTIONS, items=stars)],
        asked_in_turn(fit, stars),
    )
    unrestricted = (
        [question[:2] for question in stranger.ask(QUESTIONS)],
        random_pairs(fit.items, rng),
    )
    return [
        *(pair_accuracy(answering(fit, stars, pairs), stars) for pairs in interviews),
        *(np.mean([a in stars and b in stars for a, b in pairs]) for pairs in unrestricted),
    ]


def run(people, name, load, model, clusters=1):
    ratings, rng = load(), np.random.default_rng(0)
    left_out = ratings.user.isin(rng.choice(ratings.user.unique(), people, replace=False))
    fit = mallows.fit(ratings=ratings[~left_out], model=model, clusters=clusters)
    held_out = ratings[left_out & ratings.item.isin(fit.items)]
    results = np.array(
        [
            try_person(fit, dict(zip(own.item, own.rating, strict=True)), rng)
            for _, own in held_out.groupby("user")
            if len(own) >= LEAST_RATINGS and own.rating.nunique() > 1
        ]
    )
    none, random, *_, known, known_at_random = results.mean(axis=0)
    gains = results[:, 2:4] - results[:, 1:2]
    errors = gains.std(axis=0, ddof=1) / len(gains) ** 0.5
    return (
        name,
        model,
        len(results),
        f"{none:.3f}",
        f"{random:.3f}",
        *(f"{gain:+.3f} ± {error:.3f}" for gain, error in zip(gains.mean(0), errors, strict=True)),
        f"above random: {verdict((gains.mean(axis=0) > 0).all())}",
        f"{known:.0%} / {known_at_random:.0%}",
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--people", type=int, default=150, help="how many are left out of the fit")
    people = parser.parse_args().people
    accuracies = "No questions", "Random", "Gain, chosen at once", "Gain, chosen in turn"
    headers = "Data", "Model", "People", *accuracies, "Target", "Both items known"
    print_table(headers, (run(people, *job) for job in JOBS))


if __name__ == "__main__":
    main()
