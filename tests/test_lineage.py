"""No command trusts what no longer fits, or touches what is not its own."""

import json
import re
import shutil

import numpy as np
import pytest
from stand_ins import contents, edit_json
from tiny import DEMO_FLAGS, ROOT, TINY_FLAGS, call

from umt_tf import UserError, load_recipe
from umt_tf.inference.stored import open_model
from umt_tf.reporting.runs import find_experiments
from umt_tf.run.checkpoints import read_arrays, write_arrays
from umt_tf.run.folder import RunFolder
from umt_tf.system.atomic import written_aside


@pytest.fixture
def own_corpus(corpus, tmp_path):
    return shutil.copytree(corpus, tmp_path / "corpus")


def add_lines(corpus):
    with (corpus / "train/mono.pt").open("a") as file:
        file.writelines(f"O zangão número {n} fugiu do xilofone.\n" for n in range(300))


def follow_advice_to_delete(message):
    for folder in re.search(r"delete (.*?) and ", message)[1].split(", "):
        shutil.rmtree(folder)


def test_weights_never_meet_data_that_was_prepared_from_other_text(run_copy, own_corpus, tmp_path):
    shutil.rmtree(run_copy / "data")
    add_lines(own_corpus)
    run, why = f"--run_dir={run_copy}", "was not made from the run's present vocabulary"
    assert why in (message := call("run", run, f"--data_dir={own_corpus}"))
    assert why in call("evaluate", run)
    assert why in call("export", f"--model={run_copy}", "--format=bundle", f"--output={tmp_path}/b")
    assert why in call("run", f"--run_dir={tmp_path}/branch", f"--init_from={run_copy}/stage1")
    assert find_experiments(tmp_path) == {}
    follow_advice_to_delete(message)
    assert call("prepare", run) is None
    assert {entry["stage"] for entry in RunFolder(run_copy).scores("test")} == {"copy"}


def test_data_that_is_prepared_again_from_the_same_text_fits(run_copy, own_corpus, capsys):
    shutil.rmtree(run_copy / "data")
    assert "--vocab_size=500 contradicts" in call(
        "run", f"--run_dir={run_copy}", "--vocab_size=500"
    )
    assert call("run", f"--run_dir={run_copy}", f"--data_dir={own_corpus}") is None
    assert "Already finished" in capsys.readouterr().err


def test_later_stages_hold_their_flags_and_their_parent(run_copy):
    shutil.rmtree(run_copy / "stage1")
    before = contents(run_copy)
    assert "--heads=4 contradicts" in call("run", f"--run_dir={run_copy}", "--heads=4")
    assert "stage1, which is gone" in call("run", f"--run_dir={run_copy}")
    assert contents(run_copy) == before
    assert open_model(run_copy).checkpoint.startswith("stage3"), "it may have gone to save space"
    assert call("evaluate", f"--run_dir={run_copy}") is None
    assert "stage1" in {entry["stage"] for entry in RunFolder(run_copy).scores("test")}


def test_a_stage_on_other_parent_weights_is_refused(run_copy):
    checkpoints = sorted(run_copy.glob("stage1/checkpoints/*/weights.npz"))
    shutil.copy(checkpoints[0], checkpoints[-1])
    for binary in ("run", "evaluate"):
        message = call(binary, f"--run_dir={run_copy}")
        assert "round1 was not made from the run's present weights" in message


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda manifest: manifest["flags"].update(heads=4), "made with --heads=2"),
        (lambda manifest: manifest.update(languages=["en", "pt", "es"]), "present languages"),
        (lambda manifest: manifest["flags"].update(rotary=True), "needs a later umt-tf"),
        (lambda manifest: manifest.update(flags=[]), "is damaged"),
        (lambda manifest: manifest["stages"].update(stage3=["../x"]), "is damaged"),
    ],
)
def test_an_edited_manifest_opens_no_model(run_copy, change, message):
    edit_json(run_copy / "run.json", change)
    with pytest.raises(UserError, match=message):
        open_model(run_copy)


def test_a_stage_fixes_only_the_flags_that_it_uses(run_copy):
    flags = [f"--run_dir={run_copy}", "--generation_ratio=2", "--synthetic_directions=both"]
    assert f"with --init_from={run_copy}/stage1" in call("prepare", *flags)
    for stage in ("stage2", "stage3"):
        shutil.rmtree(run_copy / stage)
    assert call("prepare", *flags) is None
    assert RunFolder(run_copy).recipe().training.generation_ratio == 2


def test_a_phase_that_stored_nothing_fixes_nothing(run_copy):
    shutil.rmtree(run_copy / "stage3/checkpoints")
    (run_copy / "stage3/finished.json").unlink()
    assert call("prepare", f"--run_dir={run_copy}", "--stage3_buckets=1") is None


def test_a_part_of_a_recipe_leaves_the_rest_as_stored(corpus, tmp_path):
    flags = [f"--run_dir={tmp_path}/run", f"--data_dir={corpus}"]
    assert call("prepare", DEMO_FLAGS, *flags) is None
    data = f"--flagfile={ROOT}/flags/demo/data.flags"
    assert call("prepare", data, *flags, "--show=1") is None
    assert RunFolder(tmp_path / "run").recipe() == load_recipe(ROOT / "flags/demo/run.flags")
    assert call("prepare", data, *flags, "--seed=2") is None
    assert RunFolder(tmp_path / "run").recipe().training.beta2 == 0.98


def test_a_line_deleted_from_a_recipes_file_counts(run_copy, tmp_path):
    lines = (run_copy / "resolved.flags").read_text()
    (tmp_path / "a.flags").write_text(lines.replace("--related=pt:es\n", ""))
    flags = [f"--flagfile={tmp_path}/a.flags", f"--run_dir={run_copy}"]
    assert "--related= contradicts" in call("run", *flags)


def test_a_branch_with_its_own_recipe_takes_only_the_shared_flags(trained_run, tmp_path):
    data = [
        f"--flagfile={ROOT}/flags/demo/data.flags",
        f"--vocab_size={RunFolder(trained_run).recipe().data.vocab_size}",
    ]
    origin = f"--init_from={trained_run}/stage1"
    assert call("prepare", *data, origin, f"--run_dir={tmp_path}/run") is None
    ours, theirs = RunFolder(tmp_path / "run").recipe(), RunFolder(trained_run).recipe()
    assert ours.model == theirs.model and ours.stage3 == type(ours.stage3)() != theirs.stage3


def test_changed_files_are_refused_by_name_without_data_dir(own_corpus, tmp_path, capsys):
    (own_corpus / "words.tsv").write_text("mujer\tmulher\nbarco\tbarco\n")
    run = f"--run_dir={tmp_path}/run"
    flags = [DEMO_FLAGS, run, "--dictionary=es-pt:words.tsv"]
    assert call("prepare", *flags, f"--data_dir={own_corpus}") is None
    assert call("run", run, "--dry_run") is None
    plan = capsys.readouterr().out
    assert re.search(r"bridged_pt-en +1,500 +[\d.]+%", plan) and "will add" not in plan

    (own_corpus / "words.tsv").write_text("mujer\tsenhora\n")
    assert "words.tsv was added, removed or changed" in call("prepare", *flags)
    add_lines(own_corpus)
    assert "train/mono.pt was added, removed or changed" in call("prepare", run)
    shutil.rmtree(own_corpus)
    assert call("prepare", run) is None


def test_a_second_init_from_must_be_the_first(trained_run, run_copy, tmp_path, capsys):
    run = f"--run_dir={tmp_path}/branch"
    for _ in ("before", "after"):
        assert call("run", run, f"--init_from={trained_run}/stage1", "--dry_run") is None
        states = dict(
            re.findall(r"(?m)^(stage\d) .* (shared|finished|to do)$", capsys.readouterr().out)
        )
        assert states["stage1"] in ("shared", "finished") and states["stage3"] == "to do"
        assert call("prepare", run, f"--init_from={trained_run}/stage1") is None
    assert call("prepare", run, f"--init_from={run_copy}/stage1") is None, "the parent has moved"

    assert "absent/stage1 is not in a run" in call(
        "run", run, f"--init_from={tmp_path}/absent/stage1"
    )
    assert "is not the trained/stage1" in call("run", run, f"--init_from={trained_run}/stage2")
    checkpoints = sorted(run_copy.glob("stage1/checkpoints/*/weights.npz"))
    shutil.copy(checkpoints[0], checkpoints[-1])
    assert "is not the trained/stage1" in call("run", run, f"--init_from={run_copy}/stage1")


def test_a_refused_branch_is_told_what_it_can_share(trained_run, tmp_path):
    flags = [f"--run_dir={tmp_path}/run", f"--init_from={trained_run}/stage2"]
    assert "Leave out --init_from" in call("prepare", *flags, "--vocab_size=500")
    advice = call("prepare", *flags, "--stage2_steps=1,1").split()[-1]
    assert not (tmp_path / "run").exists()
    assert call("prepare", *flags, "--stage2_steps=1,1", advice) is None


def test_the_advice_for_a_missing_file_works(run_copy, corpus):
    run = f"--run_dir={run_copy}"
    (run_copy / "data/report.json").unlink()
    follow_advice_to_delete(call("run", run))
    assert call("prepare", run, f"--data_dir={corpus}") is None
    shutil.rmtree(run_copy / "stage3/checkpoints")
    follow_advice_to_delete(call("run", run))
    assert call("run", run, "--stage3_steps=1") is None


@pytest.mark.parametrize("name", ["resolved.flags", "run.json", "results.json", "stage1", ".lock"])
def test_a_folder_of_the_users_is_left_as_it_is(corpus, tmp_path, name):
    (tmp_path / ".draft.partial").write_text("mine")
    flags = [*TINY_FLAGS, f"--run_dir={tmp_path}"]
    before = contents(tmp_path)
    assert "No file matches" in call("prepare", *flags, "--data_dir=typo")
    assert contents(tmp_path) == before
    (tmp_path / name).write_text("mine")
    before = contents(tmp_path)
    assert name in call("prepare", *flags, f"--data_dir={corpus}")
    assert contents(tmp_path) == before


def test_only_a_runs_own_leftovers_are_cleared(run_copy):
    ours = run_copy / ".bridge.0123abcd.partial"
    ours.mkdir()
    with written_aside(run_copy / "book.en") as unfinished:
        unfinished.write_text("The first chapter.\n")
        assert call("run", f"--run_dir={run_copy}") is None
    assert (run_copy / "book.en").exists() and not ours.exists()


@pytest.mark.parametrize(
    "name",
    [".lock", "translations", "tensorboard/stage3", "stage1/checkpoints/00000700/weights.npz"],
)
def test_a_run_with_a_link_is_refused(run_copy, tmp_path, name):
    (run_copy / ".lock").touch()
    outside = (run_copy / name).rename(tmp_path / "outside")
    (run_copy / name).symlink_to(outside)
    for command in (
        ["run", f"--run_dir={run_copy}"],
        ["evaluate", f"--run_dir={run_copy}"],
        ["prepare", f"--run_dir={tmp_path}/branch", f"--init_from={run_copy}/stage1"],
        ["export", f"--model={run_copy}", "--format=bundle", f"--output={tmp_path}/bundle"],
    ):
        assert f"{name} is a link" in call(*command)


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("stage3/finished.json", lambda state: state.update(best_step="../../x")),
        ("results.json", lambda results: results["scores"][-1].update(translations="../../x")),
        ("results.json", lambda results: results.update(scores={})),
        ("data/report.json", lambda report: report.pop("vocabulary")),
        ("stage1/lineage.json", lambda record: record.update(made_from=[])),
    ],
)
def test_json_of_the_wrong_shape_is_named(run_copy, name, change):
    edit_json(run_copy / name, change)
    assert f"{name} is damaged" in call("evaluate", f"--run_dir={run_copy}")


@pytest.fixture
def bundle(trained_run, tmp_path):
    call("export", f"--model={trained_run}", "--format=bundle", f"--output={tmp_path}/bundle")
    return tmp_path / "bundle"


def test_a_bundle_holds_its_flags_and_weights_by_hash(bundle, trained_run):
    shutil.copy(open_model(trained_run, "stage1").weight_files[0], bundle / "weights.npz")
    with pytest.raises(UserError, match="not the file that was exported"):
        open_model(bundle)
    edit_json(bundle / "model.json", lambda model: model["flags"].update(heads=4))
    with pytest.raises(UserError, match="other model flags"):
        open_model(bundle)


@pytest.mark.parametrize(
    ("flags", "fields", "arrays", "message"),
    [
        ({}, {}, {"decoder_norm/gain": np.full(48, np.nan)}, "does not hold finite numbers"),
        ({}, {}, {"decoder1/feed_forward/norm/gain": np.ones(48)}, "--decoder_layers"),
        ({"width": 2**20}, {}, {}, "does not fit --width"),
        ({"width": "48"}, {}, {}, "model.json is damaged"),
        ({}, {"checkpoint": "<img src=x> step 1"}, {}, "model.json is damaged"),
        ({}, {"languages": ["en"]}, {}, "model.json is damaged"),
        ({}, {"languages": {"codes": ["en"], "targets": ["<b>"], "related": {}}}, {}, "damaged"),
    ],
)
def test_a_bundle_without_hashes_is_still_checked(bundle, flags, fields, arrays, message):
    model = json.loads((bundle / "model.json").read_text())
    model |= {"flags": model["flags"] | flags, "made_from": {}, **fields}
    (bundle / "model.json").write_text(json.dumps(model))
    write_arrays(bundle / "weights.npz", read_arrays(bundle / "weights.npz") | arrays)
    with pytest.raises(UserError, match=message):
        open_model(bundle).weights()
