"""The probability that a text belongs to any of a model's classes."""

from dataclasses import dataclass

import numpy as np

from termsieve.model.linear import Linear, link
from termsieve.support.arrays import Array, SparseRows
from termsieve.text.inputs import BREAK
from termsieve.text.strings import StringArray, TokenIds

LEAST_PROBABILITY = 1e-6


@dataclass(frozen=True)
class Scope:
    """A logistic regression on a text's term values and on its `scope_clues`."""

    weights: Array  # float64, one per term
    bias: float
    slopes: tuple[float, float, float]  # one per clue

    def probabilities(self, features: SparseRows, clues: Array) -> Array:
        """Return a column with each text's probability of being in scope."""
        scores = Linear(self.weights[:, None], np.array([self.bias]), False).scores(features)
        return link(scores + (clues * self.slopes).sum(axis=1, keepdims=True), False)


def scope_clues(
    probabilities: Array, words: StringArray, tokens: TokenIds, unknown: Array
) -> Array:
    """Return each text's lead, ln(1 + its unknown words), and the share that those make up.

    The lead is the largest log probability less their mean. It is small where no class has much
    evidence, even if one has enough to beat the others. `unknown` marks some of `words`.
    Field values do not count as words.
    """
    logs = np.log(np.maximum(probabilities, LEAST_PROBABILITY))
    is_word = np.array([word[0] != BREAK for word in words.tolist()], bool)
    total, count = (
        np.diff(np.append(0, marks[tokens.numbers].cumsum())[tokens.offsets])
        for marks in (is_word, is_word & unknown)
    )
    lead = logs.max(axis=1) - logs.mean(axis=1)
    return np.column_stack([lead, np.log1p(count), count / np.maximum(total, 1)])
