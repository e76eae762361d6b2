"""Reads a user's word list, and checks it against the text that it is to rewrite."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import regex

from umt_tf.config.corpora import CorpusSpec
from umt_tf.corpus.lines import strict
from umt_tf.corpus.readers import find_sources, read_corpus
from umt_tf.errors import UserError
from umt_tf.text.normalization import Normalizer
from umt_tf.text.words import WordList, is_word

_ALTERNATIVES = regex.compile(r"(?<=\w)(?:[,;] | / )(?=\w)")
_CLEARLY_MORE = 2


def read_dictionary(spec: CorpusSpec, data_dir: Path, normalize: Normalizer) -> dict[str, str]:
    """The first entry for a word wins, and the first of the translations that it lists."""
    entries: dict[str, str] = {}
    for record in strict(read_corpus(spec, find_sources(spec, data_dir, word_list=True))):
        source, target = map(normalize, record.sides, spec.languages, strict=True)
        if not is_word(source) and record.sides[0].startswith(" "):
            source = " " + source
        if not _ALTERNATIVES.search(source):
            target = _ALTERNATIVES.split(target)[0]
        if source.strip():
            entries.setdefault(source.lower(), target)
    return entries


def check_direction(entries: Mapping[str, str], spec: CorpusSpec, lines: Sequence[str]) -> None:
    """`lines` are in the language that the list should lead from."""

    def found(words: Sequence[str]) -> int:
        word_list = WordList(dict.fromkeys(words, ""))
        for line in lines:
            word_list.rewrite(line)
        return len(word_list.used)

    changes = {a: b for a, b in entries.items() if is_word(a) and is_word(b) and a != b.lower()}
    as_given, swapped = found([*changes]), found([*changes.values()])
    if swapped > _CLEARLY_MORE * as_given:
        source, target = spec.languages
        raise UserError(
            f"--dictionary={spec.name}: the columns look swapped. The {source} text has "
            f"{swapped:,} of the words given as {target}, and {as_given:,} of those given as "
            f"{source}. Swap them, or end the path with ::columns=2,1."
        )
