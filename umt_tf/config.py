"""Every setting. Defaults are the paper's, except that text handling damages nothing."""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, Self

from umt_tf.errors import UserError
from umt_tf.options import Options, option

MAX_POSITIONS = 1024
NORM_EPSILON = 1e-6
PRECISIONS = ("auto", "float32", "bfloat16", "float16")
OPTIMIZERS = ("adam", "adamax", "muon")
SCHEDULES = ("linear", "constant")
CHECKPOINT_CHOICES = ("best", "last", "average")
STAGES = ("stage1", "stage2", "stage3")


class LengthLimit(NamedTuple):
    """A translation has at most ratio x source + extra ids, EOS included on both sides."""

    ratio: float
    extra: int

    def apply(self, source_length: Any) -> Any:
        """In whole numbers, so that a tensor and an int give the same answer."""
        return source_length * round(self.ratio * 100) // 100 + self.extra


@dataclass(frozen=True)
class DataConfig(Options):
    """Data"""

    mono: tuple[str, ...] = option(
        (),
        "Monolingual text, as LANG:PATH. A path is relative to --data_dir and may be a glob or "
        "ARCHIVE::MEMBER. An empty path forgets the language's earlier files.",
        repeated=True,
    )
    parallel: tuple[str, ...] = option(
        (),
        "Parallel text, as en-LANG:PATH. With {lang} in the path each side has a file; without "
        "it one file (TSV, CSV, TMX, JSON Lines) holds both.",
        repeated=True,
    )
    dev: tuple[str, ...] = option((), "A dev set for both directions of a pair.", repeated=True)
    test: tuple[str, ...] = option((), "A test set for both directions of a pair.", repeated=True)
    dev_one_way: tuple[str, ...] = option((), "A dev set, as SOURCE-TARGET:PATH.", repeated=True)
    test_one_way: tuple[str, ...] = option((), "A test set, as SOURCE-TARGET:PATH.", repeated=True)
    pivot: str = option("en", "The language that all parallel text shares.")
    targets: tuple[str, ...] = option((), "The languages to learn without parallel text.")
    related: tuple[str, ...] = option(
        (), "A target's related auxiliary languages, as TARGET:AUX[,AUX...].", repeated=True
    )
    supervised_baseline: bool = option(False, "Allow parallel text of the targets.")
    normalization: str = option(
        "safe",
        "safe never changes what a text says; paper adds Moses and Indic NLP.",
        choices=("safe", "paper"),
    )
    indic_normalized: tuple[str, ...] = option(
        ("gu", "ne", "si", "te"), "The languages that --normalization=paper gives to Indic NLP."
    )
    devanagari: tuple[str, ...] = option(
        (),
        "Ours: languages that the model sees in Devanagari. Users still read and write their own "
        "script.",
        choices=("as", "bn", "gu", "kn", "ml", "or", "pa", "ta", "te"),
    )
    vocab_size: int = option(64_000, "Pieces in the vocabulary.", low=300, high=1_000_000)
    vocab_lines: int = option(2_000_000, "Lines of each language for the vocabulary.", low=1)
    vocab_type: str = option("bpe", "SentencePiece's algorithm.", choices=("bpe", "unigram"))
    character_coverage: float = option(
        1.0, "The share of characters with pieces; the rest are spelt in bytes.", low=0.98, high=1
    )
    max_length: int = option(88, "Longer training examples are dropped (pieces).", low=2, high=300)
    deduplicate: bool = option(True, "Drop exact repeats within a corpus.")
    cap: tuple[str, ...] = option(
        (), "Keep a seeded sample of a corpus, as NAME:LINES (gu:100000).", repeated=True
    )
    min_score: tuple[str, ...] = option(
        (), "Drop pairs whose score column is lower, as PAIR:SCORE (en-ta:1.04).", repeated=True
    )
    round_trip_lines: int = option(
        500, "Monolingual lines held out from a target that has no dev set, to choose checkpoints."
    )
    data_seed: int = option(1, "Seeds the samples that preparation draws.", high=2**31 - 1)


@dataclass(frozen=True)
class BridgeConfig(Options):
    """Ours: the lexical bridge"""

    lexical_bridge: bool = option(
        False,
        "Induce a word list from each related language to its target, from monolingual text, and "
        "rewrite the real parallel text with it.",
    )
    dictionary: tuple[str, ...] = option(
        (),
        "A word list of your own, as AUX-TARGET:PATH. Its entries win over induced ones, and the "
        "results count it as supervision.",
        repeated=True,
    )
    bridge_words: int = option(
        20_000, "A language's commonest words to match.", low=10, high=50_000
    )
    bridge_lines: int = option(1_000_000, "The most lines to learn from and to rewrite.", low=1)
    bridge_stages: tuple[str, ...] = option(
        STAGES[:2], "The stages that train on the rewritten pairs.", choices=STAGES
    )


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

    def check(self) -> None:
        if self.width % self.heads or self.width % 2:
            raise UserError(
                f"--width={self.width} must be even and a multiple of --heads={self.heads}."
            )


@dataclass(frozen=True)
class TrainingConfig(Options):
    """Training, in all stages"""

    seed: int = option(1, "Seeds weights, data order, masks and dropout.", high=2**31 - 1)
    dropout: float = option(0.1, "On embeddings and on each sublayer's output.", high=0.9)
    label_smoothing: float = option(0.1, "The share spread over the vocabulary.", high=0.9)
    beta1: float = option(0.9, "Decay of Adam's and Adamax's first moment.", high=0.9999)
    beta2: float = option(0.999, "Decay of their second moment.", high=0.999999)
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


@dataclass(frozen=True)
class StageConfig(Options):
    """What every stage sets for itself."""

    optimizer: str = option("adam", "muon is ours, not the paper's.", choices=OPTIMIZERS)
    learning_rate: float = option(2e-4, "The peak rate.", low=1e-12)
    warmup_steps: int = option(4000, "Steps of linear warm-up, counted among the steps.")
    schedule: str = option("linear", "After warm-up: down to zero, or level.", choices=SCHEDULES)
    weight_decay: float = option(0.2, "Decoupled, and multiplied by the rate.")
    eval_every: int = option(10_000, "Steps between dev evaluations.", low=1)


def _with_default(name: str, default: Any) -> Any:
    return option(default, **StageConfig.__dataclass_fields__[name].metadata)


@dataclass(frozen=True)
class Stage1Config(StageConfig):
    """Stage 1: MASS and auxiliary parallel text"""

    prefix: ClassVar[str] = "stage1_"
    steps: int = option(1_200_000, "Updates.", low=1, high=20_000_000)
    batch_size: int = option(2048, "Examples in a batch, over all devices.", low=1, high=100_000)


@dataclass(frozen=True)
class Stage2Config(StageConfig):
    """Stage 2: offline back-translation"""

    prefix: ClassVar[str] = "stage2_"
    learning_rate: float = _with_default("learning_rate", 5e-5)
    steps: tuple[int, ...] = option(
        (1_200_000, 240_000), "Updates, one number for each round.", low=1, high=20_000_000
    )
    batch_size: int = option(2048, "Examples in a batch, over all devices.", low=1, high=100_000)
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


@dataclass(frozen=True)
class Stage3Config(StageConfig):
    """Stage 3: back-translation and cross-translation"""

    prefix: ClassVar[str] = "stage3_"
    optimizer: str = _with_default("optimizer", "adamax")
    learning_rate: float = _with_default("learning_rate", 1.25e-5)
    warmup_steps: int = _with_default("warmup_steps", 500)
    schedule: str = _with_default("schedule", "constant")
    eval_every: int = _with_default("eval_every", 1000)
    steps: int = option(500_000, "The most updates, if patience lasts.", low=1, high=20_000_000)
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


@dataclass(frozen=True)
class SearchConfig(Options):
    """Decoding"""

    beam_size: int = option(4, "1 is greedy search.", low=1, high=64)
    length_penalty: float = option(0.6, "The exponent of GNMT's length penalty.", high=5)
    length_ratio: float = option(
        1.5, "A translation is at most this x its source, plus the extra.", high=3
    )
    length_extra: int = option(10, "See --length_ratio.", low=2, high=100)
    sampling_temperature: float = option(0.0, "Above 0, sample instead of searching.", high=10)
    sampling_seed: int = option(1, "Seeds sampling.", high=2**31 - 1)

    @property
    def limit(self) -> LengthLimit:
        return LengthLimit(self.length_ratio, self.length_extra)


@dataclass(frozen=True)
class MachineConfig(Options):
    """This machine. These may differ from one command to the next"""

    precision: str = option(
        "auto",
        "auto is the device's fastest safe type for training and synthetic data, and float32 for "
        "evaluation.",
        choices=PRECISIONS,
    )
    micro_batch_tokens: int = option(
        4096, "Source plus target tokens that a device takes at once; gradients add up.", low=1
    )
    cpu_devices: int = option(1, "Replicas on a machine without a GPU.", low=1, high=64)
    checkpoint_every: int = option(1000, "Steps between checkpoints.", low=1)
    keep_checkpoints: int = option(3, "Recent checkpoints kept beside the best.", low=2)
    log_every: int = option(100, "Steps between TensorBoard's points.", low=1)


@dataclass(frozen=True)
class Recipe:
    """All settings of a run."""

    data: DataConfig = DataConfig()
    bridge: BridgeConfig = BridgeConfig()
    model: ModelConfig = ModelConfig()
    training: TrainingConfig = TrainingConfig()
    stage1: Stage1Config = Stage1Config()
    stage2: Stage2Config = Stage2Config()
    stage3: Stage3Config = Stage3Config()
    search: SearchConfig = SearchConfig()

    @classmethod
    def sections(cls) -> dict[str, type[Options]]:
        return {field.name: field.type for field in dataclasses.fields(cls)}  # type: ignore[misc]

    @classmethod
    def from_flags(cls, flags: Mapping[str, Any]) -> Self:
        sections: dict[str, Any] = cls.sections()
        return cls(**{name: section.from_flags(flags) for name, section in sections.items()})

    def as_flags(self) -> dict[str, Any]:
        sections = (getattr(self, name).as_flags() for name in self.sections())
        return {flag: value for section in sections for flag, value in section.items()}
