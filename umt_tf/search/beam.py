"""Beam search with the length penalty of Wu et al. (2016)."""

from typing import NamedTuple

import numpy as np
import tensorflow as tf

from umt_tf.model.layers import softmax
from umt_tf.model.packing import indices, lengths_of
from umt_tf.search.loop import Choice, Limits, Model, Step, search
from umt_tf.search.penalty import length_penalty
from umt_tf.search.top_k import plain_top_k, top_k
from umt_tf.text.special import EOS, PAD

IMPOSSIBLE = -1e9


class Hypotheses(NamedTuple):
    """A beam for each sentence, best first."""

    ids: tf.Tensor  # [sentences, beam, length]
    log_probabilities: tf.Tensor  # [sentences, beam]


def beam_search(model: Model, limits: Limits, size: int, alpha: float) -> Hypotheses:
    """A finished hypothesis keeps its place in the beam until a better one takes it.

    A sentence is done when its whole beam is. So a beam of one is greedy search.
    """

    def choose(step: Step, all_beams: Hypotheses) -> Choice:
        beams = Hypotheses(*(tf.gather(values, step.sentence) for values in all_beams))
        gains, pieces = _continuations(step, size)
        totals = beams.log_probabilities[..., None] + gains
        lengths = lengths_of(beams.ids)[..., None] + tf.cast(pieces != PAD, tf.int64)
        scores = totals / length_penalty(tf.cast(lengths, tf.float32), alpha)

        _, best = plain_top_k(tf.reshape(scores, [-1, size * size]), size)
        parents = best // size
        pieces, totals = (
            tf.gather(tf.reshape(values, [-1, size * size]), best, batch_dims=1)
            for values in (pieces, totals)
        )
        is_now = indices(limits.most) == step.position
        ids = tf.where(is_now, pieces[..., None], tf.gather(beams.ids, parents, batch_dims=1))
        places = step.sentence[:, None]
        all_beams = Hypotheses(
            tf.tensor_scatter_nd_update(all_beams.ids, places, ids),
            tf.tensor_scatter_nd_update(all_beams.log_probabilities, places, totals),
        )
        return Choice(pieces, parents, all_beams)

    count = tf.size(limits.each)
    ids = tf.zeros([count, size, limits.most], tf.int64)
    start = Hypotheses(ids, tf.tile(_only_the_first(size)[None], [count, 1]))
    return search(model, limits, size, choose, start)


def _continuations(step: Step, size: int) -> tuple[tf.Tensor, tf.Tensor]:
    """The log-probabilities and ids [rows, beam, size] of each hypothesis's best next pieces."""

    def log(values: tf.Tensor, choices: int) -> tf.Tensor:
        values = tf.maximum(tf.cast(values, tf.float32), 1e-37)
        return tf.reshape(tf.math.log(values), [-1, size, choices])

    probabilities = softmax(step.logits)
    values, pieces = top_k(probabilities, size)
    gains, pieces = log(values, size), tf.reshape(pieces, [-1, size, size])
    one_choice = _only_the_first(size)
    must_end, has_ended = step.must_end[:, None, None], step.has_ended[..., None]
    gains = tf.where(must_end, log(probabilities[:, EOS], 1) + one_choice, gains)
    pieces = tf.where(must_end, np.int64(EOS), pieces)
    return tf.where(has_ended, one_choice, gains), tf.where(has_ended, np.int64(PAD), pieces)


def _only_the_first(size: int) -> tf.Tensor:
    return tf.constant([0.0] + [IMPOSSIBLE] * (size - 1))
