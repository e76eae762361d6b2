"""Which text a run has, and how it is prepared."""

from dataclasses import dataclass

from umt_tf.config.codes import language_of
from umt_tf.config.options import Options, option
from umt_tf.errors import UserError

TRANSLITERATED = ("as", "bn", "gu", "kn", "ml", "or", "pa", "ta", "te")


@dataclass(frozen=True)
class DataConfig(Options):
    """Data"""

    mono: tuple[str, ...] = option(
        (),
        "Monolingual text, as LANG:PATH. A path is relative to --data_dir and may be a glob or "
        "ARCHIVE::MEMBER. An empty path forgets the language's earlier files.",
        repeated=True,
    )
    parallel: tuple[str, ...] = option(
        (),
        "Parallel text, as en-LANG:PATH. With {lang} in the path each side has a file; without "
        "it one file (TSV, CSV, TMX, JSON Lines) holds both.",
        repeated=True,
    )
    dev: tuple[str, ...] = option((), "A dev set for both directions of a pair.", repeated=True)
    test: tuple[str, ...] = option((), "A test set for both directions of a pair.", repeated=True)
    dev_one_way: tuple[str, ...] = option((), "A dev set, as SOURCE-TARGET:PATH.", repeated=True)
    test_one_way: tuple[str, ...] = option((), "A test set, as SOURCE-TARGET:PATH.", repeated=True)
    pivot: str = option("en", "The language that all parallel text shares.")
    targets: tuple[str, ...] = option((), "The languages to learn without parallel text.")
    related: tuple[str, ...] = option(
        (), "A target's related auxiliary languages, as TARGET:AUX[,AUX...].", repeated=True
    )
    supervised_baseline: bool = option(False, "Allow parallel text of the targets.")
    target_pairs: tuple[str, ...] = option(
        (),
        "Ours: a few translated pairs of a target, written like --parallel. They are mixed in "
        "thinly, and the results count them as supervision.",
        repeated=True,
    )
    warm_start: str = option(
        "", "Ours: a run or a bundle whose weights and vocabulary this run starts from."
    )
    teacher: str = option(
        "", "Ours: a run or a bundle that writes stage 2's synthetic data, for distillation."
    )
    normalization: str = option(
        "safe",
        "safe never changes what a text says; paper adds Moses and Indic NLP.",
        choices=("safe", "paper"),
    )
    indic_normalized: tuple[str, ...] = option(
        ("gu", "ne", "si", "te"), "The languages that --normalization=paper gives to Indic NLP."
    )
    devanagari: tuple[str, ...] = option(
        (),
        "Ours: languages that the model sees in Devanagari. Users still read and write their own "
        f"script. Any of {', '.join(TRANSLITERATED)}.",
    )
    normalization_version: int = option(
        2,
        "Version 1, which runs of umt-tf 0.1 keep, leaves some stacked accents in the order typed "
        "and knows a language only by its two-letter code.",
        low=1,
        high=2,
        formerly=1,
    )
    vocabulary: str = option(
        "", "Use another run's data/vocabulary.model as it is, instead of building a vocabulary."
    )
    vocab_size: int = option(64_000, "Pieces in the vocabulary.", low=300, high=1_000_000)
    vocab_lines: int = option(2_000_000, "Lines of each language for the vocabulary.", low=1)
    vocab_type: str = option("bpe", "SentencePiece's algorithm.", choices=("bpe", "unigram"))
    character_coverage: float = option(
        1.0, "The share of characters with pieces; the rest are spelt in bytes.", low=0.98, high=1
    )
    max_length: int = option(88, "Longer training examples are dropped (pieces).", low=2, high=300)
    deduplicate: bool = option(True, "Drop exact repeats within a corpus.")
    split_paragraphs: bool = option(
        True,
        "Split a monolingual line that is over --max_length into its sentences.",
        formerly=False,
    )
    drop_untranslated: bool = option(
        True, "Drop pairs whose sides are the same text.", formerly=False
    )
    max_length_ratio: float = option(
        3.0,
        "Drop pairs with one side over this many times as long as the other. 0 keeps them.",
        formerly=0.0,
    )
    cap: tuple[str, ...] = option(
        (), "Keep a seeded sample of a corpus, as NAME:LINES (gu:100000).", repeated=True
    )
    min_score: tuple[str, ...] = option(
        (), "Drop pairs whose score column is lower, as PAIR:SCORE (en-ta:1.04).", repeated=True
    )
    round_trip_lines: int = option(
        500, "Monolingual lines held out from a target that has no dev set, to choose checkpoints."
    )
    data_seed: int = option(1, "Seeds the samples that preparation draws.", high=2**31 - 1)

    def check(self) -> None:
        for code in self.devanagari:
            if language_of(code) not in TRANSLITERATED:
                raise UserError(f"--devanagari={code} is not one of {', '.join(TRANSLITERATED)}.")
        if self.vocabulary and self.warm_start:
            raise UserError("--warm_start brings its own vocabulary. Leave out --vocabulary.")
        if 0 < self.max_length_ratio <= 1:
            raise UserError("--max_length_ratio must be above 1, or 0 to keep every pair.")
