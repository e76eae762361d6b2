"""Finds the runs under a folder."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from umt_tf.errors import UserError
from umt_tf.run_folder import RunFolder


@dataclass(frozen=True)
class Experiment:
    """A run with prepared data. Its name, such as `paper/table6/bt`, is its --experiment."""

    name: str
    run: RunFolder
    repeats: str | None = None  # the experiment that this one is, but for its seed

    @property
    def family(self) -> str:
        return self.name.partition("/")[0]

    def directions(self) -> list[str]:
        """Between the pivot and each target, such as `en-gu` and `gu-en`."""
        data = self.run.recipe().data
        return [way for t in data.targets for way in (f"{data.pivot}-{t}", f"{t}-{data.pivot}")]

    def into_pivot(self) -> list[str]:
        return self.directions()[1::2]

    def bleu(self, split: str, stage: str) -> dict[str, float]:
        """By direction."""
        entries = (entry for entry in self.run.scores(split) if entry["stage"] == stage)
        return {f"{entry['source']}-{entry['target']}": entry["bleu"] for entry in entries}


def find_experiments(root: Path | None = None) -> dict[str, Experiment]:
    """The runs under `root`, by default $UMT_RUNS or the checkout's runs/.

    Of several runs of one experiment, that with the lowest seed has its name. The others have
    their folders after it.
    """
    root = root or Path(os.environ.get("UMT_RUNS", "../runs"))
    experiments: dict[str, Experiment] = {}
    for run in sorted(_runs(root), key=lambda run: run.recipe().training.seed):
        name, repeats = run.description().get("experiment") or run.path.name, None
        if first := experiments.get(name):
            ours, theirs = run.recipe().as_flags(), first.run.recipe().as_flags()
            if [flag for flag in ours if ours[flag] != theirs[flag]] == ["seed"]:
                repeats = name
            name = f"{name} ({run.path.relative_to(root)})"
        experiments[name] = Experiment(name, run, repeats)
    return dict(sorted(experiments.items()))


def _runs(root: Path) -> Iterator[RunFolder]:
    for folder, children, files in os.walk(root, followlinks=True):
        children.sort()
        if "run.json" in files:
            children.clear()
            run = RunFolder(Path(folder))
            try:
                run.recipe()
                run.require_data()
            except (UserError, KeyError):
                continue
            yield run
