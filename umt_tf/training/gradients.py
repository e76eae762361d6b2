"""The gradient of a batch. All four objectives are one loss; they differ in the source it sees."""

from dataclasses import dataclass
from typing import NamedTuple

import tensorflow as tf

from umt_tf.batches.dataset import NO_LANGUAGE, Batch
from umt_tf.config.training import TrainingConfig
from umt_tf.model.compiling import compiled
from umt_tf.model.forward import ForwardPass, LanguagePair
from umt_tf.model.packing import Rows, resized
from umt_tf.model.shapes import FEW, TIGHT
from umt_tf.model.transformer import Transformer
from umt_tf.search.searcher import Searcher
from umt_tf.training.loss import summed_cross_entropy
from umt_tf.training.micro_batches import Cutter, MicroBatch, Plan

Totals = tuple[tf.Tensor, list[tf.Tensor]]  # a loss and its gradient


class Part(NamedTuple):
    """A micro-batch's `Example`, as the model takes it."""

    source: Rows
    previous: Rows
    target: tf.Tensor  # padded like `previous`
    start: tf.Tensor
    languages: LanguagePair


@dataclass(frozen=True)
class Gradients:
    model: Transformer
    config: TrainingConfig
    precision: str
    micro_batch_tokens: int
    lanes: int  # micro-batches that run side by side
    generates: bool  # whether any batch has a `via`; stages 1 and 2 skip tracing the decoder
    xla: bool = False

    def plan(self, batch: Batch, replicas: int) -> Plan:
        cutter = Cutter(self.micro_batch_tokens, self.lanes, self.xla)
        return cutter.plan(batch.examples.source.numpy(), batch.examples.target.numpy(), replicas)

    def of_replica(
        self, batch: Batch, plan: Plan, replica: tf.Tensor, replicas: int, scale: tf.Tensor
    ) -> Totals:
        """One replica's part of the loss, and of the gradient of `scale` x loss.

        Each token is weighted by its whole term's token count, so sums over micro-batches and
        over replicas give exactly the large batch's mean, however unevenly it is cut.
        """
        mine = tf.nest.map_structure(lambda rows: rows[:, replica::replicas], batch.examples)
        share = batch._replace(examples=mine)

        def add(index: tf.Tensor, totals: Totals) -> tuple[tf.Tensor, Totals]:
            sizes = MicroBatch(*tf.unstack(plan.micro_batches[index]))
            part = take_part(share, sizes)
            if self.generates:
                part = tf.cond(
                    batch.via > NO_LANGUAGE,
                    lambda: compiled(self.translated, self.xla)(part, batch.via),
                    lambda: part,
                )
            seed = batch.seed[0] + tf.cast(index, tf.int64)
            weight = 1 / plan.term_tokens[sizes.term]
            return index + 1, compiled(self.add, self.xla)(totals, part, seed, weight, scale)

        first, stop = plan.firsts[replica], plan.firsts[replica + 1]
        return tf.while_loop(
            lambda index, _: index < stop,
            add,
            (first, self.zeros()),
            parallel_iterations=self.lanes,
        )[1]

    def zeros(self) -> Totals:
        return tf.constant(0.0), [tf.zeros(v.shape) for v in self.model.trainable_variables]

    def add(
        self, totals: Totals, part: Part, seed: tf.Tensor, weight: tf.Tensor, scale: tf.Tensor
    ) -> Totals:
        with tf.GradientTape() as tape:
            loss = self.summed_loss(part, seed) * weight
            scaled = loss * scale
        gradients = tape.gradient(scaled, [v.value for v in self.model.trainable_variables])
        return totals[0] + loss, list(map(_accumulate, totals[1], gradients, strict=True))

    def summed_loss(self, part: Part, seed: tf.Tensor) -> tf.Tensor:
        model, config = self.model, self.config
        forward = ForwardPass(model, part.languages, self.precision, config.dropout, seed)
        hidden, packing = model.hidden_states(part.source, part.previous, part.start, forward)
        labels = packing.flatten(part.target)
        pieces = model.embeddings.output_pieces
        table, cast_table = tf.convert_to_tensor(pieces.value), forward.matrix(pieces)
        return summed_cross_entropy(hidden, table, cast_table, labels, config.label_smoothing)

    def translated(self, part: Part, via: tf.Tensor) -> Part:
        """With its source replaced by a translation, which is made off the tape."""
        limit, languages = self.config.generation_limit, part.languages
        searcher = Searcher(
            self.model, languages._replace(target=via), self.precision, xla=self.xla
        )
        ids = searcher.greedy(part.source, limit)
        if self.xla:  # room for the longest translations that the limit allows
            rows, length = tf.unstack(tf.shape(ids))
            tokens = limit.apply(part.source.tokens) + limit.extra * rows
            source = Rows(resized(ids, rows, FEW.generated_length(length)), TIGHT.tokens(tokens))
        else:
            source = Rows.of(ids)
        return part._replace(source=source, languages=languages._replace(source=via))


def take_part(batch: Batch, sizes: MicroBatch) -> Part:
    def take(ids: tf.Tensor, length: tf.Tensor) -> tf.Tensor:
        rows = tf.cast(ids[sizes.term, sizes.first : sizes.stop], tf.int64)
        return resized(rows, sizes.rows, length)

    source, previous, target, start = batch.examples
    return Part(
        Rows(take(source, sizes.source_length), sizes.source_tokens),
        Rows(take(previous, sizes.target_length), sizes.target_tokens),
        take(target, sizes.target_length),
        take(start[..., None], 1)[:, 0],
        LanguagePair(*tf.unstack(batch.languages[sizes.term])),
    )


def _accumulate(total: tf.Tensor, gradient: tf.Tensor | tf.IndexedSlices | None) -> tf.Tensor:
    if gradient is None:  # a weight that this model does not use
        return total
    if isinstance(gradient, tf.IndexedSlices):  # one language's matrix, or rows of a table
        return tf.tensor_scatter_nd_add(total, gradient.indices[:, None], gradient.values)
    return total + gradient
