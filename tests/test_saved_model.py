import pytest
import tensorflow as tf

from umt_tf.export.saved_model import write_saved_model
from umt_tf.inference.stored import open_model


def test_each_text_may_have_its_own_languages(trained_run, corpus, tmp_path):
    write_saved_model(open_model(trained_run), tmp_path)
    model = tf.saved_model.load(tmp_path)

    def translate(text, source, target):
        inputs = {"text": text, "source": source, "target": target}
        inputs = {name: tf.constant(value, tf.string) for name, value in inputs.items()}
        return model.signatures["serving_default"](**inputs)["text"].numpy().tolist()

    english, spanish = (
        (corpus / f"test/en-es.{code}").read_text().splitlines()[:2] for code in ("en", "es")
    )
    there, back = translate(english, "en", "es"), translate(spanish, "es", "en")
    assert there != translate(english, "en", "en")
    texts = [english[0], spanish[0], "", english[1], spanish[1]]
    mixed = translate(texts, ["en", "es", "es", "en", "es"], ["es", "en", "pt", "ES", "en"])
    assert mixed == [there[0], back[0], b"", there[1], back[1]]
    assert translate([], [], []) == translate([], "es", "en") == []
    with pytest.raises(tf.errors.InvalidArgumentError, match=r"Unknown language.*fr"):
        translate(spanish, "es", ["en", "fr"])
