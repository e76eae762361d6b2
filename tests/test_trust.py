"""Confidence, routes through the pivot, and the warning about the input's language."""

import itertools
import shutil

import numpy as np
import pytest
from sacrebleu import sentence_chrf
from tiny import call

from umt_tf import Translator, UserError
from umt_tf.corpus.held_out import HeldOutSet, save_sets
from umt_tf.demo.grammar import sentences
from umt_tf.evaluation.routes import bridging_sets
from umt_tf.inference import source_check
from umt_tf.inference.routes import Route, read_routes, routes_file, write_routes
from umt_tf.inference.stored import open_model

MEANINGS = list(itertools.islice(sentences(11), 200))
EN, ES, PT = ([meaning[code] for meaning in MEANINGS] for code in ("en", "es", "pt"))


def export(run, folder):
    assert call("export", f"--model={run}", "--format=ctranslate2", f"--output={folder}") is None
    return folder


@pytest.fixture(scope="module")
def exported(trained_run, tmp_path_factory):
    return export(trained_run, tmp_path_factory.mktemp("exported") / "model")


@pytest.fixture(scope="module")
def translator(trained_run):
    return Translator.load(trained_run)


def test_more_confident_translations_are_better(translator):
    texts, figures = zip(*translator.with_confidence(EN, "en", "pt"), strict=True)
    assert list(texts) == translator.translate(EN, "en", "pt")
    quality = np.array([sentence_chrf(a, [b]).score for a, b in zip(texts, PT, strict=True)])
    worse, better = np.split(quality[np.argsort(figures)], 2)
    assert better.mean() > worse.mean() + 5 and 0 <= min(figures) < max(figures) <= 1


def test_confidence_is_of_the_words_and_not_of_their_layout(translator):
    lines = [*ES[:2], f"- <b>{ES[0]}</b>", " ".join(ES[:2]), "", "42", "Здесь нет лодок."]
    one, two, marked, both, *rest = (x for _, x in translator.with_confidence(lines, "es", "en"))
    assert marked == pytest.approx(one, abs=1e-4) and min(one, two) < both < max(one, two)
    assert rest == [1, 1, 0]


def test_a_copy_gets_no_confidence(translator):
    rated = zip(translator.with_confidence(ES[:20], "es", "es"), ES, strict=False)
    assert {figure for (text, figure), line in rated if text == line} == {0}


def test_an_export_gives_the_same_figures(translator, exported, tmp_path, capsys):
    (tmp_path / "in").write_text("\n".join(ES[:5]))
    flags = [f"--model={exported}", "--from=es", "--to=en", f"--input={tmp_path}/in"]
    assert call("translate", *flags, "--confidence", "--beam_size=1") is None
    rows = [row.split("\t") for row in capsys.readouterr().out.splitlines()]
    expected = translator.with_confidence(ES[:5], "es", "en", beam_size=1)
    assert [(text, pytest.approx(float(x), abs=2e-3)) for x, text in rows] == expected
    assert "cannot be combined" in call("translate", *flags, "--confidence", "--n_best=2")


def test_dev_sets_are_joined_by_their_lines_of_the_pivot():
    sets = [
        HeldOutSet("en", "es", [], EN[:40], ES[:40]),
        HeldOutSet("pt", "en", [], PT[60:9:-1], EN[60:9:-1]),
        HeldOutSet("en", "it", [], EN[100:], EN[100:]),
    ]
    there, back = bridging_sets(sets, "en")
    assert (there.name, there.sources, there.references) == ("es-pt", ES[10:40], PT[10:40])
    assert (back.name, back.sources) == ("pt-es", PT[39:9:-1])


def test_scoring_measures_both_routes_of_these_very_weights(run_copy, capsys):
    aligned = [
        HeldOutSet(c, "en", [], lines[:20], EN[:20]) for c, lines in [("es", ES), ("pt", PT)]
    ]
    save_sets(run_copy / "data", "dev", aligned)
    assert call("evaluate", f"--run_dir={run_copy}", "--beam_size=1") is None
    assert "chrF " in capsys.readouterr().out
    routes = read_routes(stored := open_model(run_copy))
    assert [(r.source, r.target, r.lines) for r in routes] == [("es", "pt", 20), ("pt", "es", 20)]
    assert all(r.direct != r.through_pivot and r.through_pivot > 40 for r in routes)
    shutil.copy(open_model(run_copy, "stage1").weight_files[0], stored.weight_files[0])
    assert read_routes(open_model(run_copy)) == []


def test_the_route_that_measured_better_is_taken_and_exported(run_copy, tmp_path):
    routes = [Route("pt", "es", 50, 30.0, 60.0), Route("es", "pt", 50, 60.0, 60.5)]
    write_routes(routes_file(open_model(run_copy)), routes)
    translate = Translator.load(export(run_copy, tmp_path / "model")).translate
    relayed = translate(translate(PT[:30], "pt", "en"), "en", "es")
    assert translate(PT[:30], "pt", "es") == relayed
    assert translate(PT[:30], "pt", "es", route="direct") != relayed
    direct, by_pivot = (translate(ES[:30], "es", "pt", route=way) for way in ("direct", "pivot"))
    assert translate(ES[:30], "es", "pt") == direct != by_pivot
    with pytest.raises(UserError, match="route must be"):
        translate(["casa"], "es", "pt", route="sea")


@pytest.mark.parametrize(
    ("lines", "warning"),
    [
        (PT[:20], None),
        ([f"<p class='english words here'>{line}</p>" for line in PT[:20]], None),
        ([*PT[:20], *EN[:3]], None),
        (EN[:1], "looks more like en than like pt"),
        (ES[:20], "looks more like es than like pt"),
        (["Здесь сегодня нет ни одной лодки."] * 5, "does not look like the pt"),
    ],
)
def test_input_in_another_language_is_warned_of_once(exported, monkeypatch, lines, warning):
    said = []
    monkeypatch.setattr(source_check.log, "warning", lambda text, doubt: said.append(doubt))
    document = Translator.load(exported).document("pt", "en")
    document.translate(lines)
    document.translate(lines)
    assert [warning in text for text in said] == [True] * bool(warning)


def test_damaged_piece_counts_are_named(exported, tmp_path):
    model = shutil.copytree(exported, tmp_path / "model")
    np.save(model / "piece_counts.npy", np.ones([2, 2]))
    with pytest.raises(UserError, match="does not fit"):
        Translator.load(model)
    (model / "piece_counts.npy").write_bytes(b"")
    with pytest.raises(UserError, match="is damaged"):
        Translator.load(model)
