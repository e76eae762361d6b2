"""Measures the paper's claims on our runs. `verdicts.py` judges what it finds.

Test sets are used because checkpoints are chosen on the dev sets.
"""

import statistics
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from umt_tf.corpus.held_out import HeldOutSet, load_sets
from umt_tf.errors import UserError
from umt_tf.evaluation.metrics import RESAMPLES, Scorer
from umt_tf.evaluation.results import COPY, read_translations
from umt_tf.reporting.records import Gap, RunRecord, Score
from umt_tf.reporting.runs import Experiment, Experiments, families, in_role
from umt_tf.reporting.tables import Table, caveats
from umt_tf.reporting.verdicts import Finding, verdict

Claim = Mapping[str, Any]

CLAIMS: dict[str, Claim] = tomllib.loads(Path(__file__).with_name("claims.toml").read_text("utf-8"))
_ROUNDING = 0.051  # of a published gap


class System(NamedTuple):
    """One stage of one run."""

    run: RunRecord
    stage: str

    @property
    def scores(self) -> dict[str, Score]:
        return self.run.scores_of("test", self.stage)


class Comparison(NamedTuple):
    """A claim's two sides under one seed, pair by pair."""

    better: list[System]
    worse: list[System]
    directions: list[str]

    @property
    def systems(self) -> list[System]:
        return [*self.better, *self.worse]


def claim_tables(experiments: Experiments) -> Iterator[Table]:
    """For each family, the claims whose runs it has."""
    for family in families(experiments):
        rows, systems = [], []
        for name, claim in CLAIMS.items():
            if by_seed := _comparisons(claim, family, experiments):
                findings = [_finding(name, comparison) for comparison in by_seed.values()]
                rows.append([claim["section"], claim["says"], *_cells(findings)])
                systems += [system for c in by_seed.values() for system in c.systems]
        if rows:
            header = ["Section", "Claim", "Test BLEU", "Gap, by seed", "Verdict"]
            title = f"The paper's claims ({family})"
            yield Table(f"claims_{family}", title, header, rows, caveats(systems))


def measure(name: str, family: str, experiments: Experiments) -> list[Finding]:
    """A finding for each seed under which all of the claim's systems have been scored."""
    return [_finding(name, c) for c in _comparisons(CLAIMS[name], family, experiments).values()]


def gaps_led_by(experiment: Experiment, seed: int, experiments: Experiments) -> dict[str, Gap]:
    """What a published run keeps of the claims that name it first."""
    gaps = {}
    for name, claim in CLAIMS.items():
        comparison = _comparisons(claim, experiment.family, experiments).get(seed)
        if comparison and comparison.better[0].run is experiment.runs[seed]:
            finding = _finding(name, comparison)
            if finding.noise is not None:
                gaps[name] = Gap(round(finding.gap, 4), round(finding.noise, 4))
    return gaps


def _cells(findings: Sequence[Finding]) -> list[str]:
    better = statistics.fmean(finding.better for finding in findings)
    worse = statistics.fmean(finding.worse for finding in findings)
    gaps = (f"{f.gap:+z.1f}" + ("" if f.noise is None else f" ± {f.noise:.1f}") for f in findings)
    seeds = " (one seed)" if len(findings) == 1 else ""
    return [f"{better:.1f} against {worse:.1f}", " / ".join(gaps), verdict(findings) + seeds]


def _comparisons(claim: Claim, family: str, experiments: Experiments) -> dict[int, Comparison]:
    named = []
    for system in [*claim["better"], *claim["worse"]]:
        role, _, stage = system.partition(":")
        if (experiment := in_role(experiments, family, role)) is None:
            return {}
        named.append((experiment, stage))
    wanted, half = _directions(named[0][0], claim.get("directions")), len(claim["better"])
    comparisons = {}
    for seed in named[0][0].runs:
        if all(seed in experiment.runs for experiment, _ in named):
            systems = [System(experiment.runs[seed], stage) for experiment, stage in named]
            if scored := [way for way in wanted if all(way in s.scores for s in systems)]:
                _check_same_test_sets(systems, scored)
                comparisons[seed] = Comparison(systems[:half], systems[half:], scored)
    return comparisons


def _directions(experiment: Experiment, choice: str | None) -> list[str]:
    every, into = experiment.directions(), experiment.into_pivot()
    if choice in ("into", "out_of"):
        return [direction for direction in every if (direction in into) == (choice == "into")]
    return [direction for direction in every if choice in (None, *direction.split("-"))]


def _check_same_test_sets(systems: Sequence[System], directions: Sequence[str]) -> None:
    first, *others = systems
    for system in others:
        for way in directions:
            if system.scores[way].get("sha256") != first.scores[way].get("sha256"):
                raise UserError(f"{system.run.experiment} was scored on another {way} test set.")


def _finding(name: str, comparison: Comparison) -> Finding:
    ways = comparison.directions
    better, worse = (
        statistics.fmean(system.scores[way]["bleu"] for system in side for way in ways)
        for side in (comparison.better, comparison.worse)
    )
    winners = comparison.better if better >= worse else comparison.worse
    pairs = zip(comparison.better, comparison.worse, strict=True)
    return Finding(
        better,
        worse,
        _noise(name, comparison, better - worse),
        is_papers_method=not any(system.run.additions for system in comparison.systems),
        has_same_weights=all(_has_same_weights(*pair, ways[0]) for pair in pairs),
        winner_beats_copying=all(_beats_copying(s, way) for s in winners for way in ways),
    )


def _has_same_weights(better: System, worse: System, direction: str) -> bool:
    ours, theirs = better.scores[direction], worse.scores[direction]
    # At step 0 a stage has learnt nothing, even if the one before it chose an earlier checkpoint.
    if better.run is worse.run and worse.stage != COPY and ours["checkpoint"].endswith(" step 0"):
        return True
    return "weights_sha256" in ours and ours["weights_sha256"] == theirs.get("weights_sha256")


def _beats_copying(system: System, direction: str) -> bool:
    """With the whole of its 95% interval."""
    copying = system.run.scores_of("test", COPY)[direction]
    return system.scores[direction]["bleu_interval"][0] > copying["bleu"]


def _noise(name: str, comparison: Comparison, gap: float) -> float | None:
    first = comparison.better[0].run
    if first.folder and all(system.run.folder for system in comparison.systems):
        tests = [t for t in load_sets(first.folder.data, "test") if t.name in comparison.directions]
        return _paired_bootstrap(comparison.systems, tests)
    # Another gap means that one of the runs has been replaced since the noise was measured.
    published = first.gaps.get(name)
    return published.noise if published and abs(published.bleu - gap) <= _ROUNDING else None


def _paired_bootstrap(systems: Sequence[System], tests: Sequence[HeldOutSet]) -> float:
    """Half of the 95% interval of the first half of `systems` less the second."""
    differences = []
    for test in tests:
        lines, scorer = len(test.sources), Scorer(test.references, test.target)
        # Seeded anew, so that a set's two directions draw the same sentences.
        draws = np.random.default_rng(0).multinomial(lines, [1 / lines] * lines, RESAMPLES)
        scores = [scorer.resampled_bleu(_translations(s, test), draws) for s in systems]
        better, worse = np.split(np.array(scores), 2)
        differences.append((better - worse).mean(axis=0))
    low, high = np.percentile(np.mean(differences, axis=0), [2.5, 97.5])
    return float(high - low) / 2


def _translations(system: System, test: HeldOutSet) -> list[str]:
    folder, wanted = system.run.folder, (system.stage, test.sha256)
    assert folder
    entry = next(e for e in folder.scores("test") if (e["stage"], e["sha256"]) == wanted)
    return test.sources if system.stage == COPY else read_translations(folder, entry)
