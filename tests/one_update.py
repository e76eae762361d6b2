"""One update of each objective. As a script, it is a worker that saves what it got."""

import dataclasses
import signal
import sys

from umt_tf.system import runtime

runtime.start()

import numpy as np  # noqa: E402
import tensorflow as tf  # noqa: E402
from tiny import VOCAB_SIZE, make_model, random_rows  # noqa: E402

from umt_tf.batches.dataset import NO_LANGUAGE, Batch  # noqa: E402
from umt_tf.batches.examples import translation_example  # noqa: E402
from umt_tf.batches.objectives import Sentences, mass_example  # noqa: E402
from umt_tf.config.machine import MachineConfig  # noqa: E402
from umt_tf.config.training import TrainingConfig  # noqa: E402
from umt_tf.training.distribution import Cluster  # noqa: E402
from umt_tf.training.gradients import Gradients  # noqa: E402
from umt_tf.training.learner import Learner  # noqa: E402

CONFIG = TrainingConfig(dropout=0.0)
SEED = np.array([1, 2])  # not a tensor: workers must meet before TensorFlow runs anything


def make_batch(terms, languages, via=NO_LANGUAGE):
    examples = tf.nest.map_structure(lambda *rows: tf.stack(rows), *terms)
    return Batch(
        examples, tf.constant([[0, x] for x in languages]), tf.constant(via), tf.constant(SEED)
    )


def batches():
    """Seven rows make uneven shares for two replicas, and one row leaves a share empty."""
    for rows in (7, 1):
        x, y = (tf.constant(side) for side in random_rows(2 * rows, rows).reshape(2, rows, -1))
        pair, back = translation_example(x, y), translation_example(y, x)
        yield (
            f"mass{rows}",
            make_batch([mass_example(Sentences(x, x, SEED, CONFIG, VOCAB_SIZE))], [2]),
        )
        yield f"cross_entropy{rows}", make_batch([pair, back], [1, 0])
        yield f"back_translation{rows}", make_batch([translation_example(x, x)], [2], via=0)
        yield f"cross_translation{rows}", make_batch([pair], [0], via=2)


class PlainDescent:
    """Its update is the gradient itself."""

    moment_powers = ()

    def apply(self, weight, gradient, moments, step):
        weight.assign_sub(step.rate * gradient / step.loss_scale)


def make_learner(
    cluster,
    precision="float32",
    tokens=10_000,
    lanes=1,
    rule_for=None,
    decay=0.0,
    xla=False,
    **changes,
):
    config = dataclasses.replace(CONFIG, **changes)
    with cluster.strategy.scope():
        model = make_model(decoder_layers=1)
    model.freeze(config.frozen)
    gradients = Gradients(model, config, precision, tokens, lanes, not changes, xla)
    return Learner(gradients, rule_for or (lambda _: PlainDescent()), decay, cluster.strategy)


def update_of(learner, batch, loss_scale=1.0):
    """The loss, followed by every weight's change. The weights are put back."""
    before = learner.model.arrays()
    outcome = learner.step(batch, 1.0, loss_scale)
    changes = [(after - before[name]).ravel() for name, after in learner.model.arrays().items()]
    learner.model.assign(before)
    return np.concatenate([[outcome.loss], *changes])


def all_updates(learner, loss_scale=1.0):
    return {name: update_of(learner, batch, loss_scale) for name, batch in batches()}


if __name__ == "__main__":
    received = []
    signal.signal(signal.SIGTERM, lambda number, _: received.append(number))
    cluster = Cluster(MachineConfig())
    np.savez(sys.argv[1], **all_updates(make_learner(cluster)))
    cluster.wait_for_all()
    signal.raise_signal(signal.SIGTERM)
    assert received, "starting several workers took SIGTERM away from us"
