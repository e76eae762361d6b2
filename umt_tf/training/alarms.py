"""Says that a phase is failing while there is still time to stop it."""

import logging

from umt_tf.batches.schedule import Schedule
from umt_tf.batches.updates import Objective
from umt_tf.evaluation.validation import Alarm, Validation, Validator
from umt_tf.run.phases import Phase

log = logging.getLogger(__name__)

_LONGEST_GRACE = 20_000  # steps; every model fails at first
_SHORTEST_GRACE = 100  # a phase with less is over before anyone could act


class Alarms:
    """They are silent for up to a third of a phase, and then name each failure once."""

    def __init__(self, phase: Phase, schedule: Schedule, validator: Validator) -> None:
        self._name, self._steps, self._validator = phase.name, phase.steps, validator
        longest = phase.stage.eval_every if phase.number else _LONGEST_GRACE
        self._grace = max(min(phase.steps // 3, longest), _SHORTEST_GRACE)
        self._looked_at = 0  # the step
        self._standing: set[tuple[str, str, str]] = set()
        # Until a language has been the output of a translation, the model may well fail in it.
        self._written = {
            update.corpus.languages[-1 - side]
            for update in schedule.updates
            for side in update.source_sides
            if update.objective != Objective.MASS
        }

    def after_step(self, step: int) -> None:
        """Where evaluations are far apart, a sample is translated at one and at two thirds."""
        is_due = step in (self._grace, 2 * self._grace) and step + self._grace <= self._steps
        if is_due and step - self._looked_at >= self._grace:
            self._report(step, self._validator.probe(self._written))

    def after_evaluation(self, step: int, validation: Validation) -> None:
        if step == self._steps:
            self._standing.clear()  # what still holds at the end is said again
        if step >= min(self._grace, self._steps):
            self._report(step, [a for a in validation.alarms if a.target in self._written])

    def _report(self, step: int, alarms: list[Alarm]) -> None:
        when = f"{self._name} step {step:,}"
        found = {(each.source, each.target, each.measure): each.text for each in alarms}
        for (source, target, measure), text in found.items():
            if (source, target, measure) not in self._standing:
                log.warning("%s, %s->%s: %s", when, source, target, text)
        if self._standing and not found:
            log.info("%s: the failures named above have passed", when)
        self._standing, self._looked_at = set(found), step
