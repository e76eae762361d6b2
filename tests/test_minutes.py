"""--minutes through the binaries. How long a run takes is measured in the docs, never here."""

import itertools
import re

import pytest
from tiny import DEMO_FLAGS, call

import umt_tf
from umt_tf.pipeline import parents
from umt_tf.run.folder import RunFolder
from umt_tf.sizing.pace import Pace

SMALL = ["--minutes=0.02", "--width=32", "--heads=2", "--precision=float32"]


@pytest.fixture
def flag_file(corpus, tmp_path):
    """The demo's corpora and two translated pairs, as a user would write them down."""
    data = umt_tf.load_recipe(DEMO_FLAGS.partition("=")[2]).data
    flags = [
        f"--{f}={value}" for f in ("mono", "parallel", "related") for value in getattr(data, f)
    ]
    flags += [f"--dev={data.dev[0]}", "--targets=pt", f"--data_dir={corpus}"]
    (tmp_path / "pairs.tsv").write_text("The well is dry.\tO poço secou.\nWe dig.\tCavamos.\n")
    flags.append(f"--target_pairs=en-pt:{tmp_path / 'pairs.tsv'}")
    (tmp_path / "mine.flags").write_text("\n".join(flags))
    return f"--flagfile={tmp_path / 'mine.flags'}"


def test_a_run_is_sized_once_and_then_continues_as_it_was(flag_file, tmp_path, capsys):
    run, where = RunFolder(tmp_path / "run"), f"--run_dir={tmp_path / 'run'}"
    assert call("prepare", flag_file, where, *SMALL, "--dropout=0.1", "--stage3_steps=0") is None
    assert run.bridge.exists() and run.recipe().data.vocab_size == len(run.vocabulary())

    assert call("run", where, "--last_stage=stage1", "--stage2_steps=2", SMALL[-1]) is None
    assert "For --minutes=0.02 the run has" in capsys.readouterr().err
    sized = run.recipe()
    assert (sized.model.width, sized.training.dropout, sized.stage2.steps) == (32, 0.1, (2,))
    assert sized.stage1.optimizer == "muon" and sized.stage1.batch_tokens

    # The file leaves --vocab_size out, which without a budget would mean its default.
    assert call("run", flag_file, where, *SMALL) is None
    assert run.recipe() == sized and not run.part("stage3").exists()
    assert "stage2" in capsys.readouterr().out
    assert call("evaluate", flag_file, where) is None
    assert "already trained with --minutes=0.02" in call("run", where, "--minutes=9")

    branch = [f"--run_dir={tmp_path / 'branch'}", f"--init_from={run.data}", flag_file]
    assert call("prepare", *branch, "--minutes=600") is None
    longer = RunFolder(tmp_path / "branch").recipe()
    assert longer.data == sized.data and longer.stage1.steps > sized.stage1.steps


def test_python_sizes_what_a_recipe_leaves_at_its_default(flag_file, corpus, tmp_path):
    recipe = umt_tf.load_recipe(flag_file.partition("=")[2])
    for _ in range(2):
        umt_tf.prepare(recipe, tmp_path / "run", corpus, minutes=5)
    assert RunFolder(tmp_path / "run").recipe().model.width < recipe.model.width
    with pytest.raises(umt_tf.UserError, match="--minutes=-1"):
        umt_tf.train(recipe, tmp_path / "run", minutes=-1)


def test_the_plan_shows_the_choices_and_the_time_and_writes_nothing(flag_file, tmp_path, capsys):
    where = f"--run_dir={tmp_path / 'run'}"
    assert call("run", flag_file, where, "--minutes=30", "--encoder=absent", "--dry_run") is None
    plan = capsys.readouterr().out
    assert all(x in plan for x in ("--stage1_steps=", "passes", "stage1, encoding", "calculation"))
    assert not (tmp_path / "run").exists()


def test_a_plans_choices_and_times_come_from_one_measurement(flag_file, capsys, monkeypatch):
    steady, plans = Pace.of_cpu(umt_tf.MachineConfig()), []
    faster = Pace({work: 3 * rate for work, rate in steady.per_second.items()}, keeps_states=True)
    for later in (steady, faster):
        paces = itertools.chain([steady], itertools.repeat(later))
        monkeypatch.setattr(Pace, "of_cpu", lambda machine, paces=paces: next(paces))
        assert call("run", flag_file, "--minutes=600", "--dry_run") is None
        plans.append(re.search(r"in all +(\S+ \S+)", capsys.readouterr().out)[1])
    assert plans[0] == plans[1]


def test_what_cannot_be_sized_is_refused(flag_file, trained_run, tmp_path, monkeypatch):
    where = f"--run_dir={tmp_path / 'run'}"
    assert "already trained" in call("run", f"--run_dir={trained_run}", "--minutes=5")
    stage = f"--init_from={trained_run}/stage1"
    assert "already trained" in call("run", where, stage, "--minutes=5")
    monkeypatch.setattr("umt_tf.workflow.worker_count", lambda: 2)
    assert "one host" in call("run", flag_file, where, "--minutes=5")
    assert not (tmp_path / "run").exists()


def test_a_warm_start_keeps_its_parents_model_and_is_resolved_once(
    flag_file, trained_run, tmp_path, monkeypatch
):
    checks = []
    check = parents.check_parents
    monkeypatch.setattr("umt_tf.pipeline.job.check_parents", lambda *x: checks.append(check(*x)))
    flags = [flag_file, f"--run_dir={tmp_path / 'run'}", f"--warm_start={trained_run}"]
    assert call("prepare", *flags, "--minutes=600") is None
    assert len(checks) == 1
    assert RunFolder(tmp_path / "run").recipe().model == RunFolder(trained_run).recipe().model
