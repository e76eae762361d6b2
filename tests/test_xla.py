import functools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from one_update import CONFIG, batches, make_learner, update_of
from tiny import make_model, random_rows

from umt_tf.config.machine import MachineConfig
from umt_tf.config.search import SearchConfig
from umt_tf.inference.engine import Direction
from umt_tf.inference.tensorflow_engine import TensorFlowEngine, padded
from umt_tf.text.special import EOS
from umt_tf.training.distribution import Cluster
from umt_tf.training.micro_batches import Cutter, MicroBatch
from umt_tf.training.optimizers import choose_rule


def test_compiled_gradients_on_two_devices_are_the_plain_ones():
    plain = make_learner(Cluster(MachineConfig()))
    compiled = make_learner(Cluster(MachineConfig(cpu_devices=2)), xla=True)
    for name, batch in batches():
        expected = update_of(plain, batch)
        np.testing.assert_allclose(update_of(compiled, batch), expected, atol=2e-5, err_msg=name)


def test_compiled_dropout_and_update_rules_are_the_plain_ones():
    rule_for = functools.partial(choose_rule, "muon", CONFIG, "float32")
    batch = dict(batches())["cross_entropy7"]
    plain, compiled = (
        update_of(
            make_learner(
                Cluster(MachineConfig()), rule_for=rule_for, decay=0.2, xla=xla, dropout=0.2
            ),
            batch,
        )
        for xla in (False, True)
    )
    assert compiled[0] == pytest.approx(plain[0], rel=1e-5)
    assert np.linalg.norm(compiled - plain) < 1e-3 * np.linalg.norm(plain)


@pytest.mark.parametrize(
    "config", [SearchConfig(1), SearchConfig(3), SearchConfig(sampling_temperature=1.0)]
)
def test_a_compiled_search_finds_what_the_plain_one_does(config):
    model, sources = make_model(), [row[row > EOS].tolist() for row in random_rows(13, 1)]
    plain, compiled = (
        [
            h
            for beam in TensorFlowEngine(model, "float32", xla=xla).search(
                sources, Direction(0, 1), config
            )
            for h in beam
        ]
        for xla in (False, True)
    )
    assert [h.ids for h in compiled] == [h.ids for h in plain]
    assert [h.log_probability for h in compiled] == pytest.approx(
        [h.log_probability for h in plain], abs=1e-3
    )


def test_any_text_needs_few_compiled_searches():
    engine, shapes = TensorFlowEngine(make_model(), "float32", xla=True), set()

    def note_shape(sentences, _):
        rows = padded(sentences, xla=True)
        shapes.add((*rows.ids.shape, int(rows.tokens)))
        return sentences

    random = np.random.default_rng(0)
    for count in random.integers(1, 3000, 40):
        sentences = [[9] * length for length in random.integers(1, 100, count)]
        engine._in_batches(note_shape, sentences, list(map(len, sentences)), 4)
    assert len(shapes) <= 16  # four lengths, and four numbers of rows


def ids_of(lengths):
    return (np.arange(lengths.max()) < lengths[..., None]).astype(np.int32)


def test_the_papers_batches_need_few_compiled_steps():
    random, cutter, shapes = np.random.default_rng(0), Cutter(4096, 1, xla=True), set()
    for step in range(200):
        source = np.sort(random.lognormal(2.5 + step % 5 / 5, 0.5, 2048).astype(int).clip(1, 100))
        target = source * (0.5 if step % 2 else random.uniform(0.7, 1.0, 2048))  # MASS, or pairs
        plan = cutter.plan(ids_of(source[None]), ids_of(target[None].astype(int) + 1), 8)
        shapes |= {tuple(sizes[3:]) for sizes in plan.micro_batches.tolist()}
    assert len(shapes) <= 32


@given(
    st.integers(1, 90), st.integers(1, 3000), st.integers(1, 4), st.integers(1, 3), st.booleans()
)
def test_micro_batches_hold_every_row_once_within_their_sizes(rows, most, lanes, replicas, xla):
    lengths = np.random.default_rng(rows).integers(1, 70, (2, 2, rows))
    plan = Cutter(most, lanes, xla).plan(*ids_of(lengths), replicas)
    times = np.zeros((2, rows), int)
    for replica, share in enumerate(np.split(plan.micro_batches, plan.firsts[1:-1])):
        for part in map(MicroBatch._make, share):
            own = np.arange(replica, rows, replicas)[part.first : part.stop]
            times[part.term, own] += 1
            source, target = lengths[:, part.term, own]
            assert 0 < len(own) <= part.rows
            assert source.max() < part.source_length and source.sum() < part.source_tokens
            assert target.max() < part.target_length and target.sum() < part.target_tokens
            assert source.sum() + target.sum() <= 2 * most + 512
    assert (times == 1).all()
