"""Writes an Indic language in Devanagari, so that it shares pieces with its relatives."""

import functools
import unicodedata

from indicnlp import langinfo

_DEVANAGARI = 0x900
_DANDAS = (0x64, 0x65)  # offsets; all these scripts use Devanagari's own


def to_devanagari(text: str, language: str) -> str:
    return text.translate(_tables(language)[0])


def from_devanagari(text: str, language: str) -> str:
    return text.translate(_tables(language)[1])


@functools.cache
def _tables(language: str) -> tuple[dict[int, int], dict[int, int]]:
    """Unicode lays these scripts out alike, over the range that Indic NLP calls coordinated."""
    start = langinfo.SCRIPT_RANGES[language][0]
    offsets = range(
        langinfo.COORDINATED_RANGE_START_INCLUSIVE, langinfo.COORDINATED_RANGE_END_INCLUSIVE + 1
    )
    there = {
        start + offset: _DEVANAGARI + offset
        for offset in offsets
        if offset not in _DANDAS and unicodedata.category(chr(start + offset)) != "Cn"
    }
    return there, {devanagari: own for own, devanagari in there.items()}
