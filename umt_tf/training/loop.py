"""Trains one phase from wherever it stands to its end."""

import logging
import signal
import time
from dataclasses import dataclass, field

from umt_tf.batches.dataset import Batches
from umt_tf.config.machine import MachineConfig
from umt_tf.evaluation.validation import Validator
from umt_tf.run.checkpoints import Arrays, TrainingState
from umt_tf.run.phases import Phase
from umt_tf.system.progress import Progress
from umt_tf.system.signals import Interrupted, deferred_signals
from umt_tf.training import loss_scale
from umt_tf.training.alarms import Alarms
from umt_tf.training.distribution import Cluster
from umt_tf.training.learner import Learner
from umt_tf.training.monitor import Monitor
from umt_tf.training.optimizers import learning_rate
from umt_tf.training.summaries import Summaries

log = logging.getLogger(__name__)


@dataclass
class TrainingLoop:
    phase: Phase
    learner: Learner
    batches: Batches
    validator: Validator
    cluster: Cluster
    machine: MachineConfig
    _saved_at: float = field(default_factory=time.monotonic, init=False)

    def restore(self) -> TrainingState | None:
        def assign(weights: Arrays, optimizer: Arrays) -> None:
            self.learner.model.assign(weights)
            self.learner.updater.assign(optimizer)

        state = self.phase.checkpoints.restore_newest(assign, may_write=self.cluster.is_chief)
        self.cluster.wait_for_all()
        if state:
            log.info("%s continues from step %s", self.phase.name, f"{state.step:,}")
        return state

    def run(self, state: TrainingState, summaries: Summaries) -> None:
        phase, precision = self.phase, self.learner.precision
        loss_scale.use_precision(state, precision)
        monitor = Monitor(self.batches.schedule, state.step)
        alarms = Alarms(phase, self.batches.schedule, self.validator)
        batches = iter(self.batches.dataset(state.step) if phase.steps else ())
        progress = Progress(phase.name, "steps", phase.steps, state.step)
        with deferred_signals() as signals, progress:
            if state.best_step is None and (phase.stage.start_competes or not phase.steps):
                self._evaluate(state, summaries, alarms)
                self._save(state, summaries)
            while not self._is_done(state):
                update = self.batches.schedule.update(state.step)
                rate = learning_rate(phase.stage, state.step, phase.steps)
                outcome = self.learner.step(next(batches), rate, state.loss_scale)
                loss_scale.record_step(state, outcome.was_applied, precision)
                monitor.add(update, outcome)
                progress.advance(note=f"{update.name} loss {outcome.loss:.2f}")

                is_last = state.step == phase.steps
                if is_last or state.step % self.machine.log_every == 0:
                    summaries.scalars(state.step, monitor.take(state, rate))
                if evaluates := is_last or state.step % phase.stage.eval_every == 0:
                    self._evaluate(state, summaries, alarms)
                if self.cluster.is_chief:
                    alarms.after_step(state.step)
                must_stop = self.cluster.any(bool(signals))
                if evaluates or must_stop or self._is_time_to_save(state):
                    self._save(state, summaries)
                if must_stop:
                    log.info("%s saved at step %s", phase.name, f"{state.step:,}")
                    self.cluster.wait_for_all()
                    raise Interrupted(signals[0] if signals else signal.SIGTERM)
            if self.cluster.is_chief:
                phase.checkpoints.finish(state)
            if self.cluster.any(bool(signals)):
                raise Interrupted(signals[0] if signals else signal.SIGTERM)
        if state.skipped:
            log.info("%s skipped %d steps that were not finite", phase.name, state.skipped)

    def _is_time_to_save(self, state: TrainingState) -> bool:
        minutes = (time.monotonic() - self._saved_at) / 60
        is_late = 0 < self.machine.checkpoint_minutes <= minutes
        return is_late or state.step % self.machine.checkpoint_every == 0

    def _is_done(self, state: TrainingState) -> bool:
        if self.phase.stage.has_converged(state.evaluations_since_best):
            log.info("%s has converged; its best step is %s", self.phase.name, state.best_step)
            return True
        return state.step >= self.phase.steps

    def _evaluate(self, state: TrainingState, summaries: Summaries, alarms: Alarms) -> None:
        score = 0.0
        if self.cluster.is_chief:
            validation = self.validator.validate()
            score = validation.score
            validation.log(f"{self.phase.name} step {state.step:,}")
            alarms.after_evaluation(state.step, validation)
            summaries.scalars(state.step, validation.scalars)
            for direction, samples in validation.samples.items():
                summaries.text(state.step, f"samples/{direction}", samples)
            state.evaluations.append({"step": state.step, **validation.scalars})
        score = self.cluster.from_chief(score)
        # With nothing to score by, the newest weights count as the best.
        if state.best_score is None or score > state.best_score or not self.validator.can_choose:
            state.best_step, state.best_score, state.evaluations_since_best = state.step, score, 0
        else:
            state.evaluations_since_best += 1

    def _save(self, state: TrainingState, summaries: Summaries) -> None:
        if self.cluster.is_chief:
            state.event_bytes = summaries.bytes_written
            weights, moments = self.learner.model.arrays(), self.learner.updater.arrays()
            self.phase.checkpoints.save(state, weights, moments, self.machine.keep_checkpoints)
        self._saved_at = time.monotonic()
