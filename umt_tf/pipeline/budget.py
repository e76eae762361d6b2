"""`--minutes`: sizes a run's recipe to the time, and says what it chose.

The rules run twice. Before preparation they have a sample of the files and a rough pace, which is
enough for the data's flags. Before the first step they have the real text, the time that is left,
and the pace of a trial. From the first checkpoint on, the run is like any other.
"""

import logging
import time
from collections.abc import Callable
from typing import NamedTuple

from umt_tf.config.corpora import parse_data
from umt_tf.config.options import spell
from umt_tf.method.changes import Changes
from umt_tf.method.recipe import Recipe
from umt_tf.pipeline.inputs import Inputs
from umt_tf.pipeline.job import Job
from umt_tf.run.layout import DATA
from umt_tf.run.lineage import Lineage
from umt_tf.run.manifest import Budget
from umt_tf.sizing.draft import Draft
from umt_tf.sizing.pace import Pace
from umt_tf.sizing.rules import Rules
from umt_tf.sizing.survey import Survey
from umt_tf.sizing.workload import Workload
from umt_tf.system.progress import spell_duration

log = logging.getLogger(__name__)

_LEAST_LEFT = 0.25  # of the budget: training gets this much, however long preparation took
_TOLERATED = 0.25
_MOST_TRIALS = 3
_TRIAL_SHARE, _LONGEST_TRIAL = 0.01, 30  # of the budget; seconds
_FOLLOW_THE_VOCABULARY = ("vocab_size", "vocab_lines", "character_coverage", "devanagari")


class Sizing(NamedTuple):
    recipe: Recipe
    budget: Budget
    workload: Workload

    def summary(self) -> str:
        recipe = self.recipe
        data, model = recipe.data, recipe.model
        parts = [
            f"{data.vocab_size:,} pieces",
            "the lexical bridge" * recipe.bridge.lexical_bridge,
            f"{' and '.join(data.devanagari)} in Devanagari" * bool(data.devanagari),
            *(f"at most {c.cap:,} lines of {c.name}" for c in parse_data(data).corpora if c.cap),
            f"width {model.width}",
            f"{model.encoder_layers}+{model.decoder_layers} layers",
            f"dropout {recipe.training.dropout:g}",
            *(
                f"{steps:,} steps of {stage.batching()} in {phase}"
                for stage in recipe.stages
                for phase, steps in stage.phases().items()
                if steps
            ),
        ]
        return ", ".join(filter(None, parts))

    def choices(self) -> str:
        """As flags, without those that came out at their defaults."""
        flags, fields = self.recipe.as_flags(), Recipe.fields_by_flag()
        return " ".join(
            f"--{flag}={spell(item)}"
            for flag, value in flags.items()
            if flag in self.budget.chosen and value != fields[flag].default
            for item in (value if fields[flag].metadata["repeated"] else [value])
        )


def survey_of(job: Job, recipe: Recipe, assumes_missing: bool = False) -> Survey:
    holder = job.holder_of(DATA)
    if holder.has_data():
        return Survey.of_run(holder)
    return Survey.of_files(recipe, Inputs(holder, recipe, job.data_dir).folder, assumes_missing)


def size_roughly(job: Job, recipe: Recipe, cpu: Pace | None = None) -> Sizing:
    """Without TensorFlow, and without writing anything."""
    return _size(job, recipe, survey_of(job, recipe), Pace.guess(job.machine, cpu))


def size_by_trial(job: Job, recipe: Recipe, trial: Callable[[Workload, float], Pace]) -> Sizing:
    """`trial` times a workload's model for about that many seconds."""
    survey = survey_of(job, recipe)
    sizing = _size(job, recipe, survey, Pace.guess(job.machine))
    seconds = min(_TRIAL_SHARE * 60 * sizing.budget.minutes, _LONGEST_TRIAL)
    for _ in range(_MOST_TRIALS):  # the true pace may afford another model, with another pace
        tried = sizing.recipe.model
        sizing = _size(job, recipe, survey, trial(sizing.workload, seconds))
        if sizing.recipe.model == tried:
            break
    _report(job, sizing)
    return sizing


def _size(job: Job, recipe: Recipe, survey: Survey, pace: Pace) -> Sizing:
    earlier = job.earlier_budget()
    minutes = job.minutes or (earlier.minutes if earlier else 0)
    given = _given(job, recipe)
    draft = Draft(recipe, frozenset(given | _settled(job, recipe)))
    seconds = max(60 * minutes - _spent(job), _LEAST_LEFT * 60 * minutes)
    rules = Rules(survey, pace, seconds, job.machine.state_cache_gib)
    draft = rules.apply(draft)
    chosen = {*(earlier.chosen if earlier else ()), *draft.chosen} - given
    budget = Budget(minutes, tuple(sorted(given)), tuple(sorted(chosen)))
    return Sizing(draft.recipe, budget, rules.workload(draft.recipe))


def _given(job: Job, recipe: Recipe) -> set[str]:
    """The flags that the user has set, in this command or in an earlier one."""
    wanted = Changes.of(job.wanted)
    if earlier := job.earlier_budget():
        before = set(earlier.given)
    else:
        before = set(Changes.of(recipe).stated)
    return before - wanted.implied | wanted.stated


def _settled(job: Job, recipe: Recipe) -> set[str]:
    """The flags that the prepared data, the bridge or a parent's model has fixed."""
    holder = job.holder_of(DATA)
    made = [part for part in Lineage(holder).made() if not part.is_phase] if holder.exists() else []
    flags = {flag for part in made for flag in part.flags(recipe)}
    if recipe.data.warm_start:
        flags |= {*recipe.model.as_flags(), "max_length"}
    if recipe.data.warm_start or recipe.data.vocabulary:
        flags.update(_FOLLOW_THE_VOCABULARY)
    return flags


def _spent(job: Job) -> float:
    return time.perf_counter() - job.started


def _report(job: Job, sizing: Sizing) -> None:
    recipe, budget, workload = sizing
    left = workload.seconds()
    log.info("For --minutes=%g the run has %s", budget.minutes, sizing.summary())
    log.info("%s lists all of its flags", job.run.flag_file)
    log.info("Training and scoring should take about %s", spell_duration(left))
    share = (_spent(job) + left) / (60 * budget.minutes)
    if abs(share - 1) > _TOLERATED:
        log.warning(
            "The run will take about %s in all, not %s. %s",
            spell_duration(_spent(job) + left),
            spell_duration(60 * budget.minutes),
            "The flags that you gave leave --minutes too little to choose."
            if share < 1
            else "Preparation, scoring and the steps that you gave need that long. Give more "
            "minutes, less text, or smaller dev and test sets.",
        )
    if not (recipe.model.encoder or recipe.data.warm_start or recipe.bridge.dictionary):
        languages = parse_data(recipe.data).languages
        bridged = {extent.languages[0] for extent in workload.survey.rewritten(recipe)}
        if alone := [target for target in languages.targets if target not in bridged]:
            log.warning(
                "There is no bridge to %s. Without one, a small model learns little of it. Name a "
                "close relative that has --parallel text in --related, or use --encoder.",
                " or ".join(alone),
            )
