"""Settings that follow the machine and not the run."""

from dataclasses import dataclass

from umt_tf.config.options import Options, option

PRECISIONS = ("auto", "float32", "bfloat16", "float16")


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
    xla: bool = option(False, "Compile the steps with XLA, which takes seconds for each shape.")
    cpu_devices: int = option(1, "Replicas on a machine without a GPU.", low=1, high=64)
    state_cache_gib: float = option(20.0, "The disk that a CPU may fill with --encoder's states.")
    state_cache_dir: str = option("", "Where they go, if not into the run. Runs can share it.")
    checkpoint_every: int = option(1000, "Steps between checkpoints.", low=1)
    checkpoint_minutes: float = option(0.0, "Also save after this long without one. 0 is off.")
    keep_checkpoints: int = option(3, "Recent checkpoints kept beside the best.", low=2)
    log_every: int = option(100, "Steps between TensorBoard's points.", low=1)
