"""Wires the model, the batches and the optimizer together for each phase."""

import contextlib
import functools
import gc
import logging
import math
from pathlib import Path

import keras

from umt_tf.batches.dataset import Batches
from umt_tf.config.machine import MachineConfig
from umt_tf.corpus.held_out import load_sets
from umt_tf.evaluation.validation import Validator
from umt_tf.inference.assembly import build_model, load_transformer
from umt_tf.inference.stored import open_model
from umt_tf.inference.tensorflow_engine import TensorFlowEngine
from umt_tf.inference.translator import Translator
from umt_tf.method.recipe import Recipe
from umt_tf.model.transformer import Transformer
from umt_tf.pipeline.curriculum import Curriculum
from umt_tf.pipeline.first_weights import set_first_weights
from umt_tf.pipeline.precomputation import precompute_states
from umt_tf.pipeline.unfamiliar_targets import warn_of_unfamiliar_targets
from umt_tf.pretrained.encoder import PretrainedEncoder
from umt_tf.run.checkpoints import TrainingState, read_arrays
from umt_tf.run.encoder_record import read_encoder_record
from umt_tf.run.folder import RunFolder
from umt_tf.run.phases import Phase, list_phases
from umt_tf.system import runtime
from umt_tf.system.atomic import clear_leftovers
from umt_tf.training.distribution import Cluster
from umt_tf.training.gradients import Gradients
from umt_tf.training.learner import Learner
from umt_tf.training.loop import TrainingLoop
from umt_tf.training.optimizers import choose_rule
from umt_tf.training.summaries import Summaries

log = logging.getLogger(__name__)


class Trainer:
    """One model on one cluster, taken through a run's phases."""

    def __init__(
        self, run: RunFolder, recipe: Recipe, machine: MachineConfig, cluster: Cluster
    ) -> None:
        self._run, self.recipe, self._machine, self._cluster = run, recipe, machine, cluster
        self._phases = list_phases(run, recipe)
        self._curriculum = Curriculum.of_run(run, recipe)
        self._languages = self._curriculum.languages
        vocabulary = run.vocabulary()
        is_auto = machine.precision == "auto"
        self.precision = runtime.fastest_precision() if is_auto else machine.precision
        keras.utils.set_random_seed(recipe.training.seed)  # for the initial weights
        with cluster.strategy.scope():
            self.model = build_model(
                recipe, self._languages, vocabulary, read_encoder_record(run.path)
            )
        self._keep_states_on_disk(self.model)
        self.model.freeze(recipe.training.frozen)
        engine = TensorFlowEngine(self.model, self.precision, cluster.strategy, xla=machine.xla)
        self.translator = Translator(engine, recipe, self._languages, vocabulary)
        self._identifier = run.identifier()

    def log_model(self) -> None:
        cluster = self._cluster
        log.info(
            "%s parameters in %s on %d replica(s); here: %s",
            f"{sum(math.prod(v.shape) for v in self.model.named_variables().values()):,}",
            self.precision,
            cluster.strategy.num_replicas_in_sync,
            ", ".join(device.rpartition("device:")[2] for device in cluster.devices),
        )

    def train(self, phase: Phase) -> None:
        self._train(phase)
        gc.collect()  # a traced step refers to itself, and holds the optimizer's moments

    def _train(self, phase: Phase) -> None:
        self._make_synthetic_data(phase)
        loop = self.loop(phase)
        if isinstance(encoder := self.model.encoder, PretrainedEncoder):
            if phase.number == 0 and not phase.checkpoints.has_weights():
                warn_of_unfamiliar_targets(encoder, self._run, self._curriculum, self.precision)
            precompute_states(encoder.states(self.precision), loop.batches, self._cluster)
        state = loop.restore()
        if state is None:
            self.load_starting_weights(phase)
            state = TrainingState()
        with contextlib.closing(self._open_summaries(phase, state)) as summaries:
            loop.run(state, summaries)

    def backtranslate(self, phase: Phase, shard: int, shards: int) -> None:
        if synthetic := self._curriculum.synthetic_data(phase):
            self.load_starting_weights(phase)
            writer = self._load_teacher() if self.recipe.data.teacher else self.translator
            synthetic.generate(writer, self.translator, shard, shards)

    def _make_synthetic_data(self, phase: Phase) -> None:
        synthetic = self._curriculum.synthetic_data(phase)
        if synthetic and self._cluster.any(not synthetic.is_finished()):
            self.backtranslate(phase, self._cluster.index, self._cluster.size)
            self._cluster.wait_for_all()
            if self._cluster.is_chief:
                clear_leftovers(synthetic.folder)
                synthetic.finish(self.translator, self._identifier, self.model.vocab_size)
            self._cluster.wait_for_all()

    def load_starting_weights(self, phase: Phase) -> None:
        """Each phase starts from the last weights of the one before."""
        if phase.number:
            before = self._phases[phase.number - 1].checkpoints
            self.model.assign(read_arrays(before.weights_file(before.latest_state().step)))
        else:
            set_first_weights(self.model, self._run, self._curriculum, self.precision)

    def _load_teacher(self) -> Translator:
        stored = open_model(self._run.teacher)
        with self._cluster.strategy.scope():
            model = load_transformer(stored)
        self._keep_states_on_disk(model)
        engine = TensorFlowEngine(
            model, self.precision, self._cluster.strategy, xla=self._machine.xla
        )
        return Translator(engine, stored.recipe, stored.languages, stored.vocabulary)

    def _keep_states_on_disk(self, model: Transformer) -> None:
        if isinstance(model.encoder, PretrainedEncoder):
            machine = self._machine
            root = Path(machine.state_cache_dir or self._run.states).expanduser()
            model.encoder.keep_states_in(root, self.precision, machine.state_cache_gib * 2**30)

    def loop(self, phase: Phase) -> TrainingLoop:
        training, strategy = self.recipe.training, self._cluster.strategy
        schedule, batching = self._curriculum.schedule(phase), phase.stage.batching()
        batches = Batches(
            schedule, batching, self._languages, training, self.model.vocab_size, phase.number
        )
        gradients = Gradients(
            self.model,
            training,
            self.precision,
            self._machine.micro_batch_tokens,
            self._cluster.lanes,
            generates=any(update.via for update in schedule.updates),
            xla=self._machine.xla,
        )
        rule_for = functools.partial(choose_rule, phase.stage.optimizer, training, self.precision)
        learner = Learner(gradients, rule_for, phase.stage.weight_decay, strategy)
        validator = Validator(
            self.translator,
            self._identifier,
            load_sets(self._run.data, "dev"),
            load_sets(self._run.data, "round_trip"),
            self._languages.targets,
        )
        return TrainingLoop(phase, learner, batches, validator, self._cluster, self._machine)

    def _open_summaries(self, phase: Phase, state: TrainingState) -> Summaries:
        steps_before = sum(earlier.steps for earlier in self._phases[: phase.number])
        folder = self._run.tensorboard / phase.name
        summaries = Summaries(
            folder, steps_before, state.step, state.event_bytes, self._cluster.is_chief
        )
        if not state.event_bytes:
            summaries.text(0, "flags", self.recipe.as_flag_file())
            if phase.number == 0:
                summaries.layout()
            if synthetic := self._curriculum.synthetic_data(phase):
                summaries.scalars(0, synthetic.scalars())
        return summaries
