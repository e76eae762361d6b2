"""One SentencePiece vocabulary for all languages."""

import hashlib
import io
import re
from collections.abc import Iterable, Sequence
from typing import Self

import sentencepiece

from umt_tf.config.data import DataConfig
from umt_tf.errors import UserError
from umt_tf.text import special
from umt_tf.text.rules import safe_rules

# What byte pieces can spell and no output may hold: controls, line breaks, broken UTF-8.
# The pattern is also valid for TensorFlow's regex_replace.
UNPRINTABLE = "[\\x00-\\x1f\\x7f-\\x9f\u2028\u2029\ufffd]"
_UNPRINTABLE = re.compile(UNPRINTABLE)
# The vocabulary depends on the number of threads, so it must not follow the machine.
_TRAINING_THREADS = 4


class Vocabulary:
    """Text to ids and back. Characters without a piece are spelt in bytes, so none is lost."""

    def __init__(self, serialized: bytes) -> None:
        self.serialized = serialized
        self._processor = sentencepiece.SentencePieceProcessor(model_proto=serialized)

    @classmethod
    def train(cls, lines: Iterable[str], config: DataConfig, exact: bool = True) -> Self:
        """Unless `exact`, text that cannot fill --vocab_size gives fewer pieces."""
        model = io.BytesIO()
        try:
            sentencepiece.SentencePieceTrainer.train(
                sentence_iterator=iter(lines),
                model_writer=model,
                normalizer=safe_rules(),
                model_type=config.vocab_type,
                vocab_size=config.vocab_size,
                hard_vocab_limit=exact,
                character_coverage=config.character_coverage,
                byte_fallback=True,
                pad_id=special.PAD,
                unk_id=special.UNK,
                bos_id=special.BOS,
                eos_id=special.EOS,
                control_symbols=["<mask>"],  # unlike a user-defined symbol, it cannot be typed
                num_threads=_TRAINING_THREADS,
                minloglevel=2,
            )
        except (RuntimeError, ValueError) as error:
            raise _explain(str(error), config.vocab_size) from None
        return cls(model.getvalue())

    def __len__(self) -> int:
        return self._processor.vocab_size()

    @property
    def sha256(self) -> str:
        return hashlib.sha256(self.serialized).hexdigest()

    def encode(self, lines: Sequence[str]) -> list[list[int]]:
        """The ids of each line, without EOS."""
        if len(lines) == 1:  # for a list, SentencePiece starts a thread, which takes far longer
            return [self._processor.encode(lines[0])]
        return self._processor.encode(list(lines), num_threads=1)

    def decode(self, ids: Sequence[int]) -> str:
        """The text of `ids`, on one line. Special ids leave no trace."""
        text = self._processor.decode([int(i) for i in ids if i >= special.FIRST_BYTE])
        return _UNPRINTABLE.sub("", text).strip(" ")

    def piece(self, id: int) -> str:
        return self._processor.id_to_piece(id)


def _explain(message: str, size: int) -> UserError:
    if most := re.search(r"<= (\d+)", message):
        return UserError(f"The text cannot fill --vocab_size={size}. The most is {most[1]}.")
    if least := re.search(r"required_chars\. \d+ vs (\d+)", message):
        return UserError(
            f"--vocab_size={size} cannot hold the text's characters. The least is {least[1]}; "
            "or lower --character_coverage."
        )
    return UserError(f"SentencePiece could not build a vocabulary: {message}")
