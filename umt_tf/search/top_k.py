"""The best few of many scores."""

import tensorflow as tf

BLOCK = 64  # scores come in whole blocks of this many


def top_k(scores: tf.Tensor, k: int) -> tuple[tf.Tensor, tf.Tensor]:
    """The `k` best of each row, as float32 values and int64 indices.

    A plain top-k visits scores one by one and costs as much as computing them. The best lie in
    the `k` blocks with the highest maxima, and maxima are vectorised.
    """
    block_count = scores.shape[1] // BLOCK
    blocks = tf.reshape(tf.cast(scores, tf.float32), [-1, block_count, BLOCK])
    _, best_blocks = plain_top_k(tf.reduce_max(blocks, axis=2), min(k, block_count))
    finalists = tf.gather(blocks, best_blocks, batch_dims=1)
    values, places = plain_top_k(tf.reshape(finalists, [-1, best_blocks.shape[1] * BLOCK]), k)
    return values, tf.gather(best_blocks, places // BLOCK, batch_dims=1) * BLOCK + places % BLOCK


def plain_top_k(scores: tf.Tensor, k: int) -> tuple[tf.Tensor, tf.Tensor]:
    values, places = tf.math.top_k(tf.cast(scores, tf.float32), k)
    return values, tf.cast(places, tf.int64)
