"""An encoder whose trained layers read XLM-R's states, after Chen et al. (2021)."""

import base64
import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Self

import keras
import numpy as np
import tensorflow as tf

from umt_tf.config.model import ModelConfig
from umt_tf.errors import UserError
from umt_tf.model.embeddings import Embeddings
from umt_tf.model.encoder import Encoder, Tokens
from umt_tf.model.forward import ForwardPass
from umt_tf.model.layers import Projection
from umt_tf.model.packing import Packing, Rows
from umt_tf.pretrained.reader import Pieces, Reader, Spelling
from umt_tf.pretrained.source import EncoderSource, find_encoder
from umt_tf.pretrained.states import States
from umt_tf.pretrained.xlm_roberta import XlmRoberta
from umt_tf.text.vocabulary import Vocabulary


@keras.saving.register_keras_serializable("umt_tf")
class PretrainedEncoder(Encoder):
    """Like the paper's encoder it takes the run's ids, so every stage works on it unchanged."""

    def __init__(
        self,
        config: ModelConfig,
        source: EncoderSource,
        vocabulary: Vocabulary,
        spellings: Sequence[Spelling],
    ) -> None:
        super().__init__(config)
        self.source = source
        self.reader = Reader(Pieces(source), vocabulary, spellings)
        self.pretrained = XlmRoberta(source, config.pretrained_layers)
        self.pretrained.trainable = config.pretrained_rate > 0
        size = source.architecture.hidden_size
        # A few dimensions of XLM-R's states are far larger than the rest, so each is standardised.
        self.mean = self.add_weight((size,), "zeros", trainable=False, name="state_mean")
        self.spread = self.add_weight((size,), "ones", trainable=False, name="state_spread")
        self.projection = Projection("state_projection", size, config.width)
        self._states: dict[str, States] = {}

    def states(self, precision: str) -> States:
        if precision not in self._states:
            is_cached = not (self.pretrained.trainable or tf.config.get_visible_devices("GPU"))
            self._states[precision] = States(self.pretrained, self.reader, precision, is_cached)
        return self._states[precision]

    def embed(self, source: Rows, embeddings: Embeddings, forward: ForwardPass) -> Tokens:
        x, lengths = self.states(forward.dtype.name).in_graph(source.ids, forward.languages.source)
        packing = Packing.of_lengths(lengths, self.config.heads)
        x = (packing.add_fillers(x) - self.mean.value) / self.spread.value
        x = tf.cast(forward.noise(x, self.config.pretrained_noise), forward.dtype)
        x = tf.cast(self.projection(x, forward=forward), tf.float32)
        return Tokens(forward.dropout(x), packing)

    def keep_states_in(self, root: Path, precision: str, budget_bytes: float) -> None:
        folder = root / f"{self.source.sha256[:16]}-{self.config.pretrained_layers}"
        self.states(precision).keep_on_disk(folder, budget_bytes)

    def expect(self, sentences: Sequence[Sequence[int]], language: int, precision: str) -> None:
        self.states(precision).store(sentences, language)

    def rate_share(self, weight_name: str) -> float:
        is_pretrained = weight_name.startswith(f"{self.pretrained.name}/")
        return self.config.pretrained_rate if is_pretrained else 1.0

    def check_compiles(self) -> None:
        raise UserError("--xla cannot compile a model with --encoder. Leave --xla out.")

    def borrowed_weights(self) -> list[keras.Variable]:
        return [] if self.config.pretrained_rate else self.pretrained.weights

    def adapt(self, samples: Mapping[int, Sequence[Sequence[int]]], precision: str) -> None:
        """Measures the states' mean and spread, on sentences by their language."""
        read = [
            self.reader.read(ids, language) for language, rows in samples.items() for ids in rows
        ]
        states = self.states(precision).compute(sorted(read, key=len)).astype(np.float32)
        self.mean.assign(states.mean(axis=0))
        self.spread.assign(states.std(axis=0) + 1e-6)

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {
            "revision": self.source.revision,
            "vocabulary": base64.b64encode(self.reader.vocabulary.serialized).decode(),
            "spellings": json.dumps(self.reader.spellings),
        }

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        model = ModelConfig(**config["config"])
        vocabulary = Vocabulary(base64.b64decode(config["vocabulary"]))
        return cls(
            model,
            find_encoder(model.encoder, config["revision"]),
            vocabulary,
            [Spelling(*fields) for fields in json.loads(config["spellings"])],
        )
