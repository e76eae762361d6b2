"""The project's own results, kept as `scores.jsonl` and `runs.jsonl` once the runs are gone."""

import dataclasses
import json
from pathlib import Path

import msgspec

from umt_tf.errors import UserError
from umt_tf.reporting import claims
from umt_tf.reporting.records import RunRecord
from umt_tf.reporting.runs import Experiment, Experiments
from umt_tf.reporting.samples import translate_our_sentences
from umt_tf.reporting.scores import write_scores
from umt_tf.system.atomic import write_text

SCORES, RUNS = "scores.jsonl", "runs.jsonl"


def read_published(folder: Path) -> dict[str, Experiment]:
    experiments: dict[str, Experiment] = {}
    for line in (folder / RUNS).read_bytes().splitlines():
        run = msgspec.convert(json.loads(line), RunRecord)
        name = str(run.experiment)
        experiments.setdefault(name, Experiment(name, {})).runs[run.seed] = run
    for line in (folder / SCORES).read_bytes().splitlines():
        score = json.loads(line)
        experiments[score.pop("experiment")].runs[score.pop("seed")].scores.append(score)
    return experiments


def publish(new: Experiments, folder: Path) -> None:
    """An experiment of `new` replaces all seeds of the one that was published under its name."""
    for name, experiment in new.items():
        if name != experiment.run.experiment:
            raise UserError(f"{name} needs an --experiment of its own before it can be published.")
    earlier = read_published(folder) if (folder / RUNS).exists() else {}
    scored = {
        name: Experiment(name, runs)
        for name, experiment in new.items()
        if (runs := {seed: run for seed, run in experiment.runs.items() if run.scores})
    }
    experiments = dict(sorted((earlier | scored).items()))
    lines = [
        _line(run, experiment, experiments)
        for experiment in experiments.values()
        for run in experiment.runs.values()
    ]
    write_text(folder / RUNS, "".join(lines))
    write_scores(experiments, folder / SCORES)


def _line(run: RunRecord, experiment: Experiment, experiments: Experiments) -> str:
    kept = dataclasses.replace(
        run,
        gaps=claims.gaps_led_by(experiment, run.seed, experiments),
        samples=translate_our_sentences(run) if run.folder else run.samples,
        folder=None,
    )
    fields = dataclasses.asdict(kept)
    del fields["scores"], fields["folder"]
    return json.dumps(fields, ensure_ascii=False) + "\n"
