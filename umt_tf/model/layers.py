"""Projections, layer normalisation and the feed-forward network. None has a bias."""

from collections.abc import Callable

import keras
import tensorflow as tf

from umt_tf.config import NORM_EPSILON
from umt_tf.model.forward import ForwardPass


class Layer(keras.layers.Layer):
    """A layer that makes its weights at once and leaves casting to the `ForwardPass`."""

    def __init__(self, name: str) -> None:
        super().__init__(name=name, autocast=False)
        self.built = True


class Projection(Layer):
    """A matrix, or with `languages` one matrix for each output language."""

    def __init__(self, name: str, inputs: int, outputs: int, languages: int | None = None) -> None:
        super().__init__(name)
        shape = (inputs, outputs) if languages is None else (languages, inputs, outputs)
        self.kernel = self.add_weight(shape, "zeros", name="kernel")

    def call(self, x: tf.Tensor, *, forward: ForwardPass) -> tf.Tensor:
        return tf.matmul(x, forward.matrix(self.kernel))


class LayerNorm(Layer):
    """Normalises in float32 and returns the pass's precision."""

    def __init__(self, name: str, width: int) -> None:
        super().__init__(name)
        self.gain = self.add_weight((width,), "ones", name="gain")

    def call(self, x: tf.Tensor, *, forward: ForwardPass) -> tf.Tensor:
        return tf.cast(_standardize(x) * self.gain.value, forward.dtype)


class FeedForward(Layer):
    def __init__(self, name: str, width: int, hidden: int) -> None:
        super().__init__(name)
        self.norm = LayerNorm("norm", width)
        self.expand = Projection("expand", width, hidden)
        self.contract = Projection("contract", hidden, width)

    def call(self, x: tf.Tensor, *, forward: ForwardPass) -> tf.Tensor:
        hidden = tf.nn.relu(self.expand(self.norm(x, forward=forward), forward=forward))
        return add_residual(x, self.contract(hidden, forward=forward), forward)


def add_residual(x: tf.Tensor, branch: tf.Tensor, forward: ForwardPass) -> tf.Tensor:
    return x + forward.dropout(tf.cast(branch, tf.float32))


def softmax(logits: tf.Tensor) -> tf.Tensor:
    """Keeps the type. Float16 is widened inside, because its sums lose the small terms."""
    if logits.dtype == tf.float16:
        return tf.cast(tf.nn.softmax(tf.cast(logits, tf.float32)), tf.float16)
    return tf.nn.softmax(logits)


@tf.custom_gradient
def _standardize(x: tf.Tensor) -> tuple[tf.Tensor, Callable[[tf.Tensor], tf.Tensor]]:
    """Zero mean and unit variance. The closed-form gradient takes a third of the passes."""

    def mean(values: tf.Tensor) -> tf.Tensor:
        return tf.reduce_mean(values, axis=-1, keepdims=True)

    centred = x - mean(x)
    scale = tf.math.rsqrt(mean(tf.square(centred)) + NORM_EPSILON)
    y = centred * scale
    return y, lambda upstream: (upstream - mean(upstream) - y * mean(upstream * y)) * scale
