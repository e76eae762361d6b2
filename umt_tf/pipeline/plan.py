"""`--dry_run`: what a recipe would do and what it would need. Nothing here imports TensorFlow."""

import textwrap
from collections.abc import Mapping, Sequence

from tabulate import tabulate

from umt_tf.batches.mixture import shares
from umt_tf.config.corpora import parse_data
from umt_tf.pipeline.budget import size_roughly, survey_of
from umt_tf.pipeline.job import Job
from umt_tf.pipeline.sizes import device_bytes, disk_bytes, parameter_count, state_bytes
from umt_tf.run.checkpoints import Checkpoints
from umt_tf.run.phases import Phase, list_phases
from umt_tf.sizing.operations import Operations
from umt_tf.sizing.pace import ON_A_V100, Activity, Pace
from umt_tf.sizing.survey import ASSUMED_LENGTH, ASSUMED_LINES
from umt_tf.sizing.workload import BACK_TRANSLATING, Workload
from umt_tf.system.progress import spell_duration

GIB = 2**30
_V100S = 8


def plan(job: Job, last_stage: str | None = None) -> str:
    recipe, sections = job.recipe(), []
    cpu = Pace.of_cpu(job.machine)
    if job.is_to_be_sized():
        # One measurement serves both, or the choices and their times would disagree.
        sizing = size_roughly(job, recipe, cpu)
        recipe, survey = sizing.recipe, sizing.workload.survey
        chosen = f"--minutes={sizing.budget.minutes:g} would choose about this: {sizing.choices()}"
        sections.append(_paragraph(chosen))
    else:
        survey = survey_of(job, recipe, assumes_missing=True)
    has_budget = bool(job.minutes or job.earlier_budget())
    stages = recipe.stages_up_to(last_stage)
    stages = [s for s in stages if not has_budget or s in recipe.stages_with_steps()]
    phases = [phase for phase in list_phases(job.run, recipe) if phase.stage.name in stages]
    here, v100s = (
        Workload(recipe, survey, pace, stages, scores_every_stage=not has_budget)
        for pace in (cpu, Pace.of_v100s(_V100S))
    )

    languages = parse_data(recipe.data).languages
    count = len(languages.codes)
    lines = {name: e.lines for name, e in survey.kept(recipe).items() if name not in survey.missing}
    disk = disk_bytes(recipe, count, job.machine, lines)
    if here.kept_states:
        disk["the encoder's states, on a CPU"] = state_bytes(here.kept_states, job.machine)
    steps = [
        {
            "phase": phase.name,
            "steps": f"{phase.steps:,}",
            "optimizer": phase.stage.optimizer,
            "rate": f"{phase.stage.learning_rate:g}",
            "batch": str(phase.stage.batching()),
            "state": _state(job, phase),
        }
        for phase in phases
    ]
    sections += [
        f"Languages: {', '.join(languages.codes)}\nTargets: {', '.join(languages.targets)}",
        _corpus_table(here),
        tabulate(steps, "keys", disable_numparse=True),
        _time_table(here, v100s, [p for p in phases if _state(job, p) in ("finished", "shared")]),
        f"Parameters: {parameter_count(recipe, count):,}",
        _estimate("Memory on each device", device_bytes(recipe, count, job.machine)),
        _estimate("Disk", disk),
    ]
    if recipe.model.encoder:
        borrowed = Operations(recipe).pretrained_weights
        sections.append(
            f"--encoder is counted as XLM-R base, whose layers add {borrowed:,} parameters."
        )
    return "\n\n".join(sections)


def _state(job: Job, phase: Phase) -> str:
    holder = job.holder_of(phase.name)
    checkpoints = Checkpoints(holder.part(phase.name))
    if checkpoints.is_finished():
        return "finished" if holder is job.run else "shared"
    steps = checkpoints.steps()
    return f"at step {steps[-1]:,}" if steps else "to do"


def _corpus_table(workload: Workload) -> str:
    """Each corpus's share of the steps of Algorithm 1, and the whole run's passes over it."""
    recipe, survey = workload.recipe, workload.survey
    rows, notes = {}, []
    for name, extent in survey.kept(recipe).items():
        lines = f"{'' if extent.is_exact else '~'}{extent.lines:,}"
        rows[name] = {"corpus": name, "lines": "no files" if name in survey.missing else lines}
    if survey.missing:
        return tabulate(rows.values(), "keys") + "\nThe sampling shares need all of the files."
    if not all(extent.is_exact for extent in survey.corpora.values()):
        notes.append("A count with ~ is estimated from the start of each file.")
    if survey.bridged is None and survey.rewritten(recipe):
        notes.append("The bridged pairs are made only if the word list is good enough.")
    # The other phases do not draw by chance.
    drawing = {task.phase for task in workload.tasks if task.label == BACK_TRANSLATING}
    columns = [name for n, name in enumerate(workload.corpora) if n == 0 or name in drawing]
    for phase in columns:
        for corpus, share in shares(workload.corpora[phase], recipe.training).items():
            row = rows.setdefault(corpus.name, {"corpus": corpus.name})
            if corpus.name not in survey.corpora:
                row["lines"] = f"{corpus.size:,}"
            row[phase] = f"{share:.1%}"
    passes = {**workload.passes} | {
        corpus.name: recipe.training.target_pair_passes
        for corpus in parse_data(recipe.data).corpora
        if corpus.is_mixed_in
    }
    headings = ["corpus", "lines", *columns, "passes"]
    cells = [
        [*(row.get(heading) for heading in headings[:-1]), f"{passes.get(name, 0):,.1f}"]
        for name, row in rows.items()
    ]
    alignment = ["left", *["right"] * (len(headings) - 1)]
    return "\n".join([tabulate(cells, headings, disable_numparse=True, colalign=alignment), *notes])


def _time_table(here: Workload, v100s: Workload, finished: Sequence[Phase]) -> str:
    done = {phase.name for phase in finished}
    rows = [
        (task.name, here.seconds([task]), v100s.seconds([theirs]))
        for task, theirs in zip(here.tasks, v100s.tasks, strict=True)
        if task.phase not in done
    ]
    times = [(name, cpu, gpus) for name, cpu, gpus in rows if cpu or gpus]
    times.append(("in all", sum(row[1] for row in times), sum(row[2] for row in times)))
    cells = [(name, *map(spell_duration, seconds)) for name, *seconds in times]
    note = (
        "The CPU's times are rough, from a moment's measurement. The V100s' are a calculation, "
        f"and nothing was measured on one: it assumes {ON_A_V100[Activity.TRAINING]:.0%} of their "
        f"peak in training and {ON_A_V100[Activity.DECODING]:.0%} in decoding. "
        "Every stage is taken to use all of its steps, though one may "
        "converge sooner."
    )
    if here.survey.missing:
        note += (
            f" A corpus without files counts as {ASSUMED_LINES:,} lines of {ASSUMED_LENGTH} tokens."
        )
    table = tabulate(
        cells, ["time", "this CPU", f"{_V100S} V100s"], colalign=["left", "right", "right"]
    )
    return f"{table}\n{_paragraph(note)}"


def _paragraph(text: str) -> str:
    return textwrap.fill(text, 100, break_on_hyphens=False, break_long_words=False)


def _estimate(title: str, parts: Mapping[str, int]) -> str:
    lines = [f"  {name}: {size / GIB:.2f} GiB" for name, size in parts.items()]
    return "\n".join([f"{title}, estimated: {sum(parts.values()) / GIB:.2f} GiB", *lines])
