"""Spells a run's sentences in the pretrained encoder's own pieces. No TensorFlow."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import sentencepiece

from umt_tf.errors import UserError
from umt_tf.pretrained.source import PIECES, EncoderSource
from umt_tf.text.devanagari import from_devanagari
from umt_tf.text.special import MASK
from umt_tf.text.vocabulary import Vocabulary
from umt_tf.text.words import WordList

# XLM-R has four special ids of its own. Its others are SentencePiece's plus one.
START, END, UNKNOWN = 0, 2, 3


class Pieces:
    """The pretrained encoder's vocabulary."""

    def __init__(self, source: EncoderSource) -> None:
        self.mask = source.architecture.vocab_size - 1
        try:
            self._processor = sentencepiece.SentencePieceProcessor(str(source.folder / PIECES))
        except RuntimeError, OSError:
            raise UserError(f"{source.folder / PIECES} is not a SentencePiece model.") from None

    def encode(self, text: str) -> list[int]:
        return [id + 1 if id else UNKNOWN for id in self._processor.encode(text)]

    def has_letters(self, id: int) -> bool:
        return id == UNKNOWN or any(map(str.isalpha, self._processor.id_to_piece(id - 1)))


class Spelling(NamedTuple):
    """What lies between the run's text in a language and the text that the encoder knows."""

    words: dict[str, str]  # replacements, for --read_as
    devanagari: str | None  # the language whose own script the text then goes back to


class Reader:
    """`spellings` has an entry for each of the run's languages."""

    def __init__(
        self, pieces: Pieces, vocabulary: Vocabulary, spellings: Sequence[Spelling]
    ) -> None:
        self.pieces = pieces
        self.vocabulary = vocabulary
        self.spellings = list(spellings)
        self._word_lists = [WordList(spelling.words) for spelling in spellings]

    def read(self, ids: Sequence[int], language: int) -> list[int]:
        """MASS's masks become the encoder's own."""
        read = [START]
        for is_masked, group in itertools.groupby(ids, lambda id: id == MASK):
            if is_masked:
                read += [self.pieces.mask for _ in group]
            else:
                read += self.pieces.encode(
                    self._respell(self.vocabulary.decode([*group]), language)
                )
        return [*read, END]

    def _respell(self, text: str, language: int) -> str:
        words, devanagari = self.spellings[language]
        if words:
            text = self._word_lists[language].rewrite(text)
        return from_devanagari(text, devanagari) if devanagari else text
