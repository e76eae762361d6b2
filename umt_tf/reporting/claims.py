"""Judges the paper's claims on our runs: does a gap in test BLEU stand out of the noise?

Test sets are used because checkpoints are chosen on the dev sets.
"""

import tomllib
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from umt_tf.corpus.held_out import HeldOutSet, load_sets
from umt_tf.errors import UserError
from umt_tf.evaluation.metrics import RESAMPLES, Scorer
from umt_tf.evaluation.results import COPY, read_translations
from umt_tf.reporting.runs import Experiment
from umt_tf.reporting.tables import Table

CLAIMS = tomllib.loads(Path(__file__).with_name("claims.toml").read_text("utf-8"))["claim"]


class System(NamedTuple):
    experiment: Experiment
    stage: str

    def translations(self, test: HeldOutSet, seed: int) -> list[str]:
        run = self.experiment.runs[seed]
        for entry in run.scores("test"):
            if (entry["stage"], entry["sha256"]) == (self.stage, test.sha256):
                return test.sources if self.stage == COPY else read_translations(run, entry)
        raise UserError(f"{self.experiment.name} was scored on another {test.name} test set.")


class Gap(NamedTuple):
    """Under one seed."""

    bleu: float
    noise: float  # half of the paired bootstrap's 95% interval


def verdict(gaps: Sequence[Gap]) -> str:
    """Every seed has to agree."""
    if all(gap.bleu > gap.noise for gap in gaps):
        return "held"
    return "did not hold" if all(gap.bleu < -gap.noise for gap in gaps) else "within the noise"


def claim_tables(experiments: Mapping[str, Experiment]) -> Iterator[Table]:
    """For each family, the claims whose runs it has."""
    for family in sorted({experiment.family for experiment in experiments.values()}):
        rows = []
        for claim in CLAIMS:
            if gaps := measure(claim, family, experiments):
                figures = ", ".join(f"{gap.bleu:+z.1f} ± {gap.noise:.1f}" for gap in gaps)
                rows.append([claim["section"], claim["says"], figures, verdict(gaps)])
        if rows:
            header = ["section", "claim", "gap in test BLEU, by seed", "verdict"]
            yield Table(f"claims_{family}", f"The paper's claims ({family})", header, rows)


def measure(
    claim: Mapping[str, Any], family: str, experiments: Mapping[str, Experiment]
) -> list[Gap]:
    """A gap for each seed under which all of the claim's systems have been scored."""
    systems = []
    for system in [*claim["better"], *claim["worse"]]:
        name, _, stage = f"{family}/{system}".rpartition(":")
        if name not in experiments:
            return []
        systems.append(System(experiments[name], stage))
    first, gaps = systems[0].experiment, []
    wanted = set(_directions(first, claim.get("directions")))
    scores = [system.experiment.bleu("test", system.stage) for system in systems]
    for seed, run in first.runs.items():
        scored = wanted.intersection(*(by_seed.get(seed, {}) for by_seed in scores))
        if tests := [test for test in load_sets(run.data, "test") if test.name in scored]:
            gaps.append(_gap(systems, tests, seed))
    return gaps


def _directions(experiment: Experiment, choice: str | None) -> list[str]:
    every, into = experiment.directions(), experiment.into_pivot()
    if choice in ("into", "out_of"):
        return [direction for direction in every if (direction in into) == (choice == "into")]
    return [direction for direction in every if choice in (None, *direction.split("-"))]


def _gap(systems: Sequence[System], tests: Sequence[HeldOutSet], seed: int) -> Gap:
    """The first half of `systems` less the second."""
    differences = []
    for test in tests:
        lines, scorer = len(test.sources), Scorer(test.references, test.target)
        # Seeded anew, so that a set's two directions draw the same sentences.
        resamples = np.random.default_rng(0).multinomial(lines, [1 / lines] * lines, RESAMPLES)
        draws = np.vstack([np.ones(lines, int), resamples])
        scores = [scorer.resampled_bleu(s.translations(test, seed), draws) for s in systems]
        better, worse = np.split(np.array(scores), 2)
        differences.append((better - worse).mean(axis=0))
    whole, *resampled = np.mean(differences, axis=0)
    low, high = np.percentile(resampled, [2.5, 97.5])
    return Gap(whole, (high - low) / 2)
