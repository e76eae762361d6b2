import functools
import sys

import keras
import numpy as np
import one_update
import pytest
import tensorflow as tf
from hosts import run_two_workers
from one_update import CONFIG, all_updates, batches, make_batch, make_learner, update_of
from tiny import assert_same_arrays, random_rows

from umt_tf.batches.dataset import NO_LANGUAGE
from umt_tf.batches.examples import translation_example
from umt_tf.config.machine import MachineConfig
from umt_tf.errors import UserError
from umt_tf.model.forward import LanguagePair
from umt_tf.model.packing import Rows
from umt_tf.run.checkpoints import TrainingState
from umt_tf.search.searcher import Searcher
from umt_tf.system import runtime
from umt_tf.training import loss_scale
from umt_tf.training.distribution import Cluster
from umt_tf.training.optimizers import EPSILON, Adam, Muon, StepScalars, choose_rule


@pytest.fixture(scope="module")
def learner():
    return make_learner(Cluster(MachineConfig()))


@pytest.fixture(scope="module")
def large_batch(learner):
    return all_updates(learner)


def test_all_objectives_lengths_and_languages_share_one_trace(learner, large_batch):
    assert all(np.abs(update[1:]).max() > 1e-3 for update in large_batch.values())
    assert learner.graph.experimental_get_tracing_count() == 1


def test_accumulation_gives_the_update_of_one_large_batch(large_batch):
    learner = make_learner(Cluster(MachineConfig()), tokens=20, lanes=2)
    assert_same_arrays(all_updates(learner), large_batch, 1e-5)


def test_two_devices_give_the_update_of_one_large_batch(large_batch):
    cluster = Cluster(MachineConfig(cpu_devices=2))
    assert cluster.strategy.num_replicas_in_sync == 2
    assert_same_arrays(all_updates(make_learner(cluster)), large_batch, 1e-5)


def test_one_process_trains_models_of_two_sizes_on_two_devices():
    for frozen in [(), ("encoder*",)]:
        learner = make_learner(Cluster(MachineConfig(cpu_devices=2)), frozen=frozen)
        assert learner.step(next(batches())[1], 1.0).was_applied


def test_two_worker_processes_give_the_update_of_one_large_batch(large_batch, tmp_path):
    run_two_workers(lambda index: [sys.executable, one_update.__file__, tmp_path / f"{index}.npz"])
    for index in range(2):
        assert_same_arrays(dict(np.load(tmp_path / f"{index}.npz")), large_batch, 1e-5)


def test_float16_matches_float32_and_an_overflow_changes_nothing(large_batch):
    learner = make_learner(Cluster(MachineConfig(cpu_devices=2)), "float16")
    for name, update in all_updates(learner, loss_scale=1024.0).items():
        exact = large_batch[name]  # one ReLU that rounds to the other side makes 3%
        assert np.linalg.norm(update[1:] - exact[1:]) < 0.05 * np.linalg.norm(exact[1:]), name
    before = learner.model.arrays()
    assert not learner.step(next(batches())[1], 1.0, loss_scale=2.0**30).was_applied
    assert_same_arrays(learner.model.arrays(), before)


@pytest.mark.parametrize("name", ["back_translation7", "cross_translation7"])
def test_generated_text_is_a_constant_source(learner, large_batch, name):
    """The update is that of cross-entropy on the greedy translation: none flows through it."""
    batch = dict(batches())[name]
    searcher = Searcher(learner.model, LanguagePair(0, batch.via), "float32")
    generated = searcher.greedy(Rows.of(batch.examples.source[0]), CONFIG.generation_limit)
    generated = tf.cast(generated, tf.int32)
    fixed = batch._replace(examples=batch.examples._replace(source=generated[None]))
    update = update_of(learner, fixed._replace(via=tf.constant(NO_LANGUAGE)))
    np.testing.assert_allclose(update, large_batch[name], atol=1e-6)


def test_a_parallel_update_is_the_sum_of_both_directions(learner, large_batch):
    batch = dict(batches())["cross_entropy7"]
    terms = (tf.nest.map_structure(lambda x, t=term: x[t], batch.examples) for term in range(2))
    updates = [update_of(learner, make_batch([t], [k])) for t, k in zip(terms, [1, 0], strict=True)]
    np.testing.assert_allclose(sum(updates), large_batch["cross_entropy7"], atol=1e-5)


RULES = {
    "adam": (Adam(0.9, 0.999), keras.optimizers.Adam),
    "adamax": (Adam(0.9, 0.999, adamax=True), keras.optimizers.Adamax),
    "muon": (Muon("float32"), keras.optimizers.Muon),
}


def apply_rule(rule, start, gradients):
    weight = tf.Variable(start)
    moments = [tf.Variable(tf.zeros_like(start)) for _ in rule.moment_powers]
    for number, gradient in enumerate(gradients, 1):
        rule.apply(
            weight,
            tf.constant(gradient),
            moments,
            StepScalars(0.01, 0.9**number, 0.999**number, 1.0),
        )
    return weight.numpy()


@pytest.mark.parametrize("shape", [(8, 20), (20, 8)])
@pytest.mark.parametrize("name", RULES)
def test_every_element_moves_as_under_the_keras_optimizer(name, shape):
    start, *gradients = np.random.default_rng(0).normal(size=(5, *shape)).astype("float32")
    rule, kind = RULES[name]
    reference, weight = kind(0.01, epsilon=EPSILON, weight_decay=None), keras.Variable(start)
    for gradient in gradients:
        reference.apply([tf.constant(gradient)], [weight])
    np.testing.assert_allclose(apply_rule(rule, start, gradients), weight.numpy(), atol=2e-6)


def test_muon_moves_the_projections_of_the_batchs_languages_and_no_others():
    start, *gradients = np.random.default_rng(0).normal(size=(4, 3, 8, 8)).astype("float32")
    gradients = np.array(gradients) * np.float32([[1, 1, 0], [1, 0, 0], [0, 1, 0]])[..., None, None]
    together = apply_rule(Muon("float32"), start, gradients)
    for language in range(3):
        own = [gradient for gradient in gradients[:, language] if gradient.any()]
        alone = apply_rule(Muon("float32"), start[language], own)
        np.testing.assert_allclose(together[language], alone, atol=2e-6)


@pytest.mark.parametrize("optimizer", RULES)
def test_two_devices_apply_each_weights_rule_after_decoupled_decay(learner, large_batch, optimizer):
    rule_for = functools.partial(choose_rule, optimizer, CONFIG, "float32")
    cluster = Cluster(MachineConfig(cpu_devices=2))
    ours = make_learner(cluster, rule_for=rule_for, decay=0.2, dropout=0.0)
    before, batch = ours.model.arrays(), dict(batches())["cross_entropy7"]
    cuts = np.cumsum([array.size for array in before.values()])[:-1]
    gradients = np.split(-large_batch["cross_entropy7"][1:].astype("float32"), cuts)
    ours.step(batch, 0.01)
    for (name, after), gradient in zip(ours.model.arrays().items(), gradients, strict=True):
        gradient = gradient.reshape(after.shape)
        decayed = before[name] * np.float32(1 if name.endswith("gain") else 1 - 0.01 * 0.2)
        expected = apply_rule(rule_for(name), decayed, [gradient])
        # Adam's first step is the gradient's sign, which rounding decides near zero.
        is_clear = np.abs(gradient) > 1e-5
        np.testing.assert_allclose(after[is_clear], expected[is_clear], atol=5e-5, err_msg=name)
    kinds = {type(rule_for(name)) for name in before if name.endswith("/kernel")}
    assert kinds == {Muon if optimizer == "muon" else Adam}


def test_clipping_shortens_a_long_gradient_and_leaves_a_short_one(large_batch):
    lengths = {name: np.linalg.norm(large_batch[name][1:]) for name in ("mass1", "mass7")}
    limit = float(np.mean(list(lengths.values())))
    learner = make_learner(Cluster(MachineConfig()), clip_norm=limit)
    for name, length in lengths.items():
        expected = large_batch[name][1:] * min(1, limit / length)
        np.testing.assert_allclose(
            update_of(learner, dict(batches())[name])[1:], expected, atol=1e-5
        )


def test_frozen_layers_neither_learn_nor_decay():
    learner = make_learner(
        Cluster(MachineConfig()), decay=0.2, frozen=("encoder*", "embeddings/pieces")
    )
    before = learner.model.arrays()
    learner.step(dict(batches())["cross_entropy7"], 0.1)
    still = {
        name for name, after in learner.model.arrays().items() if (after == before[name]).all()
    }
    assert still == {name for name in before if name.startswith(("encoder", "embeddings/pieces"))}
    with pytest.raises(UserError, match="--frozen=encoder7 names no weight.*decoder0"):
        learner.model.freeze(["encoder7"])


def test_with_dropout_replicas_draw_their_own_masks_and_keep_equal_weights():
    row = tf.constant(random_rows(1, 3))
    once, twice = (
        make_batch([translation_example(x, x)], [1]) for x in (row, tf.tile(row, [2, 1]))
    )
    learner = make_learner(Cluster(MachineConfig(cpu_devices=2)), dropout=0.3)
    np.testing.assert_array_equal(update_of(learner, twice), update_of(learner, twice))
    assert np.abs(update_of(learner, twice) - update_of(learner, once)).max() > 1e-2
    learner.step(twice, 1.0)
    for variable in learner.model.weights:
        np.testing.assert_array_equal(*(copy.numpy() for copy in variable.value.values))


@pytest.mark.parametrize("optimizer", RULES)
def test_a_changing_loss_scale_changes_neither_the_updates_nor_the_stored_moments(optimizer):
    rule_for = functools.partial(choose_rule, optimizer, CONFIG, "float32")
    learner = make_learner(Cluster(MachineConfig()), rule_for=rule_for, dropout=0.0)
    start, results = (learner.model.arrays(), learner.updater.arrays()), []
    for scales in [(1.0, 1.0, 1.0), (1024.0, 512.0, 4096.0)]:
        learner.model.assign(start[0])
        learner.updater.assign(start[1])
        for scale in scales:
            learner.step(dict(batches())["cross_entropy7"], 0.01, scale)
        results.append(learner.model.arrays() | learner.updater.arrays())
    assert "decoder0/self_attention/key/kernel/moment1" in results[0]
    assert_same_arrays(*results, 1e-4)


def test_the_loss_scale_halves_doubles_and_gives_up():
    state = TrainingState()
    loss_scale.use_precision(state, "float16")
    loss_scale.record_step(state, False, "float16")
    assert (state.loss_scale, state.skipped) == (2**14, 1)
    for _ in range(loss_scale.STEPS_BEFORE_DOUBLING):
        loss_scale.record_step(state, True, "float16")
    assert state.loss_scale == 2**15
    with pytest.raises(UserError, match="no finite gradient"):
        for _ in range(loss_scale.MOST_SKIPS_IN_A_ROW):
            loss_scale.record_step(state, False, "float16")


def test_running_out_of_memory_names_the_flag(learner, monkeypatch):
    def exhaust(*_):
        raise tf.errors.ResourceExhaustedError(None, None, "OOM")

    monkeypatch.setattr(learner, "graph", exhaust)
    with pytest.raises(UserError, match="--micro_batch_tokens"):
        learner.step(next(batches())[1], 1.0)


def test_each_gpu_gets_its_fastest_safe_precision():
    chosen = [runtime.gpu_precision(capability) for capability in [(6, 1), (7, 0), (9, 0)]]
    assert chosen == ["float32", "float16", "bfloat16"]
