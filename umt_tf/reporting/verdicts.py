"""The rules by which a claim of the paper is said to have held."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum


class Verdict(StrEnum):
    HELD = "held"
    DID_NOT_HOLD = "did not hold"
    WITHIN_NOISE = "within the noise"
    SEEDS_DISAGREE = "the seeds disagree"
    NOT_THE_PAPERS = "not the paper's method"
    SAME_WEIGHTS = "the same weights"
    NO_BETTER_THAN_COPYING = "no better than copying"
    NOISE_UNKNOWN = "noise not measured"


@dataclass(frozen=True)
class Finding:
    """What the runs of one seed say about a claim."""

    better: float  # the mean test BLEU of the side that the paper expects to win
    worse: float
    noise: float | None  # half of the gap's 95% interval
    is_papers_method: bool = True
    has_same_weights: bool = False
    winner_beats_copying: bool = True

    @property
    def gap(self) -> float:
        return self.better - self.worse


def verdict(findings: Sequence[Finding]) -> Verdict:
    """Each seed is judged alone, and all of them have to agree."""
    verdicts = set(map(_under_one_seed, findings))
    if Verdict.NOISE_UNKNOWN in verdicts:
        return Verdict.NOISE_UNKNOWN
    return verdicts.pop() if len(verdicts) == 1 else Verdict.SEEDS_DISAGREE


def _under_one_seed(finding: Finding) -> Verdict:
    if not finding.is_papers_method:
        return Verdict.NOT_THE_PAPERS
    if finding.has_same_weights:
        return Verdict.SAME_WEIGHTS
    if not finding.winner_beats_copying:
        return Verdict.NO_BETTER_THAN_COPYING
    if finding.noise is None:
        return Verdict.NOISE_UNKNOWN
    # Rounded as in the table, so that a reader can check the verdict.
    if round(abs(finding.gap), 1) <= round(finding.noise, 1):
        return Verdict.WITHIN_NOISE
    return Verdict.HELD if finding.gap > 0 else Verdict.DID_NOT_HOLD
