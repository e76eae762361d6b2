"""Algorithms 1 and 2 against the paper's lines, without a model."""

import collections
import itertools

import pytest
from hypothesis import given
from hypothesis import strategies as st

from umt_tf.batches.mixture import shares
from umt_tf.batches.updates import Corpus, Kind, Objective
from umt_tf.config.languages import Languages
from umt_tf.config.training import TrainingConfig
from umt_tf.errors import UserError
from umt_tf.method.algorithms import algorithm1
from umt_tf.method.stage import Material
from umt_tf.method.stages import Stage1, Stage2, Stage3
from umt_tf.training.optimizers import learning_rate

LANGUAGES = Languages(("en", "gu", "hi", "kk", "ru"), ("gu", "kk"), {"gu": ("hi",), "kk": ("ru",)})
CORPORA = [
    Corpus(Kind.MONOLINGUAL, ("en",), 10**8),
    Corpus(Kind.MONOLINGUAL, ("gu",), 10),
    Corpus(Kind.MONOLINGUAL, ("hi",), 1000),
    Corpus(Kind.PARALLEL, ("en", "hi"), 2**5),
    Corpus(Kind.PARALLEL, ("en", "ru"), 5**5),
    Corpus(Kind.SYNTHETIC, ("en", "gu"), 3**5),
]


def describe(update):
    """Such as `hi>kk>en`: the text read, the language that it goes through, the text learnt."""
    languages = update.corpus.languages
    route = [languages[update.source], update.via, languages[update.target]]
    return f"{update.objective} " + ("<>" if update.both_directions else ">").join(
        filter(None, route)
    )


def sweep(**settings):
    updates = Stage3(**settings).algorithm(
        Material(CORPORA[:-1], CORPORA[-1:], LANGUAGES, TrainingConfig(), 3)
    )
    return [describe(update) for update, _ in itertools.takewhile(lambda u: u[1] == 0, updates)]


@pytest.mark.parametrize("code", ["ru", "RU", "rus", "ru-RU"])
def test_only_into_pivot_takes_any_spelling_of_a_code(code):
    material = Material(CORPORA[3:5], [], LANGUAGES, TrainingConfig(only_into_pivot=(code,)), 0)
    updates = itertools.islice(Stage1().algorithm(material), 50)
    assert {describe(u) for u, _ in updates} == {"cross_entropy en<>hi", "cross_entropy ru>en"}


def test_synthetic_weight_moves_steps_from_real_pairs_to_synthetic_ones():
    chances = shares(CORPORA[3:], TrainingConfig(synthetic_weight=3))
    assert [*chances.values()] == pytest.approx([2 / 16, 5 / 16, 9 / 16])


def test_algorithm1_draws_by_coin_then_uniformly_or_by_temperature():
    updates = list(itertools.islice(algorithm1(CORPORA, TrainingConfig(), 0), 40_000))
    counts = collections.Counter(describe(update) for update, _ in updates)
    assert {name: count / 40_000 for name, count in counts.items()} == pytest.approx(
        {
            "mass en>en": 1 / 6,
            "mass gu>gu": 1 / 6,
            "mass hi>hi": 1 / 6,
            "cross_entropy en<>hi": 0.1,
            "cross_entropy en<>ru": 0.25,
            "cross_entropy en>gu": 0.15,
        },
        abs=0.007,
    )
    batches = [batch for update, batch in updates if update.corpus is CORPORA[1]]
    assert batches == list(range(len(batches)))


def test_algorithm1_read_literally_trains_synthetic_pairs_both_ways():
    update, _ = next(algorithm1(CORPORA[-1:], TrainingConfig(synthetic_directions="both"), 1))
    assert describe(update) == "cross_entropy en<>gu"


def test_a_language_that_is_only_read_trains_into_the_pivot_alone():
    updates = itertools.islice(
        algorithm1(CORPORA[3:5], TrainingConfig(only_into_pivot=("ru",)), 0), 50
    )
    assert {describe(u) for u, _ in updates} == {"cross_entropy en<>hi", "cross_entropy ru>en"}


def test_algorithm2_makes_the_papers_updates_in_its_order():
    assert sweep() == [
        "back_translation en>gu>en",
        "back_translation en>kk>en",
        "back_translation gu>hi>gu",
        "back_translation gu>en>gu",
        "back_translation hi>en>hi",
        "cross_translation hi>gu>en",
        "cross_translation hi>kk>en",
        "cross_translation hi>ru>en",
        "cross_translation ru>gu>en",
        "cross_translation ru>hi>en",
        "cross_translation ru>kk>en",
        "cross_entropy en>gu",
    ]


def test_routes_limit_cross_translation_and_nothing_else():
    others = [update for update in sweep() if Objective.CROSS_TRANSLATION not in update]
    assert sweep(cross_translation=("none",)) == others
    routed = sweep(cross_translation=("hi:gu",), cross_translation_from="pivot")
    assert [update for update in routed if update not in others] == ["cross_translation en>gu>hi"]
    with pytest.raises(UserError, match="hi:xx"):
        sweep(cross_translation=("hi:xx",))


def test_real_pairs_can_keep_their_cross_entropy():
    added = set(sweep(real_cross_entropy=True)) - set(sweep())
    assert added == {"cross_entropy en<>hi", "cross_entropy en<>ru"}


def rounds_of(stage, sizes):
    return [stage.preparation(phase, LANGUAGES, sizes).subsets for phase in stage.phases()]


def test_the_papers_synthetic_subsets():
    rounds = rounds_of(Stage2(), {"en": 233_000_000, "gu": 1000, "kk": 50})
    assert [[(s.real, s.into, s.size) for s in subsets] for subsets in rounds] == [
        [("gu", "en", 100), ("kk", "en", 5)],
        [("gu", "en", 200), ("en", "gu", 10**6), ("kk", "en", 10), ("en", "kk", 10**6)],
    ]


@given(st.integers(0, 300), st.integers(1, 300), st.floats(0, 0.5), st.integers(0, 400))
def test_synthetic_subsets_never_share_a_line(english, target, share, lines):
    stage = Stage2(target_share=(share, 0.5), pivot_lines=(lines, lines))
    sizes = {"en": english, "gu": target, "kk": target}
    subsets = itertools.chain(*rounds_of(stage, sizes))
    taken = [(s.real, place) for s in subsets for place in range(s.start, s.start + s.size)]
    assert len(taken) == len(set(taken))
    assert all(place < sizes[language] for language, place in taken)


def test_the_rate_warms_up_then_falls_to_zero_or_stays():
    rates = [learning_rate(Stage1(), s, 1_200_000) for s in (1999, 3999, 602_000, 1_200_000)]
    assert rates == pytest.approx([1e-4, 2e-4, 1e-4, 0])
    assert learning_rate(Stage3(), 400_000, 500_000) == 1.25e-5
