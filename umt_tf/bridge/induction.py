"""Induces a word list between two related languages from monolingual text alone."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from rapidfuzz import fuzz

from umt_tf.bridge.alignment import Alignment, common_tokens, lexicon_of
from umt_tf.bridge.choice import FUNCTION_WORDS, Entry, choose
from umt_tf.bridge.endings import find_endings, split_endings
from umt_tf.bridge.matching import ANCHOR_WORDS
from umt_tf.bridge.sample import Sample
from umt_tf.bridge.signs import foreign_signs
from umt_tf.bridge.vectors import DIMENSIONS
from umt_tf.text.words import is_ending, is_word

_FEWEST_SEEDS = 20
_FEWEST_MATCHED_ENDINGS = 2
# Below this coverage, a list is noise. Unrelated languages reach up to 0.4 by chance.
_LEAST_COVERAGE = 0.45
# An encoder's mean likeness of sure pairs is 0.11 to 0.28 if it knows both languages, and 0.04 if
# one of them is enciphered.
_LEAST_AGREEMENT = 0.08
_UNLIKE_SPELLING = 50  # percent
_ROUNDS_WITH_ENCODER = 2

# A pretrained encoder's likeness of each source token to each target token.
Likeness = Callable[[Sequence[str], Sequence[str]], np.ndarray]


class Induced(NamedTuple):
    entries: list[Entry]  # signs, then words, commonest first; none if the coverage is too low
    coverage: float  # how much of the use of the source's commonest words has a sure match
    used_encoder: bool = False


def induce(
    source: Sample, target: Sample, most_words: int, likeness: Likeness | None = None
) -> Induced:
    aligned = _align(source, target, most_words)
    coverage = _coverage(aligned) if aligned else 0.0
    if not aligned or coverage < _LEAST_COVERAGE:
        return Induced([], coverage)
    used_encoder = likeness is not None and _consult_encoder(aligned, likeness)
    signs = [Entry(*pair, 1.0) for pair in foreign_signs(source, target).items()]
    spellings = {**source.spellings, **target.spellings}
    words = [e._replace(target=spellings.get(e.target, e.target)) for e in choose(aligned)]
    return Induced(signs + words, coverage, used_encoder)


def _align(source: Sample, target: Sample, most_words: int) -> Alignment | None:
    """Splits off the target's endings, if they turn out to be words in the source."""
    sources, targets = common_tokens(source, most_words), common_tokens(target, most_words)
    if len({*sources} & {*targets}) < _FEWEST_SEEDS:
        return None
    dimensions = min(DIMENSIONS, len(sources) // 4, len(targets) // 4)
    lexicon = lexicon_of(source, most_words, dimensions)
    endings = find_endings(target, source)
    if len(endings) >= _FEWEST_MATCHED_ENDINGS:
        split = lexicon_of(split_endings(target, endings), most_words, dimensions)
        aligned = Alignment(lexicon, split)
        matched = sum(is_ending(split.tokens[j]) for _, j in _sure_function_words(aligned))
        if matched >= _FEWEST_MATCHED_ENDINGS:
            return aligned
    return Alignment(lexicon, lexicon_of(target, most_words, dimensions))


def _coverage(aligned: Alignment) -> float:
    tokens, counts = aligned.source.tokens[:ANCHOR_WORDS], aligned.source.counts[:ANCHOR_WORDS]
    of_words = counts * [is_word(token) for token in tokens]
    return float(of_words[aligned.anchors.sure].sum() / max(of_words.sum(), 1))


def _consult_encoder(aligned: Alignment, likeness: Likeness) -> bool:
    """It is heard only if it knows the pairs that are sure already and not spelt alike."""
    sources, targets = aligned.source.tokens, aligned.target.tokens
    opinion = likeness(sources[:ANCHOR_WORDS], targets[:ANCHOR_WORDS])
    agreement = [
        opinion[i, j]
        for i, j in _sure_function_words(aligned)
        if fuzz.ratio(sources[i], targets[j]) < _UNLIKE_SPELLING
    ]
    if not agreement or np.mean(agreement) < _LEAST_AGREEMENT:
        return False
    aligned.similarity.of_anchors += opinion
    aligned.refine(_ROUNDS_WITH_ENCODER)
    return True


def _sure_function_words(aligned: Alignment) -> list[tuple[int, int]]:
    sure = np.flatnonzero(aligned.anchors.sure[:FUNCTION_WORDS])
    return list(zip(sure.tolist(), aligned.anchors.best[sure].tolist(), strict=True))
