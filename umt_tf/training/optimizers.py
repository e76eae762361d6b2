"""The update rules. Weight decay, clipping and the moments' storage are the updater's."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import tensorflow as tf

from umt_tf.config.training import TrainingConfig
from umt_tf.method.stage import Stage
from umt_tf.model.naming import stored_names

EPSILON = 1e-8
_MUON_MOMENTUM = 0.95
_MUON_UPDATE_SIZE = 0.2  # root mean square, as Adam's usually is, so that both share one rate
_LANGUAGES_IN_A_BATCH = 2  # at most: one for each term
_NEWTON_SCHULZ_STEPS = 5
_NEWTON_SCHULZ_POLYNOMIAL = (3.4445, -4.7750, 2.0315)


class StepScalars(NamedTuple):
    """What the updates of all weights share. The powers are those of the step's number."""

    rate: tf.Tensor
    beta1_power: tf.Tensor
    beta2_power: tf.Tensor
    loss_scale: tf.Tensor  # which the gradient and the moments carry


class Rule(Protocol):
    """Updates one weight and its moments in place."""

    @property
    def moment_powers(self) -> tuple[int, ...]:
        """For each moment, the power of the gradient that it averages."""

    def apply(
        self,
        weight: tf.Variable,
        gradient: tf.Tensor,
        moments: Sequence[tf.Variable],
        step: StepScalars,
    ) -> None: ...


@dataclass(frozen=True)
class Adam:
    """Adam or Adamax (Kingma and Ba, 2015) in one pass over each weight, not Keras's dozen."""

    beta1: float
    beta2: float
    adamax: bool = False

    @property
    def moment_powers(self) -> tuple[int, ...]:
        return (1, 1) if self.adamax else (1, 2)

    def apply(
        self,
        weight: tf.Variable,
        gradient: tf.Tensor,
        moments: Sequence[tf.Variable],
        step: StepScalars,
    ) -> None:
        arguments = {
            "var": weight.handle,
            "m": moments[0].handle,
            "v": moments[1].handle,
            "beta1_power": step.beta1_power,
            "lr": step.rate,
            "beta1": self.beta1,
            "beta2": self.beta2,
            "epsilon": EPSILON * step.loss_scale,
            "grad": gradient,
        }
        if self.adamax:
            tf.raw_ops.ResourceApplyAdaMax(**arguments)
        else:
            tf.raw_ops.ResourceApplyAdam(beta2_power=step.beta2_power, **arguments)


@dataclass(frozen=True)
class Muon:
    """Nesterov momentum, orthogonalised (Jordan et al., 2024), for a matrix or a stack of them."""

    precision: str  # of the orthogonalisation
    parts: int = 1  # matrices that lie side by side in the weight
    moment_powers = (1,)

    def apply(
        self,
        weight: tf.Variable,
        gradient: tf.Tensor,
        moments: Sequence[tf.Variable],
        step: StepScalars,
    ) -> None:
        (momentum,) = moments
        inputs, outputs = weight.shape[-2:]
        size = step.rate * _MUON_UPDATE_SIZE * max(inputs, outputs // self.parts) ** 0.5
        if weight.shape.rank == 2:
            moved = _MUON_MOMENTUM * momentum + gradient
            momentum.assign(moved)
            parts = tf.split(gradient + _MUON_MOMENTUM * moved, self.parts, axis=1)
            weight.assign_sub(size * tf.concat(list(map(self.orthogonalize, parts)), axis=1))
            return
        # Only the batch's languages move: orthogonalising would blow a stale momentum up again.
        largest = tf.reduce_max(tf.abs(gradient), axis=[1, 2])
        largest, rows = tf.math.top_k(largest, min(_LANGUAGES_IN_A_BATCH, weight.shape[0]))
        is_in_batch = tf.sign(largest)[:, None, None]
        gradient, old = tf.gather(gradient, rows), tf.gather(momentum, rows)
        moved = tf.where(is_in_batch > 0, _MUON_MOMENTUM * old + gradient, old)
        momentum.scatter_update(tf.IndexedSlices(moved, rows))
        change = size * is_in_batch * self.orthogonalize(gradient + _MUON_MOMENTUM * moved)
        weight.scatter_sub(tf.IndexedSlices(change, rows))

    def orthogonalize(self, x: tf.Tensor) -> tf.Tensor:
        a, b, c = _NEWTON_SCHULZ_POLYNOMIAL
        is_tall = x.shape[-2] > x.shape[-1]
        norm = tf.sqrt(tf.reduce_sum(tf.square(x), axis=[-2, -1], keepdims=True))
        x = tf.cast(x / (norm + 1e-7), self.precision)
        identity = a * tf.eye(min(x.shape[-2:]), dtype=x.dtype)
        for _ in range(_NEWTON_SCHULZ_STEPS):
            gram = tf.matmul(x, x, transpose_a=is_tall, transpose_b=not is_tall)
            polynomial = identity + b * gram + c * (gram @ gram)
            x = x @ polynomial if is_tall else polynomial @ x
        return tf.cast(x, tf.float32)


def choose_rule(optimizer: str, config: TrainingConfig, precision: str, weight_name: str) -> Rule:
    """Muon is for the projections. It leaves embeddings and gains to Adam."""
    if optimizer == "muon" and weight_name.endswith("/kernel"):
        parts = len(stored_names(weight_name))
        return Muon("bfloat16" if precision == "bfloat16" else "float32", parts)
    return Adam(config.beta1, config.beta2, adamax=optimizer == "adamax")


def learning_rate(stage: Stage, step: int, steps: int) -> float:
    """The rate of update `step`, counted from 0, among `steps`."""
    if step < stage.warmup_steps:
        return stage.learning_rate * (step + 1) / stage.warmup_steps
    if stage.schedule == "constant":
        return stage.learning_rate
    return stage.learning_rate * (steps - step) / (steps - stage.warmup_steps)
