"""Where a batch's tokens lie, so that only attention ever sees padding.

Everything else in the model works on a flat list of real tokens. Attention needs a grid of
[sentence, head, position]; one gather moves tokens there and splits the heads as well.

For example, with tokens rounded up to 8 and rows to 4, two sentences lie like this:

    padded rows    a b c .    flat list    a b c d e * * *      grid    a b c .
                   d e . .                                              d e . .

The tokens marked * are fillers, and the cells marked . are padding. On the way to the grid, every
padding cell reads the last filler. On the way back, every filler reads the first row's last cell.

Indices are int64 and sizes int32, because TensorFlow keeps int32 on the host even beside a GPU.
"""

from collections.abc import Callable
from typing import NamedTuple, Self

import tensorflow as tf

from umt_tf.model.shapes import TIGHT


class Rows(NamedTuple):
    """Padded sentences. With their sizes known, nothing has to wait for a count of their tokens."""

    ids: tf.Tensor  # [sentences, length], with padding in the last column
    tokens: tf.Tensor  # the size of their flat list, which must leave room for a filler

    @classmethod
    def of(cls, ids: tf.Tensor) -> Self:
        """Takes the sizes from the data, which XLA cannot compile."""
        ids = tf.cast(ids, tf.int64)
        length, tokens = _measure(lengths_of(ids))
        return cls(resized(ids, tf.shape(ids)[0], length), tokens)


class Packing:
    """Maps between padded rows [sentences, length] and a flat list of `tokens` tokens.

    Fillers and the grid's padding map to each other, and neither reaches the loss, so each
    gather's gradient is the opposite gather.
    """

    def __init__(
        self, lengths: tf.Tensor, length: tf.Tensor, tokens: tf.Tensor, heads: int
    ) -> None:
        self.heads = heads
        self.column, place = indices(length), indices(tokens)
        self.is_real_cell = self.column < lengths[:, None]
        ends = tf.cumsum(lengths)
        starts = ends - lengths

        self.is_real_token = place < ends[-1]
        sentence = tf.searchsorted(ends, place, side="right", out_type=tf.int64)
        self.sentence = sentence * tf.cast(self.is_real_token, tf.int64)
        position = place - tf.gather(starts, self.sentence)
        self.position = tf.where(self.is_real_token, position, self.column[-1])

        head = indices(heads)
        token = tf.where(self.is_real_cell, starts[:, None] + self.column, place[-1])
        self._token_of_cell = token[:, None, :] * heads + head[:, None]
        self._length = tf.cast(length, tf.int64)
        row = self.sentence[:, None] * heads + head
        self._cell_of_token = row * self._length + self.position[:, None]

    @classmethod
    def of(cls, rows: Rows, heads: int) -> Self:
        return cls(lengths_of(rows.ids), tf.shape(rows.ids)[1], rows.tokens, heads)

    @classmethod
    def of_lengths(cls, lengths: tf.Tensor, heads: int) -> Self:
        """Takes the sizes from the data, as `Rows.of` does."""
        lengths = tf.cast(lengths, tf.int64)
        return cls(lengths, *_measure(lengths), heads)

    def add_fillers(self, real_tokens: tf.Tensor) -> tf.Tensor:
        return tf.pad(real_tokens, [[0, tf.size(self.position) - tf.shape(real_tokens)[0]], [0, 0]])

    def flatten(self, ids: tf.Tensor) -> tf.Tensor:
        """[sentences, length] -> [tokens]."""
        return tf.gather(tf.reshape(ids, [-1]), self.sentence * self._length + self.position)

    def unflatten(self, tokens: tf.Tensor) -> tf.Tensor:
        """[tokens, size] -> [sentences, length, size], with zeros for padding."""
        cells = tf.gather(tokens, self._token_of_cell[:, 0] // self.heads)
        return cells * tf.cast(self.is_real_cell, cells.dtype)[..., None]

    def to_grid(self, tokens: tf.Tensor) -> tf.Tensor:
        """[tokens, width] -> [sentences, heads, length, depth]."""
        by_head = tf.reshape(tokens, [-1, self.heads, tokens.shape[-1] // self.heads])
        return _permute(by_head, self._token_of_cell, self._cell_of_token)

    def from_grid(self, grid: tf.Tensor) -> tf.Tensor:
        """[sentences, heads, length, depth] -> [tokens, width]."""
        by_head = _permute(grid, self._cell_of_token, self._token_of_cell)
        return tf.reshape(by_head, [-1, self.heads * grid.shape[-1]])


def indices(count: tf.Tensor | int) -> tf.Tensor:
    """0 to `count` - 1, on the device. A range of int64 would send `count` there and back."""
    return tf.cast(tf.range(count), tf.int64)


def lengths_of(ids: tf.Tensor) -> tf.Tensor:
    return tf.math.count_nonzero(ids, axis=-1)


def resized(ids: tf.Tensor, rows: tf.Tensor, length: tf.Tensor) -> tf.Tensor:
    """With empty rows added, and with padding added or taken away."""
    ids = ids[:, :length]
    return extended(extended(ids, 0, rows), 1, length)


def extended(values: tf.Tensor, axis: int, size: tf.Tensor) -> tf.Tensor:
    """With zeros up to `size`. tf.pad is slower on a CPU, and has no int64 on a GPU."""
    shape = tf.unstack(tf.shape(values))
    shape[axis] = size - shape[axis]
    return tf.concat([values, tf.zeros(shape, values.dtype)], axis)


def _measure(lengths: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """Both sizes come back from the device together."""
    sizes = tf.cast(tf.stack([tf.reduce_max(lengths), tf.reduce_sum(lengths)]), tf.int32)
    return TIGHT.length(sizes[0]), TIGHT.tokens(sizes[1])


def _permute(values: tf.Tensor, order: tf.Tensor, inverse: tf.Tensor) -> tf.Tensor:
    depth = values.shape[-1]

    def take(vectors: tf.Tensor, places: tf.Tensor) -> tf.Tensor:
        return tf.gather(tf.reshape(vectors, [-1, depth]), places)

    @tf.custom_gradient
    def permute(vectors: tf.Tensor) -> tuple[tf.Tensor, Callable[[tf.Tensor], tf.Tensor]]:
        return take(vectors, order), lambda upstream: take(upstream, inverse)

    return permute(values)
