"""umt-tf, through the learner and the engine that the binaries use."""

from typing import Any

from protocol import DROPOUT, LABEL_SMOOTHING, LEARNING_RATE, Batch, pad, serve

from umt_tf.config.machine import MachineConfig
from umt_tf.config.model import ModelConfig
from umt_tf.config.search import SearchConfig
from umt_tf.config.training import TrainingConfig
from umt_tf.inference.engine import Direction
from umt_tf.system import runtime
from umt_tf.text.special import EOS, NEVER_GENERATED

NEVER_STOP = (*NEVER_GENERATED, EOS)


def model_config(workload: dict[str, Any]) -> ModelConfig:
    width, layers = workload["width"], workload["layers"]
    return ModelConfig(layers, layers, width, 4 * width, workload["heads"])


class Ours:
    def __init__(self, workload: dict[str, Any]) -> None:
        runtime.start()
        import keras
        import tensorflow as tf

        from umt_tf.inference.tensorflow_engine import TensorFlowEngine
        from umt_tf.model.transformer import Transformer
        from umt_tf.training.distribution import Cluster

        self.precision = runtime.fastest_precision()
        self.cluster = Cluster(MachineConfig())
        self.version = f"TensorFlow {tf.__version__}, {self.precision}, {self.cluster.devices[0]}"
        keras.utils.set_random_seed(0)
        with self.cluster.strategy.scope():
            self.model = Transformer(model_config(workload), workload["vocab_size"], 2)
        self.engines = {
            "fastest": TensorFlowEngine(self.model, self.precision, banned=NEVER_STOP),
            "float32": TensorFlowEngine(self.model, "float32", banned=NEVER_STOP),
            "xla": TensorFlowEngine(self.model, self.precision, banned=NEVER_STOP, xla=True),
        }
        self.learners: dict[int | None, Any] = {}

    def train(self, batch: Batch, _: str) -> int:
        return self._update(batch["sources"], batch["targets"], None)

    def back_translation(self, batch: Batch, _: str) -> int:
        return self._update(batch["targets"], batch["targets"], batch["output_length"])

    def generated(self, batch: Batch, _: str) -> int:
        """Back-translation may stop at EOS. This counts what it writes, to show that it did not."""
        from umt_tf.inference.tensorflow_engine import TensorFlowEngine

        return self._search(TensorFlowEngine(self.model, self.precision), batch, "targets", 1)

    def decode(self, batch: Batch, variant: str, beam: int) -> int:
        return self._search(self.engines[variant], batch, "sources", beam)

    def matmul(self, *_: Any) -> int:
        """Floating-point operations in large products, on all lanes: the ceiling."""
        from concurrent.futures import ThreadPoolExecutor

        import tensorflow as tf

        size, count = 1024, 20 * self.cluster.lanes
        x = tf.ones([size, size], self.precision)
        with ThreadPoolExecutor(self.cluster.lanes) as pool:
            list(pool.map(lambda _: float((x @ x)[0, 0]), range(count)))
        return 2 * size**3 * count

    def _search(self, engine: Any, batch: Batch, side: str, beam: int) -> int:
        config = SearchConfig(beam, length_ratio=0, length_extra=batch["output_length"])
        beams = engine.search([ids[:-1] for ids in batch[side]], Direction(1, 0), config)
        return sum(len(best.ids) + 1 for best, *_ in beams)

    def _update(self, sources: Any, targets: Any, output_length: int | None) -> int:
        import tensorflow as tf

        from umt_tf.batches import dataset
        from umt_tf.batches.examples import translation_example
        from umt_tf.training.gradients import Gradients
        from umt_tf.training.learner import Learner
        from umt_tf.training.optimizers import Adam

        if output_length not in self.learners:
            limit = {"generation_ratio": 0, "generation_extra": output_length or 2}
            config = TrainingConfig(dropout=DROPOUT, label_smoothing=LABEL_SMOOTHING, **limit)
            tokens, lanes = MachineConfig().micro_batch_tokens, self.cluster.lanes
            gradients = Gradients(
                self.model, config, self.precision, tokens, lanes, bool(output_length)
            )
            self.learners[output_length] = Learner(
                gradients, lambda _: Adam(config.beta1, config.beta2), 0.2, self.cluster.strategy
            )
        example = translation_example(tf.constant(pad(sources)), tf.constant(pad(targets)))
        batch = dataset.Batch(
            tf.nest.map_structure(lambda rows: rows[None], example),
            tf.constant([[0, 1]]),
            tf.constant(0 if output_length else dataset.NO_LANGUAGE),
            tf.constant([1, 2], tf.int64),
        )
        outcome = self.learners[output_length].step(batch, LEARNING_RATE)
        assert outcome.was_applied
        return int(outcome.tokens)


if __name__ == "__main__":
    serve(Ours)
