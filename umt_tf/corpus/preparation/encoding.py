"""Turns a corpus into parts on disk: normalised, filtered and encoded chunks."""

import collections
import functools
import hashlib
import itertools
import json
import operator
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np

from umt_tf.config.data import DataConfig
from umt_tf.corpus.lines import Fault
from umt_tf.corpus.preparation.alignment import find_mismatch
from umt_tf.corpus.preparation.exclusions import Exclusions
from umt_tf.corpus.preparation.filters import bare, uneven_pairs
from umt_tf.corpus.preparation.paragraphs import lines_of, sentences_of
from umt_tf.corpus.preparation.workers import Workers
from umt_tf.corpus.records import Record
from umt_tf.corpus.store import EncodedText
from umt_tf.system.chunking import chunked
from umt_tf.system.progress import Progress
from umt_tf.text.normalization import Normalizer
from umt_tf.text.scripts import UNSPACED, main_script
from umt_tf.text.sentences import cut_to_fit
from umt_tf.text.vocabulary import Vocabulary

CHUNK_LINES = 10_000
_LONGEST_PIECE = 16  # characters; SentencePiece's own limit
# An entity, a tag or wiki markup, and the rest of its line, so that a line counts once.
_MARKUP = re.compile(
    r"(?:&(?:[a-zA-Z]{2,8}|#\d{2,6}|#x\w{2,5}) ?;"
    r"|<(?:/[a-zA-Z]\w{0,15}>|(?:br|p|li) ?/?>|[a-zA-Z]\w{0,15} [\w-]{1,20}=)"
    r"|\[\[|\{\{|\\(?:v \d|[a-z]{1,4}\*)).*"
)

Texts = Sequence[Sequence[str]]  # the sides of each example


class Chunk(NamedTuple):
    path: Path  # of its part
    languages: tuple[str, ...]
    start: int  # how many of the corpus's records come before it
    texts: list[tuple[str, ...]]  # () in the place of each fault
    faults: Mapping[str, int]


@dataclass
class Findings:
    """What encoding did to a chunk or a corpus, and saw in it."""

    dropped: dict[str, int] = field(default_factory=dict)  # by reason
    paragraphs_split: int = 0
    with_markup: int = 0
    mismatched: int = 0  # pairs in stretches where the sides do not match
    first_mismatched: int | None = None

    def drop(self, reason: str, count: int = 1) -> None:
        self.dropped[reason] = self.dropped.get(reason, 0) + count

    def add(self, later: Findings) -> None:
        for reason, count in later.dropped.items():
            self.drop(reason, count)
        self.paragraphs_split += later.paragraphs_split
        self.with_markup += later.with_markup
        self.mismatched += later.mismatched
        self.first_mismatched = self.first_mismatched or later.first_mismatched


@dataclass(frozen=True)
class Part:
    """A chunk's examples, a hash of each, and the findings."""

    path: Path

    def examples(self) -> EncodedText:
        return EncodedText.load(self.path)

    def hashes(self) -> np.ndarray:
        with np.load(self.path) as arrays:
            return arrays["hashes"]

    def findings(self) -> Findings:
        with np.load(self.path) as arrays:
            return Findings(**json.loads(arrays["findings"].item()))


class ChunkEncoder:
    """Runs in the workers."""

    def __init__(self, config: DataConfig, vocabulary: bytes, excluded: Exclusions) -> None:
        self._config = config
        self._serialized = vocabulary
        self._excluded = excluded

    @functools.cached_property
    def _normalize(self) -> Normalizer:
        return Normalizer(self._config, self._serialized)

    @functools.cached_property
    def _vocabulary(self) -> Vocabulary:
        return Vocabulary(self._serialized)

    def __call__(self, chunk: Chunk) -> None:
        findings = Findings(dict(chunk.faults))
        languages = chunk.languages
        texts: Texts = list(filter(None, chunk.texts))
        splits = self._config.split_paragraphs and len(languages) == 1
        if splits and any("\n" in text for (text,) in texts):
            texts = [(line,) for (text,) in texts for line in lines_of(text)]
        if len(languages) == 2:
            lengths = _lengths([side for sides in chunk.texts for side in sides or ("", "")], 2)
            if mismatch := find_mismatch(lengths):
                findings.mismatched = mismatch.pairs
                findings.first_mismatched = chunk.start + mismatch.first + 1

        examples, lines, too_long = self._encode(texts, languages, self._excluded.lines, findings)
        if splits and too_long:
            split = [self._split(text, languages[0]) for (text,) in too_long]
            findings.paragraphs_split = sum(len(parts) > 1 for parts in split)
            sentences = [(sentence,) for parts in split for sentence in parts]
            excluded = self._excluded.with_sentences(self._normalize)
            more, more_lines, too_long = self._encode(sentences, languages, excluded, findings)
            examples = EncodedText(
                np.concatenate([examples.ids, more.ids]),
                np.concatenate([examples.lengths, more.lengths]),
            )
            lines += more_lines
        findings.drop("too_long", len(too_long))
        findings.with_markup = len(_MARKUP.findall("\n".join(lines)))

        digests = b"".join(hashlib.blake2b(line.encode(), digest_size=8).digest() for line in lines)
        summary = np.array(json.dumps(asdict(findings)))
        examples.save(chunk.path, hashes=np.frombuffer(digests, "<u8"), findings=summary)

    def _encode(
        self,
        texts: Texts,
        languages: tuple[str, ...],
        excluded: Mapping[bytes, str],
        findings: Findings,
    ) -> tuple[EncodedText, list[str], Texts]:
        """The examples to keep, each one's text on a line, and the raw texts that are too long."""
        config, count = self._config, len(languages)
        raw = list(itertools.chain.from_iterable(texts))
        sides = list(map(self._normalize, raw, itertools.cycle(languages)))
        characters = _lengths(sides, count)
        keep = np.ones(len(texts), bool)

        def drop(reason: str, which: np.ndarray) -> None:
            findings.drop(reason, int((keep & which).sum()))
            keep[which] = False

        drop("empty", characters.min(axis=1) == 0)
        keys = bare(sides)
        reasons = [*map(excluded.get, keys)]
        for reason in sorted(filter(None, {*reasons}), reverse=True):
            drop(reason, (np.array(reasons, object) == reason).reshape(-1, count).any(axis=1))
        if count == 2 and config.drop_untranslated:
            # Under --devanagari, equal sides differ once they are normalised.
            drop("untranslated", _are_equal(keys) | _are_equal(raw))

        may_fit = keep & (characters.max(axis=1) <= config.max_length * _LONGEST_PIECE)
        ids = self._vocabulary.encode([*itertools.compress(sides, may_fit.repeat(count).tolist())])
        examples = EncodedText.of([ids], count)
        pieces = np.full_like(characters, config.max_length + 1)
        pieces[may_fit] = examples.lengths
        too_long = keep & (pieces.max(axis=1) > config.max_length)
        keep[too_long] = False
        if count == 2 and config.max_length_ratio:
            drop("uneven_lengths", uneven_pairs(pieces, characters, config.max_length_ratio))

        lines = sides if count == 1 else map("\t".join, zip(sides[::2], sides[1::2], strict=True))
        return (
            examples.where(keep[may_fit]),
            [*itertools.compress(lines, keep.tolist())],
            [*itertools.compress(texts, too_long.tolist())],
        )

    def _split(self, paragraph: str, language: str) -> list[str]:
        def fits(text: str) -> bool:
            (ids,) = self._vocabulary.encode([text])
            return len(ids) <= self._config.max_length

        sentences = sentences_of(paragraph, language)
        if " " in paragraph and main_script(paragraph[:200]) in UNSPACED:
            # Thai and Lao have no stops: their spaces are where clauses and sentences end.
            return [part for sentence in sentences for part in cut_to_fit(sentence, fits)]
        return sentences


def encode_parts(
    records: Iterable[Record | Fault],
    languages: tuple[str, ...],
    folder: Path,
    workers: Workers[Chunk, None],
) -> list[Part]:
    """Parts that an interrupted preparation left in `folder` are not encoded again."""
    parts = []

    def missing_chunks(progress: Progress) -> Iterator[Chunk]:
        start = 0
        for number, chunk in enumerate(chunked(records, CHUNK_LINES, _characters)):
            path = folder / f"{number:06}.npz"
            parts.append(Part(path))
            if not path.exists():
                faults = collections.Counter(r.reason for r in chunk if isinstance(r, Fault))
                texts = [r.sides if isinstance(r, Record) else () for r in chunk]
                yield Chunk(path, languages, start, texts, faults)
            start += len(chunk)
            progress.advance(len(chunk))

    with Progress(f"encoding {'-'.join(languages)}", "lines") as progress:
        for _ in workers.map(missing_chunks(progress)):
            pass
    return parts


def _lengths(sides: Sequence[str], count: int) -> np.ndarray:
    """[examples, count], from the sides of one example after another's."""
    return np.fromiter(map(len, sides), np.int32, len(sides)).reshape(-1, count)


def _are_equal(sides: Sequence[str | bytes]) -> np.ndarray:
    return np.fromiter(map(operator.eq, sides[::2], sides[1::2], strict=True), bool)


def _characters(record: Record | Fault) -> int:
    return sum(map(len, record.sides)) if isinstance(record, Record) else 0
