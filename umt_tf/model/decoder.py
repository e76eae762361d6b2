"""The decoder, for whole sentences and for one step of a search."""

from collections.abc import Sequence
from typing import NamedTuple

import tensorflow as tf

from umt_tf.config.model import ModelConfig
from umt_tf.model.attention import (
    CrossAttention,
    KeysAndValues,
    SelfAttention,
    StepPacking,
    View,
    bias_of,
    causal_bias,
    padding_bias,
)
from umt_tf.model.encoder import Tokens
from umt_tf.model.forward import ForwardPass, Layer
from umt_tf.model.layers import FeedForward, final_norm
from umt_tf.model.packing import Packing

# What each block has seen so far. Position p of hypothesis h has cell p x beam + h.
Past = tuple[KeysAndValues, ...]


class Memory(NamedTuple):
    """The encoded source as each decoder block reads it. Every tensor has a row a sentence."""

    blocks: tuple[KeysAndValues, ...]
    bias: tf.Tensor


class DecoderBlock(Layer):
    def __init__(self, name: str, config: ModelConfig, languages: int) -> None:
        super().__init__(name)
        in_self = languages if config.language_outputs == "all" else None
        in_cross = languages if config.language_outputs != "none" else None
        self.self_attention = SelfAttention(config, in_self)
        self.cross_attention = CrossAttention(config, in_cross)
        self.feed_forward = FeedForward("feed_forward", config)

    def call(
        self,
        x: tf.Tensor,
        *,
        self_view: View,
        cross_view: View,
        memory: KeysAndValues,
        past: KeysAndValues | None,
        forward: ForwardPass,
    ) -> tuple[tf.Tensor, KeysAndValues]:
        x, past = self.self_attention(x, view=self_view, past=past, forward=forward)
        x = self.cross_attention(x, view=cross_view, memory=memory, forward=forward)
        return self.feed_forward(x, forward=forward), past


class Decoder(Layer):
    """Turns embedded pieces into the hidden states that predict the next ones."""

    def __init__(self, config: ModelConfig, languages: int) -> None:
        super().__init__("decoder")
        self.config = config
        self.blocks = [
            DecoderBlock(f"decoder{i}", config, languages) for i in range(config.decoder_layers)
        ]
        self.norm = final_norm("decoder_norm", config)

    def remember(self, source: Tokens, forward: ForwardPass) -> Memory:
        x, packing = tf.cast(source.vectors, forward.dtype), source.packing
        blocks = tuple(block.cross_attention.remember(x, packing, forward) for block in self.blocks)
        return Memory(blocks, padding_bias(packing, forward.dtype))

    def call(
        self, x: tf.Tensor, *, packing: Packing, memory: Memory, forward: ForwardPass
    ) -> tf.Tensor:
        view = View(packing, causal_bias(packing, forward.dtype))
        return self._run_blocks(x, view, memory, [None] * len(self.blocks), forward)[0]

    def empty_past(self, sentences: tf.Tensor, cells: tf.Tensor, forward: ForwardPass) -> Past:
        heads = self.config.heads
        empty = tf.zeros([sentences, heads, cells, self.config.width // heads], forward.dtype)
        return tuple(KeysAndValues(empty, empty) for _ in self.blocks)

    def step(
        self,
        x: tf.Tensor,
        position: tf.Tensor,
        memory: Memory,
        past: Past,
        is_visible: tf.Tensor,
        forward: ForwardPass,
    ) -> tuple[tf.Tensor, Past]:
        """One piece for each hypothesis, which sees the cells [sentences, beam, cells] given."""
        packing = StepPacking(self.config.heads, position, is_visible)
        view = View(packing, bias_of(is_visible, forward.dtype)[:, None])
        return self._run_blocks(x, view, memory, past, forward)

    def _run_blocks(
        self,
        x: tf.Tensor,
        self_view: View,
        memory: Memory,
        past: Sequence[KeysAndValues | None],
        forward: ForwardPass,
    ) -> tuple[tf.Tensor, Past]:
        present = []
        for block, block_memory, block_past in zip(self.blocks, memory.blocks, past, strict=True):
            x, seen = block(
                x,
                self_view=self_view,
                cross_view=View(self_view.packing, memory.bias),
                memory=block_memory,
                past=block_past,
                forward=forward,
            )
            present.append(seen)
        return tf.cast(self.norm(x), forward.dtype), tuple(present)
