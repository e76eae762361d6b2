import itertools

import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given
from hypothesis import strategies as st
from tiny import make_model, random_rows

from umt_tf.config.search import LengthLimit
from umt_tf.model.forward import LanguagePair
from umt_tf.model.packing import Rows
from umt_tf.search.beam import beam_search
from umt_tf.search.greedy import greedy_search
from umt_tf.search.loop import Limits, Model
from umt_tf.search.penalty import length_penalty
from umt_tf.search.searcher import Searcher
from umt_tf.search.top_k import BLOCK, top_k
from umt_tf.text.special import BOS, EOS, NEVER_GENERATED

A, B = 10, 11
# A looks best at first, but B ends well.
CHAIN = {
    BOS: {A: 0.55, B: 0.4, EOS: 0.05},
    A: {A: 0.36, B: 0.34, EOS: 0.3},
    B: {A: 0.04, B: 0.06, EOS: 0.9},
}


def chain_step(ids, position, memory, past, is_visible):
    table = np.full((BLOCK, BLOCK), -1e4, "float32")
    for last, chances in CHAIN.items():
        table[last, list(chances)] = np.log(list(chances.values()))
    return tf.gather(table, tf.reshape(ids, [-1])), past


CHAIN_MODEL = Model((), lambda cells: (), chain_step)
LIMIT = LengthLimit(1.5, 3)


def limits_of(*each):
    return Limits(tf.constant(each, tf.int64), tf.constant(max(each)))


def strip(ids):
    return [int(id) for id in ids if id]


@pytest.fixture(scope="module")
def decoder():
    model = make_model()
    # Sentences must end at many different steps, for finished ones to be dropped.
    table = model.embeddings.pieces
    table.assign(table.numpy() * np.where(np.arange(table.shape[0]) == EOS, 2.5, 1)[:, None])
    return Searcher(model, LanguagePair(0, 1), "float32")


def test_greedy_follows_the_best_piece_and_ends_at_each_sentences_limit():
    output = greedy_search(CHAIN_MODEL, limits_of(1, 4, 2))
    assert [strip(row) for row in output] == [[EOS], [A, A, A, EOS], [A, EOS]]


@pytest.mark.parametrize("alpha", [0.0, 0.6, 4.0])
def test_a_wide_beam_ranks_as_exhaustive_search_does(alpha):
    def log_probability(ids):
        return sum(np.log(CHAIN[a][b]) for a, b in itertools.pairwise([BOS, *ids]))

    everything = [[*ids, EOS] for n in range(4) for ids in itertools.product([A, B], repeat=n)]
    everything.sort(key=lambda ids: -log_probability(ids) / length_penalty(len(ids), alpha))
    beam = beam_search(CHAIN_MODEL, limits_of(4), len(everything), alpha)
    assert [strip(ids) for ids in beam.ids[0, :5]] == everything[:5]
    expected = [log_probability(ids) for ids in everything]
    np.testing.assert_allclose(beam.log_probabilities[0], expected, atol=1e-5)


def test_sampling_draws_from_the_distribution():
    draws = tf.constant(np.random.default_rng(0).random((600, 2)), tf.float32)
    first = greedy_search(CHAIN_MODEL, limits_of(*[2] * 600), 1.0, draws)[:, 0].numpy()
    assert {id: (first == id).mean() for id in CHAIN[BOS]} == pytest.approx(CHAIN[BOS], abs=0.05)


def test_beam_of_one_is_greedy(decoder):
    source = Rows.of(random_rows(40, 1))
    greedy = decoder.greedy(source, LIMIT).numpy()
    assert len(set(np.count_nonzero(greedy, axis=1))) > 3
    assert not np.isin(greedy[greedy > 0], NEVER_GENERATED).any()
    np.testing.assert_array_equal(decoder.beam(source, LIMIT, 1, 0.6).ids[:, 0], greedy)


def test_the_scorer_agrees_with_the_beam_and_neighbours_change_nothing(decoder):
    source = random_rows(24, 2)
    beam = decoder.beam(Rows.of(source), LIMIT, 3, 0.6)
    for rank in range(3):
        scores = decoder.score(Rows.of(source), Rows.of(beam.ids[:, rank]))
        np.testing.assert_allclose(scores, beam.log_probabilities[:, rank], atol=1e-3)
    for row in (0, 11, 23):
        alone = decoder.beam(Rows.of([strip(source[row])]), LIMIT, 3, 0.6)
        assert list(map(strip, alone.ids[0])) == list(map(strip, beam.ids[row]))


@given(st.integers(1, 6), st.integers(1, 9), st.integers(0, 99))
def test_top_k_by_blocks_is_top_k(blocks, k, seed):
    scores = np.random.default_rng(seed).normal(size=(3, blocks * BLOCK)).astype("float32")
    values, indices = top_k(tf.constant(scores), k)
    np.testing.assert_array_equal(indices, np.argsort(-scores)[:, :k])
    np.testing.assert_array_equal(values, -np.sort(-scores)[:, :k])
