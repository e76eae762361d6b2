"""The paper's encoder, and what any other encoder has to offer."""

import dataclasses
from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import keras
import tensorflow as tf

from umt_tf.config.model import ModelConfig
from umt_tf.model.attention import SelfAttention, View, padding_bias
from umt_tf.model.embeddings import Embeddings
from umt_tf.model.forward import ForwardPass, Layer
from umt_tf.model.layers import FeedForward, final_norm
from umt_tf.model.packing import Packing, Rows


class Tokens(NamedTuple):
    """A vector [tokens, width] for each token of a batch, and where those tokens lie."""

    vectors: tf.Tensor
    packing: Packing


class EncoderBlock(Layer):
    def __init__(self, name: str, config: ModelConfig) -> None:
        super().__init__(name)
        self.self_attention = SelfAttention(config)
        self.feed_forward = FeedForward("feed_forward", config)

    def call(self, x: tf.Tensor, *, view: View, forward: ForwardPass) -> tf.Tensor:
        x, _ = self.self_attention(x, view=view, forward=forward)
        return self.feed_forward(x, forward=forward)


@keras.saving.register_keras_serializable("umt_tf")
class Encoder(Layer):
    """One encoder for all languages. Another kind replaces `embed`, or the whole of `call`."""

    def __init__(self, config: ModelConfig) -> None:
        super().__init__("encoder")
        self.config = config
        self.blocks = [EncoderBlock(f"encoder{i}", config) for i in range(config.encoder_layers)]
        self.norm = final_norm("encoder_norm", config)

    def call(self, source: Rows, *, embeddings: Embeddings, forward: ForwardPass) -> Tokens:
        x, packing = self.embed(source, embeddings, forward)
        view = View(packing, padding_bias(packing, forward.dtype))
        for block in self.blocks:
            x = block(x, view=view, forward=forward)
        return Tokens(self.norm(x), packing)

    def embed(self, source: Rows, embeddings: Embeddings, forward: ForwardPass) -> Tokens:
        packing = Packing.of(source, self.config.heads)
        ids = packing.flatten(source.ids)
        return Tokens(embeddings(ids, packing.position, in_decoder=False, forward=forward), packing)

    def expect(self, sentences: Sequence[Sequence[int]], language: int, precision: str) -> None:
        """Says what is about to be read, for an encoder that gains by working ahead."""

    def rate_share(self, weight_name: str) -> float:
        """The share of the learning rate for one of the model's weights."""
        return 1.0

    def check_compiles(self) -> None:
        """Raises a `UserError` if XLA cannot compile it."""

    def borrowed_weights(self) -> list[keras.Variable]:
        """Weights that come from elsewhere and never change, which checkpoints leave out."""
        return []

    def get_config(self) -> dict[str, Any]:
        return {"config": dataclasses.asdict(self.config)}

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        return cls(**config | {"config": ModelConfig(**config["config"])})
