import numpy as np
import pytest

from mallows.models.picks.scoring.network import Batch, train


def test_training_recovers_the_probabilities_of_a_choice_that_is_not_linear():
    rng = np.random.default_rng(0)

    def drawn():
        signals = rng.normal(3, 2, (2, 64, 12)).astype(np.float32)
        truth = 0.5 * signals[0] - np.abs(signals[1] - 3)
        order = np.argsort(-truth - rng.gumbel(size=truth.shape))
        return np.take_along_axis(signals, order[None], 2), np.take_along_axis(truth, order, 1)

    batches = [Batch(drawn()[0], np.zeros((64, 12), np.float32)) for _ in range(60)]
    network = train(batches, np.array([1, 0], np.float32), rng)
    signals, truth = drawn()
    found, real = (
        np.exp(scores) / np.exp(scores).sum(axis=1, keepdims=True)
        for scores in (network.scores(signals), truth)
    )
    assert found == pytest.approx(real, abs=0.1)
