"""Words and punctuation, in any script that puts spaces between words."""

from collections.abc import Mapping

import regex

_LETTER = r"[\p{L}\p{M}\p{N}\u200c\u200d]"  # marks and joiners are part of a word
# An elided word (l'eau) keeps its apostrophe. A closing sign keeps the space before it (quoi ?).
TOKEN = regex.compile(rf"{_LETTER}+(?:'(?=\p{{L}}))?| (?=[?!:;])\S|\S")
_AROUND_TOKENS = regex.compile(f"({TOKEN.pattern})")
_WORD = regex.compile(_LETTER)
_ELISION = "\0"  # stands after a word that takes no space after it
ENDING = "~"  # starts a replacement that joins the word before it, as in a printed dictionary
_JOINT = "\1"  # stands before such a replacement
_JOINED = regex.compile(rf"(?<={_LETTER}) +{_JOINT}")

Phrase = tuple[str, ...]  # tokens in lower case


def is_word(token: str) -> bool:
    return bool(_WORD.match(token))


def is_ending(token: str) -> bool:
    return token.startswith(ENDING) and is_word(token[1:])


class WordList:
    """Replacements for words and phrases, which remembers those that it has used."""

    def __init__(self, entries: Mapping[str, str]) -> None:
        self._entries = {phrase_key(source): target for source, target in entries.items()}
        self._beginnings = {key[:end] for key in self._entries for end in range(1, len(key))}
        self._firsts = {key[0] for key in self._entries if key}
        self.used: set[Phrase] = set()

    def rewrite(self, line: str) -> str:
        """Replaces from the left, the longest phrase first, and keeps the line's capitals."""
        parts = _AROUND_TOKENS.split(line)  # tokens at the odd places, and what lies between them
        tokens, end = tuple(map(str.lower, parts[1::2])), 0
        for start, token in enumerate(tokens):
            if start >= end and token in self._firsts and (phrase := self._longest(tokens, start)):
                self.used.add(phrase)
                end = start + len(phrase)
                span = slice(2 * start + 1, 2 * end)
                replacement = _in_place_of("".join(parts[span]), self._entries[phrase])
                parts[span] = [replacement] + [""] * (2 * len(phrase) - 2)
        text = "".join(parts)
        if _JOINT in text:
            text = _JOINED.sub("", text).replace(_JOINT, "")
        return " ".join(text.replace(_ELISION + " ", "").replace(_ELISION, "").split())

    def _longest(self, tokens: Phrase, start: int) -> Phrase:
        longest: Phrase = ()
        for end in range(start + 1, len(tokens) + 1):
            if (phrase := tokens[start:end]) in self._entries:
                longest = phrase
            if phrase not in self._beginnings:
                break
        return longest


def phrase_key(text: str) -> Phrase:
    """The tokens of an entry. One that ends in an elision (l') has it as in running text."""
    tokens = TOKEN.findall(text + "x")[:-1] if text.endswith("'") else TOKEN.findall(text)
    return tuple(map(str.lower, tokens))


def _in_place_of(original: str, replacement: str) -> str:
    if is_ending(replacement):
        return _JOINT + replacement.removeprefix(ENDING)
    if original[0].isupper():
        replacement = replacement[:1].upper() + replacement[1:]
    if original.endswith("'") != replacement.endswith("'") and is_word(original):
        replacement += " " if original.endswith("'") else _ELISION
    return replacement
