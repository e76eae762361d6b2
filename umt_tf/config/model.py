"""The model's shape. The defaults are the paper's."""

from dataclasses import dataclass

from umt_tf.config.options import Options, option
from umt_tf.errors import UserError

MAX_POSITIONS = 1024
NORM_EPSILON = 1e-6


@dataclass(frozen=True)
class ModelConfig(Options):
    """Model"""

    encoder_layers: int = option(6, "Encoder blocks.", low=1)
    decoder_layers: int = option(6, "Decoder blocks.", low=1)
    width: int = option(1024, "Hidden size.", low=2)
    feed_forward: int = option(8192, "Feed-forward size.", low=1)
    heads: int = option(16, "Attention heads.", low=1)
    language_outputs: str = option(
        "all",
        "Which decoder attentions have an output projection for each language.",
        choices=("all", "cross", "none"),
    )
    norm: str = option("pre", "Layer norm before or after each sublayer.", choices=("pre", "post"))
    positions: str = option("sinusoidal", "Position embeddings.", choices=("sinusoidal", "learned"))
    tie_embeddings: bool = option(True, "One table of pieces for encoder, decoder and output.")
    encoder: str = option(
        "",
        "Ours: a pretrained XLM-R beneath the encoder's blocks. Give a folder, or a name on "
        "Hugging Face such as FacebookAI/xlm-roberta-base.",
    )
    pretrained_layers: int = option(8, "How many of --encoder's layers are used.", low=1)
    pretrained_noise: float = option(0.2, "The noise on its standardised states in training.")
    pretrained_rate: float = option(
        0.0, "Its share of the learning rate. With 0 it is frozen, as a CPU needs.", high=1
    )

    def check(self) -> None:
        if self.width % self.heads or self.width % 2:
            raise UserError(
                f"--width={self.width} must be even and a multiple of --heads={self.heads}."
            )
