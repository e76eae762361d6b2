"""Multi-head attention, for whole sentences and for one decoding step."""

from dataclasses import dataclass
from typing import NamedTuple

import tensorflow as tf

from umt_tf.config.model import ModelConfig
from umt_tf.model.forward import ForwardPass
from umt_tf.model.layers import FusedProjection, Projection, Sublayer, softmax
from umt_tf.model.packing import Packing

MASKED = -3e4  # finite in float16


class KeysAndValues(NamedTuple):
    """Each is [sentences, heads, length, depth]."""

    keys: tf.Tensor
    values: tf.Tensor


class StepPacking:
    """Stands in for a `Packing` when decoding: a grid row holds one token of each hypothesis."""

    def __init__(self, heads: int, position: tf.Tensor, is_visible: tf.Tensor) -> None:
        self.heads, self.beam = heads, is_visible.shape[1]
        sentences, _, cells = tf.unstack(tf.shape(is_visible))
        places = tf.range(sentences * heads) * (cells // self.beam) + position
        self._places = tf.cast(places, tf.int64)[:, None]

    def to_grid(self, tokens: tf.Tensor) -> tf.Tensor:
        depth = tokens.shape[-1] // self.heads
        if self.beam == 1:
            return tf.reshape(tokens, [-1, self.heads, 1, depth])
        return tf.transpose(tf.reshape(tokens, [-1, self.beam, self.heads, depth]), [0, 2, 1, 3])

    def from_grid(self, grid: tf.Tensor) -> tf.Tensor:
        if self.beam > 1:
            grid = tf.transpose(grid, [0, 2, 1, 3])
        return tf.reshape(grid, [-1, self.heads * grid.shape[-1]])

    def write(self, past: tf.Tensor, grid: tf.Tensor) -> tf.Tensor:
        """Puts `grid` at this position of `past`. A position has `beam` cells."""
        shape, size = tf.shape(past), self.beam * past.shape[-1]

        def as_rows(cells: tf.Tensor) -> tf.Tensor:
            if cells.dtype == tf.float32 or size % 2:
                return tf.reshape(cells, [-1, size])
            # A GPU cannot scatter half-precision numbers, so they travel in pairs.
            return tf.bitcast(tf.reshape(cells, [-1, size // 2, 2]), tf.float32)

        written = tf.tensor_scatter_nd_update(as_rows(past), self._places, as_rows(grid))
        return tf.ensure_shape(tf.reshape(tf.bitcast(written, past.dtype), shape), past.shape)


@dataclass(frozen=True)
class View:
    """How the queries of one attention lie, and the bias that hides keys from them."""

    packing: Packing | StepPacking
    bias: tf.Tensor


def bias_of(is_visible: tf.Tensor, dtype: tf.DType) -> tf.Tensor:
    return tf.cast(tf.where(is_visible, 0.0, MASKED), dtype)


def padding_bias(packing: Packing, dtype: tf.DType) -> tf.Tensor:
    return bias_of(packing.is_real_cell, dtype)[:, None, None, :]


def causal_bias(packing: Packing, dtype: tf.DType) -> tf.Tensor:
    """Also hides padding, which lies after every real token."""
    return bias_of(packing.column[:, None] >= packing.column, dtype)


def attend(queries: tf.Tensor, memory: KeysAndValues, view: View) -> tf.Tensor:
    """From a flat list of queries to one of results."""
    scale = (queries.shape[-1] // view.packing.heads) ** -0.5
    scores = tf.matmul(view.packing.to_grid(queries * scale), memory.keys, transpose_b=True)
    return view.packing.from_grid(tf.matmul(softmax(scores + view.bias), memory.values))


class SelfAttention(Sublayer):
    """With `languages`, each output language has its own output projection."""

    def __init__(self, config: ModelConfig, languages: int | None = None) -> None:
        super().__init__("self_attention", config)
        self.query_key_value = FusedProjection("query_key_value", config.width)
        self.out = Projection("out", config.width, config.width, languages)

    def call(
        self, x: tf.Tensor, *, view: View, forward: ForwardPass, past: KeysAndValues | None = None
    ) -> tuple[tf.Tensor, KeysAndValues]:
        """Also returns what it attended to, which is the next step's `past`."""
        queries, *own = self.query_key_value(self.branch_off(x, forward), forward=forward)
        memory = KeysAndValues(*map(view.packing.to_grid, own))
        if past is not None:
            assert isinstance(view.packing, StepPacking)
            memory = KeysAndValues(*map(view.packing.write, past, memory, strict=True))
        attended = self.out(attend(queries, memory, view), forward=forward)
        return self.rejoin(x, attended, forward), memory


class CrossAttention(Sublayer):
    def __init__(self, config: ModelConfig, languages: int | None) -> None:
        super().__init__("cross_attention", config)
        self.query = Projection("query", config.width, config.width)
        self.key_value = FusedProjection("key_value", config.width)
        self.out = Projection("out", config.width, config.width, languages)

    def remember(self, source: tf.Tensor, packing: Packing, forward: ForwardPass) -> KeysAndValues:
        return KeysAndValues(*map(packing.to_grid, self.key_value(source, forward=forward)))

    def call(
        self, x: tf.Tensor, *, view: View, memory: KeysAndValues, forward: ForwardPass
    ) -> tf.Tensor:
        queries = self.query(self.branch_off(x, forward), forward=forward)
        return self.rejoin(x, self.out(attend(queries, memory, view), forward=forward), forward)
