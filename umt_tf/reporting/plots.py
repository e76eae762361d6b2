"""Figure 1, BLEU by stage, and learning curves.

Each language has a panel of its own, so a colour means the same for any number of languages.
"""

import itertools
import math
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from umt_tf.evaluation.results import COPY
from umt_tf.reporting.records import RunRecord
from umt_tf.reporting.runs import Experiment

_INTO, _OUT_OF, _ROUND_TRIP = "tab:blue", "tab:orange", "tab:green"
_SEED_STYLES = (("o", "-"), ("s", "--"), ("^", "-."), ("D", ":"))
_PANELS_TO_A_ROW = 4


def language_graph(experiment: Experiment) -> Figure:
    """Figure 1: a full edge has parallel text, and a dashed one is learnt without."""
    run = experiment.run
    others = [*(code for code in run.paired if code not in run.targets), *run.targets]
    figure = Figure((3.2, 3.2), layout="constrained")
    axes = figure.subplots()
    axes.set_title(experiment.name, parse_math=False)
    angles = np.linspace(0, 2 * np.pi, len(others), endpoint=False)
    for code, x, y in [
        *zip(others, np.cos(angles), np.sin(angles), strict=True),
        (run.pivot, 0, 0),
    ]:
        axes.plot([0, x], [0, y], "-" if code in run.paired else "--", color="gray")
        colour = "moccasin" if code in run.targets else "lightblue"
        circle = {"boxstyle": "circle", "facecolor": colour}
        axes.text(x, y, code, ha="center", va="center", bbox=circle)
    axes.set(xlim=(-1.3, 1.3), ylim=(-1.3, 1.3), aspect="equal")
    axes.set_axis_off()
    return figure


def bleu_by_stage(experiment: Experiment) -> Figure:
    """Every seed's test BLEU with its 95% interval, after the score of copying the source."""
    stages = experiment.run.stages()
    tested = (s for s in experiment.run.scores if s["set"] == "test")
    figure, panels = _panels(experiment, (c for s in tested for c in (s["source"], s["target"])))
    for code, axes in panels.items():
        for run, way, style in _series(experiment, code):
            scores = {
                n: s for n, x in enumerate(stages) if (s := run.scores_of("test", x).get(way))
            }
            trained = {n: score for n, score in scores.items() if stages[n] != COPY}
            bleu = np.array([score["bleu"] for score in trained.values()])
            ends = np.reshape([score["bleu_interval"] for score in trained.values()], (-1, 2))
            if trained:
                axes.errorbar(list(trained), bleu, np.abs(ends.T - bleu), capsize=2, **style)
            for place in scores.keys() - trained.keys():
                axes.plot(place, scores[place]["bleu"], "x", color=style["color"], clip_on=False)
        axes.set_xticks(range(len(stages)), stages)
        axes.set_xlim(-0.4, len(stages) - 0.6)
    return _finish(figure, "test BLEU")


def learning_curves(experiment: Experiment) -> Figure:
    """Every seed's greedy dev BLEU over the whole run, with the phases marked."""
    tags = (tag for phase in experiment.run.phases for tag in phase.curves)
    figure, panels = _panels(experiment, (c for t in tags for c in t.partition("/")[2].split("-")))
    for code, axes in panels.items():
        for run, way, style in _series(experiment, code):
            if points := _curve(run, f"dev_bleu/{way}"):
                axes.plot(*zip(*points, strict=True), **style)
            elif points := _curve(run, f"dev_round_trip/{way}"):
                style.update(color=_ROUND_TRIP, label=f"round trip, seed {run.seed}")
                axes.plot(*zip(*points, strict=True), **style)
        _mark_phases(axes, experiment.run)
        axes.set_xlabel("step")
    return _finish(figure, "dev BLEU")


def _curve(run: RunRecord, tag: str) -> list[tuple[int, float]]:
    starts = itertools.accumulate((phase.steps for phase in run.phases), initial=0)
    return [
        (start + step, score)
        for phase, start in zip(run.phases, starts, strict=False)
        for step, score in phase.curves.get(tag, [])
    ]


def _mark_phases(axes: Axes, run: RunRecord) -> None:
    start = 0
    for number, phase in enumerate(phase for phase in run.phases if phase.steps):
        end = start + phase.steps
        axes.axvspan(start, end, color="0.92" if number % 2 else "white", zorder=0)
        label = axes.text(
            (start + end) / 2, 0.98, phase.name.rpartition("/")[2], ha="center", va="top"
        )
        label.set(transform=axes.get_xaxis_transform(), rotation=90, size="small", color="0.35")
        start = end
    axes.set_xlim(0, max(start, 1) * 1.03)
    axes.margins(y=0.5)  # room for the labels


def _panels(experiment: Experiment, codes: Iterable[str]) -> tuple[Figure, dict[str, Axes]]:
    """One for each of `codes` but the pivot, the targets first. Its title gives its role."""
    run = experiment.run
    shown = sorted(set(codes) - {run.pivot}, key=lambda code: (code not in run.targets, code))
    columns = min(len(shown), _PANELS_TO_A_ROW) or 1
    rows = math.ceil(len(shown) / columns) or 1
    figure = Figure((2.8 * columns + 1.6, 2.7 * rows + 0.3), layout="constrained")
    remarks = [
        *(["beyond the paper's method"] if run.additions else []),
        *([f"release {run.release}"] if run.release else []),
    ]
    figure.suptitle(", ".join([experiment.name, *remarks]), parse_math=False)
    panels = {code: figure.add_subplot(rows, columns, n) for n, code in enumerate(shown, 1)}
    for code, axes in panels.items():
        role = "with pairs" if code in run.paired else "without pairs"
        axes.set_title(f"{code}, {role}", size="medium")
    return figure, panels


def _series(experiment: Experiment, code: str) -> Iterator[tuple[RunRecord, str, dict[str, Any]]]:
    """Each seed's two directions, with how they are drawn."""
    for run, (marker, line) in zip(experiment.runs.values(), itertools.cycle(_SEED_STYLES)):
        for way, words, colour in (
            (f"{code}-{run.pivot}", "into", _INTO),
            (f"{run.pivot}-{code}", "out of", _OUT_OF),
        ):
            label = f"{words} {run.pivot}, seed {run.seed}"
            style = {"color": colour, "marker": marker, "markersize": 4, "linestyle": line}
            yield run, way, style | {"label": label}


def _finish(figure: Figure, label: str) -> Figure:
    legend: dict[str, Artist] = {}
    top = max((axes.get_ylim()[1] for axes in figure.axes), default=1)
    for axes in figure.axes:
        axes.set_ylim(0, top)
        handles, labels = axes.get_legend_handles_labels()
        legend |= dict(zip(labels, handles, strict=True))
    figure.supylabel(label, size="medium")
    if legend:
        handles, labels = list(legend.values()), list(legend)
        figure.legend(handles, labels, loc="outside right center", fontsize="small", frameon=False)
    return figure
