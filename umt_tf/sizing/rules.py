"""The rules of `--minutes`: from the text, the machine's pace and the time, to a whole recipe."""

import decimal
import itertools
import math
import statistics
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from umt_tf.batches.batching import batch_tokens
from umt_tf.config.corpora import parse_data
from umt_tf.method.recipe import Recipe
from umt_tf.method.stage import Stage
from umt_tf.sizing import data_rules
from umt_tf.sizing.draft import Draft
from umt_tf.sizing.operations import Operations
from umt_tf.sizing.pace import Activity, Pace
from umt_tf.sizing.routes import FROM_SCRATCH, ON_AN_ENCODER, RATES_WIDTH, Course, Route
from umt_tf.sizing.survey import Survey
from umt_tf.sizing.workload import Workload

# What a token costs in all, in training steps of one direction: most pairs train both ways,
# and there is decoding and encoding too.
_STEPS_TO_A_TOKEN = 2.2
_MOST_PASSES = 100  # a model that needs more of its text than this is too large for it
_BATCH_TOKENS, _AT_TOKENS = 2000, 15e6  # a batch grows with the cube root of the run
_SMALLEST_BATCH = 800
_WARMUP_SHARE, _LEAST_WARMUP = 0.03, 30
_EVALUATING_SHARE, _MOST_EVALUATIONS = 0.04, 4  # of the time; in a phase
_FEWEST_TOKENS = 0.1  # of the first guess, however much of the time other things take
_HALVINGS = 9


@dataclass(frozen=True)
class Rules:
    survey: Survey
    pace: Pace
    seconds: float
    state_cache_gib: float

    def apply(self, draft: Draft) -> Draft:
        route = route_of(draft.recipe)
        draft = draft.propose(**route.flags, only_into_pivot=_only_read(draft.recipe))
        draft = data_rules.choose_text_handling(draft, self.survey)
        draft = data_rules.cap_pairs(
            draft, self.survey, self.pace, self.seconds, self.state_cache_gib
        )
        draft = self._choose_shape(draft, route)
        tokens = self._affordable_tokens(draft.recipe)
        draft = self._choose_training(draft, route, tokens)
        return self._fill_the_time(draft, _for_size(route.courses, tokens), tokens)

    def workload(self, recipe: Recipe) -> Workload:
        stages = recipe.stages_with_steps()
        return Workload(recipe, self.survey, self.pace, stages, scores_every_stage=False)

    def _affordable_tokens(self, recipe: Recipe) -> float:
        """A first guess at how many the run can train on."""
        cost = _STEPS_TO_A_TOKEN * 3 * Operations(recipe).translating()
        return self.seconds * self.pace.per_second[Activity.TRAINING] / cost

    def _choose_shape(self, draft: Draft, route: Route) -> Draft:
        """The largest for which there are both the time and the text."""
        text = sum(extent.tokens for extent in self.survey.kept(draft.recipe).values())
        best = None
        for least_tokens, shape in route.shapes.items():
            flags = shape._asdict()
            if "width" in draft.fixed:
                width = draft.recipe.model.width
                heads = next(n for n in range(max(1, width // 64), 0, -1) if width % n == 0)
                flags |= {"feed_forward": 4 * width, "heads": heads}
            elif "heads" in draft.fixed:
                unit = 2 * draft.recipe.model.heads
                flags["width"] = math.ceil(shape.width / unit) * unit
            candidate = draft.propose(**flags)
            if not self.survey.is_prepared:
                guess = self._affordable_tokens(candidate.recipe)
                candidate = data_rules.choose_vocabulary(candidate, self.survey, guess)
            tokens = min(self._affordable_tokens(candidate.recipe), _MOST_PASSES * text)
            if best and tokens < least_tokens:
                break
            best = candidate
        return best or draft

    def _choose_training(self, draft: Draft, route: Route, tokens: float) -> Draft:
        batch = int(
            max(_SMALLEST_BATCH, round(_BATCH_TOKENS * (tokens / _AT_TOKENS) ** (1 / 3), -2))
        )
        scale = math.sqrt(RATES_WIDTH / draft.recipe.model.width)
        kept = self.survey.kept(draft.recipe).values()
        largest = max(kept, key=lambda extent: (len(extent.languages), extent.tokens))
        passes = tokens / largest.tokens / route.passes_without_dropout
        return draft.propose(
            **{
                f"{stage}_batch_tokens": 0 if f"{stage}_batch_size" in draft.fixed else batch
                for stage in ("stage1", "stage2")
            },
            **{
                f"{stage}_learning_rate": float(f"{rate * scale:.2g}")
                for stage, rate in route.learning_rates.items()
            },
            stage3_batch_tokens=round(1.2 * batch / draft.recipe.stage3.buckets),
            dropout=_for_size({0: 0.0, 1: 0.1, 10: 0.3}, passes),
        )

    def _fill_the_time(self, draft: Draft, course: Course, guess: float) -> Draft:
        """Bisects for the number of tokens at which the whole run takes the time that there is."""
        low, high = _FEWEST_TOKENS * guess, 10 * guess
        for _ in range(_HALVINGS):
            tokens = math.sqrt(low * high)
            sized = self._choose_steps(draft, course, tokens)
            is_over = self.workload(sized.recipe).seconds() > self.seconds
            low, high = (low, tokens) if is_over else (tokens, high)
        return self._choose_steps(draft, course, low)

    def _choose_steps(self, draft: Draft, course: Course, tokens: float) -> Draft:
        recipe = draft.recipe

        def steps(stage: Stage, share: float) -> int:
            return math.ceil(share * tokens / self._batch_tokens(stage))

        draft = draft.propose(
            stage1_steps=steps(recipe.stage1, course.stage1),
            stage3_steps=steps(recipe.stage3, course.stage3),
        )
        rounds = [steps(recipe.stage2, each.share) for each in course.rounds]
        return self._choose_intervals(self._choose_rounds(draft, course, rounds))

    def _choose_rounds(self, draft: Draft, course: Course, rounds: Sequence[int]) -> Draft:
        """Each round back-translates in proportion to its steps, as far as there is text."""
        recipe, stage = draft.recipe, draft.recipe.stage2
        rounds = stage.steps if "stage2_steps" in draft.fixed else rounds
        for flag in draft.fixed & {"stage2_target_share", "stage2_pivot_lines"}:
            rounds = rounds[: len(stage.as_flags()[flag])]
        kept, targets = self.survey.kept(recipe), parse_data(recipe.data).languages.targets
        shares, lines = [], []
        for number, steps in enumerate(rounds):
            each = course.rounds[min(number, len(course.rounds) - 1)]
            trained = steps * self._batch_tokens(stage)
            shares.append(each.targets_text * trained / sum(kept[code].tokens for code in targets))
            lines.append(each.pivots_text * trained / sum(kept[code].length for code in targets))
        return draft.propose(
            stage2_steps=tuple(rounds),
            stage2_target_share=tuple(_round_down(share / max(1, sum(shares))) for share in shares),
            stage2_pivot_lines=tuple(map(math.ceil, lines)),
        )

    def _batch_tokens(self, stage: Stage) -> float:
        length = statistics.fmean(extent.length for extent in self.survey.corpora.values())
        return batch_tokens(stage.batching(), length)

    def _choose_intervals(self, draft: Draft) -> Draft:
        """Warm-up, and as many evaluations as a small part of the time pays for."""
        stages = [draft.recipe.stage1, draft.recipe.stage2, draft.recipe.stage3]
        phases = sum(bool(steps) for stage in stages for steps in stage.phases().values())
        validation = Workload(draft.recipe, self.survey, self.pace, stages=()).validation()
        cost = max(phases * self.pace.seconds(validation), 1e-9)
        evaluations = max(1, int(min(_EVALUATING_SHARE * self.seconds / cost, _MOST_EVALUATIONS)))
        flags = {}
        for stage in stages:
            steps = stage.phases().values()
            warmup = max(_LEAST_WARMUP, round(_WARMUP_SHARE * min(steps)))
            flags[f"{stage.name}_warmup_steps"] = min(warmup, min(steps) // 4)
            flags[f"{stage.name}_eval_every"] = max(1, math.ceil(max(steps) / evaluations))
        return draft.propose(**flags)


def route_of(recipe: Recipe) -> Route:
    return ON_AN_ENCODER if recipe.model.encoder else FROM_SCRATCH


def _only_read(recipe: Recipe) -> tuple[str, ...]:
    """On an encoder, an auxiliary is written only if it is a target's relative or is scored."""
    if not recipe.model.encoder:
        return ()
    spec = parse_data(recipe.data)
    written = {*spec.languages.targets, *itertools.chain(*spec.languages.related.values())}
    written |= {each.languages[1] for split in spec.held_out.values() for each in split}
    paired = (corpus.languages[1] for corpus in spec.corpora if len(corpus.languages) == 2)
    return tuple(code for code in paired if code not in written)


def _round_down(share: float) -> float:
    """To three digits, however small it is."""
    return float(decimal.Context(3, decimal.ROUND_DOWN).create_decimal(share))


def _for_size[Choice](choices: Mapping[float, Choice], size: float) -> Choice:
    return choices[max(least for least in choices if least <= size)]
