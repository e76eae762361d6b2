"""`umt-evaluate`: chooses the stages, the checkpoints and the sets that a run is scored on."""

import dataclasses
import itertools
import logging
from pathlib import Path

from umt_tf.config.corpora import parse_directions
from umt_tf.config.data import DataConfig
from umt_tf.config.machine import MachineConfig
from umt_tf.corpus.held_out import HeldOutSet, load_sets
from umt_tf.errors import UserError
from umt_tf.evaluation.results import Evaluation, Results
from umt_tf.inference.stored import StoredModel, open_model
from umt_tf.inference.translator import Translator
from umt_tf.method.changes import Changes
from umt_tf.method.recipe import Recipe
from umt_tf.run.folder import RunFolder
from umt_tf.run.lineage import Lineage
from umt_tf.run.resolving import resolve
from umt_tf.run.scores import UNFILTERED
from umt_tf.system import runtime

log = logging.getLogger(__name__)


def evaluate_run(
    run: RunFolder,
    wanted: Recipe | Changes,
    machine: MachineConfig,
    data_dir: Path | None = None,
    checkpoint: str = "best",
    only_last: bool = False,
) -> Results:
    """It only reads the stages, so training may go on."""
    wanted, tests = _take_tests(wanted, run.recipe().data)
    recipe, lineage = resolve(run, wanted), Lineage(run)
    if not (stages := lineage.finished_stages()):
        raise UserError(f"{run.path} has no finished stage. Run umt-run --run_dir={run.path}")
    run.require_data()
    lineage.check()
    sets = {split: load_sets(run.data, split) for split in ("dev", "test")}
    if (tests.test, tests.test_one_way) != (recipe.data.test, recipe.data.test_one_way):
        directions = parse_directions("test", tests.test, tests.test_one_way, run.languages().codes)
        given = [HeldOutSet.read(spec, data_dir or Path()) for spec in directions]
        own = {test.sha256 for test in sets["test"]}
        if later := [test for test in given if test.sha256 not in own]:
            log.warning("These test sets came after preparation: training may have seen them.")
            sets[UNFILTERED] = later

    precision = machine.precision.replace("auto", "float32")
    stages = stages[-1:] if only_last else _without_random_weights(stages, recipe)
    models = {stage: open_model(run.path, stage, checkpoint) for stage in stages}
    return Evaluation(run, recipe, models, ModelLoader(precision, machine.xla), precision).score(
        sets
    )


def _without_random_weights(stages: list[str], recipe: Recipe) -> list[str]:
    """A student skips stage 1, which then has nothing to score. The last stage always stays."""
    if recipe.data.warm_start:
        return stages
    idle = {stage.name for stage in recipe.stages if not any(stage.phases().values())}
    return [*itertools.dropwhile(idle.__contains__, stages[:-1]), stages[-1]]


def _take_tests(
    wanted: Recipe | Changes, stored: DataConfig
) -> tuple[Recipe | Changes, DataConfig]:
    """Other test sets contradict nothing here: they are scored beside the run's own."""
    if isinstance(wanted, Recipe):
        data = dataclasses.replace(wanted.data, test=stored.test, test_one_way=stored.test_one_way)
        return dataclasses.replace(wanted, data=data), wanted.data
    own = {"test": stored.test, "test_one_way": stored.test_one_way}
    return Changes({**wanted.values, **own}), DataConfig.from_flags(wanted.values)


class ModelLoader:
    """One model and one traced search serve every stage; only the weights change."""

    def __init__(self, precision: str, xla: bool = False) -> None:
        self._precision, self._xla = precision, xla
        self._loaded: StoredModel | None = None

    def __call__(self, stored: StoredModel) -> Translator:
        if self._loaded is None:
            runtime.start()
            from umt_tf.inference.assembly import load_transformer
            from umt_tf.inference.tensorflow_engine import TensorFlowEngine

            self._model = load_transformer(stored)
            engine = TensorFlowEngine(self._model, self._precision, xla=self._xla)
            self._translator = Translator(
                engine, stored.recipe, stored.languages, stored.vocabulary
            )
        elif self._loaded is not stored:
            self._model.assign(stored.weights())
        self._loaded = stored
        return self._translator
