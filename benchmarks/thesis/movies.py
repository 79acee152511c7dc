"""The top five of the thesis's three users: its own lists, ours, and ours at its settings."""

import pandas as pd

import mallows
from benchmarks import data_sets
from benchmarks.reporting import print_table

THESIS_LISTS = {  # MovieLens ids
    10: [2858, 296, 527, 111, 2959],
    100: [858, 1206, 111, 296, 912],
    250: [608, 7153, 50, 912, 1213],
}


def main():
    ratings = data_sets.movie_job()
    titles = pd.read_csv(data_sets.public_path("movielens-small/movies.csv"), index_col=0).title
    fits = {
        "Converged": mallows.fit(ratings=ratings, model="mallows"),
        "Thesis's moves": mallows.fit(ratings=ratings, moves="thesis", chains=1),
    }

    def rows():
        for user, theirs in THESIS_LISTS.items():
            lists = {"Thesis": theirs}
            for name, fit in fits.items():
                lists[name] = [entry.item for entry in fit.recommend(user, 5, interest=0)]
            for name, items in lists.items():
                yield user, name, "; ".join(titles[items].str.rsplit(" (", n=1).str[0])

    print_table(("User", "List", "Top five"), rows())
    print_table(
        ("Fit", "Largest R-hat", "Smallest ESS"),
        (
            (name, f"{fit.diagnostics.max_rhat:.2f}", f"{fit.diagnostics.min_ess:.0f}")
            for name, fit in fits.items()
        ),
    )
    top = fits["Converged"].recommend(10, 20, top=5, interest=0)
    chances = ", ".join(f"{top[place].p_top:.3f}" for place in (0, 4, 9, 19))
    print(f"\nUser 10's P(in the top five) at places 1, 5, 10 and 20 of the list: {chances}")
