"""Label-smoothed cross-entropy, fused with the output projection and its gradient."""

from collections.abc import Callable

import tensorflow as tf

from umt_tf.model.layers import softmax
from umt_tf.text.special import PAD


def summed_cross_entropy(
    hidden: tf.Tensor, table: tf.Tensor, cast_table: tf.Tensor, labels: tf.Tensor, smoothing: float
) -> tf.Tensor:
    """The loss of predicting `labels` from `hidden @ table.T`, summed over labels but PAD.

    The softmax is the only pass over [tokens, vocabulary]. The smoothed label never takes that
    shape: all that loss and gradient need of it is its embedding, a mix of the label's row and
    the table's mean. `cast_table` is the float32 `table` in the precision of `hidden`.
    """
    is_real = tf.cast(tf.not_equal(labels, PAD), tf.float32)[:, None]

    @tf.custom_gradient
    def loss(
        hidden: tf.Tensor, table: tf.Tensor
    ) -> tuple[tf.Tensor, Callable[[tf.Tensor], tuple[tf.Tensor, tf.Tensor]]]:
        logits = tf.matmul(hidden, cast_table, transpose_b=True)
        probabilities = softmax(logits)
        wide_hidden = tf.cast(hidden, tf.float32)
        wanted = (1 - smoothing) * tf.gather(table, labels) + smoothing * tf.reduce_mean(table, 0)
        wanted_logit = tf.reduce_sum(wide_hidden * wanted, axis=1, keepdims=True)

        def gradient(upstream: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
            weight = upstream * is_real
            expected = tf.cast(tf.matmul(probabilities, cast_table), tf.float32)
            weighted = weight * wide_hidden
            pushed = tf.matmul(probabilities, tf.cast(weighted, hidden.dtype), transpose_a=True)
            spread = smoothing / table.shape[0] * tf.reduce_sum(weighted, axis=0)
            table_gradient = tf.tensor_scatter_nd_sub(
                tf.cast(pushed, tf.float32) - spread, labels[:, None], (1 - smoothing) * weighted
            )
            return tf.cast(weight * (expected - wanted), hidden.dtype), table_gradient

        losses = _log_normalizer(logits, probabilities, labels) - wanted_logit
        return tf.reduce_sum(losses * is_real), gradient

    return loss(hidden, table)


def _log_normalizer(logits: tf.Tensor, probabilities: tf.Tensor, labels: tf.Tensor) -> tf.Tensor:
    """log(sum(exp(logits))), read off the softmax: any logit less its log-probability."""

    def pick(values: tf.Tensor) -> tf.Tensor:
        if values.dtype == tf.float16:  # the label's probability may underflow; the best cannot
            return tf.cast(tf.reduce_max(values, axis=1, keepdims=True), tf.float32)
        return tf.cast(tf.gather(values, labels[:, None], batch_dims=1), tf.float32)

    return pick(logits) - tf.math.log(tf.maximum(pick(probabilities), 1e-37))
