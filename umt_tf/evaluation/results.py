"""Scores a run's finished stages, and keeps the scores in `results.json`."""

import dataclasses
import itertools
import logging
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from tabulate import tabulate

from umt_tf.atomic import write_json, write_text
from umt_tf.config import Recipe
from umt_tf.corpus.held_out import HeldOutSet
from umt_tf.evaluation import diagnostics
from umt_tf.evaluation.metrics import Scorer
from umt_tf.evaluation.validation import diagnose
from umt_tf.inference.stored import StoredModel
from umt_tf.inference.translator import Translator
from umt_tf.run_folder import RunFolder, read_json

log = logging.getLogger(__name__)

COPY = "copy"  # the baseline that hands the source back
LISTS = {"test": "scores", "dev": "dev_scores"}

Entry = dict[str, Any]


def evaluate(
    run: RunFolder,
    recipe: Recipe,
    models: Mapping[str, StoredModel],
    sets: Mapping[str, Sequence[HeldOutSet]],
    load: Callable[[StoredModel], Translator],
    precision: str,
) -> dict[str, Any]:
    """Translates each split of `sets` with each stage of `models`, unless that has been done."""
    results = read_json(run.results) if run.results.exists() else {"scores": []}
    options = dataclasses.asdict(recipe.search)
    identifier = run.identifier()
    for split, held_outs in sets.items():
        entries = {_key(entry): entry for entry in results.get(LISTS[split], [])}
        for stage, held_out in itertools.product([COPY, *models], held_outs):
            path = run.path / "translations" / stage / f"{split}.{held_out.name}.txt"
            entry: Entry = {
                "stage": stage,
                "source": held_out.source,
                "target": held_out.target,
                "files": held_out.files,
                "lines": len(held_out.sources),
                "sha256": held_out.sha256,
            }
            if stage != COPY:
                entry["checkpoint"] = models[stage].checkpoint
                entry["decoding"] = {**options, "precision": precision}
                entry["translations"] = str(path.relative_to(run.path))
            earlier = entries.get(_key(entry), {})
            if entry.items() <= earlier.items() and (stage == COPY or path.exists()):
                continue
            outputs = held_out.sources
            if stage != COPY:
                translator = load(models[stage])
                outputs = translator.translate(outputs, held_out.source, held_out.target, **options)
                write_text(path, "".join(f"{line}\n" for line in outputs))
                entry |= diagnose(outputs, held_out, translator, identifier)
            entries[_key(entry)] = entry | Scorer(held_out.references, held_out.target).report(
                outputs
            )
        for held_out in held_outs:
            _compare_stages(run, entries, held_out, list(models))
        results[LISTS[split]] = list(entries.values())
    results["supervision"] = supervision(recipe)
    write_json(run.results, results)
    return results


def supervision(recipe: Recipe) -> list[str]:
    """What the targets were given beyond monolingual text."""
    return ["parallel text"] * recipe.data.supervised_baseline + ["dictionary"] * bool(
        recipe.bridge.dictionary
    )


def bleu_table(entries: Sequence[Entry]) -> str:
    rows: dict[str, dict[str, Any]] = {}
    for entry in sorted(entries, key=lambda entry: entry["stage"]):
        row = rows.setdefault(entry["stage"], {"BLEU": entry["stage"]})
        row[f"{entry['source']}->{entry['target']}"] = entry["bleu"]
    return tabulate(list(rows.values()), headers="keys", floatfmt=".1f")


def warn_of_failures(entries: Sequence[Entry]) -> None:
    """About the last stage only: the earlier ones are expected to fail in some directions."""
    last = max((entry["stage"] for entry in entries), default=COPY)
    for entry in entries:
        for warning in diagnostics.warnings(entry) if entry["stage"] == last else []:
            log.warning("%s %s->%s: %s", last, entry["source"], entry["target"], warning)


def _compare_stages(
    run: RunFolder,
    entries: Mapping[tuple[str, ...], Entry],
    held_out: HeldOutSet,
    stages: list[str],
) -> None:
    """Tests each stage against each one before it."""
    scorer = Scorer(held_out.references, held_out.target)
    chain = [entries[stage, held_out.source, held_out.target] for stage in stages]
    for before, after in itertools.combinations(chain, 2):
        outputs = (read_translations(run, entry) for entry in (before, after))
        after.setdefault("p_value_against", {})[before["stage"]] = scorer.p_value(*outputs)


def read_translations(run: RunFolder, entry: Entry) -> list[str]:
    return (run.path / entry["translations"]).read_bytes().decode().split("\n")[:-1]


def _key(entry: Entry) -> tuple[str, ...]:
    return entry["stage"], entry["source"], entry["target"]
