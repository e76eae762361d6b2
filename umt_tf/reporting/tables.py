"""The paper's tables, filled from runs. Published figures stand beside ours, marked as such."""

import html
import tomllib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tabulate import tabulate

from umt_tf.evaluation.results import COPY
from umt_tf.reporting.records import RunRecord
from umt_tf.reporting.runs import Experiment, Experiments, families, in_role, main_experiments
from umt_tf.reporting.samples import samples_of
from umt_tf.system.atomic import write_text
from umt_tf.text import markdown

PAPER = tomllib.loads(Path(__file__).with_name("paper.toml").read_text("utf-8"))

Spec = Mapping[str, Any]  # a table or a row of `paper.toml`
Figures = dict[int, dict[str, float]]  # by seed and column


@dataclass(frozen=True)
class Table:
    """Shows itself in a notebook."""

    name: str
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    notes: Sequence[str] = ()  # sentences that a reader of the figures must know

    def write(self, folder: Path) -> None:
        """Writes NAME.md and NAME.tex."""
        stem = "".join(letter if letter.isalnum() else "_" for letter in self.name)
        comments = "".join(f"% {' '.join(note.split())}\n" for note in self.notes)
        write_text(folder / f"{stem}.md", self.as_markdown() + "\n")
        write_text(folder / f"{stem}.tex", f"{self._as('latex_booktabs')}\n{comments}")

    def as_markdown(self) -> str:
        header, *rows = (
            [markdown.escape(cell) for cell in row] for row in [self.header, *self.rows]
        )
        grid = tabulate(rows, header, "github", disable_numparse=True)
        notes = "\n".join(map(markdown.escape, self.notes))
        return f"{grid}\n\n{notes}".rstrip()

    def _repr_html_(self) -> str:
        title, notes = html.escape(self.title), html.escape(" ".join(self.notes))
        return f"<h4>{title}</h4>{self._as('html')}<p>{notes}</p>"

    def __repr__(self) -> str:
        return "\n".join([self.title, self._as("simple"), *self.notes])

    def _as(self, format: str) -> str:
        return tabulate(self.rows, self.header, format, disable_numparse=True)


def caveats(systems: Iterable[tuple[RunRecord, str]]) -> list[str]:
    """What to know before trusting the scores of these runs' stages."""
    systems, notes = list(systems), []
    if additions := dict.fromkeys(flag for run, _ in systems for flag in run.additions):
        notes.append(f"This is not the paper's method, because it has {', '.join(additions)}.")
    fine_tuned = {id(run): run for run, stage in systems if stage == "stage3"}.values()
    if not additions and (cut_short := [run for run in fine_tuned if run.unconverged_stage3()]):
        runs = (
            "its one run" if len(fine_tuned) == 1 else f"{len(cut_short)} of {len(fine_tuned)} runs"
        )
        improving = sum(map(_was_still_improving, cut_short))
        notes.append(
            f"Stage 3 ran out of steps before it converged in {runs}, and its last step was its "
            f"best in {improving or 'none'}."
        )
    for release in sorted({run.release for run, _ in systems} - {""}):
        which = "These" if all(run.release == release for run, _ in systems) else "Some of these"
        notes.append(f"{which} figures come from release {release}.")
    return notes


def _was_still_improving(run: RunRecord) -> bool:
    phase = run.unconverged_stage3()
    checkpoints = {score.get("checkpoint") for score in run.scores}
    return phase is not None and f"stage3 step {phase.steps}" in checkpoints


def data_tables(experiments: Experiments) -> Iterator[Table]:
    """Table 1, for each main experiment and then as the paper has it."""
    for experiment in main_experiments(experiments):
        rows = [
            [corpus.name, f"{corpus.read:,}", f"{corpus.kept:,}"]
            + [", ".join(f"{n:,} {reason}" for reason, n in corpus.dropped.items())]
            for corpus in experiment.run.corpora
        ]
        if rows:
            name, header = experiment.name, ["Corpus", "Read", "Kept", "Dropped"]
            yield Table(f"table1_{name}", f"Table 1, {name}", header, rows)
    rows = [[name, lines] for name, lines in PAPER["table1"]["published"].items()]
    yield Table("table1_published", "Table 1, the paper's figures", ["Corpus", "Lines"], rows)


def stage_table(experiment: Experiment) -> Table:
    """Each stage's test scores and failure rates, in the targets' directions."""
    runs, rows = experiment.runs.values(), []
    columns = {"bleu": ".1f", "chrf": ".1f", "copy_rate": ".0%", "wrong_language_rate": ".0%"}
    for way in experiment.directions():
        for stage in experiment.run.stages():
            if scores := [s for run in runs if (s := run.scores_of("test", stage).get(way))]:
                cells = (
                    " / ".join(format(score[key], style) for score in scores if key in score)
                    for key, style in columns.items()
                )
                rows.append([_arrow(way) if stage == COPY else "", stage, *cells])
    header = ["Direction", "Stage", "BLEU", "chrF", "Copied", "Wrong language"]
    notes = caveats((run, stage) for run in runs for stage in run.stages())
    name = experiment.name
    return Table(f"stages_{name}", f"Test scores and failure rates, {name}", header, rows, notes)


def sample_table(experiment: Experiment) -> Table:
    rows = [
        [f"{sample.source}→{sample.target}" if number == 0 else "", whose, text]
        for sample in samples_of(experiment.run)
        for number, (whose, text) in enumerate(sample.texts.items())
    ]
    name = experiment.name
    return Table(f"samples_{name}", f"Sample translations, {name}", ["Direction", "", "Text"], rows)


def paper_tables(name: str, experiments: Experiments) -> Iterator[Table]:
    """A table of `paper.toml`, for each family that has one of its runs.

    The paper's own figures stand beside those of the family `paper`, or else last and alone.
    """
    spec = PAPER[name]
    ours = {f: table for f in families(experiments) if (table := _filled(name, f, experiments))}
    yield from ours.values()
    rows = [
        [row["label"], *map(str, row["published"])] for row in spec["rows"] if "published" in row
    ]
    if rows and "paper" not in ours:
        yield Table(
            f"{name}_paper",
            f"{spec['title']} (the paper's figures)",
            ["", *map(_arrow, spec["directions"])],
            rows,
            ["These are the figures of Garcia et al. (2021). No run here has that size."],
        )


def _filled(name: str, family: str, experiments: Experiments) -> Table | None:
    spec = PAPER[name]
    rows = [row for row in spec["rows"] if row.get("family", family) == family]
    figures = [_figures(spec, row, family, experiments) for row in rows]
    measured = [(row, ours) for row, ours in zip(rows, figures, strict=True) if ours]
    if not measured:
        return None
    notes = caveats(
        (run, row.get("stage", "stage3"))
        for row, ours in measured
        if (experiment := in_role(experiments, family, row["run"]))
        for seed, run in experiment.runs.items()
        if seed in ours
    )
    if missing := [
        f'"{row["label"]}"' for row, ours in zip(rows, figures, strict=True) if not ours
    ]:
        notes.insert(0, f"There is no run yet for {', '.join(missing)}.")
    if "relative_to" not in spec:
        copying = {"label": "Copying the source", "run": measured[0][0]["run"], "stage": COPY}
        by_seed = _figures(spec, copying, family, experiments)  # the same under every seed
        measured.insert(0, (copying, {min(by_seed): by_seed[min(by_seed)]}))

    found = (column for _, ours in measured for seed in ours.values() for column in seed)
    columns = spec["directions"] if family == "paper" else list(dict.fromkeys(found))
    body = []
    for row, ours in measured:
        body.append([row["label"], *(_cell(ours, column) for column in columns)])
        if family == "paper" and "published" in row:
            body.append([f"{row['label']}, the paper's", *map(str, row["published"])])
    header = ["", *map(_arrow, columns)]
    return Table(f"{name}_{family}", f"{spec['title']} ({family})", header, body, notes)


def _figures(spec: Spec, row: Spec, family: str, experiments: Experiments) -> Figures:
    """The row's figures for the target languages."""

    def bleu(role: str) -> Figures:
        if (experiment := in_role(experiments, family, role)) is None:
            return {}
        wanted = experiment.into_pivot() if "relative_to" in spec else experiment.directions()
        return {
            seed: figures
            for seed, scores in experiment.bleu(spec["split"], row.get("stage", "stage3")).items()
            if (figures := {way: scores[way] for way in wanted if way in scores})
        }

    scores = bleu(row["run"])
    if "relative_to" not in spec:
        return scores
    baseline = bleu(spec["relative_to"])
    return {
        seed: {"Gain": sum(scores[seed].values()) - sum(baseline[seed].values())}
        for seed in scores
        if seed in baseline
    }


def _cell(by_seed: Figures, column: str) -> str:
    """Every seed's figure, in the order of the seeds."""
    values = (f"{scores[column]:z.1f}" for scores in by_seed.values() if column in scores)
    return " / ".join(values) or "not scored"


def _arrow(direction: str) -> str:
    return direction.replace("-", "→")
