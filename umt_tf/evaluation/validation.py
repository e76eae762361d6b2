"""Scores the model during training, to show how it is doing and to choose checkpoints."""

import dataclasses
import logging
import statistics
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from umt_tf.corpus.held_out import HeldOutSet
from umt_tf.evaluation import diagnostics
from umt_tf.evaluation.metrics import Scorer
from umt_tf.inference.translator import Translator
from umt_tf.text.identification import PieceIdentifier

log = logging.getLogger(__name__)

_SAMPLES = 5


class Alarm(NamedTuple):
    source: str
    target: str
    measure: str
    text: str


@dataclass
class Validation:
    score: float = 0.0
    scalars: dict[str, float] = field(default_factory=dict)  # by TensorBoard tag
    samples: dict[str, str] = field(default_factory=dict)  # by direction
    headlines: list[str] = field(default_factory=list)
    alarms: list[Alarm] = field(default_factory=list)

    def log(self, when: str) -> None:
        if self.headlines:
            log.info("%s: dev %s", when, ", ".join(self.headlines))


@dataclass(frozen=True)
class Validator:
    """The score is the mean over the targets' dev directions and round trips. Search is greedy."""

    translator: Translator
    identifier: PieceIdentifier
    dev_sets: Sequence[HeldOutSet]
    round_trips: Sequence[HeldOutSet]
    targets: Sequence[str]

    @property
    def can_choose(self) -> bool:
        return bool(self.round_trips) or any(map(self._counts, self.dev_sets))

    def validate(self) -> Validation:
        result, scores = Validation(), []
        for held_out in [*self.dev_sets, *self.round_trips]:
            direction = f"{held_out.source}->{held_out.target}"
            outputs = self._translate(held_out.sources, held_out.source, held_out.target)
            rates = diagnose(outputs, held_out, self.translator, self.identifier)
            if held_out.references:
                name, score = "bleu", Scorer(held_out.references, held_out.target).bleu(outputs)
                result.headlines.append(f"{direction} {score:.1f}")
            else:
                name, score = "round_trip", self._round_trip(outputs, held_out, rates)
                result.headlines.append(f"{direction}->{held_out.source} {score:.1f}")
            for tag, value in {name: score, **rates}.items():
                result.scalars[f"dev_{tag}/{held_out.name}"] = value
            result.alarms += _alarms(held_out, rates)
            result.samples[held_out.name] = _samples(held_out, outputs)
            if self._counts(held_out):
                scores.append(score)
        if scores:
            result.score = result.scalars["dev/score"] = statistics.fmean(scores)
        return result

    def probe(self, into: Collection[str]) -> list[Alarm]:
        """Only the alarms, from a sample of the directions `into` these languages."""
        alarms = []
        for whole in [*self.dev_sets, *self.round_trips]:
            if whole.target in into:
                sources, references = map(diagnostics.sample, (whole.sources, whole.references))
                part = dataclasses.replace(whole, sources=sources, references=references)
                outputs = self._translate(sources, part.source, part.target)
                alarms += _alarms(part, diagnose(outputs, part, self.translator, self.identifier))
        return alarms

    def _round_trip(
        self, outputs: Sequence[str], held_out: HeldOutSet, rates: dict[str, float]
    ) -> float:
        """Copying makes a perfect round trip, so a line counts only if it was really translated."""
        back = self._translate(outputs, held_out.target, held_out.source)
        translated = (1 - rates["copy_rate"]) * (1 - rates["wrong_language_rate"])
        return Scorer(held_out.sources, held_out.source).bleu(back) * translated

    def _translate(self, lines: Sequence[str], source: str, target: str) -> list[str]:
        # Whole lines show the model as it is: nothing mends a blank output or a lost sentence.
        return self.translator.translate(
            lines, source, target, beam_size=1, sampling_temperature=0, whole_lines=True
        )

    def _counts(self, held_out: HeldOutSet) -> bool:
        return held_out.source in self.targets or held_out.target in self.targets


def diagnose(
    outputs: Sequence[str],
    held_out: HeldOutSet,
    translator: Translator,
    identifier: PieceIdentifier,
) -> dict[str, float]:
    rivals = identifier.rivals(translator.encode(outputs, held_out.target), held_out.target)
    return diagnostics.rates(outputs, held_out.sources, held_out.references, rivals)


def _alarms(held_out: HeldOutSet, rates: dict[str, float]) -> list[Alarm]:
    found = diagnostics.alarms(rates).items()
    return [Alarm(held_out.source, held_out.target, measure, text) for measure, text in found]


def _samples(held_out: HeldOutSet, outputs: Sequence[str]) -> str:
    lines = []
    for row in range(0, len(outputs), max(1, len(outputs) // _SAMPLES))[:_SAMPLES]:
        lines += [f"source:    {held_out.sources[row]}", f"output:    {outputs[row]}"]
        lines += [f"reference: {line}" for line in held_out.references[row : row + 1]] + [""]
    return "\n".join(lines)
