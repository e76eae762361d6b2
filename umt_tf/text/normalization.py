"""The normalisation profiles, `safe` and `paper`."""

import functools
import unicodedata
from collections.abc import Callable

import regex
import sentencepiece

from umt_tf.config.codes import language_of, parse_code
from umt_tf.config.data import DataConfig
from umt_tf.errors import UserError
from umt_tf.text.devanagari import from_devanagari, to_devanagari
from umt_tf.text.moses import moses_normalizer
from umt_tf.text.rules import is_untouched_inside

# Moses would turn joiners into spaces too, and so split words.
_NON_PRINTING = regex.compile(r"[^\P{C}\u200c\u200d]")
# Sorting a run of marks takes quadratic time, so Unicode (UAX 15) allows a break after 30.
_MANY_MARKS = regex.compile(r"\p{M}{30}(?=\p{M})")
_LONG_TEXT = 5000


class Normalizer:
    """Applies a run's profile. `rules` is a serialised SentencePiece model with the rule table."""

    def __init__(self, config: DataConfig, rules: bytes) -> None:
        self._config = config
        self._table = sentencepiece.SentencePieceNormalizer(
            model_proto=rules, add_dummy_prefix=False, escape_whitespaces=False
        )

    def __call__(self, text: str, language: str) -> str:
        text = self._clean(text.replace("\0", " "))  # no rule can hold a NUL
        if self._config.normalization == "paper":
            known_as = self._known_as(language)
            if self._is_among(language, self._config.indic_normalized):
                text = indic_normalizer(known_as)(text)
            text = moses_normalizer(known_as)(text)
            if not text.isprintable():
                text = _NON_PRINTING.sub(" ", text)
            text = self._clean(text)
        if self.transliterates(language):
            text = to_devanagari(text, self._known_as(language))
        return text

    def restore(self, text: str, language: str) -> str:
        """The model's text in the script that its readers use."""
        if self.transliterates(language):
            return from_devanagari(text, self._known_as(language))
        return text

    def transliterates(self, language: str) -> bool:
        codes = self._config.devanagari
        return bool(codes) and self._is_among(language, codes)

    def _clean(self, text: str) -> str:
        if text.isascii() and is_untouched_inside(text):
            return text.strip()  # all that the table would do, and much faster
        if self._config.normalization_version == 1:
            return self._table.normalize(text)
        # A table can compose letters, but cannot sort any number of marks.
        composed = _nfc(text)
        if is_untouched_inside(composed):
            return composed.strip()
        clean = self._table.normalize(composed)
        # An invisible character may have stood between a letter and its mark.
        return clean if len(clean) == len(composed) else _nfc(clean)

    def _known_as(self, language: str) -> str:
        return language if self._config.normalization_version == 1 else language_of(language)

    def _is_among(self, language: str, codes: tuple[str, ...]) -> bool:
        if self._config.normalization_version == 1:
            return language in codes
        return _is_among(language, codes)


@functools.cache
def _is_among(language: str, codes: tuple[str, ...]) -> bool:
    """`ne` covers `npi_Deva`. A script that is spelt out must agree: `pa_Guru` is not `pa_Arab`."""
    return any(
        code == language
        or (
            language_of(code) == language_of(language)
            and parse_code(code).allows(parse_code(language))
        )
        for code in codes
    )


def _nfc(text: str) -> str:
    if len(text) > _LONG_TEXT:
        text = _MANY_MARKS.sub("\\g<0>\u034f", text)
    return unicodedata.normalize("NFC", text)


@functools.cache
def indic_normalizer(language: str) -> Callable[[str], str]:
    from indicnlp.normalize.indic_normalize import IndicNormalizerFactory

    try:
        return IndicNormalizerFactory().get_normalizer(language, remove_nuktas=False).normalize
    except KeyError:
        raise UserError(f"Indic NLP has no normaliser for '{language}'.") from None
