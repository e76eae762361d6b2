"""A SavedModel that takes text and returns text."""

from pathlib import Path

import tensorflow as tf
import tensorflow_text

from umt_tf.errors import UserError
from umt_tf.inference.assembly import load_transformer
from umt_tf.inference.stored import StoredModel
from umt_tf.inference.tensorflow_engine import search_graph
from umt_tf.model.forward import LanguagePair
from umt_tf.model.packing import Rows
from umt_tf.search.searcher import Searcher
from umt_tf.text.special import EOS, FIRST_BYTE
from umt_tf.text.vocabulary import UNPRINTABLE

_CODE = tf.TensorSpec([], tf.string)


def write_saved_model(stored: StoredModel, folder: Path) -> None:
    recipe, codes = stored.recipe, stored.languages.codes
    if recipe.search.sampling_temperature:
        raise UserError("A SavedModel searches and cannot sample: use --sampling_temperature=0.")
    model = load_transformer(stored)
    module = tf.Module()
    module.weights = [variable.value for variable in model.weights]
    module.tokenizer = tensorflow_text.SentencepieceTokenizer(stored.vocabulary.serialized)

    def language_index(code: tf.Tensor) -> tf.Tensor:
        matches = tf.equal(tf.strings.lower(code), [known.lower() for known in codes])
        message = f"Unknown language. This model has: {', '.join(codes)}."
        with tf.control_dependencies([tf.Assert(tf.reduce_any(matches), [message, code])]):
            return tf.argmax(tf.cast(matches, tf.int32), output_type=tf.int32)

    def translate(text: tf.Tensor, source: tf.Tensor, target: tf.Tensor) -> dict[str, tf.Tensor]:
        # The tokenizer applies the vocabulary's rule table, which can hold every rule but this.
        clean = tf.strings.regex_replace(text, r"\x00", " ")
        if recipe.data.normalization_version > 1:  # nor can it sort a letter's marks
            clean = tensorflow_text.normalize_utf8(clean, "NFC")
        pieces = module.tokenizer.tokenize(clean)
        lengths = pieces.row_lengths()
        message = (
            f"An input has more than {recipe.data.max_length} pieces. Split it into sentences."
        )
        fits = tf.Assert(tf.reduce_all(lengths <= recipe.data.max_length), [message])
        with tf.control_dependencies([fits, language_index(source)]):
            language = tf.identity(language_index(target))

        # The extra row keeps the batch from being empty.
        ends = tf.fill([tf.size(text), 1], EOS)
        rows = tf.concat([tf.concat([pieces, ends], axis=1), [[EOS]]], axis=0).to_tensor()
        searcher = Searcher(model, LanguagePair(language, language), "float32")
        ids = tf.cast(search_graph(searcher, Rows.of(rows), recipe.search)[0][:-1, 0], tf.int32)
        kept = (ids >= FIRST_BYTE) & (lengths > 0)[:, None]
        output = module.tokenizer.detokenize(tf.ragged.boolean_mask(ids, kept))
        output = tf.strings.regex_replace(output, UNPRINTABLE, "")
        return {"text": tf.strings.regex_replace(output, "^ +| +$", "")}

    signature = [tf.TensorSpec([None], tf.string), _CODE, _CODE]
    module.translate = tf.function(translate, signature, autograph=False)
    # Moses and Indic NLP cannot run in a graph, and such a model must not take raw text unawares.
    takes_raw_text = recipe.data.normalization == "safe" and not recipe.data.devanagari
    name = "serving_default" if takes_raw_text else "translate_normalized"
    tf.saved_model.save(module, str(folder), signatures={name: module.translate})
