import collections
import itertools

from hypothesis import given
from hypothesis import strategies as st

from umt_tf.demo.grammar import sentences
from umt_tf.demo.lexicon import NOUNS


def test_no_meaning_is_in_two_files(corpus):
    """So the target has no parallel text, and no test sentence is trained on."""
    lines = [
        (path.suffix[1:], line)
        for path in corpus.glob("*/*")
        if not path.match("en-*.es") and not path.match("en-*.pt")  # a pair counts once
        for line in path.read_text().splitlines()
    ]
    english = {
        (code, text): meaning["en"]
        for meaning in itertools.islice(sentences(2021), len(lines))
        for code, text in meaning.items()
    }
    assert len({english[line] for line in lines}) == len(lines) == 4 * 1500 + 3 * 40
    assert [path.name for path in corpus.glob("train/*.pt")] == ["mono.pt"]


@given(st.integers())
def test_a_sentence_has_one_meaning_in_every_language(seed):
    meanings = list(itertools.islice(sentences(seed), 60))
    assert all(len({meaning[code] for meaning in meanings}) == 60 for code in ("en", "es", "pt"))


def test_each_noun_keeps_its_own_company():
    """Or monolingual text could not tell two words apart."""
    company = collections.defaultdict(set)
    for meaning in itertools.islice(sentences(0), 6000):
        words = meaning["pt"].rstrip(".").split()
        for word in words:
            company[word].update(other for other in words if other != word)
    nouns = [form for noun in NOUNS.values() for form in noun.forms["pt"][:2]]
    assert len({frozenset(company[noun]) for noun in nouns}) == len(nouns)
