"""Gives the pretrained layers' states for a batch: from the cache, or computed in the graph."""

import functools
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf

from umt_tf.pretrained.cache import StateCache, key_of
from umt_tf.pretrained.reader import Reader
from umt_tf.pretrained.xlm_roberta import XlmRoberta
from umt_tf.system import runtime
from umt_tf.text.special import PAD

_BATCH_TOKENS = 4096
_BYTES_IN_MEMORY = 2**30


class States:
    """The states of one precision. Without a `cache`, all are computed in the graph."""

    def __init__(self, layers: XlmRoberta, reader: Reader, precision: str, is_cached: bool) -> None:
        self._layers, self._reader, self._precision = layers, reader, precision
        self._width = layers.architecture.hidden_size
        # NumPy has no bfloat16, and float16 holds these values to more digits.
        self._stored_type = np.dtype(np.float32 if precision == "float32" else np.float16)
        self.cache = StateCache(_BYTES_IN_MEMORY) if is_cached else None

    def keep_on_disk(self, folder: Path, budget_bytes: float) -> None:
        if self.cache:
            self.cache = StateCache(budget_bytes, folder / self._precision)

    def in_graph(self, source: tf.Tensor, language: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """The states [tokens, width] of padded rows of the run's ids, and each row's length."""
        types = [tf.as_dtype(self._stored_type), tf.int32, tf.int32, tf.float32, tf.int32]
        shapes = [[None, self._width], [None], [None], [None, self._width], [None]]
        arrays = tf.numpy_function(self._look_up, [source, language], types, stateful=False)
        cached, lengths, gaps, *missing = map(tf.ensure_shape, arrays, shapes, strict=True)

        def compute() -> tf.Tensor:
            return self._layers(*missing, precision=self._precision)

        if self.cache is None:
            return compute(), lengths
        cached = tf.cast(cached, tf.float32)
        states = tf.cond(
            tf.size(gaps) > 0,
            lambda: tf.tensor_scatter_nd_update(cached, gaps[:, None], compute()),
            lambda: cached,
        )
        return states, lengths

    def store(self, sentences: Sequence[Sequence[int]], language: int) -> bool:
        """Computes into the cache what it lacks. Returns False if there is no room for that."""
        if self.cache is None:
            return False
        read = {key_of(ids): ids for ids in (self._reader.read(x, language) for x in sentences)}
        keys = sorted(
            (key for key in read if self.cache.get(key) is None), key=lambda k: len(read[k])
        )
        lengths = [len(read[key]) for key in keys]
        if not self.cache.make_room(sum(lengths) * self._width * self._stored_type.itemsize):
            return False
        if keys:
            self.cache.add(keys, lengths, self.compute([read[key] for key in keys]))
        return True

    def compute(self, read: Sequence[Sequence[int]]) -> np.ndarray:
        """The states of sentences in the encoder's own pieces. Sorted ones waste the least work."""
        graph, lanes = self._graph, runtime.lanes(1)

        def run(batch: Sequence[Sequence[int]]) -> np.ndarray:
            return graph(*map(tf.constant, self._layers.inputs(batch))).numpy()

        tokens = min(_BATCH_TOKENS, sum(map(len, read)) / lanes)
        with ThreadPoolExecutor(lanes) as pool:
            return np.concatenate(list(pool.map(run, _batches(read, tokens))))

    @functools.cached_property
    def _graph(self) -> Any:
        def compute(vectors: tf.Tensor, lengths: tf.Tensor) -> tf.Tensor:
            states = self._layers(vectors, lengths, precision=self._precision)
            return tf.cast(states, self._stored_type)

        specs = tf.TensorSpec([None, self._width]), tf.TensorSpec([None], tf.int32)
        return tf.function(compute, autograph=False).get_concrete_function(*specs)

    def _look_up(self, source: np.ndarray, language: np.ndarray) -> tuple[np.ndarray, ...]:
        """The cached states, all lengths, the places left empty, and the inputs to fill them."""
        read = [self._reader.read(row[row != PAD].tolist(), int(language)) for row in source]
        found = [self.cache.get(key_of(ids)) if self.cache else None for ids in read]
        lengths = np.array([len(ids) for ids in read], np.int32)
        cached = np.zeros((lengths.sum() if self.cache else 0, self._width), self._stored_type)
        for states, end in zip(found, np.cumsum(lengths).tolist(), strict=True):
            if states is not None:
                cached[end - len(states) : end] = states
        is_missing = [states is None for states in found]
        gaps = np.flatnonzero(np.repeat(is_missing, lengths)).astype(np.int32)
        missing = [ids for ids, lacks in zip(read, is_missing, strict=True) if lacks]
        return cached, lengths, gaps, *self._layers.inputs(missing)


def _batches(read: Sequence[Sequence[int]], tokens: float) -> Iterator[Sequence[Sequence[int]]]:
    start = size = 0
    for end, ids in enumerate(read, 1):
        size += len(ids)
        if size >= tokens or end == len(read):
            yield read[start:end]
            start, size = end, 0
