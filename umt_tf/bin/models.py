"""The flags that choose a trained model."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from umt_tf.bin.cli import Flags
from umt_tf.config.options import Options, option
from umt_tf.config.search import CHECKPOINT_CHOICES, SearchConfig

if TYPE_CHECKING:
    from umt_tf.inference.stored import StoredModel


@dataclass(frozen=True)
class ModelOptions(Options):
    """The model"""

    required: ClassVar[tuple[str, ...]] = ("model",)
    model: str = option("", "A run's folder, or an export.")
    stage: str = option("latest", "A stage's name. latest is the last that finished.")
    checkpoint: str = option(
        "best", "average is the mean of the stage's kept checkpoints.", choices=CHECKPOINT_CHOICES
    )

    def open(self) -> StoredModel:
        from umt_tf.inference.stored import open_model

        stage = None if self.stage == "latest" else self.stage
        return open_model(Path(self.model).expanduser(), stage, self.checkpoint)


def search_flags(flags: Flags) -> dict[str, Any]:
    """Only those given: the model has its own defaults."""
    return {name: flags[name] for name in SearchConfig().as_flags() if name in flags}
