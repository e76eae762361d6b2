"""Our two best recipes, without their sizes.

They are flags/tatoeba_plus, and flags/tatoeba_pretrained with flags/scripture. Text is counted in
tokens on one side of a batch. Shapes wider than 256 are extrapolated: we have not trained them.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple


class Shape(NamedTuple):
    """The flags of a model."""

    width: int
    feed_forward: int
    heads: int
    encoder_layers: int
    decoder_layers: int


class Round(NamedTuple):
    share: float  # of the run's tokens
    # The text that it back-translates first, for each token that it trains on.
    targets_text: float
    pivots_text: float


class Course(NamedTuple):
    """Each stage's share of the run's tokens."""

    stage1: float
    rounds: tuple[Round, ...]
    stage3: float


class Route(NamedTuple):
    flags: Mapping[str, Any]  # those that no size changes
    # Each is for a run of at least that many tokens.
    shapes: Mapping[float, Shape]
    courses: Mapping[float, Course]
    learning_rates: Mapping[str, float]  # at a width of `RATES_WIDTH`
    passes_without_dropout: float  # the run's tokens, over those of its largest parallel corpus


RATES_WIDTH = 192

_BOTH = {
    "language_outputs": "cross",
    "beta2": 0.98,
    **{f"stage{n}_optimizer": "muon" for n in (1, 2, 3)},
    **{f"stage{n}_weight_decay": 0.1 for n in (1, 2, 3)},
    "stage3_schedule": "linear",
    "stage3_buckets": 4,
    "stage3_real_cross_entropy": True,
    "stage3_cross_translation": ("none",),
}

FROM_SCRATCH = Route(
    flags=_BOTH
    | {"mono_share": 0.15, "temperature": 5.0, "keep_synthetic": False, "synthetic_weight": 1.0},
    shapes={
        0: Shape(128, 512, 2, 2, 2),
        1.5e6: Shape(192, 640, 3, 2, 2),
        30e6: Shape(256, 1024, 4, 3, 3),
        200e6: Shape(512, 2048, 8, 4, 4),
        3e9: Shape(1024, 4096, 16, 6, 6),
    },
    courses={
        0: Course(0.7, (Round(0.16, 0.5, 0.2),), 0.14),
        8e6: Course(0.4, (Round(0.1, 0.3, 0.2), Round(0.14, 0.3, 0.25)), 0.36),
    },
    learning_rates={"stage1": 5e-3, "stage2": 2e-3, "stage3": 1.2e-3},
    passes_without_dropout=30,
)

# Stage 3 would run the encoder on new text in every step.
ON_AN_ENCODER = Route(
    flags=_BOTH
    | {"mono_share": 0.0, "temperature": 2.0, "keep_synthetic": True, "synthetic_weight": 3.0},
    shapes={0: Shape(256, 1024, 4, 1, 2), 100e6: Shape(512, 2048, 8, 2, 4)},
    courses={
        0: Course(0.5, (Round(0.5, 0.3, 0),), 0),
        6e6: Course(0.33, (Round(0.41, 0.28, 0), Round(0.26, 0, 0.12)), 0),
    },
    learning_rates={"stage1": 4.6e-3, "stage2": 2.9e-3, "stage3": 6e-4},
    passes_without_dropout=17,
)
