"""Finds the runs under a folder."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from umt_tf.errors import UserError
from umt_tf.evaluation.results import LISTS
from umt_tf.run_folder import RunFolder, read_json


@dataclass(frozen=True)
class Experiment:
    """A run with prepared data. Its name, such as `paper/table6/bt`, is its --experiment."""

    name: str
    run: RunFolder

    @property
    def family(self) -> str:
        return self.name.partition("/")[0]

    def scores(self, split: str) -> list[dict[str, Any]]:
        return (
            read_json(self.run.results).get(LISTS[split], []) if self.run.results.exists() else []
        )

    def bleu(self, split: str, stage: str) -> dict[str, float]:
        """By direction, such as `en-gu`."""
        entries = (entry for entry in self.scores(split) if entry["stage"] == stage)
        return {f"{entry['source']}-{entry['target']}": entry["bleu"] for entry in entries}


def find_experiments(root: Path | None = None) -> dict[str, Experiment]:
    """The runs under `root`, by default $UMT_RUNS or the checkout's runs/.

    A second run of one experiment is listed under that name and its folder's.
    """
    experiments: dict[str, Experiment] = {}
    for run in _runs(root or Path(os.environ.get("UMT_RUNS", "../runs"))):
        try:
            name = run.description()["experiment"] or run.path.name
            run.require_data()
        except (UserError, KeyError):
            continue
        if name in experiments:
            name = f"{name} ({run.path.name})"
        experiments[name] = Experiment(name, run)
    return dict(sorted(experiments.items()))


def _runs(root: Path) -> Iterator[RunFolder]:
    for folder, children, files in os.walk(root, followlinks=True):
        children.sort()
        if "run.json" in files:
            children.clear()
            yield RunFolder(Path(folder))
