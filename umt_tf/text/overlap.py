"""How much text has in common with other text, and with itself, in any language."""

import collections
from collections.abc import Sequence

import numpy as np
import regex

_WORD = regex.compile(r"\p{Han}|[[\p{L}\p{M}]--\p{Han}]+", regex.VERSION1)
_HAN = regex.compile(r"\p{Han}")
_COPIED_SHARE = 0.8
_STEM, _PHRASE = 4, 10  # in characters, since not every script has spaces
_LONGEST = 1000  # the characters of a line that are looked at


def is_copy(output: str, source: str) -> bool:
    """Whether nearly all of the output's words are the source's."""
    words, known = _WORD.findall(output.lower()), set(_WORD.findall(source.lower()))
    return bool(words) and sum(word in known for word in words) >= _COPIED_SHARE * len(words)


def repeated_share(line: str) -> float:
    """The share of a line that it has said before."""
    phrases = _stretches(line, _PHRASE)
    return 1 - len(set(phrases)) / len(phrases) if phrases else 0.0


def similarities(lines: Sequence[str]) -> np.ndarray:
    """[lines, lines]: the cosine of each two, in which rare stretches of letters count most."""
    stems = [{*_stretches(line, _STEM), *_HAN.findall(line[:_LONGEST])} for line in lines]
    counts = collections.Counter(stem for own in stems for stem in own)
    shared = sorted(stem for stem, count in counts.items() if count > 1)
    columns = {stem: column for column, stem in enumerate(shared)}
    vectors = np.zeros([len(lines), len(shared)], np.float32)
    for vector, own in zip(vectors, stems, strict=True):
        vector[[columns[stem] for stem in own if stem in columns]] = 1
    vectors *= np.log(len(lines) / vectors.sum(axis=0))
    vectors /= np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)
    return vectors @ vectors.T


def _stretches(line: str, size: int) -> list[str]:
    text = f" {' '.join(line[:_LONGEST].lower().split())} "
    return [text[start : start + size] for start in range(len(text) - size + 1)]
