"""Splits a line that is too long for the model."""

from collections.abc import Callable

import regex

_CLOSERS = r"""["'\p{Pe}\p{Pf}]{0,4}"""
_WIDE_STOPS = "\u3002\uff01\uff1f"  # need no space after them
# From the least harmful cut to the most: sentences (any script's stops), clauses, words, letters.
SENTENCE_END = regex.compile(
    rf"(?<=\p{{Sentence_Terminal}}{_CLOSERS}) +(?!\p{{Ll}})"
    rf"|(?<=[{_WIDE_STOPS}]{_CLOSERS})(?![{_WIDE_STOPS}\"'\p{{Pe}}\p{{Pf}}])"
)
_FALLBACKS = [
    regex.compile(r"(?<=\p{Terminal_Punctuation} |[\uff0c\uff1b\u3001])"),
    regex.compile(r"(?<= )"),
    regex.compile(r"(?<=.)(?!\p{M})"),
    regex.compile(r"(?<=.)"),
]
_UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\u3000-\u303f\uff00-\uffef]")


def split_to_fit(text: str, fits: Callable[[str], bool]) -> list[str]:
    """The sentences of `text`, those that still do not fit cut further. Nothing is left out."""
    sentences = [sentence for sentence in SENTENCE_END.split(text) if sentence]
    return [part for sentence in sentences for part in _halve(sentence, fits)]


def join(parts: list[str]) -> str:
    """With spaces, except between Chinese or Japanese characters."""
    joined: list[str] = []
    for part in filter(None, parts):
        if joined and not (_UNSPACED.match(joined[-1][-1]) and _UNSPACED.match(part)):
            joined.append(" ")
        joined.append(part)
    return "".join(joined)


def _halve(text: str, fits: Callable[[str], bool]) -> list[str]:
    text = text.strip(" ")
    if len(text) < 2 or fits(text):
        return [text]
    middle = len(text) // 2
    for pattern in _FALLBACKS:
        cuts = [match.start() for match in pattern.finditer(text)]
        # A cut near an end would leave the problem as it was.
        if cuts := [
            cut for cut in cuts if 0 < cut < len(text) and abs(cut - middle) <= middle * 0.8
        ]:
            break
    cut = min(cuts, key=lambda cut: abs(cut - middle))
    return _halve(text[:cut], fits) + _halve(text[cut:], fits)
