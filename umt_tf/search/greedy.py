"""Greedy search and sampling."""

import numpy as np
import tensorflow as tf

from umt_tf.search.loop import Choice, Limits, Model, Step, search
from umt_tf.search.top_k import top_k
from umt_tf.text.special import EOS, PAD


def greedy_search(
    model: Model, limits: Limits, temperature: float = 0.0, draws: tf.Tensor | None = None
) -> tf.Tensor:
    """Returns ids [sentences, limits.most].

    With a `temperature` it samples. `draws` [sentences, limits.most] are uniform from 0 to 1.
    """

    def choose(step: Step, output: tf.Tensor) -> Choice:
        cells = tf.stack([step.sentence, tf.zeros_like(step.sentence) + step.position], axis=1)
        if temperature:
            pieces = _sample(step.logits, temperature, tf.gather_nd(draws, cells))
        else:
            pieces = top_k(step.logits, 1)[1]
        pieces = tf.where(step.must_end[:, None], np.int64(EOS), pieces)
        pieces = tf.where(step.has_ended, np.int64(PAD), pieces)
        return Choice(pieces, None, tf.tensor_scatter_nd_update(output, cells, pieces[:, 0]))

    return search(model, limits, 1, choose, tf.zeros([tf.size(limits.each), limits.most], tf.int64))


def _sample(logits: tf.Tensor, temperature: float, draws: tf.Tensor) -> tf.Tensor:
    cumulative = tf.cumsum(tf.nn.softmax(tf.cast(logits, tf.float32) / temperature), axis=1)
    marks = tf.clip_by_value(draws, 1e-6, 1 - 1e-6)[:, None] * cumulative[:, -1:]
    return tf.ensure_shape(tf.searchsorted(cumulative, marks, out_type=tf.int64), [None, 1])
