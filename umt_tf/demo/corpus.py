"""Writes the demo's corpus as ordinary files, in the layout that `flags/demo` expects."""

import itertools
import random
from pathlib import Path

from umt_tf.demo.grammar import sentences
from umt_tf.demo.lexicon import LANGUAGES
from umt_tf.system.atomic import written_aside

FLAG_FILE = Path(__file__).with_name("flags") / "run.flags"
_SEED = 2021


def write_corpus(folder: Path, train_lines: int = 4000, held_out_lines: int = 200) -> None:
    """No two files share a meaning, except the two sides of a pair: Portuguese has no pair."""
    if folder.exists():
        return
    files = [
        ("test/en-pt", ("en", "pt"), held_out_lines),
        ("test/en-es", ("en", "es"), held_out_lines),
        ("dev/en-pt", ("en", "pt"), held_out_lines),
        ("train/en-es", ("en", "es"), train_lines),
        *(("train/mono", (code,), train_lines) for code in LANGUAGES),
    ]
    meanings = list(itertools.islice(sentences(_SEED), sum(count for _, _, count in files)))
    random.Random(_SEED).shuffle(meanings)  # or the first files would get all the usual ones
    with written_aside(folder) as spare:
        for stem, codes, count in files:
            chosen = [meanings.pop() for _ in range(count)]
            for code in codes:
                path = spare / f"{stem}.{code}"
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_text("".join(f"{meaning[code]}\n" for meaning in chosen), "utf-8")
