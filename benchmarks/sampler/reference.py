"""Default fits against posteriors computed by other means, and against each other."""

import json

import numpy as np

import mallows
from benchmarks import data_sets
from benchmarks.reporting import print_table, verdict

SEEDS = range(5)


def data_of(name):
    if name == "movies":
        return {"ratings": data_sets.movie_job()}
    if name == "beach":
        return {"comparisons": data_sets.beach()}
    return {"rankings": data_sets.rankings(name)}


def errors(job, reference, seed):
    """Alpha's error in reference sds; that of the worst rank, or for the movies the mean."""
    name, distance = job.split("/")
    fit = mallows.fit(**data_of(name), distance=distance, seed=seed)
    draws = fit.draws()
    expected = [reference["mean_rank"][str(item)] for item in draws["items"]]
    gaps = np.abs(draws["rho"].mean(axis=(0, 1, 2)) - expected)
    alpha = abs(draws["alpha"].mean() - reference["alpha_mean"]) / reference["alpha_sd"]
    return alpha, gaps.mean() if name == "movies" else gaps.max(), not fit.diagnostics.converged


def rows():
    references = json.loads(data_sets.public_path("reference/posteriors.json").read_text())
    for job, reference in references.items():
        alpha, ranks, unconverged = np.max([errors(job, reference, seed) for seed in SEEDS], axis=0)
        met = alpha <= 0.25 and ranks <= 0.5 and not unconverged
        yield job, reference["source"], f"{alpha:.2f}", f"{ranks:.2f}", verdict(met)


def shared_of_ten(one, other, interest):
    lists = [
        [{entry.item for entry in fit.recommend(user, interest=interest)} for user in fit.users]
        for fit in (one, other)
    ]
    return np.mean([10 * len(a & b) / len(a) for a, b in zip(*lists, strict=True) if a])


def main():
    headers = "Job", "Reference", "Alpha, in sds (≤ 0.25)", "Mean rank (≤ 0.5)", "Worst of 5 seeds"
    print_table(headers, rows())
    fits = [mallows.fit(**data_of("movies"), seed=seed) for seed in (0, 1)]
    shared = {name: shared_of_ten(*fits, w) for name, w in [("0", 0), ("the default", None)]}
    print_table(
        ("Interest", "Of each user's top 10, two seeds share (≥ 9)"),
        ((name, f"{count:.2f}, {verdict(count >= 9)}") for name, count in shared.items()),
    )
