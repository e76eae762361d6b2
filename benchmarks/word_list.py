"""Judges a bridge's word list on text that is aligned between its two languages.

Usage: python benchmarks/word_list.py LIST.tsv AUXILIARY_TEXT TARGET_TEXT

A word's replacement counts as right if the target's lines have it clearly more often where the
auxiliary's lines have the word. A synonym can thus count as wrong.
"""

import collections
import sys
import unicodedata
from pathlib import Path

import sacrebleu

from umt_tf.text.words import ENDING, TOKEN, WordList, is_word

FEWEST_LINES = 3  # a word in fewer cannot be judged
LEAST_GAIN = 0.1  # of the way from the replacement's usual share of lines to all of them
LONGEST_ENDING = 5


def read(path: Path) -> list[str]:
    return unicodedata.normalize("NFC", path.read_text("utf-8")).splitlines()


def letters(word: str) -> list[str]:
    """Their names without the script's, which --devanagari changes in a word that is left alone."""
    return [unicodedata.name(letter, "").partition(" ")[2] for letter in word]


def lines_with(lines: list[str], longest_ending: int = 0) -> dict[str, set[int]]:
    found = collections.defaultdict(set)
    for number, line in enumerate(lines):
        for word in filter(is_word, TOKEN.findall(line.lower())):
            found[word].add(number)
            for length in range(1, min(longest_ending + 1, len(word))):
                found[ENDING + word[-length:]].add(number)
    return found


def main(word_list: Path, auxiliary: Path, target: Path) -> None:
    entries = dict(row.split("\t")[:2] for row in read(word_list)[1:])
    sources, references = read(auxiliary), read(target)
    theirs, verdicts = lines_with(references, LONGEST_ENDING), collections.Counter[str]()
    for word, lines in lines_with(sources).items():
        if len(lines) >= FEWEST_LINES:
            replacement = entries.get(word, word).lower()
            both, usual = len(lines & theirs[replacement]), len(theirs[replacement]) / len(sources)
            if both > 1 and both / len(lines) - usual >= LEAST_GAIN * (1 - usual):
                verdicts["right"] += len(lines)
            else:
                is_left = not replacement or letters(replacement) == letters(word)
                verdicts["left or dropped" if is_left else "wrong"] += len(lines)
    print(*(f"{name} {n / verdicts.total():.0%}," for name, n in sorted(verdicts.items())), end=" ")
    print(sacrebleu.corpus_chrf([*map(WordList(entries).rewrite, sources)], [references]))


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    main(*map(Path, sys.argv[1:]))
