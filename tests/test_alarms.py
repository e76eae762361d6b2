import itertools
import random
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from umt_tf.batches.updates import Corpus, Kind, Objective, Update
from umt_tf.corpus.held_out import HeldOutSet
from umt_tf.demo.grammar import sentences
from umt_tf.evaluation import diagnostics
from umt_tf.evaluation.validation import Validator
from umt_tf.training.alarms import Alarms

MEANINGS = list(itertools.islice(sentences(3), 120))
PORTUGUESE, ENGLISH = ([meaning[code] for meaning in MEANINGS] for code in ("pt", "en"))
INVENTED = random.Random(0).sample(ENGLISH, len(ENGLISH))


def raised(outputs, references=ENGLISH):
    return set(diagnostics.alarms(diagnostics.rates(outputs, PORTUGUESE, references, None)))


def test_right_and_half_right_translations_raise_nothing():
    assert raised(ENGLISH) == raised(ENGLISH[:60] + INVENTED[60:]) == set()


@pytest.mark.parametrize("outputs", [INVENTED, ENGLISH[:1] * 120], ids=["fluent", "constant"])
def test_invented_text_is_noticed_even_without_references(outputs):
    assert raised(outputs) == {"source_dependence", "match_rate"}
    assert raised(outputs, references=None) == {"source_dependence"}


def test_a_consistent_but_wrong_output_has_learnt_nothing():
    assert raised([line[::-1] for line in ENGLISH]) == {"match_rate"}


@pytest.mark.parametrize("loop", [" and the boat", "我的船"])
def test_repetition_counts_unless_the_source_has_it_too(loop):
    looping = [line + loop * 12 for line in ENGLISH]
    assert "repetition_rate" in raised(looping, references=None)
    refrains = [line + " e o barco" * 20 for line in PORTUGUESE]
    assert diagnostics.rates(looping, refrains, None, None)["repetition_rate"] == 0


@given(st.lists(st.tuples(st.text(max_size=30), st.text(max_size=30)), min_size=1, max_size=4))
def test_any_text_gives_figures_in_range(pairs):
    outputs, sources = zip(*(pairs * 100)[:100], strict=True)
    found = diagnostics.rates(outputs, sources, sources, None)
    assert -1 <= found["source_dependence"] <= 1
    assert all(0 <= found[name] <= 1 for name in ("match_rate", "repetition_rate"))


class Model:
    """Invents in both directions until it is `mended`."""

    def __init__(self):
        self.mended, self.asked = False, []

    def translate(self, lines, source, target, **_):
        self.asked.append(f"{source}-{target}")
        known = {meaning[source]: meaning[target] for meaning in MEANINGS}
        return [known[line] for line in lines] if self.mended else INVENTED[: len(lines)]

    def encode(self, lines, _):
        return lines


def watch(model, sets, steps, eval_every, mended_at=None):
    """A stage 1, in which Portuguese is never the output of a translation."""
    identifier = SimpleNamespace(rivals=lambda lines, _: [None] * len(lines))
    dev, round_trips = [s for s in sets if s.references], [s for s in sets if not s.references]
    validator = Validator(model, identifier, dev, round_trips, ["pt"])
    updates = [
        Update(Objective.MASS, Corpus(Kind.MONOLINGUAL, ("pt",), 9)),
        Update(Objective.CROSS_ENTROPY, Corpus(Kind.PARALLEL, ("en", "es"), 9), source=1),
    ]
    phase = SimpleNamespace(name="stage1", number=0, steps=steps)
    alarms = Alarms(phase, SimpleNamespace(updates=updates), validator)
    for step in range(1, steps + 1):
        model.mended |= step == mended_at
        if step % eval_every == 0:
            alarms.after_evaluation(step, validator.validate())
        alarms.after_step(step)


DEV = [
    HeldOutSet("pt", "en", [], PORTUGUESE, ENGLISH),
    HeldOutSet("en", "pt", [], ENGLISH, PORTUGUESE),
]


@pytest.fixture
def said(monkeypatch):
    messages = []

    def record(text, *values):
        messages.append(text % values)

    monkeypatch.setattr("umt_tf.training.alarms.log", SimpleNamespace(warning=record, info=record))
    return messages


@pytest.mark.parametrize("eval_every", [150, 900])
def test_a_failure_is_named_after_a_third_and_again_at_the_end(said, eval_every):
    watch(Model(), DEV, 900, eval_every)
    assert [text.partition(":")[0] for text in said] == [
        *["stage1 step 300, pt->en"] * 2,
        *["stage1 step 900, pt->en"] * 2,
    ]


def test_no_dev_set_is_needed_and_a_recovery_is_told(said):
    watch(model := Model(), [HeldOutSet("pt", "en", [], PORTUGUESE, [])], 900, 1000, mended_at=400)
    assert "hardly depends on its source" in said[0] and "600: the failures" in said[1]
    assert model.asked == ["pt-en"] * 2


def test_frequent_evaluations_leave_nothing_to_probe():
    watch(model := Model(), DEV, 900, 300, mended_at=1)
    assert len(model.asked) == 3 * len(DEV)
