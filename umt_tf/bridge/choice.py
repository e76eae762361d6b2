"""Decides for each word whether to replace it, leave it alone or drop it.

A wrong replacement teaches the model a wrong meaning for a real word of the target. A word that is
left alone teaches it little. So only a good match replaces a word.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from umt_tf.bridge.alignment import Alignment
from umt_tf.bridge.matching import ANCHOR_WORDS, Matches, match
from umt_tf.bridge.transport import transport
from umt_tf.text.words import is_ending, is_word

FUNCTION_WORDS = 200  # about so many of the commonest tokens
_COMMON_WORDS = 1500  # these are shared out by their counts
_PLAUSIBLE_SCORE = -0.4
_FAIR_SCORE = 0.1
_GOOD_SCORE = 0.2
_VERY_GOOD_SCORE = 0.5


class Entry(NamedTuple):
    source: str
    target: str  # the source itself if it is left alone, and empty if it is dropped
    score: float  # of the best match, even if that was not taken


def choose(aligned: Alignment) -> list[Entry]:
    matches = match(aligned.similarity, aligned.x, aligned.y)
    best, scores = matches.best.copy(), matches.scores.copy()

    anchors = aligned.similarity.block(aligned.x, aligned.y[:ANCHOR_WORDS], slice(0, ANCHOR_WORDS))
    rows, columns = anchors.shape
    csls = 2 * anchors - matches.source_hubness[:rows, None] - matches.target_hubness[:columns]
    shares = transport(anchors, aligned.source.counts[:rows], aligned.target.counts[:columns])
    common = np.flatnonzero(best[:_COMMON_WORDS] < columns)
    best[common], scores[common] = shares[common], csls[common, shares[common]]

    twins = {i: j for i, j in enumerate(aligned.twins[:rows].tolist()) if 0 <= j < columns}
    could_stay = {i for i, j in twins.items() if csls[i, j] >= _PLAUSIBLE_SCORE}
    false_friends = _false_friends(twins, matches)
    return [
        decide(
            Entry(word, aligned.target.tokens[best[place]], float(scores[place])),
            is_function_word=place < FUNCTION_WORDS,
            could_stay=place in could_stay,
            is_false_friend=place in false_friends,
        )
        for place, word in enumerate(aligned.source.tokens)
        if is_word(word) and not word.isdigit()
    ]


def decide(
    found: Entry, *, is_function_word: bool, could_stay: bool, is_false_friend: bool
) -> Entry:
    """A word could stay if the target has it too, and may well mean the same by it."""
    if could_stay and not is_false_friend:
        least = _VERY_GOOD_SCORE
    else:  # a wrong function word spoils many lines
        least = _GOOD_SCORE if is_function_word else _FAIR_SCORE
    if found.score >= least and (is_word(found.target) or is_ending(found.target)):
        return found
    return found._replace(target="" if is_false_friend else found.source)


def _false_friends(twins: Mapping[int, int], matches: Matches) -> set[int]:
    """Common words that the target uses all the time too, but surely for another word."""
    taken = {*matches.best[matches.sure].tolist()}
    return {
        place
        for place, twin in twins.items()
        if max(place, twin) < FUNCTION_WORDS and twin in taken and matches.owners[twin] != place
    }
