"""A sample of a language's text, as numbered tokens."""

import array
import collections
import functools
import itertools
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from umt_tf.text.words import TOKEN

BOUNDARY = -1  # stands before and after each line


@dataclass(frozen=True)
class Sample:
    tokens: list[str]  # in lower case, commonest first
    stream: np.ndarray  # the text, as places in `tokens`
    spellings: Mapping[str, str]  # how each token is mostly written inside a sentence

    @classmethod
    def of(cls, lines: Iterable[str]) -> Self:
        numbers: dict[str, int] = collections.defaultdict(itertools.count().__next__)
        numbered = array.array("i", [BOUNDARY])
        for line in lines:
            numbered.extend(map(numbers.__getitem__, TOKEN.findall(line)))
            numbered.append(BOUNDARY)
        written, stream = list(numbers), np.asarray(numbered)
        inside = stream[1:][(stream[1:] != BOUNDARY) & (stream[:-1] != BOUNDARY)]
        places, counts = np.unique(inside, return_counts=True)
        rarest_first = (written[place] for place in places[np.argsort(counts, kind="stable")])
        spellings = {token.lower(): token for token in rarest_first}
        return cls(written, stream, spellings).replaced([[token.lower()] for token in written])

    @functools.cached_property
    def counts(self) -> np.ndarray:
        return np.bincount(self.stream[self.stream != BOUNDARY], minlength=len(self.tokens))

    def replaced(self, replacements: Sequence[Sequence[str]]) -> Self:
        """The text with each of `tokens` replaced by one or more others."""
        numbers: dict[str, int] = collections.defaultdict(itertools.count().__next__)
        # The last row is the boundary's, and the rows are filled out with `nothing`.
        rows = [[numbers[token] for token in tokens] for tokens in replacements] + [[BOUNDARY]]
        nothing = BOUNDARY - 1
        table = np.array([*itertools.zip_longest(*rows, fillvalue=nothing)], np.int32).T
        stream = table[self.stream].ravel()
        stream = stream[stream != nothing]

        tokens = list(numbers)
        order = np.argsort(-np.bincount(stream[stream != BOUNDARY]), kind="stable")
        places = np.append(np.argsort(order), BOUNDARY).astype(np.int32)
        return type(self)([tokens[number] for number in order], places[stream], self.spellings)
