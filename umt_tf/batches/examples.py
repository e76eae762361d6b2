"""What the model reads and writes for a batch of sentences."""

from typing import NamedTuple

import tensorflow as tf

from umt_tf.text.special import BOS, PAD


class Example(NamedTuple):
    """Rows of ids. The decoder reads `previous` from position `start` on, and writes `target`."""

    source: tf.Tensor
    previous: tf.Tensor
    target: tf.Tensor
    start: tf.Tensor


def translation_example(source: tf.Tensor, target: tf.Tensor) -> Example:
    return Example(source, shift_right(target), target, tf.zeros_like(target[:, 0]))


def shift_right(target: tf.Tensor) -> tf.Tensor:
    """The piece before each piece of `target`."""
    previous = tf.pad(target[:, :-1], [[0, 0], [1, 0]], constant_values=BOS)
    return tf.where(tf.equal(target, PAD), target, previous)
