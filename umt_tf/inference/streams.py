"""Translates a file, a pipe or a terminal, in flat memory."""

import itertools
import logging
import queue
import sys
import threading
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from umt_tf.corpus.files import TextFile
from umt_tf.corpus.lines import read_lines, stream_lines, strict
from umt_tf.errors import UserError
from umt_tf.inference.destination import check_output, open_output
from umt_tf.inference.document import Document
from umt_tf.inference.routes import Relay
from umt_tf.inference.stored import StoredModel
from umt_tf.inference.translator import CHUNK_LINES, Translator
from umt_tf.system.chunking import chunked
from umt_tf.system.progress import Progress

log = logging.getLogger(__name__)

_MOST_WARNINGS = 10

Answers = Iterator[tuple[int, list[str]]]  # for each chunk, its number of lines and what to write


@dataclass(frozen=True)
class Request:
    source: str
    target: str
    input: Path | None  # None is the standard stream
    output: Path | None
    to_score: Path | None
    n_best: int
    confidence: bool
    route: str
    search: Mapping[str, Any]


def translate_file(stored: StoredModel, precision: str, xla: bool, request: Request) -> None:
    """An output file appears only when it is complete. Bad input is found before any work."""
    total = _count_lines(request.input)
    count = _count_lines(request.to_score)
    if total is not None and count is not None and total != count:
        raise UserError(
            f"{request.input} has {total:,} lines but {request.to_score} has {count:,}."
        )
    check_output(request.output, [request.input, *filter(None, [request.to_score])], stored)
    search = _search_flags(stored, request)
    lines = _read(request.input)
    chunks = _as_they_come(lines) if total is None else chunked(lines, CHUNK_LINES, len)
    with open_output(request.output) as output:
        translator = Translator.from_stored(stored, precision, xla)
        if request.to_score:
            answers = _scores(translator, chunks, request.to_score, request)
        else:
            document = translator.document(request.source, request.target, request.route, **search)
            answers = _translations(document, chunks, request)
        # A bar would land in the middle of what a user types or reads.
        is_interactive = output.isatty() or (total is None and sys.stdin.isatty())
        with Progress("translating", "lines", total, is_shown=not is_interactive) as progress:
            for done, rows in answers:
                output.write("".join(f"{row}\n" for row in rows).encode())
                output.flush()
                progress.advance(done)


def _search_flags(stored: StoredModel, request: Request) -> dict[str, Any]:
    """The model's own beam is widened only if it could not hold `n_best` entries."""
    search = {"beam_size": max(request.n_best, stored.recipe.search.beam_size), **request.search}
    if search["beam_size"] < request.n_best:
        raise UserError(f"--n_best={request.n_best} needs a --beam_size as large.")
    return search


def _translations(
    document: Document | Relay, chunks: Iterator[list[str]], request: Request
) -> Answers:
    numbers, warnings = itertools.count(1), 0
    for lines in chunks:
        rows = []
        translated = document.translate(lines, request.n_best > 0, request.confidence)
        for line, number in zip(translated, numbers, strict=False):
            if line.is_long and warnings < _MOST_WARNINGS:
                warnings += 1
                more = " No more such lines are named." if warnings == _MOST_WARNINGS else ""
                log.warning("Line %d is long, so it is translated in parts.%s", number, more)
            figure = f"{line.confidence:.3f}\t" if request.confidence else ""
            rows += [
                f"{number}\t{found.score:.4f}\t{found.log_probability:.4f}\t{found.text}"
                for found in line.best[: request.n_best]
            ] or [figure + line.best[0].text]
        yield len(lines), rows
    if document.is_in_code:
        log.warning("A block of code (```) was never closed, so all lines after it were copied.")


def _scores(
    translator: Translator, chunks: Iterator[list[str]], path: Path, request: Request
) -> Answers:
    given = _read(path)
    for lines in chunks:
        translations = list(itertools.islice(given, len(lines)))
        scores = translator.score(lines, translations, request.source, request.target)
        yield len(lines), [f"{score:.4f}" for score in scores]
    if next(given, None) is not None:
        raise UserError(f"{path} has more lines than the input.")


def _count_lines(path: Path | None) -> int | None:
    """None for a stream, which can be read only once."""
    if path is None or (path.exists() and not path.is_file() and not path.is_dir()):
        return None
    return sum(1 for _ in _read(path))


def _read(path: Path | None) -> Iterator[str]:
    if path:
        return strict(read_lines(TextFile(path)))
    # Not sys.stdin: Python cannot exit while another thread waits on that.
    return strict(stream_lines(open(0, "rb", closefd=False), "standard input"))


def _as_they_come(stream: Iterator[str]) -> Iterator[list[str]]:
    """Chunks of whatever has arrived: one line from a person, thousands from a pipe."""
    arrived: queue.Queue[str | Exception | None] = queue.Queue(CHUNK_LINES)

    def read() -> None:
        try:
            for line in stream:
                arrived.put(line)
            arrived.put(None)
        except Exception as error:
            arrived.put(error)

    def chunks() -> Iterator[list[str]]:
        while True:
            items = [arrived.get()]
            items += [arrived.get() for _ in range(arrived.qsize())]
            if lines := [item for item in items if isinstance(item, str)]:
                yield lines
            if isinstance(items[-1], Exception):
                raise items[-1]
            if items[-1] is None:
                return

    threading.Thread(target=read, daemon=True).start()
    return chunks()
