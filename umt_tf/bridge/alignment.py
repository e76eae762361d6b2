"""Turns one language's word vectors until they lie over its relative's.

Words spelt alike seed the rotation. Words that are each other's best match then refine it.
"""

from typing import NamedTuple

import numpy as np

from umt_tf.bridge.matching import ANCHOR_WORDS, Similarity, log_ranks, match
from umt_tf.bridge.sample import Sample
from umt_tf.bridge.vectors import word_vectors

_FEWEST_OCCURRENCES = 2
_ROUNDS = 6
_RANK_POWER = -3  # a pair of common words has better vectors, and so more say in the rotation


class Lexicon(NamedTuple):
    """The tokens of a language that are common enough to match."""

    tokens: list[str]
    counts: np.ndarray
    views: list[np.ndarray]


def common_tokens(text: Sample, most: int) -> list[str]:
    return text.tokens[: min(most, int((text.counts >= _FEWEST_OCCURRENCES).sum()))]


def lexicon_of(text: Sample, most: int, dimensions: int) -> Lexicon:
    tokens = common_tokens(text, most)
    return Lexicon(tokens, text.counts[: len(tokens)], word_vectors(text, len(tokens), dimensions))


class Alignment:
    """`x` and `y` hold each side's views end to end, so that a product is their mean cosine."""

    def __init__(self, source: Lexicon, target: Lexicon) -> None:
        self.source, self.target = source, target
        self.similarity = Similarity(source.tokens, target.tokens)
        self.y = np.hstack(target.views) / len(target.views)
        places = {token: place for place, token in enumerate(target.tokens)}
        self.twins = np.array([places.get(token, -1) for token in source.tokens])  # spelt alike
        seeds = np.flatnonzero(self.twins >= 0)
        self._rotate(seeds, self.twins[seeds])
        self.refine(_ROUNDS - 1)

    def refine(self, rounds: int) -> None:
        for _ in range(rounds):
            mutual = np.flatnonzero(self.anchors.mutual)
            self._rotate(mutual, self.anchors.best[mutual])

    def _rotate(self, sources: np.ndarray, targets: np.ndarray) -> None:
        weights = log_ranks(len(self.source.tokens))[sources, None] ** _RANK_POWER
        turned = []
        for x, y in zip(self.source.views, self.target.views, strict=True):
            left, _, right = np.linalg.svd((weights * x[sources]).T @ y[targets])
            turned.append(x @ (left @ right))
        self.x = np.hstack(turned)
        self.anchors = match(self.similarity, self.x[:ANCHOR_WORDS], self.y[:ANCHOR_WORDS])
