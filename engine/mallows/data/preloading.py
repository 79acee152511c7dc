"""Load the kernels that only unusual requests need, so that none of those waits for them."""

import numpy as np

from mallows.data.preferences.combine import combine
from mallows.data.preferences.graphs import depths, order_graph
from mallows.data.statements import Statements


def preload_rare_kernels() -> None:
    combined = combine(Statements.from_labels(comparisons=([0], [0], [1])))
    combined.pairs()
    depths(order_graph(combined.table), np.ones(2, np.bool_))
