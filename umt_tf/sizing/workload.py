"""All that a run will do, as a list of tasks, by unrolling the start of each stage's algorithm."""

import collections
import itertools
import math
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from umt_tf.batches.batching import batch_tokens
from umt_tf.batches.updates import Corpus, Kind, Objective, Update
from umt_tf.config.corpora import parse_data
from umt_tf.evaluation.diagnostics import SAMPLE_LINES
from umt_tf.method.recipe import Recipe
from umt_tf.method.stage import Material, Stage
from umt_tf.method.subsets import BackTranslation
from umt_tf.sizing.operations import Operations
from umt_tf.sizing.pace import Activity, Pace, Work
from umt_tf.sizing.survey import Extent, Survey
from umt_tf.system.progress import Outlook, Planned

# A task's label is that of its progress bar. A phase's steps go by the phase's name.
PREPARING, BACK_TRANSLATING, ENCODING, SCORING = (
    "preparing",
    "back-translating",
    "encoding",
    "scoring",
)

_STEPS_UNROLLED = 2000
_STEPS_TO_A_SEARCH = 5  # a step that decodes launches as many kernels as this many others
_LINES_EXAMINED = 900  # as much as it takes to see how well an encoder knows a target
_PROBES = 2
# In the units of `Activity.PYTHON`.
_TRACING = 30e6  # a phase's train step, or the searches
_INDUCING = 60e6  # a word list
_PREPARING_A_TOKEN = 8
_HANDLING_A_TOKEN = 50  # on its way into the model and out of it
_SCORING_A_TOKEN = 200  # metrics and diagnostics


class Task(NamedTuple):
    phase: str  # empty before the first and after the last
    label: str
    work: Work

    @property
    def name(self) -> str:
        return self.label if self.phase in ("", self.label) else f"{self.phase}, {self.label}"


class Workload:
    """`stages` are those that will run. Every stage is taken to use all of its steps."""

    def __init__(
        self,
        recipe: Recipe,
        survey: Survey,
        pace: Pace,
        stages: Collection[str] | None = None,
        scores_every_stage: bool = True,
    ) -> None:
        self.recipe, self.survey, self.pace = recipe, survey, pace
        self._operations = Operations(recipe)
        self._keeps_states = pace.keeps_states and not recipe.model.pretrained_rate
        spec = parse_data(recipe.data)
        self._languages = spec.languages
        self._extents: dict[Corpus, Extent] = {}
        self._kept = survey.kept(recipe)
        self._real = [
            self._corpus(Kind.real(c.languages), self._kept[c.name])
            for c in spec.corpora
            if not c.is_mixed_in
        ]
        self._bridged = [self._corpus(Kind.BRIDGED, pairs) for pairs in survey.rewritten(recipe)]
        self._synthetic: dict[tuple[str, ...], Corpus] = {}
        self._unread: dict[tuple[Corpus, int], float] = {}  # a side's share without kept states

        self.corpora: dict[str, list[Corpus]] = {}  # what each phase draws from
        self.passes: dict[str, float] = collections.defaultdict(float)  # by the corpus's name
        self.kept_states = 0.0  # tokens
        self.tasks = [] if survey.is_prepared else [self._preparing()]
        running = [stage for stage in recipe.stages if stages is None or stage.name in stages]
        for stage in running:
            for name, steps in stage.phases().items():
                self.tasks += self._phase(stage, name, steps)
        self.tasks.append(self._scoring(len(running) if scores_every_stage else 1))

    def seconds(self, tasks: Iterable[Task] | None = None) -> float:
        return sum(self.pace.seconds(t.work) for t in (self.tasks if tasks is None else tasks))

    def outlook(self, phases: Collection[str]) -> Outlook:
        """Of those phases, and of the scoring after them."""
        return Outlook(
            Planned(task.label, self.seconds([task]), sets_pace=task.label == task.phase)
            for task in self.tasks
            if task.phase in phases or task.label == SCORING
        )

    def _corpus(self, kind: Kind, extent: Extent) -> Corpus:
        corpus = Corpus(kind, extent.languages, extent.lines)
        self._extents[corpus] = extent
        return corpus

    def _preparing(self) -> Task:
        tokens = sum(e.tokens * len(e.languages) for e in self.survey.corpora.values())
        word_lists = sum(map(len, self._languages.related.values())) if self._bridged else 0
        work = _PREPARING_A_TOKEN * tokens + _INDUCING * word_lists
        return Task("", PREPARING, {Activity.PYTHON: work})

    def _phase(self, stage: Stage, name: str, steps: int) -> Iterator[Task]:
        mono = {c.name: c.size for c in self._real if c.kind is Kind.MONOLINGUAL}
        if wanted := stage.preparation(name, self._languages, mono):
            yield Task(name, BACK_TRANSLATING, self._back_translating(wanted))
        bridged = self._bridged if stage.name in self.recipe.bridge.bridge_stages else []
        real, synthetic = [*self._real, *bridged], [*self._synthetic.values()]
        material = Material(
            real, synthetic, self._languages, self.recipe.training, len(self.corpora)
        )
        self.corpora[name] = [*real, *synthetic]

        unrolled = min(steps, _STEPS_UNROLLED)
        updates = [*itertools.islice(stage.algorithm(material), unrolled)]
        work = collections.defaultdict[Activity, float](float)
        passes = collections.defaultdict[Corpus, float](float)
        for corpus, _ in {(update.corpus, batch) for update, batch in updates}:
            examples = stage.batching().examples(self._extents[corpus].length)
            passes[corpus] += steps / unrolled * examples / corpus.size
        counts = collections.Counter(update for update, _ in updates)
        for update, count in counts.items():
            for activity, amount in self._step(stage, update).items():
                work[activity] += steps / unrolled * count * amount
        for corpus, count_of_passes in passes.items():
            self.passes[corpus.name] += count_of_passes
        if self.recipe.model.encoder:
            read = {
                (u.corpus, side) for u in counts if _reads_stored_text(u) for side in u.source_sides
            }
            tokens = sum(self._newly_read(corpus, side, passes[corpus]) for corpus, side in read)
            if len(self.corpora) == 1:
                tokens += sum(
                    _LINES_EXAMINED * self._kept[t].length for t in self._languages.targets
                )
            yield Task(name, ENCODING, {Activity.ENCODING: tokens * self._operations.pretrained})

        evaluations = max(1, math.ceil(steps / stage.eval_every) + stage.start_competes)
        probes = _PROBES * (evaluations <= _PROBES) * self._probed_share()
        for activity, amount in self.validation(is_first=len(self.corpora) == 1).items():
            work[activity] += amount
        for activity, amount in self.validation().items():
            work[activity] += (evaluations - 1 + probes) * amount
        work[Activity.PYTHON] += _TRACING
        yield Task(name, name, work)

    def _step(self, stage: Stage, update: Update) -> Work:
        """Without the states that a CPU has kept for it."""
        operations = self._operations
        tokens = batch_tokens(stage.batching(), self._extents[update.corpus].length)
        is_kept = self._keeps_states and _reads_stored_text(update)
        readings = len(update.source_sides) * (not is_kept) + bool(update.via)
        readings += 2 * len(update.source_sides) * bool(self.recipe.model.pretrained_rate)
        return {
            Activity.TRAINING: operations.training(update, tokens, stage.optimizer),
            Activity.DECODING: tokens * operations.translating() * bool(update.via),
            Activity.ENCODING: tokens * operations.pretrained * readings,
            Activity.LAUNCHING: _STEPS_TO_A_SEARCH if update.via else 1,
        }

    def validation(self, is_first: bool = False) -> Work:
        """One evaluation during training. A round trip's way back is new text each time."""
        dev, trips = (_tokens(self.survey.held_out[split]) for split in ("dev", "round_trip"))
        encoded = trips + (dev + trips) * (is_first or not self._keeps_states)
        return {
            Activity.DECODING: (dev + 2 * trips) * self._operations.translating(),
            Activity.ENCODING: encoded * self._operations.pretrained,
            Activity.PYTHON: (dev + 2 * trips) * (_HANDLING_A_TOKEN + _SCORING_A_TOKEN),
        }

    def _probed_share(self) -> float:
        """Between evaluations that are far apart, a sample of each set is checked for alarms."""
        sets = [*self.survey.held_out["dev"], *self.survey.held_out["round_trip"]]
        return _tokens([extent.at_most(SAMPLE_LINES) for extent in sets]) / (_tokens(sets) or 1)

    def _back_translating(self, wanted: BackTranslation) -> Work:
        made = [Extent((s.into, s.real), s.size, self._kept[s.real].length) for s in wanted.subsets]
        earlier = self._synthetic if self.recipe.training.keep_synthetic else {}
        self._synthetic = earlier | {e.languages: self._corpus(Kind.SYNTHETIC, e) for e in made}
        tokens = _tokens(made)
        self.kept_states += tokens * bool(self.recipe.model.encoder and self._keeps_states)
        return {
            Activity.DECODING: tokens * self._operations.translating(wanted.beam_size),
            Activity.ENCODING: tokens * self._operations.pretrained,
            Activity.PYTHON: tokens * _HANDLING_A_TOKEN,
        }

    def _newly_read(self, corpus: Corpus, side: int, passes: float) -> float:
        """The tokens whose states a phase adds. Each phase shuffles the corpus anew."""
        unread = self._unread.get((corpus, side), float(self._keeps_states))
        self._unread[corpus, side] = unread * max(0.0, 1 - passes)
        tokens = unread * min(1.0, passes) * self._extents[corpus].tokens
        self.kept_states += tokens
        return tokens

    def _scoring(self, stages: int) -> Task:
        tokens = _tokens([*self.survey.held_out["dev"], *self.survey.held_out["test"]])
        # Each route is tried directly, and in two hops.
        routes = 3 * _tokens(self.survey.held_out.get("routes", []))
        search = self._operations.translating(self.recipe.search.beam_size)
        encodings = 1 if self._keeps_states else stages
        work = {
            Activity.FINAL_DECODING: (stages * tokens + routes) * search,
            Activity.FINAL_ENCODING: (encodings * tokens + routes) * self._operations.pretrained,
            Activity.PYTHON: (stages + 1) * tokens * _SCORING_A_TOKEN + _TRACING * bool(tokens),
        }
        return Task("", SCORING, work)


def _reads_stored_text(update: Update) -> bool:
    return update.objective != Objective.MASS


def _tokens(extents: Sequence[Extent]) -> float:
    return sum(extent.tokens for extent in extents)
