"""umt-stage2"""

from umt_tf.bin import jobs
from umt_tf.bin.cli import Flags, binary


@binary(*jobs.RECIPE)
def main(flags: Flags) -> None:
    """Stage 2: for each round, back-translates offline and trains on with the synthetic pairs."""
    jobs.train_stage(flags, ["stage2"])


if __name__ == "__main__":
    main()
