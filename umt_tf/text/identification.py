"""Tells which language a text is in."""

import collections
import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

# A line counts as another language only if that one is at least this much likelier.
_CLEAR_MARGIN = np.log(20.0)
_SMOOTHING = 0.5


class PieceIdentifier:
    """Naive Bayes over a run's own pieces, so it knows languages that no library does."""

    def __init__(self, codes: Sequence[str], counts: np.ndarray) -> None:
        """`counts` is [languages, pieces]."""
        self._codes = list(codes)
        shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
        # The same floor for all, or a small corpus would claim every rare piece.
        self._log_shares = np.log(shares + _SMOOTHING / np.median(counts.sum(axis=1) + 1)).T

    def rivals(self, sentences: Sequence[Sequence[int]], language: str) -> list[str | None]:
        """For each sentence, the other language that it is clearly in, if any."""
        expected = self._codes.index(language)
        verdicts: list[str | None] = []
        for ids in sentences:
            scores = self._log_shares[list(ids)].sum(axis=0)
            is_clear = scores.max() - scores[expected] > _CLEAR_MARGIN
            verdicts.append(self._codes[scores.argmax()] if is_clear else None)
        return verdicts


def public_verdicts(lines: Sequence[str], language: str) -> list[str] | None:
    """py3langid's language for each line, or None if it does not know `language`."""
    identifier = _public_identifier()
    if language not in identifier.nb_classes:
        return None
    return [identifier.classify(line)[0] for line in lines]


def commonest(verdicts: Sequence[str | None]) -> tuple[str | None, float]:
    """The most frequent verdict other than None, and its share of all."""
    counts = collections.Counter(filter(None, verdicts))
    language, count = counts.most_common(1)[0] if counts else (None, 0)
    return language, count / max(len(verdicts), 1)


@functools.cache
def _public_identifier() -> Any:
    from py3langid import langid

    return langid.LanguageIdentifier.from_model_file(langid.MODEL_FILE)
