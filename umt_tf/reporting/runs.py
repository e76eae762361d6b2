"""Finds the runs under a folder, and groups them into experiments."""

import logging
import os
import re
import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from umt_tf.errors import UserError
from umt_tf.reporting.records import RunRecord, record_of
from umt_tf.run.folder import RunFolder
from umt_tf.run.lineage import MEANING, Lineage

log = logging.getLogger(__name__)

ROLES: dict[str, str] = tomllib.loads(Path(__file__).with_name("roles.toml").read_text("utf-8"))
_VARIANT = re.compile("/table|/both_directions")


@dataclass(frozen=True)
class Experiment:
    """Runs that differ in their seed alone. The name, such as `paper/main`, is --experiment."""

    name: str
    runs: dict[int, RunRecord]  # by seed

    @property
    def run(self) -> RunRecord:
        return self.runs[min(self.runs)]

    @property
    def family(self) -> str:
        return self.name.partition("/")[0]

    def directions(self) -> list[str]:
        """Between the pivot and each target, such as `en-gu` and `gu-en`."""
        pivot = self.run.pivot
        return [way for t in self.run.targets for way in (f"{pivot}-{t}", f"{t}-{pivot}")]

    def into_pivot(self) -> list[str]:
        return self.directions()[1::2]

    def bleu(self, split: str, stage: str) -> dict[int, dict[str, float]]:
        """By seed and direction. A seed that has not been scored yet is left out."""
        return {
            seed: {direction: score["bleu"] for direction, score in scores.items()}
            for seed, run in self.runs.items()
            if (scores := run.scores_of(split, stage))
        }


Experiments = Mapping[str, Experiment]


def find_experiments(root: Path | None = None) -> dict[str, Experiment]:
    """The runs with prepared data under `root`, by default $UMT_RUNS or the checkout's runs/.

    A run that takes an experiment's name without being a new seed of it is listed apart, with its
    folder after the name.
    """
    root = root or Path(os.environ.get("UMT_RUNS", "../runs"))
    experiments: dict[str, Experiment] = {}
    settings: dict[str, dict[str, Any]] = {}
    for run in sorted(_runs(root), key=lambda run: run.recipe().training.seed):
        record = record_of(run)
        name = record.experiment or run.path.name
        if name in experiments and (
            record.seed in experiments[name].runs or _settings(run) != settings[name]
        ):
            name = f"{name} ({run.path.relative_to(root)})"
        settings.setdefault(name, _settings(run))
        experiments.setdefault(name, Experiment(name, {})).runs[record.seed] = record
    return dict(sorted(experiments.items()))


def in_role(experiments: Experiments, family: str, role: str) -> Experiment | None:
    """The experiment that a table or a claim means by `role`, such as `main`."""
    name = f"{family}/{role}"
    return experiments.get(ROLES.get(name, name))


def main_experiments(experiments: Experiments) -> list[Experiment]:
    """Without the variants that fill one row of a table. Those of the paper's method come first."""
    mains = (e for e in experiments.values() if not _VARIANT.search(e.name))
    return sorted(mains, key=lambda experiment: bool(experiment.run.additions))


def families(experiments: Experiments) -> list[str]:
    """Those that have run the paper's method come first."""
    in_order = sorted(experiments.values(), key=lambda e: (bool(e.run.additions), e.family))
    return list(dict.fromkeys(experiment.family for experiment in in_order))


def _settings(run: RunFolder) -> dict[str, Any]:
    """What an experiment's seeds share. Each may have read its vocabulary from another folder."""
    flags = run.recipe().as_flags()
    vocabulary = flags.get("vocabulary") and run.data_report()["vocabulary"]["sha256"]
    return flags | {"seed": None, "vocabulary": vocabulary}


def _runs(root: Path) -> Iterator[RunFolder]:
    """Also those inside a run: `launch/tatoeba.sh` trains in the folder that holds its tables."""
    for folder, children, _ in os.walk(root, followlinks=True):
        children.sort()
        run = RunFolder(Path(folder))
        if run.exists():
            try:
                if run.has_data():
                    Lineage(run).check(ingredients=MEANING)
                    yield run
            except UserError as error:
                log.warning("%s is left out. %s", run.path, error)
