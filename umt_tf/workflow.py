"""What the binaries and the Python functions do to a run.

All that can be refused is refused before anything is written, and before TensorFlow starts.
"""

import contextlib
import logging
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from umt_tf.config.corpora import parse_data
from umt_tf.config.machine import MachineConfig
from umt_tf.errors import UserError
from umt_tf.evaluation.results import Results
from umt_tf.evaluation.stages import evaluate_run
from umt_tf.method.recipe import Recipe
from umt_tf.pipeline.budget import size_by_trial, size_roughly
from umt_tf.pipeline.curriculum import Curriculum
from umt_tf.pipeline.encoder_choice import recording_encoder
from umt_tf.pipeline.inputs import Inputs
from umt_tf.pipeline.job import Job as Job
from umt_tf.pipeline.parents import language_order
from umt_tf.run import ownership
from umt_tf.run.folder import RunFolder
from umt_tf.run.layout import BRIDGE, DATA
from umt_tf.run.lineage import Lineage
from umt_tf.run.manifest import Budget, write_manifest
from umt_tf.run.phases import Phase, list_phases
from umt_tf.run.resolving import differences
from umt_tf.run.scores import copy_scores
from umt_tf.sizing.pace import Pace
from umt_tf.sizing.survey import Survey
from umt_tf.sizing.workload import Workload
from umt_tf.system import runtime
from umt_tf.system.hosts import worker_count
from umt_tf.system.progress import Outlook, following
from umt_tf.text.normalization import Normalizer

if TYPE_CHECKING:
    from umt_tf.training.distribution import Cluster

log = logging.getLogger(__name__)


def prepare(job: Job) -> None:
    """Makes the data and the bridge, unless they are made."""
    train(job, stages=[])


def train(job: Job, stages: Sequence[str] | None = None, prepares: bool = True) -> bool:
    """Does whatever is unfinished of `stages`, by default all.

    Returns whether this process is the chief, which on one host it always is.
    """
    run = job.run
    _check(job, stages, prepares)
    trains = stages is None or bool(stages)
    cluster = _start_cluster(job.machine) if trains and worker_count() > 1 else None
    is_chief = cluster is None or cluster.is_chief
    with _owned(job, stages) if is_chief else contextlib.nullcontext():
        if cluster:
            cluster.wait_for_all()
        pace = None
        if trains and job.is_to_be_sized():
            cluster = _start_cluster(job.machine)
            pace = _size_by_trial(job, cluster)
        recipe = run.recipe()
        phases = _phases_of(job, recipe, stages)
        if unfinished := [phase for phase in phases if not phase.checkpoints.is_finished()]:
            with following(_outlook(job, recipe, unfinished, pace or Pace.guess(job.machine))):
                _train(job, recipe, unfinished, cluster or _start_cluster(job.machine))
        elif phases:
            log.info("Already finished: %s", ", ".join(dict.fromkeys(p.stage.name for p in phases)))
    return is_chief


def evaluate(job: Job, checkpoint: str = "best", only_last: bool = False) -> Results:
    """Scores the finished stages. It takes no lock, so training may go on."""
    return evaluate_run(job.run, job.asked(), job.machine, job.data_dir, checkpoint, only_last)


def stages_up_to(job: Job, last: str | None) -> list[str]:
    return job.recipe().stages_up_to(last)


def backtranslate(job: Job, shard: int, shards: int) -> None:
    """One shard of the next phase's synthetic data. It takes no lock: shards run side by side."""
    run = job.run
    if shard >= shards:
        raise UserError(f"--shard={shard} must be below --shards={shards}; the first is 0.")
    run.require_data()
    recipe = _check(job, [], prepares=False)
    curriculum = Curriculum.of_run(run, recipe)
    unfinished = (phase for phase in curriculum.phases if not phase.checkpoints.is_finished())
    waiting = [(phase, data) for phase in unfinished if (data := curriculum.synthetic_data(phase))]
    if not waiting or waiting[0][1].is_finished():
        log.info("There is nothing to back-translate now. Go on with training.")
        return
    phase, synthetic = waiting[0]
    for earlier in curriculum.phases[: phase.number]:
        earlier.require_finished(run)
    _store_recipe(job, recipe)
    _begin(run, phase)
    synthetic.folder.mkdir(exist_ok=True)  # from here on, the stage's flags are fixed
    cluster = _start_cluster(job.machine, alone=True)
    from umt_tf.pipeline.trainer import Trainer

    Trainer(run, recipe, job.machine, cluster).backtranslate(phase, shard, shards)
    log.info("Shard %d of %d of %s is done", shard, shards, phase.name)


def first_examples(job: Job, count: int) -> Iterator[str]:
    """A heading for each corpus, then its first examples with a tab between the sides."""
    data, vocabulary = job.run.recipe().data, job.run.vocabulary()
    normalize = Normalizer(data, vocabulary.serialized)
    for corpus in parse_data(data).corpora if count else []:
        store = job.run.store(corpus.name)
        yield f"# {corpus.name}"
        for row in range(min(count, len(store))):
            yield "\t".join(
                normalize.restore(vocabulary.decode(store.sentences([row], side)[0]), language)
                for side, language in enumerate(store.languages)
            )


def _check(job: Job, stages: Sequence[str] | None, prepares: bool) -> Recipe:
    """Writes nothing. Returns the recipe in force."""
    run, origin = job.run, job.origin()
    if not (prepares or origin):
        run.require_data()
    recipe = job.recipe()
    ownership.check_is_ours(run, [stage.name for stage in recipe.stages])
    if origin:
        origin.check_is_ready()
    if job.is_to_be_sized() and worker_count() > 1:
        raise UserError("--minutes times one host. On several, give the steps yourself.")
    if run.exists():
        lineage = Lineage(run)
        lineage.check_has_no_gap()
        lineage.check()

    for first in _phases_of(job, recipe, stages)[:1]:
        for earlier in list_phases(run, recipe)[: first.number]:
            if job.holder_of(earlier.name) is run:
                earlier.require_finished(run)

    has_bridge = job.holder_of(BRIDGE).bridge.exists()
    inputs = Inputs(job.holder_of(DATA), recipe, job.data_dir)
    inputs.check_exist(has_bridge)
    if prepares or job.data_dir:
        inputs.check_unchanged(has_bridge)
    return recipe


@contextlib.contextmanager
def _owned(job: Job, stages: Sequence[str] | None) -> Iterator[None]:
    """Locks the run, and brings it to where `stages` can start."""
    run = job.run
    if not ownership.is_writable(run):
        phases = _phases_of(job, job.recipe(), stages)
        if not (run.has_data() and all(phase.checkpoints.is_finished() for phase in phases)):
            raise UserError(
                f"{run.path} is read-only. Copy it, or branch from it with --init_from."
            )
        yield
        return
    with ownership.locked(run):
        recipe = job.recipe()  # again, because another process may have had the lock meanwhile
        ownership.clear_own_leftovers(run, [stage.name for stage in recipe.stages])
        budget = None
        if job.is_to_be_sized():
            recipe, budget, _ = size_roughly(job, recipe)
        if origin := job.origin():
            origin.share_with(run, recipe, budget)
        _store_recipe(job, recipe, budget)
        with recording_encoder(run, recipe):
            Inputs(run, recipe, job.data_dir).make_what_is_missing()
        yield


def _store_recipe(job: Job, recipe: Recipe, budget: Budget | None = None) -> None:
    run, data_dir = job.run, job.data_dir
    languages = language_order(run, recipe)
    if run.exists():
        lineage = Lineage(run)
        lineage.complete()
        if unfinished := set(run.manifest().stages) - set(lineage.finished_stages()):
            copy_scores(run, run, without=unfinished)  # one may have been deleted
        if any(part.is_phase for part in lineage.made()):
            languages = run.manifest().languages
        if not budget and (changed := differences(run.recipe(), recipe)):
            log.info("The run's recipe now has %s", ", ".join(changed))
    if not run.has_data():
        data_dir = Inputs(run, recipe, data_dir).folder
    write_manifest(run, recipe, languages, job.experiment, data_dir, budget)


def _size_by_trial(job: Job, cluster: Cluster) -> Pace:
    from umt_tf.pipeline.trial import Trial

    run = job.run
    sizing = size_by_trial(job, run.recipe(), Trial(run, job.machine, cluster))
    write_manifest(run, sizing.recipe, run.manifest().languages, None, None, sizing.budget)
    return sizing.workload.pace


def _outlook(job: Job, recipe: Recipe, phases: Sequence[Phase], pace: Pace) -> Outlook:
    """Of `phases`, and of the scoring after them."""
    stages = recipe.stages_up_to(phases[-1].stage.name)
    workload = Workload(recipe, Survey.of_run(job.run), pace, stages, not job.earlier_budget())
    return workload.outlook([phase.name for phase in phases])


def _train(job: Job, recipe: Recipe, phases: Sequence[Phase], cluster: Cluster) -> None:
    from umt_tf.pipeline.trainer import Trainer

    trainer = Trainer(job.run, recipe, job.machine, cluster)
    trainer.log_model()
    for phase in phases:
        if cluster.is_chief:
            _begin(job.run, phase)
        cluster.wait_for_all()
        trainer.train(phase)


def _begin(run: RunFolder, phase: Phase) -> None:
    """A phase that starts afresh records what it starts from."""
    lineage = Lineage(run)
    part = lineage.part(phase.name)
    if part.has_work():
        return
    for before in list_phases(run, run.recipe())[: phase.number][-1:]:
        before.checkpoints.kept_weights_file(before.checkpoints.latest_state().step)
    lineage.stamp(part)


def _phases_of(job: Job, recipe: Recipe, stages: Sequence[str] | None) -> list[Phase]:
    names = [stage.name for stage in recipe.stages]
    if unknown := [stage for stage in stages or () if stage not in names]:
        raise UserError(f"The recipe has no stage '{unknown[0]}'. It has {', '.join(names)}.")
    wanted = {*(names if stages is None else stages)}
    if job.earlier_budget():
        wanted &= {*recipe.stages_with_steps()}
    return [phase for phase in list_phases(job.run, recipe) if phase.stage.name in wanted]


def _start_cluster(machine: MachineConfig, alone: bool = False) -> Cluster:
    runtime.start()
    from umt_tf.training.distribution import Cluster

    return Cluster(machine, alone)
