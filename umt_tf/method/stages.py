"""The paper's three stages."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar

from umt_tf.batches.batching import Batching, BucketBatches, ExampleBatches, TokenBatches
from umt_tf.batches.schedule import Updates
from umt_tf.config.languages import Languages
from umt_tf.config.options import option
from umt_tf.errors import UserError
from umt_tf.method.algorithms import algorithm1, algorithm2, cross_translation_routes
from umt_tf.method.stage import MOST_STEPS, Material, Stage, with_default
from umt_tf.method.subsets import BackTranslation, plan_subsets

_BATCH_TOKENS = (
    "Ours: above 0, this replaces the batch size. A batch then has about this many tokens on each "
    "side, however long its corpus's lines are."
)


@dataclass(frozen=True)
class Stage1(Stage):
    """Stage 1: MASS and auxiliary parallel text"""

    name: ClassVar[str] = "stage1"
    ignored_flags: ClassVar[tuple[str, ...]] = (
        "synthetic_directions",
        "synthetic_weight",
        "keep_synthetic",
        "generation_ratio",
        "generation_extra",
    )

    steps: int = with_default("steps", 1_200_000)
    batch_size: int = option(2048, "Examples in a batch, over all devices.", low=1, high=100_000)
    batch_tokens: int = option(0, _BATCH_TOKENS, high=10_000_000)

    def algorithm(self, material: Material) -> Updates:
        return algorithm1(material.real, material.training, material.phase)

    def batching(self) -> Batching:
        return _algorithm1_batches(self.batch_size, self.batch_tokens)


@dataclass(frozen=True)
class Stage2(Stage):
    """Stage 2: offline back-translation"""

    name: ClassVar[str] = "stage2"

    learning_rate: float = with_default("learning_rate", 5e-5)
    steps: tuple[int, ...] = option(  # type: ignore[assignment]
        (1_200_000, 240_000), "Updates, one number for each round.", high=MOST_STEPS
    )
    batch_size: int = option(2048, "Examples in a batch, over all devices.", low=1, high=100_000)
    batch_tokens: int = option(0, _BATCH_TOKENS, high=10_000_000)
    synthetic: bool = option(True, "Make synthetic data. Without it stage 1 just continues.")
    target_share: tuple[float, ...] = option(
        (0.1, 0.2), "For each round, the share of a target's text to translate.", high=1
    )
    pivot_lines: tuple[int, ...] = option(
        (0, 1_000_000), "For each round, the pivot's lines to translate into each target."
    )
    beam_size: int = option(1, "The beam of offline back-translation.", low=1, high=64)
    shard_lines: int = option(10_000, "Lines in a shard of offline back-translation.", low=1)

    def check(self) -> None:
        if not 0 < len(self.steps) <= min(len(self.target_share), len(self.pivot_lines)):
            raise UserError(
                "--stage2_target_share and --stage2_pivot_lines need a number for each round "
                f"of --stage2_steps, which has {len(self.steps)}."
            )
        if sum(self.target_share[: len(self.steps)]) > 1 + 1e-9:
            raise UserError("--stage2_target_share adds up to more than 1: rounds take new lines.")

    def phases(self) -> dict[str, int]:
        return {f"{self.name}/round{n}": steps for n, steps in enumerate(self.steps, 1)}

    def preparation(
        self, phase: str, languages: Languages, sizes: Mapping[str, int]
    ) -> BackTranslation:
        phases = self.phases()
        count = len(phases)
        rounds = plan_subsets(self.target_share[:count], self.pivot_lines[:count], languages, sizes)
        subsets = rounds[list(phases).index(phase)] if self.synthetic and phases[phase] else []
        return BackTranslation(subsets, self.beam_size, self.shard_lines)

    def algorithm(self, material: Material) -> Updates:
        return algorithm1([*material.real, *material.synthetic], material.training, material.phase)

    def batching(self) -> Batching:
        return _algorithm1_batches(self.batch_size, self.batch_tokens)


@dataclass(frozen=True)
class Stage3(Stage):
    """Stage 3: back-translation and cross-translation"""

    name: ClassVar[str] = "stage3"
    start_competes: ClassVar[bool] = True  # the stage may only make things worse

    optimizer: str = with_default("optimizer", "adamax")
    learning_rate: float = with_default("learning_rate", 1.25e-5)
    warmup_steps: int = with_default("warmup_steps", 500)
    schedule: str = with_default("schedule", "constant")
    eval_every: int = with_default("eval_every", 1000)
    steps: int = option(500_000, "The most updates, if patience lasts.", high=MOST_STEPS)
    patience: int = option(10, "Converged: this many evaluations without a new best.", low=1)
    batch_tokens: int = option(2000, "The most tokens in a length bucket.", low=1, high=1_000_000)
    buckets: int = option(
        8, "Buckets in an update: the paper has one on each GPU.", low=1, high=512
    )
    cross_translation: tuple[str, ...] = option(
        ("all",), "all, none, or routes AUX:VIA such as hi:gu,ru:kk."
    )
    cross_translation_from: str = option(
        "auxiliary", "The side of a real pair that is translated.", choices=("auxiliary", "pivot")
    )
    synthetic: bool = option(True, "Keep cross-entropy on the last round's synthetic data.")
    real_cross_entropy: bool = option(False, "Ours: keep cross-entropy on real parallel text.")

    def check_languages(self, languages: Languages) -> None:
        cross_translation_routes(self.cross_translation, languages)

    def algorithm(self, material: Material) -> Updates:
        return algorithm2(
            [*material.real, *(material.synthetic if self.synthetic else ())],
            material.training,
            material.languages,
            cross_translation_routes(self.cross_translation, material.languages),
            x=1 if self.cross_translation_from == "auxiliary" else 0,
            real_cross_entropy=self.real_cross_entropy,
        )

    def batching(self) -> Batching:
        return BucketBatches(self.batch_tokens, self.buckets)

    def has_converged(self, evaluations_since_best: int) -> bool:
        return evaluations_since_best >= self.patience


def _algorithm1_batches(examples: int, tokens: int) -> Batching:
    return TokenBatches(tokens) if tokens else ExampleBatches(examples)
