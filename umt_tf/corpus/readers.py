"""Reads a corpus, whatever the formats of its files."""

import dataclasses
import functools
import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from umt_tf.config.corpora import CorpusSpec, FileSpec
from umt_tf.corpus.files import TextFile, find_files
from umt_tf.corpus.formats.detection import READERS, detect_format
from umt_tf.corpus.formats.usfm import pair_verses
from umt_tf.corpus.lines import Fault, read_lines
from umt_tf.corpus.records import Record
from umt_tf.errors import UserError

# More unreadable records than both of these is a wrong encoding or format, not noise.
_FEW_FAULTS = 2
_FAULTY_SHARE = 0.05
_ONE_LANGUAGE = ("text", "usfm", "wiki")  # formats


@dataclass(frozen=True)
class Source:
    """One file for each of `languages`, or one file that holds them all."""

    languages: tuple[str, ...]
    files: tuple[TextFile, ...]

    def __str__(self) -> str:
        return " and ".join(map(str, self.files))

    @functools.cached_property
    def formats(self) -> list[str]:
        return [detect_format(file, languages) for file, languages in self._contents()]

    def read(self) -> Iterator[Record | Fault]:
        for (file, languages), format in zip(self._contents(), self.formats, strict=True):
            if format in _ONE_LANGUAGE and len(languages) > 1:
                raise UserError(f"{file} has one language. Put {{lang}} in the path.")
            if file.columns and (
                format in (*_ONE_LANGUAGE, "tmx") or len(file.columns) != len(languages)
            ):
                raise UserError(
                    f"{file}: ::columns needs a table, and a column for each language in it."
                )
        if len(self.files) == 1:
            return READERS[self.formats[0]](self.files[0], self.languages)
        if "usfm" in self.formats:
            raise UserError(f"{self}: USFM can be paired only with USFM.")
        return _pair_lines(
            self.files, list(map(_side, self.files, self.languages, self.formats, strict=True))
        )

    def _contents(self) -> list[tuple[TextFile, tuple[str, ...]]]:
        """Each file, and the languages in it."""
        if len(self.files) == 1:
            return [(self.files[0], self.languages)]
        return [(file, (code,)) for file, code in zip(self.files, self.languages, strict=True)]


@dataclass(frozen=True)
class Bibles(Source):
    """The books of two Bibles, whose files may have any names."""

    first_books: int  # how many of `files` are the first language's

    def __str__(self) -> str:
        return f"the Bibles of {self.files[0]} and {self.files[-1]}"

    def read(self) -> Iterator[Record | Fault]:
        return pair_verses([self.files[: self.first_books], self.files[self.first_books :]])


def find_sources(spec: CorpusSpec, data_dir: Path, word_list: bool = False) -> list[Source]:
    sources = [source for given in spec.files for source in _sources(given, data_dir, word_list)]
    seen = set()
    for file in (file for source in sources for file in source.files):
        if (identity := dataclasses.replace(file, path=file.path.resolve())) in seen:
            raise UserError(f"{file} is given twice for {spec.name}.")
        seen.add(identity)
    return sources


def _sources(given: FileSpec, data_dir: Path, word_list: bool) -> Iterator[Source]:
    with_roles = functools.partial(
        dataclasses.replace, is_side=len(given.patterns) > 1, is_word_list=word_list
    )
    sides = [[with_roles(file) for file in find_files(x, data_dir)] for x in given.patterns]
    if len(sides) > 1 and all(_is_bible(side, given.languages) for side in sides):
        yield Bibles(given.languages, (*sides[0], *sides[1]), len(sides[0]))
        return
    # Each side is sorted by name, so files that belong together differ only in the code.
    code = re.compile("|".join(sorted(given.spellings or given.languages, key=len, reverse=True)))
    is_glob = any(sign in given.pattern for sign in "*?[")
    for files in itertools.zip_longest(*sides):
        if None in files or (is_glob and len({code.sub("", str(file)) for file in files}) > 1):
            found = " and ".join(str(file) for file in files if file)
            raise UserError(
                f"{given.pattern} does not match the same files for each side: {found}."
            )
        yield Source(given.languages, files)


def _is_bible(files: Sequence[TextFile], languages: Sequence[str]) -> bool:
    """A member of a tar archive is slow to open, so it counts only by its extension."""
    first = files[0]
    is_likely = first.member is None or first.format in ("usfm", "sfm")
    return is_likely and detect_format(first, languages) == "usfm"


def read_corpus(spec: CorpusSpec, sources: Sequence[Source]) -> Iterator[Record | Fault]:
    """Every record, with its sides in the order of `spec.languages`."""
    for source in sources:
        read, has_text, has_score = 0, False, False
        faults, first_fault = 0, None
        swap = source.languages != spec.languages
        for record in source.read():
            read += 1
            if isinstance(record, Record):
                has_text = has_text or all(side.strip() for side in record.sides)
                has_score = has_score or record.score is not None
                if spec.min_score is not None and _score(record) < spec.min_score:
                    record = Fault("low_score", str(source))
                elif swap:
                    record = Record(record.sides[::-1], record.score)
            elif record.reason in ("undecodable", "malformed"):
                faults, first_fault = faults + 1, first_fault or record
            yield record
        if first_fault and (faults > max(_FEW_FAULTS, _FAULTY_SHARE * read) or not has_text):
            raise UserError(f"{first_fault.as_error()} {faults:,} of {read:,} are like it.")
        if not has_text:
            raise UserError(f"{source}: there is no text in {' and '.join(spec.languages)}.")
        if spec.min_score is not None and not has_score:
            raise UserError(f"--min_score is set for {spec.name}, but {source} has no scores.")


def _score(record: Record) -> float:
    return float("-inf") if record.score is None else record.score


def _side(file: TextFile, language: str, format: str) -> Iterator[str | Fault]:
    if format == "text":
        return read_lines(file)
    return (r if isinstance(r, Fault) else r.sides[0] for r in READERS[format](file, [language]))


def _pair_lines(
    files: Sequence[TextFile], sides: Sequence[Iterator[str | Fault]]
) -> Iterator[Record | Fault]:
    counts = [0, 0]
    uneven = False
    for number, pair in enumerate(itertools.zip_longest(*sides), 1):
        first, second = pair
        if first is not None and second is not None:
            counts = [number, number]
            if isinstance(first, Fault):
                yield first
            else:
                yield second if isinstance(second, Fault) else Record((first, second))
        else:
            # Blank lines at the end of one file shift nothing.
            extra = second if first is None else first
            counts[1 if first is None else 0] = number
            uneven = uneven or isinstance(extra, Fault) or bool(extra.strip())
    if uneven:
        raise UserError(
            f"{files[0]} has {counts[0]:,} lines but {files[1]} has {counts[1]:,}, so line "
            f"{min(counts) + 1:,} has no partner."
        )
