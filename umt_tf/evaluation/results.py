"""Scores a run's finished stages, and keeps the scores in `results.json`."""

import functools
import itertools
import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from tabulate import tabulate

from umt_tf.config.search import SearchConfig
from umt_tf.corpus.held_out import HeldOutSet
from umt_tf.errors import UserError
from umt_tf.evaluation import diagnostics
from umt_tf.evaluation.metrics import Scorer
from umt_tf.evaluation.routes import bridging_sets, measure_route
from umt_tf.evaluation.validation import diagnose
from umt_tf.inference.routes import read_routes, routes_file, write_routes
from umt_tf.inference.stored import StoredModel
from umt_tf.inference.translator import Translator
from umt_tf.method.recipe import Recipe
from umt_tf.run.folder import RunFolder
from umt_tf.run.ownership import is_writable
from umt_tf.run.provenance import provenance_of
from umt_tf.run.scores import UNFILTERED, Entry, Scores, read_scores, write_scores
from umt_tf.system.atomic import write_text
from umt_tf.text.identification import PieceIdentifier

log = logging.getLogger(__name__)

COPY = "copy"  # the baseline that hands the source back

_TITLES = {
    UNFILTERED: "unfiltered test sets, whose lines training may have seen",
    "test": "test sets",
    "dev": "dev sets",
}


@dataclass(frozen=True)
class Results:
    """What one evaluation scored."""

    scores: Scores  # for dev, test and unfiltered; the entries are those of `results.json`
    supervision: list[str]
    remarks: list[str]  # on a pretrained encoder and on parent models

    def bleu(
        self, source: str, target: str, stage: str | None = None, split: str = "test"
    ) -> float:
        """By default of the last stage."""
        for entry in reversed(self.scores.get(split, [])):
            is_direction = (entry["source"], entry["target"]) == (source, target)
            if is_direction and stage in (None, entry["stage"]):
                return entry["bleu"]
        raise UserError(f"{stage or 'The run'} has no {split} score from {source} to {target}.")

    def summary(self) -> str:
        """The BLEU and chrF of the test sets or, lacking them, of the dev sets."""
        for split, title in _TITLES.items():
            if entries := self.scores.get(split):
                _warn_of_failures(entries)
                helped = "".join(f", supervised by {kind}" for kind in self.supervision)
                tables = "\n\n".join(_table(entries, metric) for metric in ("BLEU", "chrF"))
                return "\n".join([f"On the {title}{helped}:", tables, *self.remarks])
        return "There is no --dev or --test set to score."


@dataclass(frozen=True)
class Evaluation:
    run: RunFolder
    recipe: Recipe
    models: Mapping[str, StoredModel]  # by stage, in their order
    load: Callable[[StoredModel], Translator]
    precision: str
    _unstored: dict[str, list[str]] = field(default_factory=dict)  # a read-only run's translations

    def score(self, sets: Mapping[str, Sequence[HeldOutSet]]) -> Results:
        """Scores each split of `sets` with each stage, unless that has been done."""
        stored, made = read_scores(self.run), provenance_of(self.run)
        scores = {split: self._score_split(split, sets[split], stored[split]) for split in sets}
        updated = {
            split: self._merge(split, scores.get(split, []), stored[split]) for split in stored
        }
        if updated != stored or not self.run.results.exists():
            if is_writable(self.run):
                write_scores(self.run, updated, made.supervision, made.remarks)
            else:
                log.warning("%s is read-only, so these scores are not stored.", self.run.path)
        self._measure_routes(sets.get("dev", []))
        return Results(scores, made.supervision, made.remarks)

    def _measure_routes(self, dev_sets: Sequence[HeldOutSet]) -> None:
        """For the last stage, which is the one that translates by default."""
        model = [*self.models.values()][-1]
        pivot, search = model.languages.pivot, self.recipe.search.as_flags()
        sets = bridging_sets(dev_sets, pivot)
        if sets and is_writable(self.run) and not read_routes(model):
            routes = [measure_route(self.load(model), dev, search) for dev in sets]
            write_routes(routes_file(model), routes)
            if better := [f"{r.source}->{r.target}" for r in routes if r.prefers_pivot]:
                log.info("Better through %s, and translated so: %s", pivot, ", ".join(better))

    def _score_split(
        self, split: str, held_outs: Sequence[HeldOutSet], stored: Sequence[Entry]
    ) -> list[Entry]:
        earlier = {_key(entry): entry for entry in stored}
        entries: list[Entry] = []
        renewed: dict[tuple[str, ...], Scorer] = {}  # by set
        for stage, held_out in itertools.product([COPY, *self.models], held_outs):
            entry = self._describe(stage, split, held_out)
            key = _key(entry)
            if key in earlier and self._is_done(entry, earlier[key]):
                entries.append(dict(earlier[key]))
                continue
            if key[1:] not in renewed:
                renewed[key[1:]] = Scorer(held_out.references, held_out.target)
            entries.append(entry | self._measure(entry, held_out, renewed[key[1:]]))
        for test, scorer in renewed.items():
            self._compare(
                [e for e in entries if _key(e)[1:] == test and e["stage"] != COPY], scorer
            )
        return entries

    def _merge(self, split: str, new: list[Entry], stored: Sequence[Entry]) -> list[Entry]:
        """Other test sets' scores stay, as do those of early stages that were deleted for space."""
        order = [COPY, *self.run.manifest().stages]
        order = order[: order.index([*self.models][-1]) + 1]
        scored, tests = {_key(entry) for entry in new}, {_key(entry)[1:] for entry in new}
        kept = [
            entry
            for entry in stored
            if entry["stage"] in order
            and _key(entry) not in scored
            and (split == UNFILTERED or _key(entry)[1:] in tests)
        ]
        return sorted([*kept, *new], key=lambda entry: order.index(entry["stage"]))

    def _describe(self, stage: str, split: str, held_out: HeldOutSet) -> Entry:
        """All that a score depends on. The weights' lineage vouches for the vocabulary."""
        entry: Entry = {
            "stage": stage,
            "source": held_out.source,
            "target": held_out.target,
            "files": held_out.files,
            "lines": len(held_out.sources),
            "sha256": held_out.sha256,
        }
        if stage != COPY:
            name = f"{split}-{held_out.sha256[:8]}" if split == UNFILTERED else split
            path = self.run.translations / stage / f"{name}.{held_out.name}.txt"
            entry["checkpoint"] = self.models[stage].checkpoint
            entry["weights_sha256"] = self.models[stage].weights_sha256
            entry["decoding"] = self.recipe.search.as_flags() | {"precision": self.precision}
            entry["translations"] = path.relative_to(self.run.path).as_posix()
        return entry

    def _is_done(self, entry: Entry, earlier: Entry) -> bool:
        if "decoding" in earlier:
            earlier = earlier | {"decoding": SearchConfig.former_values() | earlier["decoding"]}
        has_file = (self.run.path / entry.get("translations", "")).exists()
        return has_file and entry.items() <= earlier.items()

    def _measure(self, entry: Entry, held_out: HeldOutSet, scorer: Scorer) -> Entry:
        if entry["stage"] == COPY:
            return scorer.report(held_out.sources)
        translator, options = self.load(self.models[entry["stage"]]), self.recipe.search.as_flags()
        outputs = translator.translate(
            held_out.sources, held_out.source, held_out.target, **options
        )
        if is_writable(self.run):
            write_text(self.run.path / entry["translations"], "".join(f"{x}\n" for x in outputs))
        else:
            self._unstored[entry["translations"]] = outputs
        return scorer.report(outputs) | diagnose(outputs, held_out, translator, self._identifier)

    @functools.cached_property
    def _identifier(self) -> PieceIdentifier:
        return self.run.identifier()

    def _compare(self, stages: Sequence[Entry], scorer: Scorer) -> None:
        """Tests each stage against each one before it."""
        outputs = {
            entry["stage"]: self._unstored.get(entry["translations"])
            or read_translations(self.run, entry)
            for entry in stages
        }
        for number, entry in enumerate(stages[1:], 1):
            entry["p_value_against"] = {
                before["stage"]: scorer.p_value(outputs[before["stage"]], outputs[entry["stage"]])
                for before in stages[:number]
            }


def read_translations(run: RunFolder, entry: Entry) -> list[str]:
    return (run.path / entry["translations"]).read_bytes().decode().split("\n")[:-1]


def _table(entries: Sequence[Entry], metric: str) -> str:
    rows: dict[str, dict[str, Any]] = {}
    for entry in entries:
        row = rows.setdefault(entry["stage"], {metric: entry["stage"]})
        row[f"{entry['source']}->{entry['target']}"] = entry[metric.lower()]
    return tabulate(list(rows.values()), headers="keys", floatfmt=".1f")


def _warn_of_failures(entries: Sequence[Entry]) -> None:
    """About the last stage only: the earlier ones are expected to fail in some directions."""
    last = entries[-1]["stage"]
    for entry in entries:
        for warning in diagnostics.warnings(entry) if entry["stage"] == last else []:
            log.warning("%s %s->%s: %s", last, entry["source"], entry["target"], warning)


def _key(entry: Entry) -> tuple[str, ...]:
    return entry["stage"], entry["source"], entry["target"], entry["sha256"]
