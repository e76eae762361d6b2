"""BLEU and chrF by the paper's conventions (section 6.5)."""

import collections
import functools
import importlib.metadata
import logging
from collections.abc import Sequence
from typing import Any

import numpy as np
import regex
from sacrebleu.metrics import BLEU, CHRF
from sacrebleu.significance import PairedTest

from umt_tf.config.codes import language_of
from umt_tf.errors import UserError
from umt_tf.text.normalization import indic_normalizer
from umt_tf.text.scripts import CJK, UNSPACED, main_script

RESAMPLES = 1000
_INDIC_TOKENIZED = ("gu", "ne", "si")
_LINES_FOR_SCRIPT = 500
_KANA = regex.compile(r"\p{Hiragana}")

logging.getLogger("sacrebleu").setLevel(logging.ERROR)


def _tokenizer(language: str, references: Sequence[str]) -> str:
    """sacreBLEU's name for it. The script decides, so that a code of the user's own works too."""
    if language in _INDIC_TOKENIZED:
        return "none"
    if language == "zh":
        return "zh"
    # Whole lines vote, or a few long addresses would outweigh the text.
    step = max(len(references) // _LINES_FOR_SCRIPT, 1)
    scripts = collections.Counter(filter(None, map(main_script, references[::step])))
    script = max(scripts, key=scripts.__getitem__, default=None)
    if script == CJK and not _KANA.search("".join(references[::step])):
        return "zh"
    return "char" if script in (CJK, *UNSPACED) else "13a"


class Scorer:
    """Scores hypotheses against one set of raw references."""

    def __init__(self, references: Sequence[str], language: str) -> None:
        if not any(line.strip() for line in references):
            raise UserError("There is no reference text to score against.")
        self._language = language_of(language)
        self._is_indic = self._language in _INDIC_TOKENIZED
        self._references = list(references)
        tokenizer = _tokenizer(self._language, references)
        self._bleu = BLEU(tokenize=tokenizer, force=True, references=[self._prepare(references)])

    @functools.cached_property
    def _chrf(self) -> CHRF:
        return CHRF(references=[self._references])

    def bleu(self, hypotheses: Sequence[str]) -> float:
        return self._bleu.corpus_score(self._prepare(hypotheses), None).score

    def chrf(self, hypotheses: Sequence[str]) -> float:
        return round(self._chrf.corpus_score(hypotheses, None).score, 4)

    def report(self, hypotheses: Sequence[str]) -> dict[str, Any]:
        """BLEU with its 95% bootstrap interval, chrF, and what it takes to repeat them."""
        bleu = self._bleu.corpus_score(self._prepare(hypotheses), None, n_bootstrap=RESAMPLES)
        signature = str(self._bleu.get_signature())
        if self._is_indic:
            version = importlib.metadata.version("indic-nlp-library")
            signature += f"|pre:indic-nlp-{version}-normalize+tokenize-{self._language}"
        ends = (bleu.score + sign * float(bleu._ci) for sign in (-1, 1))
        return {
            "bleu": round(bleu.score, 4),
            "bleu_interval": [round(min(max(end, 0), 100), 2) for end in ends],
            "chrf": self.chrf(hypotheses),
            "signature": signature,
            "chrf_signature": str(self._chrf.get_signature()),
        }

    def p_value(self, baseline: Sequence[str], hypotheses: Sequence[str]) -> float:
        """Paired bootstrap (Koehn, 2004): the chance of this BLEU gap between equal systems."""
        theirs, ours = self._prepare(baseline), self._prepare(hypotheses)
        if theirs == ours:
            return 1.0  # sacreBLEU's estimate finds two identical systems different
        test = PairedTest(
            [("baseline", theirs), ("system", ours)], {"BLEU": self._bleu}, None, "bs", RESAMPLES
        )
        result: Any = test()[1]["BLEU"][1]
        return round(result.p_value, 4)

    def resampled_bleu(self, hypotheses: Sequence[str], draws: np.ndarray) -> np.ndarray:
        """BLEU for each row of `draws`, which says how often each line was drawn."""
        pairs = zip(self._prepare(hypotheses), self._prepare(self._references), strict=True)
        lines = (self._bleu.sentence_score(line, [reference]) for line, reference in pairs)
        counts = np.array([[*x.counts, *x.totals, x.sys_len, x.ref_len] for x in lines])
        sums = (draws @ counts).tolist()
        return np.array([BLEU.compute_bleu(s[:4], s[4:8], s[8], s[9], "exp").score for s in sums])

    def _prepare(self, lines: Sequence[str]) -> list[str]:
        # sacreBLEU's API would score the shorter list and say nothing.
        if len(lines) != len(self._references):
            raise UserError(
                f"There are {len(lines):,} hypotheses but {len(self._references):,} references."
            )
        if not self._is_indic:
            return list(lines)
        from indicnlp.tokenize.indic_tokenize import trivial_tokenize

        normalize = indic_normalizer(self._language)
        return [" ".join(trivial_tokenize(normalize(x.strip()), self._language)) for x in lines]
