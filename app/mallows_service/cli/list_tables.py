"""Lists as tables for a terminal."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from mallows_service.cli.output import print_table, printable

if TYPE_CHECKING:
    from mallows_service.schemas import lists

NOTES = {
    "posterior": "from fit {fit}",
    "consensus": "from fit {fit}, which knows nothing usable of this user",
    "popular": "what is trending, as there is no fit yet (run `mallows fit`)",
}


def print_recommendations(
    found: "lists.Recommendations", top: int = 10, name_of: Callable[[str], str] = str
) -> None:
    """A list in order of score shows what the score is made of, and a CP ranking shows ranks."""
    print(printable(f"For user {found.user}: {NOTES[found.source].format(fit=found.fit)}"))
    entries = found.items
    columns = {
        "P(like)": _shown("{:.0%}", entries, "p_like"),
        "P(pick)": _shown("{:.2%}", entries, "p_pick"),
        "Score": _shown("{:.3g}", entries, "score"),
    }
    if any(columns["Score"]):
        columns["Because of"] = ["; ".join(map(name_of, entry.because[:2])) for entry in entries]
    else:
        columns |= _ranks(entries, top)
    _print_entries(entries, columns)


def print_trending(found: "lists.Trending") -> None:
    _print_entries(found.items, {"Share of picks": _shown("{:.2%}", found.items, "score")})


def print_consensus(found: "lists.Consensus", top: int) -> None:
    print(f"The consensus of fit {found.fit}. Intervals hold 90% of the posterior.")
    if found.mistake_rate:
        print(f"Mistakes: {with_interval(found.mistake_rate, '.1%')} of the comparisons")
    if any(entry.mean_rank is None for cluster in found.clusters for entry in cluster.items):
        print("Nobody put one item above another, so items come by how many people picked them.")
    for number, cluster in enumerate(found.clusters, 1):
        alpha = f", α {with_interval(cluster.alpha, '.3g')}" if cluster.alpha else ""
        print(f"\nCluster {number}: weight {cluster.weight:.1%}{alpha}")
        _print_entries(cluster.items, _ranks(cluster.items, top))


def _print_entries(
    entries: "Sequence[lists.ListedItem | lists.TrendingItem]", columns: dict[str, list[str]]
) -> None:
    """Columns that are empty are left out."""
    if not entries:
        print("No item is left to list.")
        return
    names = {"": "rank", "Item": "item", "Title": "title"}
    columns = {header: _shown("{}", entries, name) for header, name in names.items()} | columns
    filled = {header: cells for header, cells in columns.items() if any(cells)}
    print_table([*filled], zip(*filled.values(), strict=True))


def _ranks(entries: "Sequence[lists.ListedItem]", top: int) -> dict[str, list[str]]:
    chances = _shown("{:.1%}", entries, "p_top")
    return {
        f"P(top {top})": [] if {*chances} == {"100.0%"} else chances,
        "Mean rank": _shown("{:.1f}", entries, "mean_rank"),
        "90% interval": _shown("{0[0]}-{0[1]}", entries, "rank_interval"),
    }


def _shown(form: str, entries: Sequence[object], field: str) -> list[str]:
    values = (getattr(entry, field) for entry in entries)
    return ["" if value is None else form.format(value) for value in values]


def with_interval(estimate: "lists.Estimate", form: str) -> str:
    low, high = estimate.interval
    return f"{estimate.mean:{form}} (90%: {low:{form}} to {high:{form}})"
