"""Every run's scores in one file that can be published: it has no corpus text and no path."""

import json
from pathlib import Path

from umt_tf.reporting.runs import Experiments
from umt_tf.system.atomic import write_text


def write_scores(experiments: Experiments, path: Path) -> None:
    """JSON Lines: one for each run, set, stage and direction."""
    lines = (
        {"experiment": run.experiment, "seed": run.seed} | score
        for experiment in experiments.values()
        for run in experiment.runs.values()
        for score in run.scores
    )
    write_text(path, "".join(json.dumps(line, ensure_ascii=False) + "\n" for line in lines))
