"""The train step: one graph for every objective, language and length."""

import functools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from umt_tf.batches.dataset import BATCH_SPEC, Batch
from umt_tf.errors import UserError
from umt_tf.model.compiling import compiled
from umt_tf.training.gradients import Gradients, Totals
from umt_tf.training.micro_batches import MicroBatch, Plan
from umt_tf.training.optimizers import Rule
from umt_tf.training.updater import Updater

_SCALAR = tf.TensorSpec([], tf.float32)
_PLAN = Plan(
    tf.TensorSpec([None, len(MicroBatch._fields)], tf.int32),
    tf.TensorSpec([None], tf.int32),
    tf.TensorSpec([None], tf.float32),
)


class Outcome(NamedTuple):
    loss: float
    gradient_norm: float
    tokens: float  # real target tokens

    @property
    def was_applied(self) -> bool:
        return bool(np.isfinite(self.loss + self.gradient_norm))


class Learner:
    def __init__(
        self,
        gradients: Gradients,
        rule_for: Callable[[str], Rule],
        weight_decay: float,
        strategy: tf.distribute.Strategy,
    ) -> None:
        """`rule_for` gives the update rule of the weight with that name."""
        self.model, self.precision = gradients.model, gradients.precision
        self._gradients, self._strategy = gradients, strategy
        self.updater = Updater(self.model, gradients.config, rule_for, weight_decay, strategy)
        self.graph = tf.function(self._step, [BATCH_SPEC, _PLAN, _SCALAR, _SCALAR], autograph=False)

    def step(self, batch: Batch, rate: float, loss_scale: float = 1.0) -> Outcome:
        """Updates the weights, unless the loss or the gradient is not finite."""
        plan = self._gradients.plan(batch, self._strategy.num_replicas_in_sync)
        self.updater.use_loss_scale(loss_scale)
        try:
            loss, norm = self.graph(batch, plan, rate, loss_scale).numpy().tolist()
        except tf.errors.ResourceExhaustedError:
            raise UserError(
                f"The device ran out of memory. Lower --micro_batch_tokens, now "
                f"{self._gradients.micro_batch_tokens}: the batch stays the same."
            ) from None
        return Outcome(loss, norm, float(plan.term_tokens.sum()))

    def _step(self, batch: Batch, plan: Plan, rate: tf.Tensor, loss_scale: tf.Tensor) -> tf.Tensor:
        strategy = self._strategy

        def of_replica() -> Totals:
            replica = tf.cast(
                tf.distribute.get_replica_context().replica_id_in_sync_group, tf.int32
            )
            replicas = strategy.num_replicas_in_sync
            return self._gradients.of_replica(batch, plan, replica, replicas, loss_scale)

        def update() -> None:
            for copy, device in enumerate(strategy.extended.worker_devices):
                apply = compiled(functools.partial(self.updater.apply, copy), self._gradients.xla)
                with tf.device(device):
                    apply([copies[copy] for copies in sums], norm, rate, loss_scale)

        loss, gradients = strategy.run(of_replica)
        with strategy.scope():
            loss = strategy.reduce("SUM", loss, axis=None)
            pairs = list(zip(gradients, self.updater.weights.values(), strict=True))
            reduced = strategy.extended.batch_reduce_to("SUM", pairs)
            sums = [strategy.experimental_local_results(gradient) for gradient in reduced]
            norm = tf.linalg.global_norm([copies[0] for copies in sums]) / loss_scale
            tf.cond(tf.math.is_finite(loss + norm), update, lambda: None)
        return tf.stack([loss, norm])
