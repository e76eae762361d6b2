"""The paper's Transformer (section 6.2), as a Keras model."""

import dataclasses
import fnmatch
from collections.abc import Mapping, Sequence
from typing import Any, Self

import keras
import numpy as np
import tensorflow as tf

from umt_tf.config.model import ModelConfig
from umt_tf.errors import UserError
from umt_tf.model.decoder import Decoder, Memory, Past
from umt_tf.model.embeddings import Embeddings
from umt_tf.model.encoder import Encoder, Tokens
from umt_tf.model.forward import ForwardPass, LanguagePair
from umt_tf.model.naming import from_stored, named_weights, stored_names, to_stored
from umt_tf.model.packing import Packing, Rows


@keras.saving.register_keras_serializable("umt_tf")
class Transformer(keras.Model):
    """One encoder for all languages, and a decoder that is told which language to write.

    Sentences are rows of ids that end in EOS and are padded with PAD. `call` is the ordinary Keras
    interface. Training and search use the methods beneath it, which never touch padding.
    """

    def __init__(
        self,
        config: ModelConfig,
        vocab_size: int,
        languages: int,
        encoder: Encoder | None = None,
        dropout: float = 0.0,
    ) -> None:
        """`dropout` is that of `call` in training. A run's stages take theirs from the recipe."""
        super().__init__(name="transformer", autocast=False)
        self.config = config
        self.vocab_size = vocab_size
        self.language_count = languages
        self.dropout = dropout
        self.embeddings = Embeddings("embeddings", config, vocab_size, languages)
        self.encoder = encoder or Encoder(config)
        self.decoder = Decoder(config, languages)
        self.built = True

    def call(self, inputs: Mapping[str, tf.Tensor], training: bool = False) -> tf.Tensor:
        """The logits [sentences, length, pieces] of the piece that follows each of `previous`.

        `inputs` has the ids `source` and `previous`, and the index of the `language` to write. A
        pretrained encoder also needs the `source_language`. A batch has one of each.
        """
        source, previous = Rows.of(inputs["source"]), Rows.of(inputs["previous"])
        languages = LanguagePair(
            _only_language(inputs.get("source_language", 0)), _only_language(inputs["language"])
        )
        seed = tf.random.uniform([], maxval=2**62, dtype=tf.int64) if training else None
        forward = ForwardPass(self, languages, "float32", self.dropout, seed)
        hidden, packing = self.hidden_states(source, previous, None, forward)
        table = forward.matrix(self.embeddings.output_pieces)
        logits = packing.unflatten(tf.matmul(hidden, table, transpose_b=True))
        length = tf.shape(inputs["previous"])[1]
        missing = tf.maximum(length - tf.shape(logits)[1], 0)
        return tf.pad(logits[:, :length], [[0, 0], [0, missing], [0, 0]])

    def encode(self, source: Rows, forward: ForwardPass) -> Memory:
        encoded = self.encoder(source, embeddings=self.embeddings, forward=forward)
        return self.decoder.remember(encoded, forward)

    def hidden_states(
        self, source: Rows, previous: Rows, start: tf.Tensor | None, forward: ForwardPass
    ) -> Tokens:
        """Teacher forcing. `previous` has the piece before each to predict, from `start` on."""
        memory = self.encode(source, forward)
        packing = Packing.of(previous, self.config.heads)
        ids, positions = packing.flatten(previous.ids), packing.position
        if start is not None:
            positions += tf.gather(start, packing.sentence)
        x = self.embeddings(ids, positions, in_decoder=True, forward=forward)
        return Tokens(self.decoder(x, packing=packing, memory=memory, forward=forward), packing)

    def step(
        self,
        ids: tf.Tensor,
        position: tf.Tensor,
        memory: Memory,
        past: Past,
        is_visible: tf.Tensor,
        forward: ForwardPass,
    ) -> tuple[tf.Tensor, Past]:
        """The next hidden state of each hypothesis. `ids` [sentences, beam] are the last pieces."""
        x = self.embeddings(tf.reshape(ids, [-1]), position, in_decoder=True, forward=forward)
        return self.decoder.step(x, position, memory, past, is_visible, forward)

    def named_variables(self) -> dict[str, keras.Variable]:
        """The weights that a checkpoint holds."""
        stacks = (f"{self.encoder.name}/", f"{self.decoder.name}/")  # their layers' names say it
        borrowed = set(map(id, self.encoder.borrowed_weights()))
        named: dict[str, keras.Variable] = {}
        for path, variable in named_weights(self, ""):
            name = path.partition("/")[2] if path.startswith(stacks) else path
            if id(variable) not in borrowed and named.setdefault(name, variable) is not variable:
                raise ValueError(f"Two weights are named {name}. Give their layers other names.")
        return named

    def freeze(self, patterns: Sequence[str]) -> None:
        """Keeps weights from training. A pattern is a glob for a weight, or a layer above it."""
        named = self.named_variables()
        for pattern in patterns:
            matches = fnmatch.filter(named, pattern) + fnmatch.filter(named, f"{pattern}/*")
            if not matches:
                parts = ", ".join(dict.fromkeys(name.partition("/")[0] for name in named))
                raise UserError(f"--frozen={pattern} names no weight. The model has: {parts}.")
            for name in matches:
                named[name].trainable = False
        if not self.trainable_variables:
            raise UserError("--frozen leaves no weight to train.")

    def arrays(self) -> dict[str, np.ndarray]:
        """The weights as they are stored."""
        return to_stored({name: value.numpy() for name, value in self.named_variables().items()})

    def assign(self, arrays: Mapping[str, np.ndarray]) -> None:
        variables = self.named_variables()
        shapes = {
            part: (*variable.shape[:-1], variable.shape[-1] // len(stored_names(name)))
            for name, variable in variables.items()
            for part in stored_names(name)
        }
        for name in sorted(shapes.keys() | arrays.keys()):
            if name not in arrays or arrays[name].shape != shapes.get(name):
                raise UserError(f"The stored weights do not fit the model's flags at {name}.")
        for name, variable in variables.items():
            variable.assign(from_stored(arrays, name))

    def get_config(self) -> dict[str, Any]:
        return {
            "config": dataclasses.asdict(self.config),
            "vocab_size": self.vocab_size,
            "languages": self.language_count,
            "encoder": keras.saving.serialize_keras_object(self.encoder),
            "dropout": self.dropout,
        }

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        encoder = keras.saving.deserialize_keras_object(config["encoder"])
        shape = (ModelConfig(**config["config"]), config["vocab_size"], config["languages"])
        return cls(*shape, encoder, config["dropout"])


def _only_language(languages: tf.Tensor) -> tf.Tensor:
    """Of one index, or of one for each row, as `fit` passes them."""
    languages = tf.reshape(tf.cast(languages, tf.int32), [-1])
    tf.debugging.assert_equal(languages, languages[0], "A batch must keep to one language.")
    return languages[0]
