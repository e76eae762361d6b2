"""Counts a corpus's lines without reading all of a huge file, and keeps some to look at."""

import contextlib
import dataclasses
import os
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

from umt_tf.config.corpora import CorpusSpec
from umt_tf.corpus.files import TextFile
from umt_tf.corpus.readers import Bibles, Source, find_sources, read_corpus
from umt_tf.corpus.records import Record

BYTES_READ = 8 << 20  # of each file, unpacked. A decompressor reads ahead by a few per cent of it.
_LINES_KEPT = 5000
_LINES_BETWEEN_LOOKS = 256


@dataclass
class Sample:
    lines: int = 0  # in the whole corpus
    is_exact: bool = True
    examples: list[tuple[str, ...]] = field(default_factory=list)  # from all over what was read


def sample_corpus(corpus: CorpusSpec, data_dir: Path) -> Sample:
    sample, seen, stride = Sample(), 0, 1
    for source in find_sources(corpus, data_dir):
        first = _WatchedFile(**vars(source.files[0]))
        watched = dataclasses.replace(source, files=(first, *source.files[1:]))
        seen_before, lines = seen, None
        for number, record in enumerate(read_corpus(corpus, [watched]), 1):
            if isinstance(record, Record) and all(map(str.strip, record.sides)):
                if seen % stride == 0:
                    sample.examples.append(record.sides)
                seen += 1
                if len(sample.examples) == 2 * _LINES_KEPT:
                    sample.examples, stride = sample.examples[::2], 2 * stride
            if number % _LINES_BETWEEN_LOOKS == 0 and (share := _share_read(watched, number)):
                lines, sample.is_exact = round((seen - seen_before) / share), False
                break
        sample.lines += seen - seen_before if lines is None else lines
    return sample


@dataclass(frozen=True)
class _WatchedFile(TextFile):
    """Keeps the streams that a reader opens, to see how far the reader has come."""

    streams: list[IO[bytes]] = field(default_factory=list, compare=False)

    @contextlib.contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        with super().open() as stream:
            self.streams.append(stream)
            yield stream


def _share_read(source: Source, records: int) -> float | None:
    """The share of the source that its first `records` are, or None to go on reading."""
    file, format = source.files[0], source.formats[0]
    assert isinstance(file, _WatchedFile)
    if isinstance(source, Bibles) or format == "xlsx":  # neither is read front to back, nor huge
        return None
    stream = file.streams[-1]
    if format == "parquet":
        return records / _parquet_rows(file) if records > 10 * _LINES_KEPT else None
    if stream.closed or (position := stream.tell()) < BYTES_READ:
        return None
    if file.member is None:  # if it is compressed, only the position on the disk is comparable
        return os.lseek(stream.fileno(), 0, os.SEEK_CUR) / file.path.stat().st_size
    if not file.member.lower().endswith(file.format):  # compressed once more, so of unknown size
        return None
    if file.path.suffix.lower() == ".zip":
        with zipfile.ZipFile(file.path) as archive:
            return position / archive.getinfo(file.member).file_size
    return position / stream.seek(0, os.SEEK_END)


def _parquet_rows(file: TextFile) -> int:
    import pyarrow.parquet

    with file.open() as stream:
        return pyarrow.parquet.read_metadata(stream).num_rows
