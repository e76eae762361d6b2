"""Words and punctuation, in any script that puts spaces between words."""

import collections
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Self

import regex

_LETTER = r"[\p{L}\p{M}\p{N}\u200c\u200d]"  # marks and joiners are part of a word
# An elided word (l'eau) keeps its apostrophe. A closing sign keeps the space before it (quoi ?).
TOKEN = regex.compile(rf"{_LETTER}+(?:'(?=\p{{L}}))?| (?=[?!:;])\S|\S")
_WORD = regex.compile(_LETTER)


def is_word(token: str) -> bool:
    return bool(_WORD.match(token))


@dataclass(frozen=True)
class Text:
    """A language's sample, in lower case."""

    sentences: list[list[str]]
    counts: collections.Counter[str]
    spellings: Mapping[str, str]  # how each token is mostly written inside a sentence

    @classmethod
    def of(cls, lines: Iterable[str]) -> Self:
        shared: dict[str, str] = {}  # one string for each word, or a large sample fills memory
        sentences, inside = [], collections.Counter[str]()
        for line in lines:
            tokens = TOKEN.findall(line)
            inside.update(tokens[1:])
            sentences.append([shared.setdefault(t, t) for t in map(str.lower, tokens)])
        counts = collections.Counter(token for sentence in sentences for token in sentence)
        return cls(sentences, counts, {t.lower(): t for t, _ in reversed(inside.most_common())})


def rewrite(line: str, entries: Mapping[str, str]) -> str:
    """Replaces each token that `entries` has, and keeps the line's capitals."""

    def replace(match: regex.Match[str]) -> str:
        token = match[0]
        replacement = entries.get(token.lower(), token)
        if token[0].isupper():
            replacement = replacement[:1].upper() + replacement[1:]
        if is_word(token) and token.endswith("'") != replacement.endswith("'"):
            replacement += " " if token.endswith("'") else "\0"
        return replacement

    return " ".join(TOKEN.sub(replace, line).replace("\0 ", "").replace("\0", "").split())
