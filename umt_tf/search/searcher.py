"""Connects the model to the searches. Training and inference both decode through here."""

import functools
from collections.abc import Sequence

import numpy as np
import tensorflow as tf

from umt_tf.batches.examples import shift_right
from umt_tf.config.search import LengthLimit
from umt_tf.model.attention import MASKED
from umt_tf.model.decoder import Memory, Past
from umt_tf.model.forward import ForwardPass, LanguagePair
from umt_tf.model.packing import Rows, lengths_of
from umt_tf.model.transformer import Transformer
from umt_tf.search.beam import Hypotheses, beam_search
from umt_tf.search.greedy import greedy_search
from umt_tf.search.loop import Limits, Model
from umt_tf.search.top_k import BLOCK
from umt_tf.text.special import NEVER_GENERATED


class Searcher:
    """Translates into one language with the current weights and no dropout, inside a graph."""

    def __init__(
        self,
        model: Transformer,
        languages: LanguagePair,
        precision: str,
        banned: Sequence[int] = NEVER_GENERATED,
        xla: bool = False,
    ) -> None:
        self._model, self._xla = model, xla
        self._forward = ForwardPass(model, languages, precision)
        spare = -model.vocab_size % BLOCK
        table = self._forward.matrix(model.embeddings.output_pieces)
        table = tf.pad(table, [[0, spare], [0, 0]]) if spare else table
        # With a search's few rows, each type has its own fastest layout on a CPU.
        self._is_transposed = precision == "float32"
        self._output = tf.transpose(table) if self._is_transposed else table
        bias = np.zeros(model.vocab_size + spare, np.float32)
        bias[model.vocab_size :] = bias[list(banned)] = MASKED
        self._bias = tf.cast(bias, self._forward.dtype)

    def greedy(
        self,
        source: Rows,
        limit: LengthLimit,
        temperature: float = 0.0,
        draws: tf.Tensor | None = None,
    ) -> tf.Tensor:
        return greedy_search(self._reading(source), self._limits(source, limit), temperature, draws)

    def beam(self, source: Rows, limit: LengthLimit, size: int, alpha: float) -> Hypotheses:
        return beam_search(self._reading(source), self._limits(source, limit), size, alpha)

    def score(self, source: Rows, target: Rows) -> tf.Tensor:
        """Each target's log-probability: what `beam` reports for the same ids."""
        previous = target._replace(ids=shift_right(target.ids))
        hidden, packing = self._model.hidden_states(source, previous, None, self._forward)
        logits = tf.cast(self._logits(hidden), tf.float32)
        losses = tf.nn.sparse_softmax_cross_entropy_with_logits(packing.flatten(target.ids), logits)
        return -tf.reduce_sum(packing.unflatten(losses[:, None]), axis=[1, 2])

    def _limits(self, source: Rows, limit: LengthLimit) -> Limits:
        most = limit.apply(tf.shape(source.ids)[1] - 1)
        return Limits(limit.apply(lengths_of(source.ids)), most, self._xla)

    def _reading(self, source: Rows) -> Model:
        empty_past = functools.partial(
            self._model.decoder.empty_past, tf.shape(source.ids)[0], forward=self._forward
        )
        return Model(self._model.encode(source, self._forward), empty_past, self._step)

    def _step(
        self, ids: tf.Tensor, position: tf.Tensor, memory: Memory, past: Past, is_visible: tf.Tensor
    ) -> tuple[tf.Tensor, Past]:
        hidden, past = self._model.step(ids, position, memory, past, is_visible, self._forward)
        return self._logits(hidden), past

    def _logits(self, hidden: tf.Tensor) -> tf.Tensor:
        logits = tf.matmul(hidden, self._output, transpose_b=not self._is_transposed)
        return tf.nn.bias_add(logits, self._bias)
