"""What all stages of training share."""

from dataclasses import dataclass

from umt_tf.config.options import Options, option
from umt_tf.config.search import LengthLimit
from umt_tf.errors import UserError


@dataclass(frozen=True)
class TrainingConfig(Options):
    """Training, in all stages"""

    seed: int = option(1, "Seeds weights, data order, masks and dropout.", high=2**31 - 1)
    dropout: float = option(0.1, "On embeddings and on each sublayer's output.", high=0.9)
    label_smoothing: float = option(0.1, "The share spread over the vocabulary.", high=0.9)
    beta1: float = option(0.9, "Decay of Adam's and Adamax's first moment.", high=0.9999)
    beta2: float = option(0.999, "Decay of their second moment.", high=0.999999)
    clip_norm: float = option(0.0, "Ours: scale a larger gradient down to this norm. 0 is off.")
    frozen: tuple[str, ...] = option(
        (), "Ours: layers that do not train, such as embeddings, decoder0 or encoder*."
    )
    only_into_pivot: tuple[str, ...] = option(
        (), "Ours: auxiliary languages that the model learns to read but not to write."
    )
    target_pair_passes: float = option(
        4.0, "How many times the whole run goes through --target_pairs.", high=1000
    )
    mono_share: float = option(0.5, "Algorithm 1's chance of a monolingual batch.", high=1)
    temperature: float = option(5.0, "Parallel corpora are drawn by size^(1/T).", low=0.1)
    mass_span: float = option(0.5, "The share of a sentence that MASS masks.", low=0.01, high=1)
    mass_at_start: float = option(0.2, "The chance that the span starts the sentence.", high=1)
    mass_at_end: float = option(0.2, "The chance that the span ends the sentence.", high=1)
    mass_keep: float = option(0.1, "The chance that a piece of the span is kept.", high=1)
    mass_random: float = option(0.1, "The chance that it becomes a random piece.", high=1)
    mass_target: str = option("span", "What MASS reconstructs.", choices=("span", "sentence"))
    synthetic_directions: str = option(
        "one",
        "Algorithm 1 trains a synthetic pair towards its real side, or both ways.",
        choices=("one", "both"),
    )
    synthetic_weight: float = option(
        1.0, "Ours: Algorithm 1 draws synthetic corpora this many times as often.", low=0.01
    )
    keep_synthetic: bool = option(
        False, "Ours: a direction that a round does not translate keeps its earlier pairs."
    )
    generation_ratio: float = option(
        1.3, "Text generated in training is at most this x its source, plus the extra.", high=3
    )
    generation_extra: int = option(5, "See --generation_ratio.", low=2, high=100)

    def check(self) -> None:
        if self.mass_at_start + self.mass_at_end > 1:
            raise UserError("--mass_at_start and --mass_at_end add up to more than 1.")
        if self.mass_keep + self.mass_random > 1:
            raise UserError("--mass_keep and --mass_random add up to more than 1.")

    @property
    def generation_limit(self) -> LengthLimit:
        return LengthLimit(self.generation_ratio, self.generation_extra)
