"""umt-translate"""

from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from umt_tf.bin.cli import Flags, binary
from umt_tf.bin.models import ModelOptions, search_flags
from umt_tf.config.machine import PRECISIONS
from umt_tf.config.options import Options, option
from umt_tf.config.search import ROUTE_CHOICES, SearchConfig
from umt_tf.errors import UserError


@dataclass(frozen=True)
class TranslateOptions(Options):
    """Translating"""

    required: ClassVar[tuple[str, ...]] = ("from", "to")
    from_: str = option("", "The language of the input.")
    to: str = option("", "The language to write.")
    input: str = option("", "A file of lines. The default is standard input.")
    output: str = option("", "The file to write. The default is standard output.")
    n_best: int = option(
        0, "Write N rows for each line: its number, score, log-probability and text.", high=64
    )
    score: str = option("", "A file of translations: write each one's log-probability instead.")
    confidence: bool = option(
        False, "Start each line with a figure from 0 to 1, higher for a better translation."
    )
    route: str = option(
        "auto", "auto goes through the pivot where that measured better.", choices=ROUTE_CHOICES
    )
    precision: str = option("float32", "Only float32 is repeatable.", choices=PRECISIONS[1:])
    xla: bool = option(False, "Compile the search with XLA, which takes seconds for each shape.")

    def check(self) -> None:
        if self.confidence and (self.n_best or self.score):
            raise UserError("--confidence cannot be combined with --n_best or --score.")
        if self.score and self.route == "pivot":
            raise UserError("--score is always direct. Leave out --route=pivot.")


@binary(TranslateOptions, ModelOptions, SearchConfig)
def main(flags: Flags) -> None:
    """Translates lines: one line out for each line in."""
    from umt_tf.inference import streams

    options, stored = TranslateOptions.from_flags(flags), ModelOptions.from_flags(flags).open()
    request = streams.Request(
        source=stored.languages.resolve(options.from_),
        target=stored.languages.resolve(options.to),
        input=_path(options.input),
        output=_path(options.output),
        to_score=_path(options.score),
        n_best=options.n_best,
        confidence=options.confidence,
        route=options.route,
        search=search_flags(flags),
    )
    streams.translate_file(stored, options.precision, options.xla, request)


def _path(flag: str) -> Path | None:
    return None if flag in ("", "-") else Path(flag).expanduser()


if __name__ == "__main__":
    main()
