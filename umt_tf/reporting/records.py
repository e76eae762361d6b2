"""What the tables and plots need to know of a run. It can outlive the run's folder."""

from dataclasses import dataclass, field
from typing import Any

import msgspec

from umt_tf.config.corpora import parse_data
from umt_tf.reporting.additions import additions
from umt_tf.run.folder import RunFolder
from umt_tf.run.phases import Phase, list_phases
from umt_tf.run.scores import SCORE_LISTS
from umt_tf.system.json_files import read_json

# One stage's scores on one set, with the keys "set" and those of `_SCORE_KEYS` that it has.
Score = dict[str, Any]

_SCORE_KEYS = (
    *("stage", "source", "target", "lines", "sha256", "checkpoint", "weights_sha256"),
    *("bleu", "bleu_interval", "chrf", "copy_rate", "wrong_language_rate"),
)
_CURVE_TAGS = ("dev_bleu", "dev_round_trip")


@dataclass(frozen=True)
class CorpusCount:
    name: str
    read: int
    kept: int
    dropped: dict[str, int]


@dataclass(frozen=True)
class PhaseHistory:
    name: str
    steps: int  # that it has trained
    has_converged: bool = False
    # By a tag such as `dev_bleu/pt-en`: the step and the score of each evaluation.
    curves: dict[str, list[tuple[int, float]]] = field(default_factory=dict)


@dataclass(frozen=True)
class Sample:
    source: str
    target: str
    texts: dict[str, str]  # the input, each stage's output, and the reference


@dataclass(frozen=True)
class Gap:
    """A claim's gap in test BLEU under one seed."""

    bleu: float
    noise: float  # half of the paired bootstrap's 95% interval


@dataclass(frozen=True)
class RunRecord:
    experiment: str | None
    seed: int
    pivot: str
    targets: tuple[str, ...]
    paired: tuple[str, ...]  # the languages that have parallel text with the pivot
    additions: list[str]  # to the paper's method
    phases: list[PhaseHistory]
    release: str = ""  # that trained it, if that is an earlier one
    corpora: list[CorpusCount] = field(default_factory=list)
    scores: list[Score] = field(default_factory=list)
    # A published run has no folder, so what takes its weights or translations is kept here.
    samples: list[Sample] = field(default_factory=list)
    gaps: dict[str, Gap] = field(default_factory=dict)  # of the claims that name this run first
    folder: RunFolder | None = None

    def scores_of(self, split: str, stage: str) -> dict[str, Score]:
        """By direction, such as `pt-en`."""
        wanted = (s for s in self.scores if (s["set"], s["stage"]) == (split, stage))
        return {direction_of(score): score for score in wanted}

    def stages(self) -> list[str]:
        """Those that have scores, with copying first."""
        return list(dict.fromkeys(score["stage"] for score in self.scores))

    def unconverged_stage3(self) -> PhaseHistory | None:
        """Stage 3, if it ran out of steps. Algorithm 2 goes on until it has converged."""
        cut_short = (p for p in self.phases if p.name == "stage3" and not p.has_converged)
        return next(cut_short, None)


def direction_of(score: Score) -> str:
    return f"{score['source']}-{score['target']}"


def record_of(run: RunFolder) -> RunRecord:
    manifest, recipe = run.manifest(), run.recipe()
    spec = parse_data(recipe.data)
    return RunRecord(
        experiment=manifest.experiment,
        seed=recipe.training.seed,
        pivot=spec.languages.pivot,
        targets=spec.languages.targets,
        paired=tuple(corpus.languages[1] for corpus in spec.corpora if len(corpus.languages) == 2),
        additions=additions(recipe),
        phases=[_history(p) for p in list_phases(run, recipe) if p.checkpoints.has_weights()],
        release="0.1.0" if manifest.format_version == 1 else "",
        corpora=msgspec.convert(read_json(run.report)["corpora"], list[CorpusCount]),
        scores=[
            {"set": split} | {key: entry[key] for key in _SCORE_KEYS if key in entry}
            for split in SCORE_LISTS
            for entry in run.scores(split)
        ],
        folder=run,
    )


def _history(phase: Phase) -> PhaseHistory:
    state = phase.checkpoints.latest_state()
    curves: dict[str, list[tuple[int, float]]] = {}
    for evaluation in state.evaluations:
        for tag, value in evaluation.items():
            if tag.partition("/")[0] in _CURVE_TAGS:
                curves.setdefault(tag, []).append((int(evaluation["step"]), round(value, 2)))
    has_converged = phase.stage.has_converged(state.evaluations_since_best)
    return PhaseHistory(phase.name, state.step, has_converged, curves)
