import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given
from hypothesis import strategies as st
from tiny import VOCAB_SIZE, random_rows

from umt_tf.batches.batching import BucketBatches, ExampleBatches, TokenBatches
from umt_tf.batches.dataset import NO_LANGUAGE, Batches
from umt_tf.batches.objectives import Sentences, mass_example
from umt_tf.batches.schedule import Schedule
from umt_tf.batches.updates import Corpus, Kind
from umt_tf.config.languages import Languages
from umt_tf.config.training import TrainingConfig
from umt_tf.corpus.shuffling import shuffled_rows
from umt_tf.corpus.store import EncodedText, Store, write_store
from umt_tf.method.algorithms import algorithm1
from umt_tf.text.special import BOS, EOS, FIRST_LEARNED, MASK

SEED = tf.constant([3, 4], tf.int64)


def mass(rows, config, seed):
    rows = tf.constant(rows)
    return mass_example(Sentences(rows, rows, seed, config, VOCAB_SIZE))


def make_store(folder, languages, size):
    sides = [random_rows(size, seed, longest=30) for seed in range(len(languages))]
    examples = [[row[row > EOS] for row in rows] for rows in zip(*sides, strict=True)]
    write_store(folder, languages, VOCAB_SIZE, [EncodedText.of(examples, len(languages))])
    return Store(folder)


def test_token_batches_have_that_many_tokens_and_repeat_nothing_within_a_pass(tmp_path):
    store = make_store(tmp_path / "store", ("en", "es"), 2000)
    batches = [TokenBatches(400).rows(store, number, [1]) for number in range(50)]
    rows = np.concatenate(batches)
    assert len(set(rows)) == len(rows)
    assert (store.lengths(rows, 0) + 1).sum() / 50 == pytest.approx(400, rel=0.05)
    assert len(TokenBatches(1).rows(store, 0, [1])) == 1


def test_spans_have_their_stated_distribution():
    sentence = [*range(1, 20), EOS] + np.array([10_000] * 19 + [0])  # no random piece is like these
    rows = tf.constant(np.tile(sentence, (20_000, 1)), tf.int32)
    example = mass(rows, TrainingConfig(), SEED)
    start = example.start.numpy()
    expected = np.full(11, 0.6 / 11) + np.array([0.2] + [0] * 9 + [0.2])
    np.testing.assert_allclose(np.bincount(start) / len(start), expected, atol=0.01)

    in_span = (np.arange(20) >= start[:, None]) & (np.arange(20) < start[:, None] + 10)
    source, original = example.source.numpy(), rows.numpy()
    assert (source == original)[~in_span].all()
    assert (source == MASK)[in_span].mean() == pytest.approx(0.8, abs=0.01)
    assert (source == original)[in_span].mean() == pytest.approx(0.1, abs=0.01)
    random = (source >= FIRST_LEARNED) & (source < VOCAB_SIZE)
    assert random[in_span].mean() == pytest.approx(0.1, abs=0.01)


@given(st.integers(0, 1000))
def test_the_target_is_the_span_at_its_own_positions(seed):
    rows = random_rows(6, seed)
    example = mass(rows, TrainingConfig(), SEED + seed)
    for row, source, previous, target, start in zip(
        rows, *(x.numpy() for x in example), strict=True
    ):
        sentence = row[row > 0].tolist()
        span = slice(start, start + (len(sentence) + 1) // 2)
        assert target[target > 0].tolist() == sentence[span]
        assert previous[previous > 0].tolist() == [BOS, *sentence][span]
        assert ((source > 0) == (row > 0)).all()


def test_mass_can_reconstruct_the_whole_sentence():
    rows = random_rows(8, 0)
    config = TrainingConfig(mass_target="sentence")
    example = mass(rows, config, SEED)
    assert (example.target.numpy() == rows).all() and (example.source.numpy() == MASK).any()


@given(st.integers(1, 400), st.integers(0, 99))
def test_every_epoch_is_a_permutation_however_it_is_cut(size, seed):
    rows = shuffled_rows(0, 2 * size, size, [seed])
    assert sorted(rows[:size]) == sorted(rows[size:]) == list(range(size))
    assert size < 10 or (rows[:size] != rows[size:]).any()
    assert (shuffled_rows(size // 2, size, size, [seed]) == rows[size // 2 :][:size]).all()


def test_a_batch_spreads_over_a_huge_corpus():
    counts = np.bincount(shuffled_rows(10**9, 20_000, 233_000_000, [1]) // 23_300_000)
    np.testing.assert_allclose(counts / 20_000, [0.1] * 10, atol=0.01)


def test_buckets_are_full_but_never_over_their_tokens(tmp_path):
    store = make_store(tmp_path / "store", ("en", "es"), 3000)
    buckets = BucketBatches(tokens=200, buckets=8).cut(store, 3, [1])
    lengths = [np.maximum(store.lengths(rows, 0), store.lengths(rows, 1)) + 1 for rows in buckets]
    assert all(len(bucket) * bucket.max() <= 200 for bucket in lengths)
    assert np.mean([bucket.sum() for bucket in lengths]) > 170


def test_a_batch_depends_only_on_the_seed_and_the_step(tmp_path):
    mono, pairs = (
        make_store(tmp_path / "a", ("pt",), 50),
        make_store(tmp_path / "b", ("en", "es"), 50),
    )
    corpora = [Corpus.of(Kind.MONOLINGUAL, mono), Corpus.of(Kind.PARALLEL, pairs)]
    languages, config = Languages(("en", "es", "pt"), ("pt",), {}), TrainingConfig()
    schedule = Schedule.of(algorithm1(corpora, config, 0), 12)
    pipeline = Batches(schedule, ExampleBatches(8), languages, config, VOCAB_SIZE, 0)
    batches = list(pipeline.dataset().as_numpy_iterator())
    resumed = list(pipeline.dataset(7).as_numpy_iterator())
    tf.nest.map_structure(np.testing.assert_array_equal, batches[7:], resumed)
    assert len({tuple(batch.seed) for batch in batches}) == 12
    assert {tuple(batch.languages[:, 1]) for batch in batches} == {(2,), (1, 0)}

    batch = next(batch for batch in batches if len(batch.languages) == 2)
    assert batch.via == NO_LANGUAGE
    np.testing.assert_array_equal(batch.examples.source[::-1], batch.examples.target)
    real = list(zip(store_rows(pairs, 0), store_rows(pairs, 1), strict=True))
    for source, target in zip(batch.examples.source[0], batch.examples.target[0], strict=True):
        assert (source[source > EOS].tolist(), target[target > EOS].tolist()) in real


def store_rows(store, side):
    return store.sentences(range(len(store)), side)


@given(
    st.lists(st.lists(st.lists(st.integers(5, 99_999), max_size=5), min_size=2, max_size=2)),
    st.integers(0, 20),
    st.sampled_from([2**16, 100_000]),
)
def test_a_store_returns_what_was_written(tmp_path_factory, examples, cut, vocab_size):
    examples = [[[max(id % vocab_size, 5) for id in side] for side in pair] for pair in examples]
    folder = tmp_path_factory.mktemp("store") / "store"
    chunks = [EncodedText.of(examples[:cut], 2), EncodedText.of(examples[cut:], 2)]
    write_store(folder, ("en", "es"), vocab_size, chunks)
    store = Store(folder)
    for side in (0, 1):
        assert store_rows(store, side) == [pair[side] for pair in examples]
        padded = store.padded(np.arange(len(store)), side)
        assert [row[row > 0].tolist() for row in padded] == [[*x[side], EOS] for x in examples]
