"""The sentences that every system gets: real text, one vocabulary, sorted by length."""

import itertools
from pathlib import Path
from typing import Any

from umt_tf.config.data import DataConfig
from umt_tf.corpus.files import TextFile
from umt_tf.corpus.lines import read_lines, strict
from umt_tf.errors import UserError
from umt_tf.pretrained.reader import END, START, Pieces
from umt_tf.pretrained.source import find_encoder
from umt_tf.text.special import EOS
from umt_tf.text.vocabulary import Vocabulary

BATCH_TOKENS = 2048
SIZES = {
    "small": {"width": 256, "feed_forward": 1024, "layers": 3, "heads": 4, "vocab_size": 8000},
    "large": {"width": 512, "feed_forward": 2048, "layers": 6, "heads": 8, "vocab_size": 32000},
    "paper": {"width": 1024, "feed_forward": 8192, "layers": 6, "heads": 16, "vocab_size": 64000},
}
BATCHES = {"small": 3, "large": 1, "paper": 1}
MOST_PIECES = 32000  # the text is too small for more
ENCODER = {"name": "FacebookAI/xlm-roberta-base", "layers": 8}
TEXTS = {"short": ("train/en-es.{}.gz", "es"), "long": ("flores200/dev.{}.gz", "tr")}


def read_pairs(data_dir: Path, text: str) -> list[tuple[str, str]]:
    pattern, language = TEXTS[text]
    sides = []
    for name in map(pattern.format, ("en", language)):
        if not (paths := sorted(data_dir.rglob(name))):
            raise UserError(f"{data_dir} has no {name}: umt-download --corpora=tatoeba,flores200")
        sides.append(strict(read_lines(TextFile(paths[0]))))
    return list(zip(*sides, strict=True))


def build(data_dir: Path, size: str, with_encoder: bool = False) -> dict[str, Any]:
    """Batches of at most BATCH_TOKENS real target tokens, from evenly spread lengths."""
    shape = SIZES[size]
    pairs = {text: read_pairs(data_dir, text) for text in TEXTS}
    # The long text is repeated, or it would get hardly any pieces.
    lines = itertools.chain.from_iterable(pairs["short"] + pairs["long"] * 20)
    vocabulary = Vocabulary.train(
        lines, DataConfig(vocab_size=min(shape["vocab_size"], MOST_PIECES))
    )
    batches = {}
    for text, examples in pairs.items():
        sides = (vocabulary.encode(side) for side in zip(*examples, strict=True))
        encoded = [([*x, EOS], [*y, EOS]) for x, y in zip(*sides, strict=True)]
        encoded.sort(key=lambda pair: max(map(len, pair)))
        starts = [len(encoded) * (2 * n + 1) // (2 * BATCHES[size]) for n in range(BATCHES[size])]
        batches[text] = [_batch(encoded[start:]) for start in starts]
    if with_encoder:
        pieces = Pieces(find_encoder(str(ENCODER["name"])))
        for batch in itertools.chain.from_iterable(batches.values()):
            texts = (vocabulary.decode(ids[:-1]) for ids in batch["targets"])
            batch["encoder_ids"] = [[START, *pieces.encode(text), END] for text in texts]
    return {**shape, "texts": batches, "encoder": ENCODER}


def _batch(pairs: list[tuple[list[int], list[int]]]) -> dict[str, Any]:
    totals = itertools.accumulate(len(target) for _, target in pairs)
    sources, targets = zip(*pairs[: sum(total <= BATCH_TOKENS for total in totals)], strict=True)
    # Every system is made to write exactly this many tokens for each sentence.
    output_length = round(sum(map(len, targets)) / len(targets))
    return {"sources": sources, "targets": targets, "output_length": output_length}
