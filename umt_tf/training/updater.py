"""Applies a gradient: clipping, weight decay, each weight's rule, and the rules' moments."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
import tensorflow as tf

from umt_tf.config.training import TrainingConfig
from umt_tf.model.naming import from_stored, to_stored
from umt_tf.model.transformer import Transformer
from umt_tf.training.optimizers import Rule, StepScalars


class Updater:
    """Gradients arrive multiplied by float16's loss scale, and the moments are kept so too.

    The rules do not care about a gradient's scale, so this saves a pass over all of them.
    """

    def __init__(
        self,
        model: Transformer,
        config: TrainingConfig,
        rule_for: Callable[[str], Rule],
        weight_decay: float,
        strategy: tf.distribute.Strategy,
    ) -> None:
        """`rule_for` gives the update rule of the weight with that name."""
        self._config, self._weight_decay, self._strategy = config, weight_decay, strategy
        names = {id(variable): name for name, variable in model.named_variables().items()}
        self.weights = {names[id(v)]: v.value for v in model.trainable_variables}
        self._rules = {name: rule_for(name) for name in self.weights}
        self._rate_shares = {name: model.encoder.rate_share(name) for name in self.weights}
        self._loss_scale = 1.0
        with strategy.scope():
            self._iterations = tf.Variable(0, dtype=tf.int64)
            self._moments = {
                name: [tf.Variable(tf.zeros(weight.shape)) for _ in self._rules[name].moment_powers]
                for name, weight in self.weights.items()
            }

    def use_loss_scale(self, loss_scale: float) -> None:
        """Scales are powers of two, so nothing is rounded."""
        if loss_scale != self._loss_scale:
            for moment, power in self._named_moments().values():
                moment.assign(moment * (loss_scale / self._loss_scale) ** power)
            self._loss_scale = loss_scale

    def apply(
        self,
        copy: int,
        gradients: Sequence[tf.Tensor],
        norm: tf.Tensor,
        rate: tf.Tensor,
        loss_scale: tf.Tensor,
    ) -> None:
        """Updates the variables of this process's device number `copy`."""

        def own(variable: tf.Variable) -> tf.Variable:
            return self._strategy.experimental_local_results(variable)[copy]

        config = self._config
        number = tf.cast(own(self._iterations).assign_add(1), tf.float32)
        powers = config.beta1**number, config.beta2**number
        for (name, weight), gradient in zip(self.weights.items(), gradients, strict=True):
            weight, own_rate = own(weight), rate * self._rate_shares[name]
            if config.clip_norm:
                gradient *= config.clip_norm / tf.maximum(norm, config.clip_norm)
            if self._weight_decay and weight.shape.rank > 1:
                weight.assign(weight * (1 - own_rate * self._weight_decay))
            scalars = StepScalars(own_rate, *powers, loss_scale)
            self._rules[name].apply(weight, gradient, list(map(own, self._moments[name])), scalars)

    def arrays(self) -> dict[str, np.ndarray]:
        """The optimizer's state as it is stored, without the loss scale."""
        moments = {
            name: moment.numpy() / np.float32(self._loss_scale**power)
            for name, (moment, power) in self._named_moments().items()
        }
        return {"iterations": self._iterations.numpy()} | to_stored(moments)

    def assign(self, arrays: Mapping[str, np.ndarray]) -> None:
        self._loss_scale = 1.0
        self._iterations.assign(arrays["iterations"])
        for name, (moment, _) in self._named_moments().items():
            moment.assign(from_stored(arrays, name))

    def _named_moments(self) -> dict[str, tuple[tf.Variable, int]]:
        return {
            f"{name}/moment{number + 1}": (moment, self._rules[name].moment_powers[number])
            for name, moments in self._moments.items()
            for number, moment in enumerate(moments)
        }
