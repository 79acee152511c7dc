"""Votes: comparisons that may be mistakes, repeats or ties.

A vote that names a winner goes against the voter's latent scores at the rate of mistakes. A vote
is a tie at one rate if the two scores are `NEAR`, and at a lower rate if they are not.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import betainc, betaincinv

from mallows.data.preferences.entries import vote_entries
from mallows.data.preferences.table import NO_TIER, Preferences
from mallows.numerics.arrays import Floats, Ints
from mallows.numerics.compiling import inlined

NEAR = 1.0
MISTAKE_PRIOR = 1, 9
"""Of a Beta distribution, which is cut at one half."""
WINS, LOSSES, TIES = range(3)


class Votes(NamedTuple):
    """Each pair that a user voted on, listed at both of its entries."""

    start: Ints
    """Entry e has the rows start[e]:start[e + 1]. Empty if nobody voted."""
    rival: Ints
    """The entry at the other end."""
    outcomes: Ints
    """This entry's WINS, LOSSES and TIES."""


_NO_VOTES = Votes(np.zeros(0, np.int64), np.zeros(0, np.int64), np.zeros((0, 3), np.int32))


class VoteRates(NamedTuple):
    mistake: float = 0.1
    near_tie: float = 0.5
    far_tie: float = 0.5
    """Equal rates make ties say nothing of the scores."""

    def log_odds(self) -> Floats:
        """What a mistake adds to the log likelihood, and a tie and a win by being near."""
        mistake, near, far = self
        return np.log([mistake / (1 - mistake), near / far, (1 - near) / (1 - far)])


def votes_of(preferences: Preferences) -> Votes:
    if not len(preferences.vote):
        return _NO_VOTES
    first, second = vote_entries(preferences).T
    here = np.concatenate((first, second))
    by_entry = np.argsort(here, kind="stable")
    bounds = np.arange(len(preferences.item) + 1)
    outcomes = np.vstack((preferences.vote[:, 2:], preferences.vote[:, [3, 2, 4]]))
    return Votes(
        np.searchsorted(here[by_entry], bounds),
        np.concatenate((second, first))[by_entry],
        np.ascontiguousarray(outcomes[by_entry], np.int32),
    )


def one_user_a_vote(voterless: Ints, n_items: int) -> Preferences:
    """Each vote with no voter, as all that some other person said."""
    row, outcome = np.divmod(np.arange(3 * len(voterless)).repeat(voterless[:, 2:].ravel()), 3)
    vote = np.hstack((voterless[row, :2], np.eye(3, dtype=np.int32)[outcome]))
    users, entries = np.arange(len(vote) + 1), 2 * len(vote)
    return Preferences(
        n_items,
        2 * users,
        vote[:, :2].ravel(),
        np.full(entries, NO_TIER, np.int32),
        np.broadcast_to(np.int32(0), entries),
        np.broadcast_to(np.nan, entries),
        0 * users,
        np.zeros((0, 2), np.int32),
        vote_start=users,
        vote=vote,
    )


@inlined
def log_likelihood(votes: Votes, odds: Floats, entry: int, score: float, scores: Floats) -> float:
    """Of the entry's votes if it had this score, up to a constant."""
    total = 0.0
    for row in range(votes.start[entry], votes.start[entry + 1]):
        gap = score - scores[votes.rival[row]]
        wins, losses = votes.outcomes[row, WINS], votes.outcomes[row, LOSSES]
        total += odds[0] * (losses if gap > 0 else wins)
        total += (abs(gap) < NEAR) * (
            odds[1] * votes.outcomes[row, TIES] + odds[2] * (wins + losses)
        )
    return total


def count_outcomes(votes: Votes, scores: Floats) -> Ints:
    """The WINS, LOSSES and TIES of each pair's higher score: a row for near pairs, one for far."""
    if not len(votes.rival):
        return np.zeros((2, 3), np.int64)
    gaps = scores.repeat(np.diff(votes.start)) - scores[votes.rival]
    near, far = (gaps > 0) & (gaps < NEAR), gaps >= NEAR
    return np.array([near, far], np.int64) @ votes.outcomes


def draw_rates(counts: Ints, rates: VoteRates, rng: np.random.Generator) -> VoteRates:
    """Draw each rate from its conditional, given the sum of `count_outcomes` over all users."""
    right, wrong, ties = counts.sum(axis=0)
    mistake = _cut_beta(MISTAKE_PRIOR[0] + wrong, MISTAKE_PRIOR[1] + right, 0.5, rng)
    if not ties:
        return VoteRates(mistake)
    (near_ties, far_ties), (near_wins, far_wins) = counts[:, TIES], counts[:, :TIES].sum(axis=1)
    near = 1 - _cut_beta(1 + near_wins, 1 + near_ties, 1 - rates.far_tie, rng)
    return VoteRates(mistake, near, _cut_beta(1 + far_ties, 1 + far_wins, near, rng))


def _cut_beta(a: int, b: int, highest: float, rng: np.random.Generator) -> float:
    mass = betainc(a, b, highest)
    drawn = betaincinv(a, b, mass * rng.random()) if mass > 1e-200 else highest
    return float(np.clip(drawn, 1e-9, 1 - 1e-9))
