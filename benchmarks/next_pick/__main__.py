import argparse
import sys
from importlib.util import find_spec

import numpy as np

from benchmarks.next_pick import future, scale, tastes
from benchmarks.next_pick.stores import STORES, movielens
from benchmarks.reporting import print_table, verdict


def show_future(arguments):
    for name in arguments.sets:
        print_table((name, *future.HEADERS[1:]), future.future_rows(STORES[name](), arguments))


def show_new_items(arguments):
    ratios = []

    def rows():
        for name in arguments.sets:
            picks, ours, theirs = future.new_item_scores(STORES[name](), arguments.picks // 3)
            ratios.append(ours / theirs)
            yield name, picks, f"{ours:.4f}", f"{theirs:.4f}", f"{ratios[-1]:.2f}"

    print_table(("New items", "Picks", "NDCG@10", "Best TF-IDF neighbours", "Ratio"), rows())
    met = np.mean(ratios) >= 1.1 and min(ratios) >= 0.95
    print(f"\nA mean ratio of 1.1, and none below 0.95: {verdict(met)}")


def show_tastes(_):
    store = movielens()
    fit = tastes.fit_films(store)
    headers = "Genre", "The eight best known", "Eight of the best 100: mean", "Least", "Six in ten"
    print_table(headers, tastes.genre_rows(fit, store.contents))
    print_table(("Taste", "Of the old", "Of the new"), tastes.change_rows(fit, store.contents))
    print_table(("Stars", "Mean place of the neighbours"), tastes.neighbour_rows(fit))


def show_scale(arguments):
    print_table(scale.HEADERS, (scale.row(*size) for size in scale.SIZES[: arguments.sizes]))


PARTS = {"future": show_future, "new": show_new_items, "tastes": show_tastes, "scale": show_scale}

parser = argparse.ArgumentParser(prog="python -m benchmarks.next_pick")
parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
parser.add_argument("--sets", nargs="+", choices=STORES, default=list(STORES))
parser.add_argument("--picks", type=int, default=6000, help="how many later rows to ask about")
parser.add_argument("--interest", nargs="*", type=float, default=[1], help="beside the default")
parser.add_argument("--no-peers", action="store_true")
parser.add_argument(
    "--sasrec",
    metavar="PYTHON",
    default=sys.executable if find_spec("rectools") else None,
    help="an interpreter that has rectools[torch]",
)
parser.add_argument("--epochs", type=int, default=50, help="of SASRec")
parser.add_argument("--sizes", type=int, help="stop after this many sizes of `scale`")
chosen = parser.parse_args()
scale.compile_kernels()
for part in chosen.parts:
    PARTS[part](chosen)
