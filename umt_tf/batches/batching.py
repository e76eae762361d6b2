"""Which rows of a corpus make up its n-th batch."""

import math
from dataclasses import dataclass

import numpy as np

from umt_tf.corpus.shuffling import shuffled_rows
from umt_tf.corpus.store import Store

_POOL = 8  # buckets are cut from this many times the text that they need
_FILLED = 0.9  # about this much of a bucket is not padding


@dataclass(frozen=True)
class ExampleBatches:
    """Stages 1 and 2: a fixed number of examples, without replacement within an epoch."""

    size: int

    def __str__(self) -> str:
        return f"{self.size} examples"

    def examples(self, mean_length: float) -> float:
        """How many a batch has, in a corpus of that `mean_length`."""
        return self.size

    def rows(self, store: Store, number: int, seed: list[int]) -> np.ndarray:
        return shuffled_rows(number * self.size, self.size, len(store), seed)


@dataclass(frozen=True)
class TokenBatches:
    """Ours: as many of a corpus's examples as have `tokens` on each side, on average."""

    tokens: int

    def __str__(self) -> str:
        return f"{self.tokens} tokens"

    def examples(self, mean_length: float) -> float:
        return max(1, round(self.tokens / mean_length))

    def rows(self, store: Store, number: int, seed: list[int]) -> np.ndarray:
        return ExampleBatches(int(self.examples(mean_length(store)))).rows(store, number, seed)


@dataclass(frozen=True)
class BucketBatches:
    """Stage 3: `buckets` groups of similar length, each of at most `tokens` with its padding."""

    tokens: int
    buckets: int

    def __str__(self) -> str:
        return f"{self.buckets} x {self.tokens} tokens"

    def examples(self, mean_length: float) -> float:
        return self.buckets * max(1, _FILLED * self.tokens / mean_length)

    def rows(self, store: Store, number: int, seed: list[int]) -> np.ndarray:
        random = np.random.default_rng([*seed, number])
        buckets = self.cut(store, number, seed)
        chosen = random.choice(len(buckets), min(self.buckets, len(buckets)), replace=False)
        return np.concatenate([buckets[index] for index in chosen])

    def cut(self, store: Store, number: int, seed: list[int]) -> list[np.ndarray]:
        """Sorts a fresh pool of examples by length and cuts all of it into buckets."""
        sides = range(len(store.languages))
        size = math.ceil(_POOL * self.buckets * self.tokens / mean_length(store))
        pool = shuffled_rows(number * size, size, len(store), seed)
        lengths = np.max([store.lengths(pool, side) for side in sides], axis=0) + 1
        order = np.argsort(-lengths, kind="stable")
        buckets, start = [], 0
        while start < size:
            end = start + max(1, self.tokens // lengths[order[start]])
            buckets.append(pool[order[start:end]])
            start = end
        return buckets


Batching = ExampleBatches | TokenBatches | BucketBatches


def batch_tokens(batching: Batching, mean_length: float) -> float:
    """On each side of a batch."""
    return batching.examples(mean_length) * mean_length


def mean_length(store: Store) -> float:
    """The tokens on one side of an example, with its EOS."""
    return store.pieces / (len(store) * len(store.languages)) + 1
