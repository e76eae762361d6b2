"""umt-stage3"""

from umt_tf.bin import jobs
from umt_tf.bin.cli import Flags, binary


@binary(*jobs.RECIPE)
def main(flags: Flags) -> None:
    """Stage 3: on-the-fly back-translation and cross-translation (Algorithm 2)."""
    jobs.train_stage(flags, ["stage3"])


if __name__ == "__main__":
    main()
