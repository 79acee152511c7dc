import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from mallows.data.preferences.combine import combine
from mallows.data.statements import Statements
from mallows.models.personal.latent.top_lists import (
    MOST_UNLISTED,
    spell_out_top_lists,
    spelled_out_sizes,
)

LISTS = st.lists(st.sets(st.integers(1, 6), min_size=1).map(sorted), min_size=1, max_size=4)


@settings(max_examples=60, deadline=None, derandomize=True)
@given(LISTS, st.sampled_from([6, 9, MOST_UNLISTED + 3, 1000]), st.integers(0, 99))
def test_a_top_list_lies_above_distinct_unlisted_items(lists, n, seed):
    rng = np.random.default_rng(seed)
    rows = [
        (user, int(item), rank, True, 0)
        for user, ranks in enumerate(lists)
        for item, rank in zip(rng.permutation(n), ranks, strict=False)
    ]
    placements = tuple(zip(*rows, strict=True))
    given = combine(Statements.from_labels(placements=placements, items=range(n))).preferences()
    spelled = spell_out_top_lists(given, rng)

    assert spelled.sizes.tolist() == spelled_out_sizes(given).tolist()
    for user, ranks in enumerate(lists):
        listed, own = given.select(np.array([user])).item.tolist(), spelled.select(np.array([user]))
        top = sum(rank == place for place, rank in enumerate(ranks, 1))
        size = min(n, len(ranks) + MOST_UNLISTED) if top else len(ranks)
        assert own.item[: len(ranks)].tolist() == listed
        assert len(set(own.item)) == len(own.item) == size
        assert own.tier.tolist() == [min(place, top or n) for place in range(size)]
        chain = [listed[at : at + 2] for at in range(top, len(ranks) - 1)] if top else []
        assert own.edge.tolist() == chain
