"""What varies from one forward pass to the next: precision, languages and dropout."""

from typing import NamedTuple

import keras
import tensorflow as tf

from umt_tf.model.naming import descendants


class LanguagePair(NamedTuple):
    """The indices of the language that is read and of the one that is written."""

    source: tf.Tensor
    target: tf.Tensor


class Layer(keras.layers.Layer):
    """A layer that makes its weights at once and leaves casting to the `ForwardPass`."""

    def __init__(self, name: str) -> None:
        super().__init__(name=name, autocast=False)
        self.built = True

    def matrices(self, language: tf.Tensor) -> list[tuple[keras.Variable, tf.Tensor]]:
        """The weights that it multiplies by, each with its value when writing `language`."""
        return []


class ForwardPass:
    """Hands layers their matrices, cast once and chosen for one output language.

    Reading them up front keeps the casts out of the decoding loop, and lets one model train in
    half precision and evaluate in float32. Vectors and the residual stream stay in float32.
    """

    def __init__(
        self,
        model: keras.layers.Layer,
        languages: LanguagePair,
        precision: str = "float32",
        dropout_rate: float = 0.0,
        seed: tf.Tensor | None = None,
    ) -> None:
        """A pass with a `seed`, which is one int64, is a training pass."""
        self.languages = languages
        self.dtype = tf.as_dtype(precision)
        self.is_training = seed is not None
        self._dropout_rate = dropout_rate
        self._key = None if seed is None else tf.bitcast(tf.reshape(seed, [1]), tf.uint64)
        self._draws = 0
        self._matrices = {
            id(variable): tf.cast(tf.convert_to_tensor(value), self.dtype)
            for layer in descendants(model)
            if isinstance(layer, Layer)
            for variable, value in layer.matrices(languages.target)
        }

    def matrix(self, variable: keras.Variable) -> tf.Tensor:
        return self._matrices[id(variable)]

    def dropout(self, x: tf.Tensor) -> tf.Tensor:
        if not (self.is_training and self._dropout_rate):
            return x
        keep = self._random_int16(x) >= round(self._dropout_rate * 2**16) - 2**15
        return x * (tf.cast(keep, x.dtype) * (1 / (1 - self._dropout_rate)))

    def noise(self, x: tf.Tensor, deviation: float) -> tf.Tensor:
        """In training, adds uniform noise of that standard deviation."""
        if not (self.is_training and deviation):
            return x
        return x + tf.cast(self._random_int16(x), x.dtype) * (deviation * 12**0.5 / 2**16)

    def _random_int16(self, like: tf.Tensor) -> tf.Tensor:
        """Stateless, so that a resumed run draws the same. Drawing bits is most of the cost."""
        self._draws += 1
        words = tf.raw_ops.StatelessRandomUniformFullIntV2(
            shape=[tf.size(like) // 2],
            key=self._key,
            counter=tf.constant([0, self._draws], tf.uint64),
            alg=tf.random.Algorithm.PHILOX.value,
            dtype=tf.uint32,
        )
        return tf.reshape(tf.bitcast(words, tf.int16), tf.shape(like))
