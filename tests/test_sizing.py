"""Counting a recipe's work, and the rules of --minutes, on made-up machines. No model runs."""

import bz2
import gzip
import io
import logging
import lzma
import math
import random
import tarfile
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from umt_tf.config.corpora import CorpusSpec, FileSpec
from umt_tf.method.recipe import Recipe
from umt_tf.sizing import sampling
from umt_tf.sizing.draft import Draft
from umt_tf.sizing.pace import Activity, Pace
from umt_tf.sizing.rules import Rules
from umt_tf.sizing.survey import Extent, Survey
from umt_tf.sizing.workload import Workload
from umt_tf.system import progress
from umt_tf.text.vocabulary import Vocabulary

CORPORA = {
    "mono": ("en:en", "gu:gu"),
    "parallel": ("en-hi:hi.{lang}", "en-ru:ru.{lang}"),
    "targets": ("gu",),
    "related": ("gu:hi",),
}
SAMPLES = {"en": ["The well is dry."], "gu": ["કૂવો સૂકો છે."], "hi": ["कुआँ सूखा है।"], "ru": ["Да."]}
ENCODER = {"encoder": "xlm-r"}


def machine(speed=3e11, keeps_states=True):
    rates = dict.fromkeys(Activity, speed) | {Activity.PYTHON: 1e7, Activity.LAUNCHING: math.inf}
    return Pace(rates, keeps_states)


def text(lines=50_000, length=20, samples=None):
    names = ("en", "gu", "en-hi", "en-ru")
    corpora = {name: Extent(tuple(name.split("-")), lines, length) for name in names}
    dev = [Extent(("gu", "en"), 100, length)]
    return Survey(corpora, {"dev": dev, "test": [], "round_trip": []}, samples=samples or {})


def size(minutes, survey=None, pace=None, **flags):
    rules = Rules(survey or text(), pace or machine(), 60 * minutes, 20)
    draft = rules.apply(Draft(Recipe.from_flags(CORPORA | flags), frozenset(CORPORA | flags)))
    return draft.recipe, rules.workload(draft.recipe)


@settings(max_examples=6)
@given(
    st.sampled_from([10, 60, 3000]),
    st.sampled_from([3e11, 1e13]),
    st.sampled_from([500, 50_000, 1_000_000]),
    st.sampled_from([6, 60]),
    st.sampled_from([{}, ENCODER]),
    st.sampled_from([{}, {"width": 96, "heads": 3}, {"stage1_steps": 50, "dropout": 0.2}]),
)
def test_the_work_fills_the_time_and_given_flags_win(minutes, speed, lines, length, route, flags):
    survey = text(lines, length, SAMPLES)
    recipe, workload = size(minutes, survey, machine(speed), **route | flags)
    assert workload.seconds() <= 60 * minutes or workload.seconds(workload.tasks[:1]) > 30 * minutes
    assert workload.seconds() > 0.9 * 60 * minutes
    assert flags.items() <= recipe.as_flags().items()


def test_more_time_buys_a_larger_model_but_only_with_the_text_for_it():
    widths = [
        size(m, text(10**7, samples=None), vocab_size=8000)[0].model.width for m in (2, 30, 900)
    ]
    assert widths == sorted(set(widths))
    small = size(900, text(1000), vocab_size=8000)[0]
    assert small.model.width < widths[-1] and small.training.dropout > 0


def test_a_batch_size_and_rounds_of_the_users_own_stand():
    rounds = {"stage2_steps": (40, 30), "stage1_batch_size": 16}
    recipe, _ = size(10, vocab_size=4000, **rounds)
    assert str(recipe.stage1.batching()) == "16 examples"
    assert str(recipe.stage2.batching()).endswith("tokens")
    assert recipe.stage2.steps == (40, 30) and all(recipe.stage2.target_share)


def test_each_route_gets_its_own_text_handling():
    bridged, _ = size(10, text(samples=SAMPLES))
    assert bridged.bridge.lexical_bridge and bridged.data.devanagari == ("gu",)
    assert bridged.stage3.steps and not bridged.data.cap
    encoded, workload = size(10, text(samples=SAMPLES), **ENCODER)
    assert not encoded.bridge.lexical_bridge and encoded.training.only_into_pivot == ("ru",)
    assert encoded.stages_with_steps() == ["stage1", "stage2"]
    (encoding,) = [task for task in workload.tasks if task.name == "stage1, encoding"]
    assert encoded.data.cap == ("en-hi:4000", "en-ru:7900")  # Russian has only one side to encode
    assert workload.seconds([encoding]) == pytest.approx(600 / 5, rel=0.1)


def test_text_that_devanagari_would_damage_keeps_its_script():
    quoting = SAMPLES | {"gu": ["કૂવો એટલે कुआँ."]}
    assert size(10, text(samples=quoting))[0].data.devanagari == ()


@settings(max_examples=8)
@given(st.lists(st.text("abcé水 .1", min_size=1, max_size=12), min_size=1, max_size=300))
def test_the_text_can_always_fill_the_vocabulary(words):
    lines = [f"a rather small corpus with {word} among its letters" for word in words]
    recipe, _ = size(5, text(samples=dict.fromkeys(SAMPLES, lines)))
    assert len(Vocabulary.train(lines, recipe.data)) == recipe.data.vocab_size


def test_passes_and_kept_states_are_counted_as_by_hand():
    flags = {"mono_share": 0.0, "stage1_steps": 1000, "stage1_batch_size": 50, **ENCODER}
    recipe = Recipe.from_flags(CORPORA | flags | {"only_into_pivot": ("ru",)})
    workload = Workload(recipe, text(lines=5000), machine(), ["stage1"])
    assert workload.passes["en-hi"] + workload.passes["en-ru"] == pytest.approx(10)
    assert workload.kept_states == 3 * 5000 * 20  # both sides of one corpus, and one of the other
    on_a_gpu = Workload(recipe, text(lines=5000), machine(keeps_states=False), ["stage1"])
    assert on_a_gpu.kept_states == 0 and on_a_gpu.seconds() > workload.seconds()


def test_a_measurement_corrects_the_rates_that_it_does_not_reach():
    pace = machine(100).corrected({Activity.DECODING: 50}, keeps_states=False)
    assert pace.seconds({Activity.FINAL_DECODING: 100, Activity.TRAINING: 100}) == 3


def packed(name, content):
    if name.endswith(".zip"):
        with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("text.txt", content)
        return buffer.getvalue()
    if name.endswith(".tar"):
        with tarfile.open(fileobj=(buffer := io.BytesIO()), mode="w") as archive:
            member = tarfile.TarInfo("text.txt")
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
        return buffer.getvalue()
    packers = {"gz": gzip.compress, "bz2": lambda x: bz2.compress(x, 1), "txt": bytes}
    return packers.get(name.rpartition(".")[2], lambda x: lzma.compress(x, preset=0))(content)


@pytest.mark.parametrize("name", ["a.txt", "a.gz", "a.bz2", "a.xz", "a.zip", "a.tar"])
def test_a_huge_file_is_counted_from_its_start(name, tmp_path, monkeypatch):
    chance = random.Random(1)
    lines = [chance.randbytes(chance.randrange(100, 200)).hex() for _ in range(10_000)]
    (tmp_path / name).write_bytes(packed(name, "\n".join(lines).encode()))
    corpus = CorpusSpec(("en",), (FileSpec(("en",), name),))
    whole = sampling.sample_corpus(corpus, tmp_path)
    assert (whole.lines, whole.is_exact) == (10_000, True)
    monkeypatch.setattr(sampling, "BYTES_READ", 2_000_000)
    start = sampling.sample_corpus(corpus, tmp_path)
    assert not start.is_exact and start.lines == pytest.approx(10_000, rel=0.12)
    assert (lines[-2],) in whole.examples and (lines[-2],) not in start.examples


def test_progress_says_what_is_left_of_the_whole_run(monkeypatch, caplog):
    now = [0.0]
    monkeypatch.setattr(progress.time, "monotonic", lambda: now[0])
    monkeypatch.setattr(logging.getLogger("umt_tf"), "propagate", True)
    plan = [("encoding", 999, False), ("stage1", 100, True), ("stage2", 300, True)]
    outlook = progress.Outlook(progress.Planned(*task) for task in plan)
    with caplog.at_level(logging.INFO, "umt_tf"), progress.following(outlook):
        steps = progress.Progress("stage1", "steps", 10)
        now[0] = 100.0  # half as fast as planned: 100 s of its own are left, and 600 s after it
        steps.advance(5)
    assert caplog.messages[-1] == "stage1: 5 of 10 steps, 01:40 left, whole run 12 min left"
