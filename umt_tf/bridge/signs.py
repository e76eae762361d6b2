"""Punctuation that a language has and its relative lacks."""

import collections

import regex

from umt_tf.bridge.sample import Sample
from umt_tf.text.words import is_word

_FOREIGN = 20  # times rarer in the target, as the Spanish opening question mark is
_STOP = regex.compile(r"\p{Sentence_Terminal}")


def foreign_signs(source: Sample, target: Sample) -> dict[str, str]:
    """A sign that the target hardly uses loses its space, becomes its full stop, or goes."""
    ours, theirs = _signs(source), _signs(target)
    sizes = target.counts.sum() / source.counts.sum()
    full_stop = next(filter(_STOP.fullmatch, theirs), "")

    def is_used(sign: str, like: str) -> bool:
        return theirs[sign] * _FOREIGN >= ours[like] * sizes

    def replacement(sign: str) -> str:
        if is_used(sign.strip(), sign):
            return sign.strip()
        return full_stop if _STOP.fullmatch(sign) else ""

    return {
        sign: replacement(sign)
        for sign, count in ours.items()
        if count >= _FOREIGN and not is_used(sign, sign)
    }


def _signs(text: Sample) -> collections.Counter[str]:
    counts = zip(text.tokens, text.counts.tolist(), strict=True)
    return collections.Counter({token: count for token, count in counts if not is_word(token)})
