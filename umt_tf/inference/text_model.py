"""An engine, set to one direction and one search, that takes and gives text."""

import dataclasses
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from umt_tf.config.search import SearchConfig
from umt_tf.inference.engine import Direction, Engine, Hypothesis, Ids
from umt_tf.search.penalty import length_penalty
from umt_tf.text.special import FIRST_LEARNED


class Translation(NamedTuple):
    """One of a line's best translations."""

    text: str
    log_probability: float
    score: float  # the log-probability over the length penalty, which ranks the beam


class TextModel:
    def __init__(
        self,
        engine: Engine,
        direction: Direction,
        config: SearchConfig,
        encode: Callable[[str], Ids],
        decode: Callable[[Ids], str],
        max_length: int,
    ) -> None:
        self._engine, self._direction = engine, direction
        self._encode, self._decode = encode, decode
        self._encoded: dict[str, Ids] = {}
        self._readable: set[str] = set()
        # An engine traces a graph for each search, and this flag changes none.
        self._config = dataclasses.replace(config, whole_lines=False)
        self.whole_lines = config.whole_lines
        self.max_length = max_length

    def begin_chunk(self) -> None:
        """Forgets the last chunk's text, so that memory stays flat."""
        self._encoded.clear()

    def encode(self, text: str) -> Ids:
        if text not in self._encoded:
            self._encoded[text] = self._encode(text)
        return self._encoded[text]

    def fits(self, text: str) -> bool:
        """Whether the model was trained on sentences as long as this."""
        return len(self.encode(text)) <= self.max_length

    def unreadable(self, text: str) -> set[str]:
        """The letters of `text` that the model was never shown, in either case."""
        if self._readable.issuperset(text):
            return set()
        letters = filter(str.isalpha, set(text) - self._readable)
        unknown = {each for each in letters if all(map(self._needs_bytes, {each, each.lower()}))}
        self._readable |= set(text) - unknown
        # Letters that are unknown alone may compose a known one, as Korean jamo do.
        return unknown if unknown and self._needs_bytes(text) else set()

    def search(self, texts: Sequence[str], scored: bool = False) -> list[Iterator[Translation]]:
        """Each text's beam, best first. Unless `scored`, greedy search leaves the scores at 0."""
        distinct = list(dict.fromkeys(texts))
        sources = list(map(self.encode, distinct))
        beams = self._engine.search(sources, self._direction, self._config) if sources else []
        if scored and beams and beams[0][0].log_probability is None:
            outputs = [beam[0].ids for beam in beams]
            totals = self.score(sources, outputs)
            beams = [[Hypothesis(*pair)] for pair in zip(outputs, totals, strict=True)]
        beam_of = dict(zip(distinct, beams, strict=True))
        return [map(self._translation, beam_of[text]) for text in texts]

    def score(self, sources: Sequence[Ids], outputs: Sequence[Ids]) -> list[float]:
        return self._engine.score(sources, outputs, self._direction)

    def _needs_bytes(self, text: str) -> bool:
        return min(self.encode(text), default=FIRST_LEARNED) < FIRST_LEARNED

    def _translation(self, found: Hypothesis) -> Translation:
        total = found.log_probability or 0.0
        penalty = length_penalty(len(found.ids) + 1, self._config.length_penalty)
        return Translation(self._decode(found.ids), total, total / penalty)
