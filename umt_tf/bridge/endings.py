"""Finds endings that one language writes where its relative has a word.

Hindi writes "in the house" as `घर में`, and Nepali as `घरमा`. Unless `~मा` is a token, the best
match for `में` is some unrelated word.
"""

import collections
from collections.abc import Collection

from umt_tf.bridge.sample import Sample
from umt_tf.text.words import ENDING, is_word

_WORDS_TO_COUNT = 20_000
_LONGEST_ENDING = 5
_SHORTEST_STEM = 3
_LEAST_SHARE = 0.015  # of the distinct words
_LEAST_DETACHABLE = 0.65  # the share of the words with an ending that are words without it too
_WHOLE_WORDS = 100  # the commonest are mostly pronouns, which the relative inflects as well


def find_endings(text: Sample, relative: Sample) -> set[str]:
    """Those that `text` puts on many of its words, and `relative` does not."""
    theirs = _detachable(relative)
    return {
        ending
        for ending, (share, detachable) in _detachable(text).items()
        if share >= _LEAST_SHARE and detachable >= _LEAST_DETACHABLE
        if ending not in theirs or share > 2 * theirs[ending][0]
    }


def split_endings(text: Sample, endings: Collection[str]) -> Sample:
    """Makes a token of each word's longest ending."""
    if not endings:
        return text
    known = set(text.tokens)

    def split(token: str) -> list[str]:
        for stem, ending in _cuts(token):
            if ending in endings and stem in known:
                return [stem, ENDING + ending]
        return [token]

    whole, others = text.tokens[:_WHOLE_WORDS], text.tokens[_WHOLE_WORDS:]
    return text.replaced([[token] for token in whole] + [split(token) for token in others])


def _detachable(text: Sample) -> dict[str, tuple[float, float]]:
    """The words that are another word plus each ending: of all words, and of those that end so."""
    words, known = [*filter(is_word, text.tokens[:_WORDS_TO_COUNT])], set(text.tokens)
    cuts = [cut for word in words for cut in _cuts(word)]
    ending_so = collections.Counter(ending for _, ending in cuts)
    detached = collections.Counter(ending for stem, ending in cuts if stem in known)
    return {ending: (n / len(words), n / ending_so[ending]) for ending, n in detached.items()}


def _cuts(word: str) -> list[tuple[str, str]]:
    """Stems and endings, the longest ending first. No ending starts with a combining mark."""
    places = range(max(_SHORTEST_STEM, len(word) - _LONGEST_ENDING), len(word))
    return [(word[:place], word[place:]) for place in places if word[place].isalpha()]
