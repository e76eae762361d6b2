"""umt-tf, through the learner and the engine that the binaries use."""

import functools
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
    return ModelConfig(layers, layers, width, workload["feed_forward"], workload["heads"])


def training_config(output_length: int | None) -> TrainingConfig:
    limit: Any = {"generation_ratio": 0, "generation_extra": output_length or 2}
    return TrainingConfig(dropout=DROPOUT, label_smoothing=LABEL_SMOOTHING, **limit)


def search_config(batch: Batch, beam: int) -> SearchConfig:
    return SearchConfig(beam, length_ratio=0, length_extra=batch["output_length"])


def training_batch(sources: Any, targets: Any, generates: bool) -> Any:
    import tensorflow as tf

    from umt_tf.batches import dataset
    from umt_tf.batches.examples import translation_example

    example = translation_example(tf.constant(pad(sources)), tf.constant(pad(targets)))
    return dataset.Batch(
        tf.nest.map_structure(lambda rows: rows[None], example),
        tf.constant([[0, 1]]),
        tf.constant(0 if generates else dataset.NO_LANGUAGE),
        tf.constant([1, 2], tf.int64),
    )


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
        }
        self.encoder = workload["encoder"]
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

    def encode(self, batch: Batch, _: str) -> int:
        return len(self._states.compute(sorted(batch["encoder_ids"], key=len)))

    @functools.cached_property
    def _states(self) -> Any:
        from umt_tf.pretrained.source import find_encoder
        from umt_tf.pretrained.states import States
        from umt_tf.pretrained.xlm_roberta import XlmRoberta

        layers = XlmRoberta(find_encoder(self.encoder["name"]), self.encoder["layers"])
        reader: Any = None  # the ids are already the encoder's own
        return States(layers, reader, self.precision, is_cached=False)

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
        config = search_config(batch, beam)
        beams = engine.search([ids[:-1] for ids in batch[side]], Direction(1, 0), config)
        return sum(len(best.ids) + 1 for best, *_ in beams)

    def _update(self, sources: Any, targets: Any, output_length: int | None) -> int:
        from umt_tf.training.gradients import Gradients
        from umt_tf.training.learner import Learner
        from umt_tf.training.optimizers import Adam

        if output_length not in self.learners:
            config = training_config(output_length)
            tokens, lanes = MachineConfig().micro_batch_tokens, self.cluster.lanes
            gradients = Gradients(
                self.model, config, self.precision, tokens, lanes, bool(output_length)
            )
            self.learners[output_length] = Learner(
                gradients, lambda _: Adam(config.beta1, config.beta2), 0.2, self.cluster.strategy
            )
        batch = training_batch(sources, targets, bool(output_length))
        outcome = self.learners[output_length].step(batch, LEARNING_RATE)
        assert outcome.was_applied
        return int(outcome.tokens)


if __name__ == "__main__":
    serve(Ours)
