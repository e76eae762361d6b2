"""Judges the paper's claims on our runs: does a gap in test BLEU stand out of the noise?

Test sets are used because checkpoints are chosen on the dev sets.
"""

import statistics
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from umt_tf.config import STAGES
from umt_tf.corpus.held_out import HeldOutSet, load_sets
from umt_tf.errors import UserError
from umt_tf.evaluation.metrics import RESAMPLES, Scorer
from umt_tf.evaluation.results import COPY, read_translations
from umt_tf.reporting.runs import Experiment
from umt_tf.reporting.tables import NOT_RUN, Table

CLAIMS = tomllib.loads(Path(__file__).with_name("claims.toml").read_text("utf-8"))["claim"]


class System(NamedTuple):
    experiment: Experiment
    stage: str

    def translations(self, test: HeldOutSet) -> list[str]:
        run = self.experiment.run
        for entry in run.scores("test"):
            if (entry["stage"], entry["sha256"]) == (self.stage, test.sha256):
                return test.sources if self.stage == COPY else read_translations(run, entry)
        raise UserError(f"{self.experiment.name} was scored on another {test.name} test set.")


@dataclass(frozen=True)
class Gap:
    bleu: float
    test_noise: float  # half of the paired bootstrap's 95% interval
    seed_noise: float | None  # None if no run was repeated

    @property
    def verdict(self) -> str:
        if abs(self.bleu) <= max(self.test_noise, self.seed_noise or 0.0):
            return "within the noise"
        return "held" if self.bleu > 0 else "did not hold"


def claim_tables(experiments: Mapping[str, Experiment]) -> Iterator[Table]:
    """For each family, the claims whose runs it has."""
    for family in sorted({experiment.family for experiment in experiments.values()}):
        rows = []
        for claim in CLAIMS:
            if gap := measure(claim, family, experiments):
                seeds = NOT_RUN if gap.seed_noise is None else f"{gap.seed_noise:.1f}"
                figures = [f"{gap.bleu:+.1f}", f"{gap.test_noise:.1f}", seeds]
                rows.append([claim["section"], claim["says"], *figures, gap.verdict])
        if rows:
            header = ["section", "claim", "BLEU gap", "test noise", "seed noise", "verdict"]
            yield Table(f"claims_{family}", f"The paper's claims ({family})", header, rows)


def measure(
    claim: Mapping[str, Any], family: str, experiments: Mapping[str, Experiment]
) -> Gap | None:
    """None unless every system of the claim has been scored."""
    systems = []
    for system in [*claim["better"], *claim["worse"]]:
        name, _, stage = f"{family}/{system}".rpartition(":")
        if name not in experiments:
            return None
        systems.append(System(experiments[name], stage))
    first = systems[0].experiment
    wanted = set(_directions(first, claim.get("directions")))
    wanted = wanted.intersection(*(s.experiment.bleu("test", s.stage) for s in systems))
    tests = [test for test in load_sets(first.run.data, "test") if test.name in wanted]
    if not tests:
        return None
    gap, *resampled = _resampled_gaps(systems, tests)
    low, high = np.percentile(resampled, [2.5, 97.5])
    repeats = [e for e in experiments.values() if e.family == family and e.repeats]
    seed_gaps = _seed_gaps(repeats, experiments, [test.name for test in tests])
    return Gap(gap, (high - low) / 2, max(seed_gaps, default=None))


def _directions(experiment: Experiment, choice: str | None) -> list[str]:
    every, into = experiment.directions(), experiment.into_pivot()
    if choice in ("into", "out_of"):
        return [direction for direction in every if (direction in into) == (choice == "into")]
    return [direction for direction in every if choice in (None, *direction.split("-"))]


def _resampled_gaps(systems: Sequence[System], tests: Sequence[HeldOutSet]) -> np.ndarray:
    """The first half of `systems` less the second: on the test sets, then on each resample."""
    gaps = []
    for test in tests:
        lines, scorer = len(test.sources), Scorer(test.references, test.target)
        # One seed, so that a set's two directions draw the same sentences.
        draws = np.random.default_rng(0).multinomial(lines, [1 / lines] * lines, RESAMPLES)
        draws = np.vstack([np.ones(lines, int), draws])
        scores = [scorer.resampled_bleu(system.translations(test), draws) for system in systems]
        better, worse = np.split(np.array(scores), 2)
        gaps.append((better - worse).mean(axis=0))
    return np.mean(gaps, axis=0)


def _seed_gaps(
    repeats: Sequence[Experiment], experiments: Mapping[str, Experiment], directions: Sequence[str]
) -> Iterator[float]:
    """How far a change of seed alone moved the same mean, at each stage of each repeated run."""
    for repeat in repeats:
        original = experiments[str(repeat.repeats)]
        for stage in STAGES:
            ours, theirs = repeat.bleu("test", stage), original.bleu("test", stage)
            if shared := [way for way in directions if way in ours and way in theirs]:
                yield abs(statistics.fmean(ours[way] - theirs[way] for way in shared))
