"""The flags that choose a trained model."""

from dataclasses import dataclass
from typing import ClassVar

from umt_tf.config import CHECKPOINT_CHOICES, STAGES
from umt_tf.options import Options, option


@dataclass(frozen=True)
class ModelOptions(Options):
    """The model"""

    required: ClassVar[tuple[str, ...]] = ("model",)
    model: str = option("", "A run's folder, or an export.")
    stage: str = option("latest", "latest is the last that finished.", choices=("latest", *STAGES))
    checkpoint: str = option(
        "best", "average is the mean of the stage's kept checkpoints.", choices=CHECKPOINT_CHOICES
    )

    @property
    def chosen_stage(self) -> str | None:
        return None if self.stage == "latest" else self.stage
