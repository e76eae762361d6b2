"""What a stage is: its settings, its preparation, its algorithm, its batches and when it stops."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar

from umt_tf.batches.batching import Batching
from umt_tf.batches.schedule import Updates
from umt_tf.batches.updates import Corpus
from umt_tf.config.languages import Languages
from umt_tf.config.options import Options, option
from umt_tf.config.training import TrainingConfig
from umt_tf.method.subsets import BackTranslation

OPTIMIZERS = ("adam", "adamax", "muon")
SCHEDULES = ("linear", "constant")
MOST_STEPS = 20_000_000


@dataclass
class Material:
    """What one phase has to train on."""

    real: Sequence[Corpus]  # with the bridge's rewritten pairs, in the stages that use them
    synthetic: Sequence[Corpus]  # the newest that this phase or an earlier one has made
    languages: Languages
    training: TrainingConfig
    phase: int  # its number in the run, from 0

    def __post_init__(self) -> None:
        codes = self.languages.auxiliaries_named("--only_into_pivot", self.training.only_into_pivot)
        self.training = replace(self.training, only_into_pivot=codes)


@dataclass(frozen=True)
class Stage(Options):
    """A subclass sets `name`, and gives its algorithm and its batches."""

    name: ClassVar[str]
    # Training flags that this stage never reads, and so does not fix for the stages after it.
    ignored_flags: ClassVar[tuple[str, ...]] = ()
    # Whether the weights that it starts from can be its best checkpoint.
    start_competes: ClassVar[bool] = False

    optimizer: str = option("adam", "muon is ours, not the paper's.", choices=OPTIMIZERS)
    learning_rate: float = option(2e-4, "The peak rate.", low=1e-12)
    warmup_steps: int = option(4000, "Steps of linear warm-up, counted among the steps.")
    schedule: str = option("linear", "After warm-up: down to zero, or level.", choices=SCHEDULES)
    weight_decay: float = option(0.2, "Decoupled, and multiplied by the rate.")
    eval_every: int = option(10_000, "Steps between dev evaluations.", low=1)
    steps: int = option(1000, "Updates. With none, the weights pass through.", high=MOST_STEPS)

    def __init_subclass__(cls) -> None:
        cls.prefix = f"{cls.name}_"

    def phases(self) -> dict[str, int]:
        """The steps of each phase, by its folder. A phase is one optimizer's life."""
        return {self.name: self.steps}

    def check_languages(self, languages: Languages) -> None:
        """Raises a `UserError` if the settings do not fit the run's languages."""

    def preparation(
        self, phase: str, languages: Languages, sizes: Mapping[str, int]
    ) -> BackTranslation | None:
        """The text to translate before `phase`. `sizes` counts each language's own lines."""
        return None

    def algorithm(self, material: Material) -> Updates:
        raise NotImplementedError

    def batching(self) -> Batching:
        raise NotImplementedError

    def has_converged(self, evaluations_since_best: int) -> bool:
        """Whether to stop before the steps are used up."""
        return False


def with_default(name: str, default: Any) -> Any:
    """One of every stage's options, with another default."""
    return option(default, **Stage.__dataclass_fields__[name].metadata)
