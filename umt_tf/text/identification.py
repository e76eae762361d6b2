"""Tells which language a text is in."""

import collections
import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

from umt_tf.config.codes import parse_code, usual_variety

# A line counts as another language only if that one is at least this much likelier.
_CLEAR_MARGIN = np.log(20.0)
_PUBLIC_MARGIN = 10.0  # py3langid is far too sure of itself on short lines
_SMOOTHING = 0.5


class PieceIdentifier:
    """Naive Bayes over a run's own pieces, so it knows languages that no library does."""

    def __init__(self, codes: Sequence[str], counts: np.ndarray) -> None:
        """`counts` is [languages, pieces]."""
        self.codes = list(codes)
        shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
        # The same floor for all, or a small corpus would claim every rare piece.
        self._log_shares = np.log(shares + _SMOOTHING / np.median(counts.sum(axis=1) + 1)).T

    def rivals(self, sentences: Sequence[Sequence[int]], language: str) -> list[str | None]:
        """For each sentence, the other language that it is clearly in, if any."""
        expected = self.codes.index(language)
        verdicts: list[str | None] = []
        for ids in sentences:
            scores = self._log_shares[list(ids)].sum(axis=0)
            is_clear = scores.max() - scores[expected] > _CLEAR_MARGIN
            verdicts.append(self.codes[scores.argmax()] if is_clear else None)
        return verdicts

    def surprise(self, pieces: Sequence[int], language: str) -> float:
        """By how many nats a piece is rarer, on average, than in the language's own text."""
        log_shares = self._log_shares[:, self.codes.index(language)]
        usual = np.average(log_shares, weights=np.exp(log_shares))
        return float(usual - log_shares[list(pieces)].mean())


def public_verdicts(lines: Sequence[str], language: str) -> list[str | None] | None:
    """py3langid's language for each line, None where that is `language`. Or it does not know it."""
    if not (expected := _public_code(language)):
        return None
    verdicts = (_public_identifier().classify(line)[0] for line in lines)
    return [None if verdict == expected else verdict for verdict in verdicts]


def public_rivals(lines: Sequence[str], language: str) -> list[str | None]:
    """For each line, the other language that py3langid is sure that it is in, if any."""
    if not (expected := _public_code(language)):
        return []
    rivals = []
    for line in lines:
        ranking = _public_identifier().rank(line)
        best, score = ranking[0]
        rivals.append(best if score - dict(ranking)[expected] > _PUBLIC_MARGIN else None)
    return rivals


def commonest(verdicts: Sequence[str | None]) -> tuple[str | None, float]:
    """The most frequent verdict other than None, and its share of all."""
    counts = collections.Counter(filter(None, verdicts))
    language, count = counts.most_common(1)[0] if counts else (None, 0)
    return language, count / max(len(verdicts), 1)


def _public_code(language: str) -> str | None:
    """py3langid knows neither a dialect nor a language in an unusual script."""
    tag = parse_code(language)
    if tag.rest or (
        tag.language != "zh" and tag.script not in ("", usual_variety(tag.language).script)
    ):
        return None
    return _public_codes().get(tag.language)


@functools.cache
def _public_codes() -> dict[str, str]:
    # It has some dialects beside their language, and the shortest code is the language's.
    codes = sorted(_public_identifier().nb_classes, key=len, reverse=True)
    return {"nb": "no"} | {parse_code(code).language: code for code in codes}


@functools.cache
def _public_identifier() -> Any:
    from py3langid import langid

    return langid.LanguageIdentifier.from_model_file(langid.MODEL_FILE)
