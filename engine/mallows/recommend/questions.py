"""Choose the comparisons whose answers would teach the most about one user.

Over joint draws of the user's ranking, an answer is a column of ones and zeros. It is worth the
variance in the ranks of familiar items that it explains, beyond what earlier questions explain.
"""

from typing import NamedTuple

import numpy as np

from mallows.data.labels import Label
from mallows.models.interface import RankPosterior
from mallows.numerics.arrays import Bools, Floats, Ints

DRAWS = 400
ASKED_ABOUT = 30
"""Questions pair off this many items, or more if very many questions are wanted."""
LEARNED_ABOUT = 60
"""The ranks of this many items measure what an answer teaches."""
OBSCURE = 0.25
"""Below this share of the leading items' assessors, an item is less and less likely to be known."""


class Question(NamedTuple):
    a: Label
    b: Label
    probability: float
    """That the user will prefer a."""


def choose_questions(
    posterior: RankPosterior,
    log_interest: Floats,
    assessors: Ints,
    unassessed: Bools,
    n: int,
    allowed: Bools | None,
) -> list[tuple[int, int]]:
    """Up to `n` pairs of items, best first. A pair whose order is known is never asked."""
    asked_about = max(ASKED_ABOUT, int(2 * n**0.5))
    items = _familiar(log_interest, unassessed, allowed, asked_about)
    if len(items) < 2:
        return []
    scores = posterior.sample(items, DRAWS)
    first, second = np.triu_indices(min(len(items), asked_about), 1)
    answers = _centred(scores[:, first] > scores[:, second])
    ranks = _centred(scores.argsort(axis=1).argsort(axis=1))

    # An answer comes only from someone who knows both items.
    fame = assessors[items] + 1
    known = np.minimum(fame / (OBSCURE * np.sort(fame)[-min(10, len(items) // 2)]), 1)
    known[~unassessed[items]] = 1
    chance = np.square(known[first] * known[second])  # as the least known are the most uncertain

    covariance = answers.T @ ranks
    variance = np.square(answers).sum(axis=0)
    is_open = variance > 0
    explained = np.empty((0, len(first)))  # rows of the Cholesky factor of the answers' covariance
    chosen: list[tuple[int, int]] = []
    while len(chosen) < n and is_open.any():
        # Adding one draw's worth of variance keeps rare answers from looking informative.
        gain = chance * np.square(covariance).sum(axis=1) / (variance + 1)
        best = np.where(is_open, gain, -1).argmax()
        chosen.append((int(items[first[best]]), int(items[second[best]])))
        is_open[best] = False
        scale = np.sqrt(variance[best] + 1)
        shared = (answers[:, best] @ answers - explained[:, best] @ explained) / scale
        covariance -= np.outer(shared, covariance[best] / scale)
        variance = np.maximum(variance - shared**2, 0)
        explained = np.vstack((explained, shared))
    return chosen


def best_known(assessors: Ints, allowed: Bools, families: Ints | None) -> Bools:
    """The allowed items, less all of each family but its most assessed one."""
    if families is None:
        return allowed
    order = np.argsort(-assessors, kind="stable")
    order = order[allowed[order]]
    kept = allowed & (families < 0)
    kept[order[np.unique(families[order], return_index=True)[1]]] = True
    return kept


def _familiar(log_interest: Floats, unassessed: Bools, allowed: Bools | None, asked: int) -> Ints:
    """The items of most interest. Assessed ones, which the user surely knows, get up to a third
    of the places that are asked about, and more only when the others run out."""
    order = np.argsort(-log_interest, kind="stable")
    if allowed is not None:
        order = order[allowed[order]]
    new, known = order[unassessed[order]], order[~unassessed[order]]
    share = asked // 3
    return np.concatenate((known[:share], new, known[share:]))[: max(asked, LEARNED_ABOUT)]


def _centred(columns: Bools | Ints) -> Floats:
    centred: Floats = columns - columns.mean(axis=0)
    return centred
