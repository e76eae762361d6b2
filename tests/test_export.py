import dataclasses
import html
import json
import re
import subprocess
import sys

import pytest
import tensorflow as tf
from markdown_it import MarkdownIt
from tiny import call

from umt_tf import Translator
from umt_tf.export import card, formats
from umt_tf.inference.stored import open_model
from umt_tf.method.recipe import Recipe
from umt_tf.pipeline.sizes import parameter_count


@pytest.fixture(scope="module")
def translator(trained_run):
    return Translator.load(trained_run)


@pytest.fixture(scope="module")
def lines(corpus):
    clean = (corpus / "test/en-es.es").read_text().splitlines()[:12]
    return [*clean, "", "\ufeffEl\xa0me\u0301dico\tcome\x00una  pe\xadra. <mask>"]


def export(model, format, output, *flags):
    assert (
        call("export", f"--model={model}", f"--format={format}", f"--output={output}", *flags)
        is None
    )
    return output


def with_flags(run, **flags):
    stored = open_model(run)
    return dataclasses.replace(stored, recipe=Recipe.from_flags(stored.recipe.as_flags() | flags))


def python(program, *arguments):
    done = subprocess.run(
        [sys.executable, "-c", program, *arguments], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def test_a_bundle_is_the_model_with_a_card_and_no_data(trained_run, translator, lines, tmp_path):
    bundle = export(trained_run, "bundle", tmp_path / "bundle")
    assert Translator.load(bundle).translate(lines, "es", "en") == translator.translate(
        lines, "es", "en"
    )
    names = {
        "README.md",
        "card.json",
        "model.json",
        "vocabulary.model",
        "weights.npz",
        "piece_counts.npy",
    }
    assert {path.name for path in bundle.iterdir()} == names
    assert "train/" not in (bundle / "model.json").read_text()
    card = (bundle / "README.md").read_text()
    score = json.loads((trained_run / "results.json").read_text())["scores"][-1]["bleu"]
    assert all(fact in card for fact in ("1,500", f"{score:.1f}", "tok:13a", "en, es, pt"))
    assert "exists already" in call(
        "export", f"--model={bundle}", "--format=bundle", f"--output={bundle}"
    )
    description = bundle / "model.json"
    description.write_text(description.read_text().replace('"es"', '"../../es"'))
    assert "not a language code" in call(
        "export", f"--model={bundle}", "--format=ctranslate2", f"--output={tmp_path}/x"
    )
    average = export(trained_run, "bundle", tmp_path / "average", "--checkpoint=average")
    assert "have not been scored" in (average / "README.md").read_text()


def test_a_saved_model_translates_raw_text_without_our_code(
    trained_run, translator, lines, tmp_path, capsys
):
    program = """
import json, sys
import tensorflow as tf, tensorflow_text
model = tf.saved_model.load(sys.argv[1])
def translate(lines, source="es"):
    inputs = {"text": lines, "source": source, "target": "en"}
    inputs = {name: tf.constant(value, tf.string) for name, value in inputs.items()}
    try:
        output = model.signatures["serving_default"](**inputs)
    except tf.errors.InvalidArgumentError as error:
        return error.message
    return [line.decode() for line in output["text"].numpy()]
cases = [(json.loads(sys.argv[2]),), ([],), (["a " * 99],), (["a"], "fr")]
print(json.dumps([translate(*case) for case in cases]))
assert "umt_tf" not in sys.modules
"""
    model = export(trained_run, "saved_model", tmp_path / "model")
    output, nothing, too_long, unknown = python(program, model, json.dumps(lines))
    assert output == translator.translate(lines, "es", "en", whole_lines=True) and nothing == []
    for told in ((model / "README.md").read_text(), capsys.readouterr().err):
        assert "one ordinary sentence at a time" in told and "Devanagari" not in told
    assert "more than 40 pieces" in too_long and "This model has: en, es, pt" in unknown


def test_the_paper_profile_exports_no_signature_for_raw_text(trained_run, tmp_path):
    model = tmp_path / "model"
    stored = with_flags(trained_run, normalization="paper")
    formats.export(stored, "saved_model", model, "float32", {"beam_size": 1})
    assert list(tf.saved_model.load(model).signatures) == ["translate_normalized"]
    assert "Moses" in (model / "README.md").read_text()


def test_the_card_says_what_an_export_cannot_do(trained_run):
    changed = with_flags(trained_run, devanagari=("gu",), whole_lines=True)
    assert "reads and writes gu in Devanagari" in card.cautions(changed, "saved_model")[1]
    assert "whole_lines" in card.cautions(changed, "bundle")[0]
    assert card.cautions(open_model(trained_run), "ctranslate2") == []


def test_markup_from_a_models_files_stays_text_on_the_card(trained_run):
    markup = "<img src=x> [a](https://a.org) | **b** `c` _d_ \\| &amp; www.a.org\n# e"
    stored = dataclasses.replace(open_model(trained_run), checkpoint=markup)
    score = dict.fromkeys(["set", "source", "target", "signature"], markup)
    score |= {"lines": 1, "bleu": 1.0, "chrf": 1.0, "decoding": {"beam_size": markup}}
    facts = {"corpora": {markup: 1}, "supervision": [markup], "scores": [score]}
    page = MarkdownIt().enable("table").render(card.render(stored, "bundle", "float32", facts))
    assert set(re.findall(r"<(\w+)", page)) == {
        "h1",
        "h2",
        "p",
        "table",
        "thead",
        "tbody",
        "tr",
        "th",
        "td",
    }
    assert html.unescape(page).count(markup.replace("\n", " ")) == 8


def test_a_damaged_card_is_refused(trained_run, tmp_path):
    bundle = export(trained_run, "bundle", tmp_path / "bundle")
    facts = json.loads((bundle / "card.json").read_text())
    for content in ([], {}, facts | {"corpora": ["a"]}, facts | {"scores": [{"bleu": "high"}]}):
        (bundle / "card.json").write_text(json.dumps(content))
        message = call("export", f"--model={bundle}", "--format=bundle", f"--output={tmp_path}/x")
        assert "card.json is damaged" in message and not (tmp_path / "x").exists()


@pytest.mark.parametrize(("source", "target"), [("es", "en"), ("en", "pt")])
def test_ctranslate2_has_our_log_probabilities(
    trained_run, translator, lines, tmp_path, source, target
):
    converted = Translator.load(export(trained_run, "ctranslate2", tmp_path / "model"))
    greedy = translator.translate(lines, source, target, beam_size=1)
    assert converted.translate(lines, source, target, beam_size=1) == greedy
    cut_short = {"beam_size": 1, "length_ratio": 0.5, "length_extra": 2}
    for_both = (
        each.translate(lines, source, target, **cut_short) for each in (converted, translator)
    )
    assert next(for_both) == next(for_both) != greedy
    pairs = (lines[:12], greedy[:12][::-1], source, target)
    assert converted.score(*pairs) == pytest.approx(translator.score(*pairs), abs=1e-3)
    best = converted.n_best(lines[:1], source, target)[0][0]
    (score,) = translator.score(lines[:1], [best.text], source, target)
    assert best.log_probability == pytest.approx(score, abs=1e-3)


def test_the_models_other_forms_train_and_export_too(trained_run, lines, tmp_path):
    other = ["--norm=post", "--positions=learned", "--notie_embeddings", "--language_outputs=none"]
    run = [f"--run_dir={tmp_path}/run", f"--init_from={trained_run}/data", "--stage1_steps=20"]
    assert call("stage1", *run, *other, "--stage1_optimizer=muon") is None
    stored = open_model(tmp_path / "run")
    assert sum(array.size for array in stored.weights().values()) == parameter_count(
        stored.recipe, 3
    )
    ours = Translator.load(tmp_path / "run")
    converted = Translator.load(export(tmp_path / "run", "ctranslate2", tmp_path / "model"))
    pairs = (lines[:4], lines[4:8], "es", "pt")
    assert converted.score(*pairs) == pytest.approx(ours.score(*pairs), abs=1e-3)


def test_int8_translates_alike_and_without_tensorflow(trained_run, translator, lines, tmp_path):
    program = """
import json, sys, umt_tf
translator = umt_tf.Translator.load(sys.argv[1])
print(json.dumps(translator.translate(json.loads(sys.argv[2]), "es", "en")))
assert "tensorflow" not in sys.modules
"""
    model = export(trained_run, "ctranslate2", tmp_path / "model", "--quantization=int8")
    pairs = zip(
        python(program, model, json.dumps(lines)),
        translator.translate(lines, "es", "en"),
        strict=True,
    )
    assert sum(ours == theirs for ours, theirs in pairs) >= 10
