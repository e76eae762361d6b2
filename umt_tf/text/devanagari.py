"""Writes an Indic language in Devanagari, so that it shares pieces with its relatives."""

import functools
import unicodedata

_BLOCK = 0x80  # code points in each script's part of Unicode


def to_devanagari(text: str, language: str) -> str:
    return text.translate(_tables(language)[0])


def from_devanagari(text: str, language: str) -> str:
    return text.translate(_tables(language)[1])


@functools.cache
def _tables(language: str) -> tuple[dict[int, int], dict[int, int]]:
    """Indic NLP's transliteration as tables, which are much faster than its loop."""
    from indicnlp.langinfo import SCRIPT_RANGES
    from indicnlp.transliterate.unicode_transliterate import UnicodeIndicTransliterator

    def table(source: str, target: str) -> dict[int, int]:
        start = SCRIPT_RANGES[source][0]
        letters = "".join(map(chr, range(start, start + _BLOCK)))
        pairs = zip(
            letters, UnicodeIndicTransliterator.transliterate(letters, source, target), strict=True
        )
        return {
            ord(a): ord(b) for a, b in pairs if unicodedata.name(a, "") and unicodedata.name(b, "")
        }

    there = table(language, "hi")
    # The exact inverse, and for letters that the language lacks, the nearest that it has.
    return there, table("hi", language) | {new: old for old, new in there.items() if new != old}
