"""Runs on a small encoder in XLM-R's layout. `test_xlm_roberta.py` checks the real one."""

import json
import os
import re
import shutil
import socket

import keras
import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given
from hypothesis import strategies as st
from test_resuming import assert_a_stop_changes_nothing
from test_run import bleu
from tiny import TINY_FLAGS, assert_same_arrays, call, umt
from tiny_encoder import write_encoder

from umt_tf import Translator, UserError
from umt_tf.corpus.store import Store
from umt_tf.inference.assembly import load_transformer
from umt_tf.inference.stored import open_model
from umt_tf.pretrained.cache import StateCache
from umt_tf.pretrained.states import States
from umt_tf.run.folder import RunFolder

SHORT = ["--stage2_steps=20", "--stage2_target_share=0.2", "--stage2_pivot_lines=100"]
SHORT += ["--stage3_steps=9", "--beam_size=1"]


@pytest.fixture(scope="module")
def encoder(corpus, tmp_path_factory):
    lines = [line for path in corpus.glob("train/mono.*") for line in path.read_text().splitlines()]
    return write_encoder(tmp_path_factory.mktemp("encoder") / "tiny-xlm", sorted(lines))


@pytest.fixture(scope="module")
def flags(encoder, corpus):
    own = [
        f"--encoder={encoder}",
        "--pretrained_layers=2",
        "--mono_share=0.1",
        "--stage1_steps=500",
    ]
    return [*TINY_FLAGS, *SHORT, *own, f"--data_dir={corpus}"]


@pytest.fixture(scope="module")
def run_and_log(flags, tmp_path_factory):
    run = tmp_path_factory.mktemp("pretrained") / "run"
    done = umt("run", *flags, f"--run_dir={run}")
    return run, done.stdout + done.stderr


@pytest.fixture(scope="module")
def run(run_and_log):
    return run_and_log[0]


@pytest.fixture(scope="module")
def lines(corpus):
    return (corpus / "test/en-es.es").read_text().splitlines()


def test_all_stages_train_on_top_and_the_results_name_the_encoder(run_and_log):
    run, log = run_and_log
    assert bleu(run)["stage1", "es", "en"] > 30 and ("stage3", "en", "pt") in bleu(run)
    (remark,) = json.loads((run / "results.json").read_text())["remarks"]
    assert "encoder tiny-xlm, whose pretraining text may include" in remark and remark in log
    assert not any(name.startswith("pretrained/") for name in open_model(run).weights())


def test_an_encoder_that_has_not_seen_a_target_says_so_before_training(run_and_log):
    log = run_and_log[1]
    assert log.index("does not seem to know pt") < log.index("stage1 step")
    assert "--lexical_bridge" in log


def test_a_target_that_is_read_as_its_relative_is_not_sent_back_to_read_as(flags, tmp_path):
    given = ["--read_as=pt:es", "--stage1_steps=0", f"--run_dir={tmp_path}"]
    assert umt("prepare", *flags, *given).returncode == 0
    done = umt("stage1", f"--run_dir={tmp_path}")
    assert "stage1 step 0" in done.stderr and "does not seem to know" not in done.stderr


def test_kept_states_give_the_weights_of_states_computed_in_each_step(
    flags, run, tmp_path, monkeypatch
):
    def train(name, *more):
        short = [
            "--stage1_steps=6",
            "--mono_share=0",
            "--stage1_optimizer=muon",
            "--stage1_warmup_steps=1000",
        ]
        arguments = [*flags, *short, f"--init_from={run}/data", f"--run_dir={tmp_path / name}"]
        assert call("stage1", *arguments, *more) is None
        return open_model(tmp_path / name).weights()

    uncached = train("uncached", "--state_cache_gib=0")
    assert not (tmp_path / "uncached/states").exists()
    cached = train("cached")
    assert_same_arrays(cached, uncached, 2e-5)

    # A second run finds all that it reads in the first one's folder.
    shards = sorted(tmp_path.glob("cached/states/*/*/*"))
    look_up, gaps = States._look_up, []
    monkeypatch.setattr(
        States, "_look_up", lambda *a: gaps.append((found := look_up(*a))[2].size) or found
    )
    shared = train("shared", f"--state_cache_dir={tmp_path}/cached/states", "--cpu_devices=2")
    assert gaps and not any(gaps) and shards == sorted(tmp_path.glob("cached/states/*/*/*"))
    assert_same_arrays(shared, cached, 1e-3)


def test_a_stop_changes_nothing(flags, run, tmp_path, monkeypatch):
    short = ["--stage1_steps=6", "--checkpoint_every=3", "--stage1_warmup_steps=0"]
    assert_a_stop_changes_nothing(
        [*flags, *short, f"--init_from={run}/data"], tmp_path, monkeypatch
    )


def test_an_unfrozen_encoder_learns_at_its_share_of_the_rate(flags, run, tmp_path):
    more = [
        "--stage1_steps=1",
        "--stage1_warmup_steps=1",
        "--pretrained_rate=0.1",
        "--stage1_weight_decay=0",
    ]
    assert (
        call("stage1", *flags, *more, f"--init_from={run}/data", f"--run_dir={tmp_path}/run")
        is None
    )
    trained = open_model(tmp_path / "run").weights()["pretrained/block1/expand/weight"]
    frozen = load_transformer(open_model(run)).encoder.pretrained.blocks[1].expand.weight.numpy()
    assert np.abs(trained - frozen).max() == pytest.approx(0.1 * 8e-3, rel=0.01)


def test_a_bundle_holds_its_encoder_and_refuses_another(run, encoder, lines, tmp_path):
    expected, bundle = Translator.load(run).translate(lines, "es", "en"), tmp_path / "bundle"
    assert call("export", f"--model={run}", "--format=bundle", f"--output={bundle}") is None
    assert "pretraining text may include" in (bundle / "README.md").read_text()
    assert not any(str(encoder) in path.read_text() for path in bundle.glob("*.json"))
    hidden = encoder.rename(encoder.with_name("hidden"))
    try:
        assert Translator.load(bundle).translate(lines, "es", "en") == expected
        with pytest.raises(UserError, match="encoder is no longer in"):
            Translator.load(run)
    finally:
        hidden.rename(encoder)
    shutil.rmtree(bundle / "encoder")
    write_encoder(bundle / "encoder", lines * 5 + expected, seed=1)
    with pytest.raises(UserError, match="not the encoder that this model was trained with"):
        Translator.load(bundle)


def test_it_comes_back_from_a_keras_file(run, tmp_path):
    model = load_transformer(open_model(run))
    ids = tf.constant([[300, 400, 3]])
    inputs = {
        "source": ids,
        "previous": ids,
        "language": tf.constant(0),
        "source_language": tf.constant(1),
    }
    model.save(tmp_path / "model.keras")
    np.testing.assert_array_equal(
        keras.saving.load_model(tmp_path / "model.keras")(inputs), model(inputs)
    )


def test_a_target_that_is_read_as_its_relative_gains_and_keeps_that_in_a_bundle(
    run, corpus, tmp_path
):
    first, child, bundle = (tmp_path / name for name in ("first", "child", "bundle"))
    call("export", f"--model={run}", "--stage=stage1", "--format=bundle", f"--output={first}")
    flags = [
        f"--flagfile={run}/resolved.flags",
        "--encoder=",
        f"--warm_start={first}",
        "--stage1_steps=0",
    ]
    flags += [f"--data_dir={corpus}", f"--run_dir={child}", "--last_stage=stage1"]
    assert "must be TARGET:RELATIVE" in call("run", *flags, "--read_as=es:pt")
    assert call("run", *flags, "--read_as=pt:es") is None
    assert bleu(child)["stage1", "pt", "en"] > bleu(run)["stage1", "pt", "en"] + 10
    call("export", f"--model={child}", "--format=bundle", f"--output={bundle}")
    lines = (corpus / "test/en-pt.pt").read_text().splitlines()
    scored = (child / "translations/stage1/test.pt-en.txt").read_text().splitlines()
    assert Translator.load(bundle).translate(lines, "pt", "en") == scored


def test_a_student_learns_from_the_teachers_translations_and_exports(run, corpus, tmp_path):
    assert "--teacher=" in call(
        "export", f"--model={run}", "--format=ctranslate2", f"--output={tmp_path}/x"
    )
    student = tmp_path / "student"
    flags = [*TINY_FLAGS, *SHORT, "--stage1_steps=0", "--stage3_steps=0", "--vocab_size=500"]
    assert (
        call("run", *flags, f"--teacher={run}", f"--data_dir={corpus}", f"--run_dir={student}")
        is None
    )
    scored = {entry["stage"] for entry in RunFolder(student).scores("dev")}
    assert "stage2" in scored and "stage1" not in scored  # whose weights are random

    store, vocabulary = (
        Store(student / "stage2/round1/synthetic/en-pt"),
        RunFolder(student).vocabulary(),
    )
    english, portuguese = (
        [*map(vocabulary.decode, store.sentences(range(20), side))] for side in (0, 1)
    )
    options = {"whole_lines": True, "length_ratio": 1.3, "length_extra": 5}
    assert english == Translator.load(run).translate(portuguese, "pt", "en", **options)
    assert (
        call("export", f"--model={student}", "--format=ctranslate2", f"--output={tmp_path}/x")
        is None
    )
    card = (tmp_path / "x/README.md").read_text()
    assert "distilled" in card and "pretraining text may include" in card


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("model.safetensors", None, "there is no .*model.safetensors"),
        ("model.safetensors", b"cut", "model.safetensors is damaged"),
        ("config.json", b'{"model_type": "bert"}', "does not describe an XLM-R model"),
        ("config.json", b"[", "does not describe an XLM-R model"),
        ("sentencepiece.bpe.model", b"text", "not a SentencePiece model"),
    ],
)
def test_a_wrong_folder_gets_one_message(flags, encoder, tmp_path, name, content, message):
    folder = shutil.copytree(encoder, tmp_path / "encoder")
    (folder / name).write_bytes(content) if content else (folder / name).unlink()
    assert re.search(
        message, call("run", *flags, f"--encoder={folder}", f"--run_dir={tmp_path}/run")
    )


def test_no_network_gets_one_message(flags, tmp_path):
    with socket.socket() as closed:  # ours, and not listening
        closed.bind(("127.0.0.1", 0))
        hub = {
            "HF_ENDPOINT": f"http://127.0.0.1:{closed.getsockname()[1]}",
            "HF_HOME": str(tmp_path / "hub"),
        }
        arguments = [*flags, "--encoder=FacebookAI/xlm-roberta-base", f"--run_dir={tmp_path}/run"]
        done = umt("run", *arguments, check=False, env=os.environ | hub | {"NO_PROXY": "127.0.0.1"})
    (message,) = done.stderr.splitlines()
    assert "Hugging Face did not give it" in message


@given(
    st.lists(st.lists(st.integers(1, 5), min_size=1, max_size=4), max_size=5), st.integers(0, 600)
)
def test_the_cache_keeps_to_its_budget_and_returns_what_it_was_given(
    tmp_path_factory, shards, budget
):
    folder, kept = tmp_path_factory.mktemp("states"), {}
    cache = StateCache(budget, folder)
    for number, lengths in enumerate(shards):
        states = {
            10 * number + n: np.full((x, 4), 10 * number + n, "float32")
            for n, x in enumerate(lengths)
        }
        if cache.make_room(16 * sum(lengths)):
            cache.add(list(states), lengths, np.concatenate(list(states.values())))
            kept |= states
    assert sum(states.nbytes for states in kept.values()) <= budget
    reopened = StateCache(budget, folder)
    assert all(np.array_equal(reopened.get(key), states) for key, states in kept.items())
    for path in folder.glob("*.states.npy"):
        path.write_bytes(path.read_bytes()[:-4])
    assert all(StateCache(budget, folder).get(key) is None for key in kept)
