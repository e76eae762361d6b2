"""Moses's punctuation rules, as sacremoses lists them, without its cost.

sacremoses runs some eighty regular expressions over every line. Few lines need any of them, and
looking for a substring first is many times faster.
"""

import functools
import re
from collections.abc import Callable

_SPECIAL = frozenset(r"\.^$*+?()[]{}|")
# What a line must hold for a pattern to change it. A pattern that is plain text needs itself, and
# any other that is not listed here always runs.
_NEEDED = {
    r"\r": "\r",
    r"\(": "(",
    r"\)": ")",
    r" +": "  ",
    r"\) ([.!:?;,])": ") ",
    r"\( ": "( ",
    r" \)": " )",
    r"(\d) %": " %",
    "([a-zA-Z])\u2018([a-zA-Z])": "\u2018",
    "([a-zA-Z])\u2019([a-zA-Z])": "\u2019",
    "\u00a0\\?": "\u00a0",
    "\u00a0\\!": "\u00a0",
    r'"([,.]+)': '"',
    r'(\.+)"(\s*[^<])': '."',
    "(\\d)\u00a0(\\d)": "\u00a0",
    "\u3002\\s*": "\u3002",
    "\uff0e\\s*": "\uff0e",
}


@functools.cache
def moses_normalizer(language: str) -> Callable[[str], str]:
    from sacremoses import MosesPunctNormalizer

    moses = MosesPunctNormalizer(language)
    rules = [
        (_needed(pattern), re.compile(pattern), replacement)
        for pattern, replacement in [*moses.REPLACE_UNICODE_PUNCTUATION, *moses.substitutions]
    ]

    def normalize(text: str) -> str:
        for needed, pattern, replacement in rules:
            if needed in text:
                text = pattern.sub(replacement, text)
        return text.strip()

    return normalize


def _needed(pattern: str) -> str:
    return pattern if _SPECIAL.isdisjoint(pattern) else _NEEDED.get(pattern, "")
