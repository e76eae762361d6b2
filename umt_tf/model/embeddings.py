"""Piece, position and language embeddings."""

import tensorflow as tf

from umt_tf.model.forward import ForwardPass
from umt_tf.model.layers import Layer
from umt_tf.model.positions import position_table


class Embeddings(Layer):
    """One table of pieces serves the encoder, the decoder and the output."""

    def __init__(self, name: str, vocab_size: int, languages: int, width: int) -> None:
        super().__init__(name)
        self.scale = width**0.5
        self.pieces = self.add_weight((vocab_size, width), "zeros", name="pieces")
        self.languages = self.add_weight((languages, width), "zeros", name="languages")
        self.positions = position_table(width)

    def call(
        self, ids: tf.Tensor, positions: tf.Tensor, *, in_decoder: bool, forward: ForwardPass
    ) -> tf.Tensor:
        # From the float32 table: a frequent piece's gradient is a long sum.
        x = tf.gather(self.pieces.value, ids)
        if in_decoder:
            x += tf.gather(self.languages.value, forward.language)
        return forward.dropout(x * self.scale + tf.gather(self.positions, positions))
