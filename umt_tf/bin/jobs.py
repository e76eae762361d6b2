"""The flags of the binaries that work on a run. All take the whole recipe, so files combine."""

import os
from dataclasses import dataclass
from typing import TYPE_CHECKING

from umt_tf.bin.parser import Flags, Group, Parser
from umt_tf.config.budget import BudgetConfig
from umt_tf.config.machine import MachineConfig
from umt_tf.config.options import Options, option
from umt_tf.config.search import CHECKPOINT_CHOICES
from umt_tf.errors import UserError
from umt_tf.method.changes import Changes
from umt_tf.method.recipe import Recipe

if TYPE_CHECKING:
    from umt_tf.pipeline.job import Job


@dataclass(frozen=True)
class RunOptions(Options):
    """The run"""

    run_dir: str = option("", "The run's folder. It remembers the flags that it was given.")
    data_dir: str = option("", "The folder that the paths of corpora start from.")
    init_from: str = option("", "Start from another run's work: RUN/data or RUN/stageN.")
    experiment: str = option("", "Which experiment this is, for the notebooks.")
    last_stage: str = option("", "The stage after which umt-run stops. The default is the last.")
    checkpoint: str = option(
        "best", "Which of a stage's weights are evaluated.", choices=CHECKPOINT_CHOICES
    )
    dry_run: bool = option(False, "Print the plan and change nothing.")


RECIPE: tuple[Group, ...] = (RunOptions, BudgetConfig, Recipe, MachineConfig)


def load_recipe(*flag_files: str | os.PathLike[str]) -> Recipe:
    """The recipe of flag files, read as the binaries read them. Later ones win."""
    arguments = [f"--flagfile={os.fspath(path)}" for path in flag_files]
    return Recipe.from_flags(Parser(RECIPE).parse(arguments))


def start(flags: Flags) -> Job | None:
    """The job that the flags describe, or None once `--dry_run` has printed its plan."""
    from umt_tf.pipeline.job import Job

    options = RunOptions.from_flags(flags)
    if not (options.run_dir or options.dry_run):
        raise UserError("--run_dir is required.")
    recipe_flags = {name: flags[name] for name in Recipe.fields_by_flag() if name in flags}
    job = Job(
        options.run_dir or "RUN",
        Changes.of_flags(recipe_flags, written_down=flags.from_files),
        options.data_dir or None,
        options.init_from or None,
        options.experiment or None,
        MachineConfig.from_flags(flags),
        BudgetConfig.from_flags(flags).minutes,
    )
    if options.dry_run:
        from umt_tf.pipeline.plan import plan

        print(plan(job, options.last_stage))
        return None
    return job


def train_stage(flags: Flags, stage: str) -> None:
    if job := start(flags):
        from umt_tf import workflow

        workflow.train(job, [stage], prepares=False)


def print_scores(job: Job, flags: Flags, only_last: bool = False) -> None:
    from umt_tf import workflow

    print(workflow.evaluate(job, RunOptions.from_flags(flags).checkpoint, only_last).summary())
