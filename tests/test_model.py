import keras
import numpy as np
import pytest
import tensorflow as tf
from scipy.special import log_softmax, softmax
from tiny import VOCAB_SIZE, make_model, random_rows

from umt_tf.batches.examples import shift_right, translation_example
from umt_tf.config.data import DataConfig
from umt_tf.config.training import TrainingConfig
from umt_tf.errors import UserError
from umt_tf.method.recipe import Recipe
from umt_tf.model.encoder import Encoder, Tokens
from umt_tf.model.forward import ForwardPass, LanguagePair
from umt_tf.model.naming import to_stored
from umt_tf.model.packing import Rows, resized
from umt_tf.model.positions import position_table
from umt_tf.model.transformer import Transformer
from umt_tf.pipeline.sizes import parameter_count
from umt_tf.training.gradients import Gradients, Part

SEED = tf.constant(1, tf.int64)


def reference_logits(weights, source, previous, start, language, heads, xp=np):
    """The Transformer for one sentence, written plainly. `xp` is NumPy or TensorFlow's NumPy."""

    def norm(x, name):
        x = x - xp.mean(x, -1, keepdims=True)
        return x / xp.sqrt(xp.mean(x * x, -1, keepdims=True) + 1e-6) * weights[f"{name}/gain"]

    def project(x, name):
        kernel = weights[f"{name}/kernel"]
        return x @ (kernel[language] if len(kernel.shape) == 3 else kernel)

    def attend(x, name, memory=None, causal=False):
        normed = norm(x, f"{name}/norm")
        memory = normed if memory is None else memory
        q, k, v = (
            xp.reshape(project(rows, f"{name}/{part}"), (len(rows), heads, -1))
            for rows, part in ((normed, "query"), (memory, "key"), (memory, "value"))
        )
        scores = xp.einsum("qhd,khd->hqk", q, k) / q.shape[-1] ** 0.5
        scores += np.triu(np.full(scores.shape[1:], -1e9 * causal, "float32"), 1)
        chances = softmax(scores, -1) if xp is np else tf.nn.softmax(scores)
        attended = xp.reshape(xp.einsum("hqk,khd->qhd", chances, v), x.shape)
        return x + project(attended, f"{name}/out")

    def feed_forward(x, name):
        hidden = project(norm(x, f"{name}/norm"), f"{name}/expand")
        return x + project(xp.maximum(hidden, np.float32(0)), f"{name}/contract")

    table = weights["embeddings/pieces"]
    width = table.shape[1]
    x = xp.take(table, source, 0) * width**0.5 + position_table(width)[: len(source)]
    x = feed_forward(attend(x, "encoder0/self_attention"), "encoder0/feed_forward")
    memory = norm(x, "encoder_norm")
    y = (xp.take(table, previous, 0) + weights["embeddings/languages"][language]) * width**0.5
    y += position_table(width)[start : start + len(previous)]
    for block in ("decoder0", "decoder1"):
        y = attend(y, f"{block}/self_attention", causal=True)
        y = feed_forward(attend(y, f"{block}/cross_attention", memory), f"{block}/feed_forward")
    return norm(y, "decoder_norm") @ xp.transpose(table)


def sentences(example):
    for source, previous, target, start in zip(*(x.numpy() for x in example), strict=True):
        yield source[source > 0], previous[previous > 0], target[target > 0], start


def loss_and_gradients(model, example, language=1, precision="float32", **config):
    config = TrainingConfig(**{"dropout": 0.0} | config)
    objectives = Gradients(model, config, precision, 1000, 1, False)
    variables = {name: variable.value for name, variable in model.named_variables().items()}
    previous = Rows.of(example.previous)
    target = resized(tf.cast(example.target, tf.int64), *previous.ids.shape)
    start, languages = tf.cast(example.start, tf.int64), LanguagePair(0, tf.constant(language))
    with tf.GradientTape() as tape:
        loss = objectives.summed_loss(
            Part(Rows.of(example.source), previous, target, start, languages), SEED
        )
    gradients = tape.gradient(loss, variables)
    return float(loss), to_stored(
        {k: tf.convert_to_tensor(g).numpy() for k, g in gradients.items()}
    )


@pytest.fixture(scope="module")
def model():
    return make_model()


@pytest.fixture(scope="module")
def example():
    rows = translation_example(tf.constant(random_rows(5, 1)), tf.constant(random_rows(5, 2)))
    return rows._replace(start=tf.constant([0, 3, 0, 7, 1]))


@pytest.mark.parametrize("smoothing", [0.0, 0.1])
def test_loss_equals_a_numpy_transformer(model, example, smoothing):
    expected = 0.0
    for source, previous, target, start in sentences(example):
        logs = log_softmax(reference_logits(model.arrays(), source, previous, start, 1, 2), -1)
        expected -= (1 - smoothing) * logs[np.arange(len(target)), target].sum()
        expected -= smoothing * logs.mean(-1).sum()
    loss, _ = loss_and_gradients(model, example, label_smoothing=smoothing)
    assert loss == pytest.approx(expected, rel=1e-5)


def test_fused_gradients_equal_automatic_ones(model, example):
    weights = {name: tf.Variable(array) for name, array in model.arrays().items()}
    with tf.GradientTape() as tape:
        loss = 0.0
        for source, previous, target, start in sentences(example):
            tensors = {name: tf.identity(variable) for name, variable in weights.items()}
            logits = reference_logits(tensors, source, previous, start, 1, 2, tf.experimental.numpy)
            labels = 0.9 * tf.one_hot(target, VOCAB_SIZE) + 0.1 / VOCAB_SIZE
            loss += tf.reduce_sum(tf.nn.softmax_cross_entropy_with_logits(labels, logits))
    _, ours = loss_and_gradients(model, example)
    for name, expected in tape.gradient(loss, weights).items():
        np.testing.assert_allclose(
            ours[name], tf.convert_to_tensor(expected), atol=2e-4, err_msg=name
        )


@pytest.mark.parametrize("precision", ["bfloat16", "float16"])
def test_half_precision_gives_the_gradient_of_float32(model, example, precision):
    loss, exact = loss_and_gradients(model, example)
    rounded_loss, rounded = loss_and_gradients(model, example, precision=precision)
    assert rounded_loss == pytest.approx(loss, rel=0.01)
    exact, rounded = (np.concatenate([g.ravel() for g in x.values()]) for x in (exact, rounded))
    assert np.linalg.norm(exact - rounded) < 0.06 * np.linalg.norm(exact)


def test_padding_and_neighbours_change_nothing(model):
    def first_sentence(source, target):
        previous = shift_right(tf.constant(target))
        logits = model({"source": source, "previous": previous, "language": tf.constant(2)})
        return logits[0, : np.count_nonzero(target[0])]

    source, target = random_rows(6, 3, longest=20), random_rows(6, 4, longest=20)
    alone = first_sentence(source[:1, source[0] > 0], target[:1, target[0] > 0])
    padded = (np.pad(rows, [(0, 0), (0, 13)]) for rows in (source, target))
    np.testing.assert_allclose(first_sentence(*padded), alone, atol=1e-5)


def test_cached_steps_equal_the_full_forward_pass(model):
    forward = ForwardPass(model, LanguagePair(0, 1))
    source, previous = Rows.of(random_rows(4, 5)), Rows.of(shift_right(random_rows(4, 6)))
    full, packing = model.hidden_states(source, previous, None, forward)
    length, steps = previous.ids.shape[1], []
    memory, past = model.encode(source, forward), model.decoder.empty_past(4, length, forward)
    for position in range(length):
        ids = previous.ids[:, position : position + 1]
        is_visible = tf.tile(tf.range(length)[None, None] <= position, [4, 1, 1])
        hidden, past = model.step(ids, tf.constant(position), memory, past, is_visible, forward)
        steps.append(hidden)
    stepped = np.stack(steps, 1)[previous.ids.numpy() > 0]
    np.testing.assert_allclose(stepped, full[packing.is_real_token], atol=1e-5)


@pytest.mark.parametrize(("outputs", "own"), [("all", 4), ("cross", 2), ("none", 0)])
def test_a_language_gives_no_gradient_to_anothers_weights(example, outputs, own):
    model = make_model(language_outputs=outputs)
    _, gradients = loss_and_gradients(model, example, language=1)
    projections = [gradient for gradient in gradients.values() if gradient.ndim == 3]
    assert len(projections) == own
    for gradient in [*projections, gradients["embeddings/languages"]]:
        assert [bool(part.any()) for part in gradient] == [False, True, False]
    recipe = Recipe(data=DataConfig(vocab_size=VOCAB_SIZE), model=model.config)
    assert parameter_count(recipe, 3) == model.count_params()


def test_dropout_drops_its_share_and_follows_the_seed():
    def masks(seed):
        forward = ForwardPass(
            keras.layers.Identity(),
            LanguagePair(0, 0),
            "float32",
            0.25,
            tf.constant(seed, tf.int64),
        )
        return [forward.dropout(tf.ones([320, 64])).numpy() for _ in range(2)]

    first, second = masks(1)
    assert (first == 0).mean() == pytest.approx(0.25, abs=0.01)
    assert first.mean() == pytest.approx(1, abs=0.02)
    assert (first != second).any() and (first != masks(2)[0]).any()
    assert (first == masks(1)[0]).all()


def inputs_of(example):
    return {"source": example.source, "previous": example.previous, "language": tf.fill([5], 1)}


def test_padded_ids_give_the_logits_of_a_numpy_transformer(model, example):
    logits = model(inputs_of(example)).numpy()
    assert logits.shape == (*example.previous.shape, VOCAB_SIZE)
    for row, (source, previous, _, _) in zip(logits, sentences(example), strict=True):
        expected = reference_logits(model.arrays(), source, previous, 0, 1, 2)
        np.testing.assert_allclose(row[: len(previous)], expected, atol=1e-4)
    with pytest.raises(tf.errors.InvalidArgumentError, match="one language"):
        model(inputs_of(example) | {"language": tf.range(5) % 2})


def test_a_new_model_learns_by_keras_fit_with_a_layer_frozen(model, example):
    new = Transformer(model.config, VOCAB_SIZE, languages=3, dropout=0.1)
    new.decoder.blocks[0].trainable = False
    before = new.arrays()
    assert all(array.any() for array in before.values())
    loss = keras.losses.SparseCategoricalCrossentropy(from_logits=True, ignore_class=0)
    new.compile(keras.optimizers.Adam(0.02), loss, jit_compile=False)
    losses = new.fit(inputs_of(example), example.target, epochs=20, verbose=0).history["loss"]
    assert losses[-1] < losses[0] / 2
    still = {name for name, array in new.arrays().items() if (array == before[name]).all()}
    assert still == {name for name in before if name.startswith("decoder0/")}


@keras.saving.register_keras_serializable("tests")
class GatedEncoder(Encoder):
    """It has a weight of its own beside its layers, and one of them is Keras's."""

    def __init__(self, config):
        super().__init__(config)
        self.gate = self.add_weight((2, 2, config.width), "random_normal", name="gate")
        self.mix = keras.layers.Dense(config.width, name="mix")
        self.mix.build((None, config.width))

    def embed(self, source, embeddings, forward):
        x, packing = super().embed(source, embeddings, forward)
        return Tokens(self.mix(x) * self.gate[1, 0], packing)


@pytest.mark.parametrize("encoder", [Encoder, GatedEncoder])
def test_a_model_comes_back_from_a_keras_file(model, example, tmp_path, encoder):
    saved = Transformer(model.config, VOCAB_SIZE, 3, encoder(model.config))
    saved.save(tmp_path / "model.keras")
    loaded = keras.saving.load_model(tmp_path / "model.keras")
    assert type(loaded.encoder) is encoder
    np.testing.assert_array_equal(loaded(inputs_of(example)), saved(inputs_of(example)))


def test_every_weight_of_another_encoder_is_trained_and_stored(model, example):
    swapped = Transformer(model.config, VOCAB_SIZE, 3, GatedEncoder(model.config))
    assert swapped.arrays().keys() - model.arrays().keys() == {"gate", "mix/kernel", "mix/bias"}
    assert len(swapped.named_variables()) == len(swapped.weights)
    assert all(gradient.any() for gradient in loss_and_gradients(swapped, example)[1].values())
    with pytest.raises(UserError, match="do not fit the model's flags at gate"):
        model.assign(swapped.arrays())
