"""The first layers of XLM-R (Conneau et al., 2020), on packed tokens."""

from collections.abc import Sequence

import numpy as np
import tensorflow as tf

from umt_tf.model.attention import KeysAndValues, View, attend, padding_bias
from umt_tf.model.forward import Layer
from umt_tf.model.layers import standardize
from umt_tf.model.packing import Packing
from umt_tf.pretrained.checkpoint import Checkpoint
from umt_tf.pretrained.source import EncoderSource

_FIRST_POSITION = 2  # the rows before it are for padding


class _Affine(Layer):
    """A weight and a bias, which start as the checkpoint's."""

    def __init__(self, name: str, checkpoint: Checkpoint, stored_name: str) -> None:
        super().__init__(name)
        weight, bias = (checkpoint.whole(f"{stored_name}.{part}") for part in ("weight", "bias"))
        self.weight = self.add_weight(weight.T.shape, lambda *_, **__: weight.T, name="weight")
        self.bias = self.add_weight(bias.shape, lambda *_, **__: bias, name="bias")


class _Dense(_Affine):
    def call(self, x: tf.Tensor) -> tf.Tensor:
        weight, bias = (tf.cast(v.value, x.dtype) for v in (self.weight, self.bias))
        return tf.nn.bias_add(tf.matmul(x, weight), bias)


class _Norm(_Affine):
    def call(self, x: tf.Tensor, *, epsilon: float) -> tf.Tensor:
        return standardize(x, epsilon) * self.weight.value + self.bias.value


class _Block(Layer):
    def __init__(self, number: int, checkpoint: Checkpoint, epsilon: float) -> None:
        super().__init__(f"block{number}")
        self.epsilon = epsilon
        stem = f"encoder.layer.{number}"
        self.query = _Dense("query", checkpoint, f"{stem}.attention.self.query")
        self.key = _Dense("key", checkpoint, f"{stem}.attention.self.key")
        self.value = _Dense("value", checkpoint, f"{stem}.attention.self.value")
        self.out = _Dense("out", checkpoint, f"{stem}.attention.output.dense")
        self.first_norm = _Norm("first_norm", checkpoint, f"{stem}.attention.output.LayerNorm")
        self.expand = _Dense("expand", checkpoint, f"{stem}.intermediate.dense")
        self.contract = _Dense("contract", checkpoint, f"{stem}.output.dense")
        self.second_norm = _Norm("second_norm", checkpoint, f"{stem}.output.LayerNorm")

    def call(self, x: tf.Tensor, *, view: View) -> tf.Tensor:
        """The matrix products take the type of the bias. The residual stream stays in float32."""
        tokens, to_grid = tf.cast(x, view.bias.dtype), view.packing.to_grid
        memory = KeysAndValues(to_grid(self.key(tokens)), to_grid(self.value(tokens)))
        attended = attend(self.query(tokens), memory, view)
        x = self.first_norm(x + tf.cast(self.out(attended), tf.float32), epsilon=self.epsilon)
        hidden = tf.nn.gelu(self.expand(tf.cast(x, tokens.dtype)))
        return self.second_norm(
            x + tf.cast(self.contract(hidden), tf.float32), epsilon=self.epsilon
        )


class XlmRoberta(Layer):
    """Its table of pieces is most of its size, so that stays on the disk and never trains."""

    def __init__(self, source: EncoderSource, layers: int) -> None:
        super().__init__("pretrained")
        self.architecture = source.architecture
        self._checkpoint = checkpoint = Checkpoint(source)
        self._positions = checkpoint.whole("embeddings.position_embeddings.weight")[
            _FIRST_POSITION:
        ]
        self._positions += checkpoint.whole("embeddings.token_type_embeddings.weight")[0]
        self.norm = _Norm("norm", checkpoint, "embeddings.LayerNorm")
        self.blocks = [
            _Block(n, checkpoint, self.architecture.layer_norm_eps) for n in range(layers)
        ]

    def inputs(self, sentences: Sequence[Sequence[int]]) -> tuple[np.ndarray, np.ndarray]:
        """What `call` takes, made on the host: the tokens' embeddings, and each row's length."""
        lengths = np.array([len(ids) for ids in sentences], np.int32)
        if not sentences:
            return np.zeros((0, self.architecture.hidden_size), np.float32), lengths
        # Tokens past the last position share it, so that none is cut off.
        positions = np.concatenate([np.arange(length) for length in lengths])
        vectors = self._positions[np.minimum(positions, len(self._positions) - 1)]
        pieces = self._checkpoint.rows(
            "embeddings.word_embeddings.weight", np.concatenate(sentences)
        )
        return vectors + pieces, lengths

    def call(self, vectors: tf.Tensor, lengths: tf.Tensor, *, precision: str) -> tf.Tensor:
        """The float32 state [tokens, hidden size] of each token, sentence after sentence."""
        packing = Packing.of_lengths(lengths, self.architecture.num_attention_heads)
        view = View(packing, padding_bias(packing, tf.as_dtype(precision)))
        x = self.norm(packing.add_fillers(vectors), epsilon=self.architecture.layer_norm_eps)
        for block in self.blocks:
            x = block(x, view=view)
        return x[: tf.shape(vectors)[0]]


class MaskedPieceHead(Layer):
    """What the encoder was pretrained with: it guesses a hidden piece from the last layer."""

    def __init__(self, source: EncoderSource) -> None:
        super().__init__("masked_piece_head")
        self._epsilon = source.architecture.layer_norm_eps
        checkpoint = Checkpoint(source)
        self._table = checkpoint.whole("embeddings.word_embeddings.weight")
        self._bias = checkpoint.whole("lm_head.bias")
        self.dense = _Dense("dense", checkpoint, "lm_head.dense")
        self.norm = _Norm("norm", checkpoint, "lm_head.layer_norm")

    def call(self, states: tf.Tensor) -> np.ndarray:
        """The logits [states, pieces]."""
        hidden = self.norm(tf.nn.gelu(self.dense(states)), epsilon=self._epsilon).numpy()
        return hidden @ self._table.T + self._bias
