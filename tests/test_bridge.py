import itertools
import random
import shutil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from tiny import DEMO_FLAGS, call
from tiny_encoder import write_encoder

from umt_tf.bridge import matching
from umt_tf.bridge.choice import Entry, decide
from umt_tf.bridge.dictionary import read_dictionary
from umt_tf.bridge.endings import find_endings
from umt_tf.bridge.induction import induce
from umt_tf.bridge.sample import BOUNDARY, Sample
from umt_tf.bridge.vectors import unit
from umt_tf.config.corpora import CorpusSpec, FileSpec
from umt_tf.corpus.store import Store
from umt_tf.demo.grammar import sentences
from umt_tf.pipeline.curriculum import Curriculum
from umt_tf.run.folder import RunFolder
from umt_tf.run.provenance import provenance_of
from umt_tf.text.words import TOKEN, WordList

MEANINGS = list(itertools.islice(sentences(0), 6000))
# Letters become Devanagari consonants and vowel signs, which are combining marks.
INTO_MARKS = str.maketrans("aeioubcdlmnprst", "ाेिोुबकदलमनपरसत")


def prepare(corpus, run, *flags):
    paths = [f"--data_dir={corpus}", f"--run_dir={run}"]
    return call("prepare", DEMO_FLAGS, "--vocab_size=450", *paths, *flags)


@pytest.mark.parametrize("letters", [{}, INTO_MARKS], ids=["latin", "combining_marks"])
def test_a_word_list_is_induced_from_unrelated_sentences(letters):
    spanish = Sample.of(m["es"].lower().translate(letters) for m in MEANINGS[:3000])
    portuguese = Sample.of(m["pt"].lower().translate(letters) for m in MEANINGS[3000:])
    found = {entry.source: entry.target for entry in induce(spanish, portuguese, 1000).entries}
    for source, target in {"una": "uma", "mujer": "mulher", "libro": "livro", "las": "as"}.items():
        assert found[source.translate(letters)] == target.translate(letters)


def test_signs_that_the_target_lacks_are_replaced_or_dropped():
    source = Sample.of("¿" + m["es"].replace(".", "।") for m in MEANINGS[:500])
    entries = induce(source, Sample.of(m["pt"] for m in MEANINGS[500:1000]), 1000).entries
    assert {e.source: e.target for e in entries[:2]} == {"¿": "", "।": "."}


def test_rewriting_keeps_capitals_and_mends_elisions():
    rewrite = WordList({"¿": "", "dónde": "onde", "l'": "o", "la": "l'", " ?": "?"}).rewrite
    assert rewrite("¿Dónde está Ana?") == "Onde está Ana?"
    assert rewrite("L'eau, la eau ?") == "O eau, l'eau?"


def test_the_longest_phrase_wins_and_its_use_is_counted():
    words = WordList(
        {"por": "x", "por la tarde": "à tarde", "la": "a", "fin-de-año": "ano", "y": "e"}
    )
    assert words.rewrite("Por la tarde, por la casa, fin-de-año") == "À tarde, x a casa, ano"
    assert len(words.used) == 4


@pytest.mark.parametrize("separator", ["\t", " ", ",", " = ", " - "])
def test_a_word_list_is_read_as_people_type_it(tmp_path, separator):
    entries = {"es": "é", "de": "de", "gato": "gato", "silla": "cadeira"}
    (tmp_path / "a.txt").write_text("".join(f"{a}{separator}{b}\n" for a, b in entries.items()))
    spec = CorpusSpec(("es", "pt"), (FileSpec(("es", "pt"), "a.txt"),))
    assert read_dictionary(spec, tmp_path, lambda text, _: text.strip()) == entries


def test_a_dictionary_that_would_change_nothing_is_refused(corpus, tmp_path, capsys):
    def use(text, settings=""):
        (tmp_path / "a.tsv").write_text(text)
        return prepare(corpus, tmp_path / "run", f"--dictionary=es-pt:{tmp_path}/a.tsv{settings}")

    swapped = "mulher\tmujer\no livro\tel libro\ntrem\ttren de noche\n"
    assert "none of its 1 entries" in use("nunca jamás\tnunca mais\n")
    assert "columns look swapped" in use(swapped)
    assert use(swapped, "::columns=2,1") is None
    assert "used 2 of 3 entries" in capsys.readouterr().err


def test_matching_never_holds_every_pair_of_words(monkeypatch):
    words = [f"w{n}" for n in range(2000)]
    vectors = unit(np.random.default_rng(0).normal(size=(len(words), 8)))
    monkeypatch.setattr(matching, "ANCHOR_WORDS", 100)
    sizes, cdist = [], matching.process.cdist
    monkeypatch.setattr(
        matching.process, "cdist", lambda a, b, **k: sizes.append(len(a)) or cdist(a, b, **k)
    )
    matches = matching.match(matching.Similarity(words, words), vectors, vectors)
    assert matches.best.tolist() == list(range(len(words))) and matches.mutual.all()
    assert max(sizes) < len(words) / 5


@given(st.integers(0, 8), st.integers(1, 9), st.integers(1, 9))
def test_a_block_of_similarity_is_the_same_wherever_the_anchors_end(start, height, anchors):
    words = ["a", "ab", "abc", "bcd", "~ab", "abcd", "é", "dabe", "cab"]
    x, rows = unit(np.random.default_rng(0).normal(size=(9, 4))), slice(start, start + height)
    whole = matching.Similarity(words, words[::-1]).block(x, x, slice(0, 9))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(matching, "ANCHOR_WORDS", anchors)
        block = matching.Similarity(words, words[::-1]).block(x, x, rows)
    np.testing.assert_allclose(block, whole[rows], atol=1e-6)


@given(st.lists(st.text("aAbé ,'?", max_size=12), max_size=6))
def test_a_sample_holds_its_lines_tokens_commonest_first(lines):
    sample = Sample.of(lines)
    expected = [t for line in lines for t in [*map(str.lower, TOKEN.findall(line)), None]]
    assert [None if n == BOUNDARY else sample.tokens[n] for n in sample.stream[1:]] == expected
    assert sample.counts.tolist() == sorted(map(expected.count, sample.tokens), reverse=True)


def relatives(seed, lines=4000):
    """Lines of two invented relatives. The first has postpositions, and "not" before its verb.

    The second has case endings, and a "not" of another spelling after its verb.
    """
    names = random.Random(0)
    words = list({"".join(names.choices("bdgklmprst", k=5)): 0 for _ in range(430)})
    nouns, verbs = words[:300], words[300:400]
    cases = {"ai": "onu", "eo": "ive", "ua": "ye"}
    chance = random.Random(seed)
    for _ in range(lines):
        topic, case = chance.randrange(30), chance.randrange(3)
        subject, noun = chance.choices(nouns[topic::30], k=2)
        verb = chance.choice(verbs[(topic % 10) * 3 + case :: 30])
        word, ending = list(cases.items())[case]
        if chance.random() < 0.1:  # each case also has rarer words, which both languages share
            word = chance.choice(words[400 + case :: 3])
            ending = " " + word
        if topic < 8:
            yield f"{subject} {noun} {word} nah {verb}.", f"{subject} {noun}{ending} {verb} zu."
        else:
            yield f"{subject} {noun} {word} {verb}.", f"{subject} {noun}{ending} {verb}."


@pytest.fixture(scope="module")
def invented():
    return Sample.of(a for a, _ in relatives(1)), Sample.of(b for _, b in relatives(2))


def test_postpositions_become_endings_and_a_negation_is_found_in_another_place(invented):
    found = {entry.source: entry.target for entry in induce(*invented, 2000).entries}
    assert [found[word] for word in ("ai", "eo", "ua", "nah")] == ["~onu", "~ive", "~ye", "zu"]


def test_an_ending_that_both_languages_have_stays_on_its_word(invented):
    source, target = invented
    assert find_endings(target, source) == {"onu", "ive", "ye"}
    assert not find_endings(target, target)


def test_an_ending_joins_the_word_before_it_and_no_sign():
    rewrite = WordList({"in": "~ssa", "too": "~kin", "about": "~"}).rewrite
    assert rewrite("Talo in too, (x) in about 5") == "Talossakin, (x) ssa ~ 5"


@pytest.mark.parametrize(
    ("score", "traits", "expected"),
    [
        (0.15, [], "match"),
        (0.0, [], "word"),
        (0.15, ["is_function_word"], "word"),
        (0.3, ["could_stay"], "word"),
        (0.8, ["could_stay"], "match"),
        (0.3, ["could_stay", "is_false_friend"], "match"),
        (0.0, ["could_stay", "is_false_friend"], ""),
    ],
)
def test_an_unsure_word_is_left_alone_or_dropped(score, traits, expected):
    names = ("is_function_word", "could_stay", "is_false_friend")
    entry = decide(Entry("word", "match", score), **{name: name in traits for name in names})
    assert entry.target == expected


def test_an_encoder_is_heard_only_if_it_knows_the_words_that_are_sure(invented):
    def knowing(pairs):
        return lambda a, b: np.array([[0.4 * (pairs.get(x) == y) for y in b] for x in a], "f")

    alone = induce(*invented, 2000)
    assert induce(*invented, 2000, knowing({"nah": "~ye"})) == alone
    helped = induce(*invented, 2000, knowing({"ai": "~onu", "eo": "~ive", "nah": "zu"}))
    before, after = ({e.source: e.score for e in x.entries}["nah"] for x in (alone, helped))
    assert helped.used_encoder and after > before + 0.3


def test_an_encoder_that_knows_nothing_is_passed_over_with_a_message(corpus, tmp_path, capsys):
    write_encoder(tmp_path / "xlm", [m[code] for m in MEANINGS[:1000] for code in ("es", "pt")])
    flag = f"--bridge_encoder={tmp_path}/xlm"
    assert "needs --lexical_bridge" in prepare(corpus, tmp_path / "run", flag)
    assert "--bridge_encoder=" in prepare(corpus, tmp_path / "run", flag + "x", "--lexical_bridge")
    assert prepare(corpus, tmp_path / "run", flag, "--lexical_bridge") is None
    assert "--bridge_encoder is not used from es to pt" in capsys.readouterr().err
    assert "\nmujer\tmulher\t" in (tmp_path / "run/bridge/es-pt.tsv").read_text()


def test_the_list_is_written_and_a_users_entries_win_and_count_as_supervision(corpus, tmp_path):
    assert prepare(corpus, tmp_path / "induced", "--lexical_bridge") is None
    assert not provenance_of(RunFolder(tmp_path / "induced")).supervision
    induced = (tmp_path / "induced/bridge/es-pt.tsv").read_text()
    assert induced.startswith("es\tpt\tscore\n") and "\nmujer\tmulher\t" in induced
    (tmp_path / "mine.tsv").write_text(induced.replace("\tmulher\t", "\tsenhora\t"))
    assert prepare(corpus, tmp_path / "run", f"--dictionary=es-pt:{tmp_path}/mine.tsv") is None

    run = RunFolder(tmp_path / "run")
    store, vocabulary = Store(run.path / "bridge/pt-en"), run.vocabulary()
    sides = (map(vocabulary.decode, store.sentences(range(len(store)), side)) for side in (0, 1))
    women = [rewritten for rewritten, english in zip(*sides, strict=True) if " woman " in english]
    assert women and all(" senhora " in line for line in women)
    assert provenance_of(run).supervision == ["dictionary"]

    curriculum = Curriculum.of_run(run, run.recipe())
    updates = curriculum.schedule(curriculum.phases[0]).updates
    assert "cross_entropy/bridged_pt-en" in [u.name for u in updates if u.both_directions]


def test_a_pair_with_too_little_in_common_is_skipped_with_a_message(corpus, tmp_path, capsys):
    data = shutil.copytree(corpus, tmp_path / "data")
    text = (data / "train/mono.pt").read_text()
    (data / "train/mono.pt").write_text(text.lower().translate(INTO_MARKS))
    assert prepare(data, tmp_path / "run", "--lexical_bridge") is None
    assert "No bridge from es to pt" in capsys.readouterr().err
    assert not list((tmp_path / "run/bridge").glob("*-*"))
