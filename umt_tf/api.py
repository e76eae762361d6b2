"""`umt-prepare`, `umt-run` and `umt-evaluate`, as functions of a typed recipe.

With `None` for the recipe, the run's stored one is used. Each raises `UserError` for bad input.
"""

from umt_tf import workflow
from umt_tf.config.machine import MachineConfig
from umt_tf.evaluation.results import Results
from umt_tf.method.recipe import Recipe
from umt_tf.pipeline.job import Job, PathLike


def prepare(
    recipe: Recipe | None,
    run_dir: PathLike,
    data_dir: PathLike | None = None,
    *,
    minutes: float | None = None,
) -> None:
    """Normalises, filters and encodes the corpora, whose paths start from `data_dir`."""
    workflow.prepare(Job(run_dir, recipe, data_dir, minutes=minutes))


def train(
    recipe: Recipe | None,
    run_dir: PathLike,
    data_dir: PathLike | None = None,
    *,
    minutes: float | None = None,
    last_stage: str | None = None,
    init_from: PathLike | None = None,
    experiment: str | None = None,
    machine: MachineConfig | None = None,
) -> None:
    """Prepares and trains whatever is unfinished, so the same call continues a run.

    `minutes` sizes every setting that the recipe leaves at its default.
    """
    job = Job(run_dir, recipe, data_dir, init_from, experiment, machine, minutes)
    workflow.train(job, workflow.stages_up_to(job, last_stage))


def evaluate(
    recipe: Recipe | None,
    run_dir: PathLike,
    data_dir: PathLike | None = None,
    *,
    checkpoint: str = "best",
    machine: MachineConfig | None = None,
) -> Results:
    """Scores the finished stages. The recipe may differ from the run's in search and test sets."""
    return workflow.evaluate(Job(run_dir, recipe, data_dir, machine=machine), checkpoint)
