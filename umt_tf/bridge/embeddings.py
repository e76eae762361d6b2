"""A pretrained encoder's opinion of which words mean the same, from its table of pieces alone."""

from collections.abc import Sequence

import numpy as np

from umt_tf.bridge.vectors import centred, unit
from umt_tf.pretrained.checkpoint import Checkpoint
from umt_tf.pretrained.reader import UNKNOWN, Pieces
from umt_tf.pretrained.source import EncoderSource
from umt_tf.text.words import ENDING, is_ending

# Translations reach about this cosine. Above it, two words only share their pieces.
_HIGHEST_COSINE = 0.4


class Embeddings:
    def __init__(self, source: EncoderSource) -> None:
        self._pieces, self._checkpoint = Pieces(source), Checkpoint(source)

    def likeness(self, sources: Sequence[str], targets: Sequence[str]) -> np.ndarray:
        """[sources, targets], for tokens in their own script."""
        return np.minimum(self._vectors(sources) @ self._vectors(targets).T, _HIGHEST_COSINE)

    def _vectors(self, tokens: Sequence[str]) -> np.ndarray:
        """The encoder knows a word less the more pieces it takes, so its vector is shorter."""
        spelt = [self._spell(token) or [UNKNOWN] for token in tokens]
        lengths = np.array([len(ids) for ids in spelt])
        rows = self._checkpoint.rows("embeddings.word_embeddings.weight", np.concatenate(spelt))
        # The mean says only which language this is.
        sums = np.add.reduceat(rows - rows.mean(axis=0), np.cumsum(lengths) - lengths)
        return centred(unit(sums)) / np.sqrt(lengths, dtype=np.float32)[:, None]

    def _spell(self, token: str) -> list[int]:
        if is_ending(token):  # after a digit, it takes the pieces that continue a word
            return self._pieces.encode("1" + token.removeprefix(ENDING))[1:]
        return self._pieces.encode(token)
