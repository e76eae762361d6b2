"""What varies from one forward pass to the next: precision, output language and dropout."""

from collections.abc import Iterable

import keras
import tensorflow as tf

MATRIX_RANK = 2


class ForwardPass:
    """Hands layers their matrices, cast once and chosen for one output language.

    Reading them up front keeps the casts out of the decoding loop, and lets one model train in
    half precision and evaluate in float32. Vectors and the residual stream stay in float32.
    """

    def __init__(
        self,
        variables: Iterable[keras.Variable],
        language: tf.Tensor,
        precision: str,
        dropout_rate: float = 0.0,
        seed: tf.Tensor | None = None,
    ) -> None:
        self.language = language
        self.dtype = tf.as_dtype(precision)
        self._dropout_rate = dropout_rate
        self._seed = seed
        self._dropouts = 0
        self._matrices = {}
        for variable in variables:
            if variable.ndim >= MATRIX_RANK:
                matrix = variable.value
                if variable.ndim > MATRIX_RANK:
                    matrix = tf.gather(matrix, language)
                self._matrices[id(variable)] = tf.cast(tf.convert_to_tensor(matrix), self.dtype)

    def matrix(self, variable: keras.Variable) -> tf.Tensor:
        return self._matrices[id(variable)]

    def dropout(self, x: tf.Tensor) -> tf.Tensor:
        """Stateless, so that a resumed run draws the same masks."""
        if not self._dropout_rate:
            return x
        self._dropouts += 1
        seed = tf.random.experimental.stateless_fold_in(self._seed, self._dropouts)
        # A mask needs far fewer than 32 random bits, and drawing them is most of its cost.
        words = tf.random.stateless_uniform([tf.size(x) // 2], seed, None, None, tf.uint32)
        draws = tf.reshape(tf.bitcast(words, tf.int16), tf.shape(x))
        keep = draws >= round(self._dropout_rate * 2**16) - 2**15
        return x * (tf.cast(keep, x.dtype) * (1 / (1 - self._dropout_rate)))
