"""A phase's updates as a table, so that any step can be looked up without replaying others."""

import collections
import itertools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from umt_tf.batches.updates import Corpus, Update

# An update, and the number of the batch that it trains on among its corpus's batches.
Updates = Iterator[tuple[Update, int]]


class BatchCounter:
    """The algorithms' "Sample batch from D": a batch is known by its corpus and its number."""

    def __init__(self) -> None:
        self._counts: dict[Corpus, Iterator[int]] = collections.defaultdict(itertools.count)

    def sample(self, corpus: Corpus) -> int:
        return next(self._counts[corpus])


class Schedule(NamedTuple):
    updates: tuple[Update, ...]  # the distinct ones
    update_at: np.ndarray  # for each step, an index into `updates`
    batch_at: np.ndarray

    @classmethod
    def of(cls, algorithm: Updates, steps: int) -> Schedule:
        indices: dict[Update, int] = {}
        rows = ((indices.setdefault(update, len(indices)), batch) for update, batch in algorithm)
        table = np.fromiter(rows, np.dtype((np.int32, 2)), steps)
        return cls(tuple(indices), table[:, 0], table[:, 1])

    @property
    def steps(self) -> int:
        return len(self.update_at)

    def update(self, step: int) -> Update:
        return self.updates[self.update_at[step]]
