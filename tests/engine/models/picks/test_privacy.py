"""An item that fewer than three people touched shows nothing of what else they did."""

import numpy as np
import pytest

from mallows.data.content import Content
from mallows.models.picks import PickModel
from tests.helpers.histories import DAY, START, VIEW, fit, history, picks_after, shelves, top

RARE, OTHER_RARE = 120, 121
THEIRS = [3, 25, 47, 69, 81, 103, 110, 15]


def store(people, contents=None):
    """They pick the rare item three times each, among eight others. Others pick another."""
    rows = [*zip(*shelves(), strict=True)]
    for person in range(people):
        own = [RARE, *THEIRS[:4], RARE, *THEIRS[4:], RARE]
        rows += [(300 + person, item, START + DAY + at) for at, item in enumerate(own)]
        rows += [(person, OTHER_RARE, START + DAY)]
    return fit(history(122, *map(np.array, zip(*rows, strict=True)), VIEW), contents)


def assert_untied(model):
    assert not model.similar(RARE).any()
    assert not any(model.similar(item)[RARE] for item in THEIRS)
    user, other = picks_after(model, [RARE]), picks_after(model, [OTHER_RARE])
    assert np.ptp(user.log_pick[:RARE] - other.log_pick[:RARE]) < 0.01
    assert not any(user.because(np.array(THEIRS)))
    assert picks_after(model, THEIRS).because(np.array([RARE])) == [[]]


@pytest.mark.parametrize("people", [1, 2])
def test_it_is_tied_to_nothing(people):
    assert_untied(store(people))


def test_three_people_make_a_tie():
    assert set(top(store(3).similar(RARE), 6)) <= set(THEIRS)


def test_content_still_places_it():
    contents = [Content(tags=[f"shelf {item // 20}"]) for item in (*range(120), 50, 0)]
    assert {item // 20 for item in top(store(2, contents).similar(RARE))} == {2}


def test_a_fit_of_format_1_forgets_such_ties_and_keeps_the_others():
    factors = np.zeros((122, 3), np.int16)
    factors[[*THEIRS, RARE], 0] = factors[[0, 1, 2, OTHER_RARE], 1] = 8000
    assessors = np.append(np.full(120, 20), [2, 2])
    model = PickModel.from_interest({"factors": factors, "popularity": assessors / 300}, assessors)
    assert_untied(model)
    assert set(top(picks_after(model, THEIRS[:1]).log_pick, 7)) == set(THEIRS[1:])
