"""Ridge regressions on titles and tags, which describe the items that few people have picked."""

from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from mallows.models.picks.items.terms import Terms, Texts
from mallows.numerics.arrays import Bools, Floats, Ints
from mallows.numerics.spectrum import Sparse

RIDGE = 3.0
STEPS = 8
MOST_TERMS = 15_000


class Guesser(NamedTuple):
    words: Ints
    tags: Ints
    """The terms that it reads: the most used."""
    coefficients: Floats

    @classmethod
    def learn(cls, texts: Texts, *lessons: tuple[Floats, Bools]) -> Self:
        """Each lesson has some columns to guess, and marks the items for which they are known."""
        words, tags = map(_most_used, texts)
        inputs = _inputs(texts, words, tags, 0)
        parts = [_regress(inputs[known], outputs[known]) for outputs, known in lessons]
        return cls(words, tags, np.hstack(parts).astype(np.float32))

    def guess(self, texts: Texts, first: int = 0) -> Floats:
        """For the items from `first` on."""
        guesses: Floats = _inputs(texts, self.words, self.tags, first) @ self.coefficients
        return guesses


def _most_used(terms: Terms) -> Ints:
    return np.argsort(terms.rarity, kind="stable")[:MOST_TERMS]


def _inputs(texts: Texts, words: Ints, tags: Ints, first: int) -> Sparse:
    parts = texts.words.matrix(first)[:, words], texts.tags.matrix(first)[:, tags]
    return sparse.hstack(parts, format="csr")


def _regress(inputs: Sparse, outputs: Floats) -> Floats:
    """A few steps of preconditioned conjugate gradients, for all columns at once."""
    scale = 1 / (inputs.power(2).sum(axis=0)[:, None] + np.float32(RIDGE))
    residual = inputs.T @ outputs
    solution: Floats = np.zeros_like(residual)
    direction = residual * scale
    size = np.einsum("tc,tc->c", residual, direction)
    for _ in range(STEPS):
        image = inputs.T @ (inputs @ direction) + RIDGE * direction
        step = size / (np.einsum("tc,tc->c", direction, image) + 1e-20)
        solution += step * direction
        residual -= step * image
        before, size = size, np.einsum("tc,tc->c", residual, residual * scale)
        direction = residual * scale + size / (before + 1e-20) * direction
    return solution
