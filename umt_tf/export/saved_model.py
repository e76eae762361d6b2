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

# Of any rank, because TensorFlow Serving's `instances` and its batching need a code for each text.
_CODES = tf.TensorSpec(None, tf.string)


def write_saved_model(stored: StoredModel, folder: Path) -> None:
    recipe, codes = stored.recipe, stored.languages.codes
    if recipe.search.sampling_temperature:
        raise UserError("A SavedModel searches and cannot sample: use --sampling_temperature=0.")
    model = load_transformer(stored)
    module = tf.Module()
    module.weights = [variable.value for variable in model.weights]
    module.tokenizer = tensorflow_text.SentencepieceTokenizer(stored.vocabulary.serialized)

    def language_indices(given: tf.Tensor, text: tf.Tensor) -> tf.Tensor:
        """For each text, from one code for all of them or one for each."""
        given = tf.reshape(given, [-1])
        matches = tf.equal(tf.strings.lower(given)[:, None], [known.lower() for known in codes])
        unknown = given[~tf.reduce_any(matches, axis=1)]
        message = f"Unknown language. This model has: {', '.join(codes)}."
        with tf.control_dependencies([tf.Assert(tf.size(unknown) == 0, [message, unknown])]):
            indices = tf.argmax(tf.cast(matches, tf.int32), axis=1, output_type=tf.int32)
        return tf.broadcast_to(indices, tf.shape(text))

    def search(pieces: tf.RaggedTensor, language: tf.Tensor) -> tf.Tensor:
        rows = tf.concat([pieces, tf.fill([pieces.nrows(), 1], EOS)], axis=1).to_tensor()
        searcher = Searcher(model, LanguagePair(language, language), "float32")
        ids = tf.cast(search_graph(searcher, Rows.of(rows), recipe.search)[0][:, 0], tf.int32)
        kept = (ids >= FIRST_BYTE) & (pieces.row_lengths() > 0)[:, None]
        return module.tokenizer.detokenize(tf.ragged.boolean_mask(ids, kept))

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
        with tf.control_dependencies([fits, language_indices(source, text)]):
            languages, groups = tf.unique(language_indices(target, text))

        # TensorFlow Serving joins requests, whatever their languages. A search writes only one.
        def add_group(group: tf.Tensor, output: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
            places = tf.where(groups == group)
            found = search(tf.gather(pieces, places[:, 0]), languages[group])
            return group + 1, tf.tensor_scatter_nd_update(output, places, found)

        _, output = tf.while_loop(
            lambda group, _: group < tf.size(languages), add_group, (0, tf.zeros_like(text))
        )
        output = tf.strings.regex_replace(output, UNPRINTABLE, "")
        return {"text": tf.strings.regex_replace(output, "^ +| +$", "")}

    signature = [tf.TensorSpec([None], tf.string), _CODES, _CODES]
    module.translate = tf.function(translate, signature, autograph=False)
    # Moses and Indic NLP cannot run in a graph, and such a model must not take raw text unawares.
    takes_raw_text = recipe.data.normalization == "safe" and not recipe.data.devanagari
    name = "serving_default" if takes_raw_text else "translate_normalized"
    tf.saved_model.save(module, str(folder), signatures={name: module.translate})
