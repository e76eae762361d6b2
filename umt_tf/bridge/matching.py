"""Scores pairs of words by CSLS (Conneau et al., 2018), a block of rows at a time."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from rapidfuzz import fuzz, process

from umt_tf.text.words import is_ending

ANCHOR_WORDS = 3000  # the commonest words, whose vectors are good enough to align by
_NEIGHBOURS = 10  # CSLS's
# Sorting every row would take most of the time. So words are dealt into groups, and the best of
# the groups' maxima stand for the nearest neighbours.
_GROUPS = 60
_BLOCK_ROWS = 4 * _GROUPS
# Spelling counts for more the rarer a word is: common words have good vectors, and are irregular.
_SPELLING_WEIGHT = 0.1  # for each unit of log rank
_SHORT_WORD = 2  # letters. So short a word is nearly like many others by chance.
_RANK_WEIGHT = 0.1
_SURE_SCORE = 0.4


def log_ranks(words: int) -> np.ndarray:
    return np.log(np.arange(words, dtype=np.float32) + 10)


class Similarity:
    """The vectors' cosine, plus likeness of spelling, minus the gap in frequency rank."""

    def __init__(self, sources: Sequence[str], targets: Sequence[str]) -> None:
        # An ending is too short for its spelling to tell anything.
        self._sources, self._targets = (
            ["" if is_ending(token) else unicodedata.normalize("NFD", token) for token in side]
            for side in (sources, targets)
        )
        self._ranks = log_ranks(max(len(sources), len(targets)))
        # All but the cosine, kept because every round needs it. Other evidence can be added to it.
        self.of_anchors = self._without_cosine(
            slice(0, min(len(sources), ANCHOR_WORDS)), slice(0, min(len(targets), ANCHOR_WORDS))
        )

    def block(self, x: np.ndarray, y: np.ndarray, rows: slice) -> np.ndarray:
        """Between those rows of `x` and all of `y`."""
        block = x[rows] @ y.T
        kept = self.of_anchors[rows, : len(y)]
        height, width = kept.shape
        block[:height, :width] += kept
        if height and width < len(y):
            upper = slice(rows.start, rows.start + height)
            block[:height, width:] += self._without_cosine(upper, slice(width, len(y)))
        if height < len(block):
            lower = slice(rows.start + height, rows.start + len(block))
            block[height:] += self._without_cosine(lower, slice(0, len(y)))
        return block

    def _without_cosine(self, rows: slice, columns: slice) -> np.ndarray:
        percent = process.cdist(
            self._sources[rows], self._targets[columns], scorer=fuzz.ratio, dtype=np.uint8
        )
        short = [len(token) <= _SHORT_WORD for token in self._sources[rows]]
        percent[short] *= percent[short] == 100
        spelling = np.square(percent, dtype=np.float32)  # any two words share some letters
        ranks = self._ranks[rows, None]
        spelling *= _SPELLING_WEIGHT * (ranks - 1) / 100**2
        gaps = _RANK_WEIGHT * ranks - _RANK_WEIGHT * self._ranks[columns]
        spelling -= np.abs(gaps, out=gaps)
        return spelling


@dataclass(frozen=True)
class Matches:
    best: np.ndarray  # each source's best target
    scores: np.ndarray  # and the pair's CSLS
    owners: np.ndarray  # each target's best source, or -1 if it is near none
    source_hubness: np.ndarray  # a word's mean similarity to its nearest neighbours
    target_hubness: np.ndarray

    @property
    def mutual(self) -> np.ndarray:
        """Whether each source is its best target's best source."""
        return self.owners[self.best] == np.arange(len(self.best))

    @property
    def sure(self) -> np.ndarray:
        return self.mutual & (self.scores >= _SURE_SCORE)


def match(similarity: Similarity, x: np.ndarray, y: np.ndarray) -> Matches:
    """One pass over all pairs, which keeps only each source's nearest neighbours."""
    row_tops, shortlist = [], []
    column_maxima = np.full((_GROUPS, len(y)), -np.inf, np.float32)
    for start in range(0, len(x), _BLOCK_ROWS):
        block = similarity.block(x, y, slice(start, start + _BLOCK_ROWS))
        for group in np.split(block, range(_GROUPS, len(block), _GROUPS)):
            np.maximum(column_maxima[: len(group)], group, out=column_maxima[: len(group)])
        row_tops.append(_largest(_group_maxima(block)))
        near = np.flatnonzero(block >= row_tops[-1].min(axis=1, keepdims=True))
        shortlist.append((start + near // len(y), near % len(y), block.ravel()[near]))

    rows, columns, values = map(np.concatenate, zip(*shortlist, strict=True))
    source_hubness = np.concatenate(row_tops).mean(axis=1)
    target_hubness = _largest(column_maxima.T).mean(axis=1)
    csls = 2 * values - source_hubness[rows] - target_hubness[columns]
    of_source, of_target = _best_of_each(rows, csls), _best_of_each(columns, csls)
    owners = np.full(len(y), -1)
    owners[columns[of_target]] = rows[of_target]
    return Matches(columns[of_source], csls[of_source], owners, source_hubness, target_hubness)


def _group_maxima(block: np.ndarray) -> np.ndarray:
    """[rows, groups]. The few rarest columns that do not fill a round of dealing are left out."""
    groups = min(_GROUPS, block.shape[1])
    dealt = block.shape[1] // groups * groups
    return block[:, :dealt].reshape(len(block), -1, groups).max(axis=1)


def _largest(rows: np.ndarray) -> np.ndarray:
    return np.sort(rows, axis=1)[:, -_NEIGHBOURS:]


def _best_of_each(keys: np.ndarray, values: np.ndarray) -> np.ndarray:
    """For each distinct key in order, the place of its greatest value."""
    order = np.argsort(-values, kind="stable")
    return order[np.unique(keys[order], return_index=True)[1]]
