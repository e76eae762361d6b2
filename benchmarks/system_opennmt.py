"""OpenNMT-tf's Transformer, with and without XLA (which it offers for training only)."""

import tempfile
from pathlib import Path
from typing import Any

import opennmt
import tensorflow as tf
from protocol import DROPOUT, LABEL_SMOOTHING, LEARNING_RATE, Batch, pad, serve

_FEATURES = {
    "ids": tf.TensorSpec([None, None], tf.int64),
    "length": tf.TensorSpec([None], tf.int32),
}
_LABELS = {**_FEATURES, "ids_out": _FEATURES["ids"]}


class OpenNMT:
    version = f"OpenNMT-tf {opennmt.__version__}, TensorFlow {tf.__version__}"

    def __init__(self, workload: dict[str, Any]) -> None:
        self.folder = tempfile.TemporaryDirectory()
        vocabulary = Path(self.folder.name) / "vocabulary"
        tokens = ["<blank>", "<s>", "</s>", *map(str, range(workload["vocab_size"] - 4))]
        vocabulary.write_text("\n".join(tokens) + "\n")
        self.model = opennmt.models.Transformer(
            num_layers=workload["layers"],
            num_units=workload["width"],
            num_heads=workload["heads"],
            ffn_inner_dim=workload["feed_forward"],
            dropout=DROPOUT,
            attention_dropout=0,
            ffn_dropout=0,
            mha_bias=False,
            output_layer_bias=False,
            share_embeddings=opennmt.models.EmbeddingsSharingLevel.ALL,
        )
        self.model.initialize(
            {"source_vocabulary": str(vocabulary), "target_vocabulary": str(vocabulary)},
            {"label_smoothing": LABEL_SMOOTHING, "average_loss_in_time": True},
        )
        self.optimizer = tf.keras.optimizers.legacy.Adam(LEARNING_RATE)
        self.model.create_variables(self.optimizer)
        self.graphs: dict[Any, Any] = {}

    def train(self, batch: Batch, variant: str) -> int:
        def step(features: Any, labels: Any) -> Any:
            self.model.set_jit_compile(variant == "xla")
            loss, gradients = self.model.compute_gradients(features, labels, self.optimizer)
            self.optimizer.apply_gradients(zip(gradients, self.model.trainable_weights))  # noqa: B905
            return loss

        graph = self.graphs.setdefault(variant, tf.function(step, [_FEATURES, _LABELS]))
        labels = _features([[1, *ids[:-1]] for ids in batch["targets"]])
        labels["ids_out"] = _features(batch["targets"])["ids"]
        graph(_features(batch["sources"]), labels).numpy()
        return sum(map(len, batch["targets"]))

    def decode(self, batch: Batch, _: str, beam: int) -> int:
        length = batch["output_length"]

        def search(features: Any) -> Any:
            self.model.params.update(
                beam_width=beam, minimum_decoding_length=length, maximum_decoding_length=length
            )
            return self.model(features)[1]["length"]

        graph = self.graphs.setdefault((beam, length), tf.function(search, [_FEATURES]))
        return int(graph(_features(batch["sources"])).numpy().sum())


def _features(rows: list[list[int]]) -> dict[str, Any]:
    return {"ids": tf.constant(pad(rows), tf.int64), "length": tf.constant(list(map(len, rows)))}


if __name__ == "__main__":
    serve(OpenNMT)
