"""Projections, layer normalisation and the feed-forward network. None has a bias."""

from collections.abc import Callable

import keras
import tensorflow as tf

from umt_tf.config.model import NORM_EPSILON, ModelConfig
from umt_tf.model.forward import ForwardPass, Layer
from umt_tf.model.naming import FUSED


class Projection(Layer):
    """A matrix, or with `languages` one matrix for each output language."""

    def __init__(self, name: str, inputs: int, outputs: int, languages: int | None = None) -> None:
        super().__init__(name)
        self.is_per_language = languages is not None
        shape = (languages, inputs, outputs) if self.is_per_language else (inputs, outputs)
        self.kernel = self.add_weight(shape, _glorot_for_all_languages, name="kernel")

    def matrices(self, language: tf.Tensor) -> list[tuple[keras.Variable, tf.Tensor]]:
        value = self.kernel.value
        return [(self.kernel, tf.gather(value, language) if self.is_per_language else value)]

    def call(self, x: tf.Tensor, *, forward: ForwardPass) -> tf.Tensor:
        return tf.matmul(x, forward.matrix(self.kernel))


class FusedProjection(Layer):
    """The square matrices that `name` lists, side by side."""

    def __init__(self, name: str, width: int) -> None:
        super().__init__(name)
        self.parts = len(FUSED[name])
        self.kernel = self.add_weight((width, self.parts * width), _glorot_for_each, name="kernel")

    def matrices(self, language: tf.Tensor) -> list[tuple[keras.Variable, tf.Tensor]]:
        return [(self.kernel, self.kernel.value)]

    def call(self, x: tf.Tensor, *, forward: ForwardPass) -> list[tf.Tensor]:
        return tf.split(tf.matmul(x, forward.matrix(self.kernel)), self.parts, axis=1)


class LayerNorm(Layer):
    def __init__(self, name: str, width: int) -> None:
        super().__init__(name)
        self.gain = self.add_weight((width,), "ones", name="gain")

    def call(self, x: tf.Tensor) -> tf.Tensor:
        return standardize(x) * self.gain.value


class Sublayer(Layer):
    """A branch off the float32 residual stream, with a norm before it or after."""

    def __init__(self, name: str, config: ModelConfig) -> None:
        super().__init__(name)
        self.norm = LayerNorm("norm", config.width)
        self.norm_first = config.norm == "pre"

    def branch_off(self, x: tf.Tensor, forward: ForwardPass) -> tf.Tensor:
        return tf.cast(self.norm(x) if self.norm_first else x, forward.dtype)

    def rejoin(self, x: tf.Tensor, branch: tf.Tensor, forward: ForwardPass) -> tf.Tensor:
        x += forward.dropout(tf.cast(branch, tf.float32))
        return x if self.norm_first else self.norm(x)


class FeedForward(Sublayer):
    def __init__(self, name: str, config: ModelConfig) -> None:
        super().__init__(name, config)
        self.expand = Projection("expand", config.width, config.feed_forward)
        self.contract = Projection("contract", config.feed_forward, config.width)

    def call(self, x: tf.Tensor, *, forward: ForwardPass) -> tf.Tensor:
        hidden = tf.nn.relu(self.expand(self.branch_off(x, forward), forward=forward))
        return self.rejoin(x, self.contract(hidden, forward=forward), forward)


def _glorot_for_all_languages(shape: tuple[int, ...], dtype: str) -> tf.Tensor:
    """All languages start from one output projection, and part ways as they learn."""
    return tf.broadcast_to(keras.initializers.GlorotNormal()(shape[-2:], dtype), shape)


def _glorot_for_each(shape: tuple[int, int], dtype: str) -> tf.Tensor:
    width, total = shape
    squares = [_glorot_for_all_languages((width, width), dtype) for _ in range(total // width)]
    return tf.concat(squares, axis=1)


def softmax(logits: tf.Tensor) -> tf.Tensor:
    """Keeps the type. Float16 is widened inside, because its sums lose the small terms."""
    if logits.dtype == tf.float16:
        return tf.cast(tf.nn.softmax(tf.cast(logits, tf.float32)), tf.float16)
    return tf.nn.softmax(logits)


def standardize(x: tf.Tensor, epsilon: float = NORM_EPSILON) -> tf.Tensor:
    """Zero mean and unit variance. The closed-form gradient takes a third of the passes."""

    def mean(values: tf.Tensor) -> tf.Tensor:
        return tf.reduce_mean(values, axis=-1, keepdims=True)

    @tf.custom_gradient
    def standardized(x: tf.Tensor) -> tuple[tf.Tensor, Callable[[tf.Tensor], tf.Tensor]]:
        centred = x - mean(x)
        scale = tf.math.rsqrt(mean(tf.square(centred)) + epsilon)
        y = centred * scale
        return y, lambda upstream: (upstream - mean(upstream) - y * mean(upstream * y)) * scale

    return standardized(x)


def final_norm(name: str, config: ModelConfig) -> Layer:
    """With post-norm, a stack's last sublayer has just normalised."""
    return (
        LayerNorm(name, config.width) if config.norm == "pre" else keras.layers.Identity(name=name)
    )
