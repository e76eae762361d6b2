"""The arithmetic in a model's work, in floating-point operations."""

from dataclasses import dataclass

from umt_tf.batches.updates import Objective, Update
from umt_tf.method.recipe import Recipe

# The layers of XLM-R base. `--minutes` times the real encoder, whatever its size.
PRETRAINED_WIDTH = 768
STATE_BYTES = 2 * PRETRAINED_WIDTH  # a token's, in half precision
# Norms, softmax and the like cost as much as the matrix products would at this much more width.
_ELEMENTWISE_WIDTH = 110
_UPDATE_OF_A_WEIGHT = 600  # bound by memory, and counted as the operations that take as long
_MUON_PRODUCTS = 22  # for each weight of a matrix, times the width


@dataclass(frozen=True)
class Operations:
    recipe: Recipe

    @property
    def reading(self) -> float:
        """For a source token: the encoder's own layers, and the decoder's keys and values."""
        return self._forward(self._encoder_weights)

    @property
    def writing(self) -> float:
        """For a target token."""
        table = self.recipe.data.vocab_size * self.recipe.model.width
        return self._forward(self._decoder_weights + table)

    @property
    def pretrained(self) -> float:
        """For a token through --encoder."""
        return 2 * self.pretrained_weights

    @property
    def pretrained_weights(self) -> int:
        model = self.recipe.model
        return 12 * PRETRAINED_WIDTH**2 * model.pretrained_layers if model.encoder else 0

    def translating(self, beam_size: int = 1) -> float:
        """For a token and its translation, without --encoder."""
        return self.reading + beam_size * self.writing

    def training(self, update: Update, tokens: float, optimizer: str) -> float:
        """For one step on a batch with `tokens` on each side, without decoding or --encoder."""
        training, model = self.recipe.training, self.recipe.model
        is_span = update.objective == Objective.MASS and training.mass_target == "span"
        forward = self.reading + self.writing * (training.mass_span if is_span else 1)
        matrices = self._encoder_weights + self._decoder_weights
        weights = matrices + self.recipe.data.vocab_size * model.width
        applying = _UPDATE_OF_A_WEIGHT * weights
        if optimizer == "muon":
            applying += _MUON_PRODUCTS * model.width * matrices
        return 3 * forward * tokens * len(update.source_sides) + applying

    @property
    def _encoder_weights(self) -> int:
        model, width = self.recipe.model, self.recipe.model.width
        own = model.encoder_layers * (4 * width + 2 * model.feed_forward)
        return width * (
            own + model.decoder_layers * 2 * width + PRETRAINED_WIDTH * bool(model.encoder)
        )

    @property
    def _decoder_weights(self) -> int:
        model = self.recipe.model
        return model.width * model.decoder_layers * (6 * model.width + 2 * model.feed_forward)

    def _forward(self, weights: int) -> float:
        return 2 * weights * (1 + _ELEMENTWISE_WIDTH / self.recipe.model.width)
