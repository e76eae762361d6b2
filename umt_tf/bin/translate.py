"""umt-translate"""

from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from umt_tf.bin.cli import Flags, binary
from umt_tf.bin.models import ModelOptions
from umt_tf.config import PRECISIONS, SearchConfig
from umt_tf.options import Options, option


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
    precision: str = option("float32", "Only float32 is repeatable.", choices=PRECISIONS[1:])


@binary(TranslateOptions, ModelOptions, SearchConfig)
def main(flags: Flags) -> None:
    """Translates lines: one line out for each line in."""
    from umt_tf.inference import files
    from umt_tf.inference.stored import open_model

    options, model = TranslateOptions.from_flags(flags), ModelOptions.from_flags(flags)
    stored = open_model(Path(model.model).expanduser(), model.chosen_stage, model.checkpoint)
    search = {name: flags[name] for name in SearchConfig().as_flags() if name in flags}
    source, target = map(stored.languages.resolve, (options.from_, options.to))
    paths = (
        Path(path) if path not in ("", "-") else None
        for path in (options.input, options.output, options.score)
    )
    files.translate_file(
        stored, options.precision, files.Request(source, target, *paths, options.n_best, search)
    )


if __name__ == "__main__":
    main()
