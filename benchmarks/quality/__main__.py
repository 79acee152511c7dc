import argparse
import logging
from collections import defaultdict
from dataclasses import astuple
from types import SimpleNamespace

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks import data_sets
from benchmarks.quality import methods
from benchmarks.quality.peers import installed_peers
from benchmarks.reporting import print_table, verdict
from mallows.models.picks import DEFAULT_WEIGHT

SETS = {
    "movie-job": data_sets.movie_job,
    "movielens-small": data_sets.movielens,
    "filmtrust": data_sets.filmtrust,
    "lectures": data_sets.lectures,
    "sushi": data_sets.sushi,
}
TARGET_SETS = list(SETS)[:3]
DEFAULT = DEFAULT_WEIGHT["personal"]
WEIGHTS = sorted({0, 0.5, 0.8, round(DEFAULT - 0.02, 2), DEFAULT, 0.93, 0.96, 1})
FIELDS = "pairs", "ndcg", "recall", "coverage", "calibration"


def main():
    parser = argparse.ArgumentParser(description="Measure the lists beside the installed peers.")
    parser.add_argument("--sets", nargs="+", choices=SETS, default=TARGET_SETS)
    parser.add_argument("--splits", type=int, default=5)
    parser.add_argument("--max-users", type=int, help="score a sample of the users")
    arguments = parser.parse_args()
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    with threadpool_limits(1):
        found = {
            name: measure(name, arguments.splits, arguments.max_users) for name in arguments.sets
        }
    for name, results in found.items():
        headers = name, "Pair accuracy", "NDCG@10", "Recall@10", "Coverage", "Calibration error"
        print_table(headers, method_rows(results))
    print_table(("NDCG@10 at interest", *map(str, WEIGHTS)), weight_rows(found))
    print_table(("What", "Measured", "Target", ""), target_rows(found))


def measure(name, splits, max_users):
    ratings, runs = SETS[name](), defaultdict(list)
    for seed in range(splits):
        logging.info("%s, split %d of %d", name, seed + 1, splits)
        trial = methods.trial_of(ratings, seed, max_users)
        runs["popularity"].append(methods.popularity(trial))
        for peer, score_tables in installed_peers().items():
            runs[peer].append(methods.peer(trial, score_tables))
        fit = methods.fitted(trial, "personal")
        runs["personal"].append(methods.by_weight(trial, fit, WEIGHTS))
        runs["list order"].append(methods.list_order_accuracy(trial, fit))
        runs["left out"].append(methods.left_out_ndcg(trial, fit, turn=seed))
        if name == "movie-job":
            fit = methods.fitted(trial, "mallows")
            runs["mallows"].append(methods.by_weight(trial, fit, [0, fit.default_interest]))

    def by_weight(model):
        weights = runs[model][0] if runs[model] else ()
        return {weight: average(run[weight] for run in runs[model]) for weight in weights}

    return SimpleNamespace(
        popularity=average(runs["popularity"]),
        peers={
            peer: max(map(average, zip(*runs[peer], strict=True)), key=lambda mean: mean.ndcg)
            for peer in installed_peers()
        },
        personal=by_weight("personal"),
        mallows=by_weight("mallows"),
        list_order=np.mean(runs["list order"]),
        left_out=np.divide(*np.mean(runs["left out"], axis=0)),
    )


def average(metrics):
    means = np.array([astuple(one) for one in metrics], float).mean(axis=0)
    return SimpleNamespace(**dict(zip(FIELDS, means, strict=True)))


def method_rows(results):
    rows = {"Most liked": results.popularity, **results.peers}
    rows |= {f"mallows, interest {weight}": mean for weight, mean in results.mallows.items()}
    rows |= {f"personal, interest {weight}": results.personal[weight] for weight in (0, DEFAULT)}
    for name, mean in rows.items():
        yield name, *("" if np.isnan(value) else f"{value:.3f}" for value in vars(mean).values())
    yield "personal, by the order of its list", f"{results.list_order:.3f}", "", "", "", ""


def weight_rows(found):
    for name, results in found.items():
        yield name, *(f"{results.personal[weight].ndcg:.3f}" for weight in WEIGHTS)


def target_rows(found):
    def at_least(what, value, least):
        return what, f"{value:.3f}", f"≥ {least}", verdict(value >= least)

    leads, ratios = [], []
    for name, results in found.items():
        ours, best = results.personal[DEFAULT], max(results.peers.values(), key=lambda m: m.ndcg)
        ratios.append([results.personal[weight].ndcg / best.ndcg for weight in WEIGHTS])
        if "myFM" in results.peers:
            leads.append(ours.pairs - results.peers["myFM"].pairs)
            yield at_least(f"{name}: pair accuracy less myFM's", leads[-1], -0.007)
        yield at_least(f"{name}: NDCG over the best peer's", ours.ndcg / best.ndcg, 0.97)
        lead = results.list_order - best.pairs
        yield at_least(f"{name}: the list's pair accuracy less that peer's", lead, 0.02)
        yield at_least(f"{name}: NDCG out of the fit over NDCG in it", results.left_out, 0.95)
        error = ours.calibration
        yield f"{name}: calibration error", f"{error:.3f}", "≤ 0.04", verdict(error <= 0.04)
        if results.mallows:
            ratio = results.mallows[DEFAULT_WEIGHT["mallows"]].ndcg / best.ndcg
            yield at_least(f"{name}: the mallows model's NDCG over the best peer's", ratio, 0.95)
    if leads:
        yield at_least("Mean pair accuracy less myFM's", np.mean(leads), 0)
    yield at_least("Mean NDCG over the best peer's, best weight", np.mean(ratios, axis=0).max(), 1)


if __name__ == "__main__":
    main()
