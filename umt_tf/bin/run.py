"""umt-run"""

from umt_tf.bin import jobs
from umt_tf.bin.cli import Flags, binary


@binary(*jobs.RECIPE)
def main(flags: Flags) -> None:
    """Prepares the data, trains the stages and scores them, skipping what is finished."""
    if job := jobs.start(flags):
        from umt_tf import workflow

        stages = workflow.stages_up_to(job, jobs.RunOptions.from_flags(flags).last_stage)
        if workflow.train(job, stages):
            jobs.print_scores(job, flags, only_last=bool(job.earlier_budget()))


if __name__ == "__main__":
    main()
